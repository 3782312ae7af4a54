"""The panels for configuring a run and following its evolution.

`form` edits a raw config, with the controls in `editors` and the notices in `banner`. `runs` and
`curves` receive runs, and signal which run or generation is selected. `population` and `ancestry`
show a run's individuals, `guide` describes the experiment, and `rate_limit` sets the run's speed.
"""
