"""The base classes of tasks, controllers and searches, and the loop that connects them.

A `task` generates `boards`, and binds kernels that update a `world`. An `architecture` develops a
genome into a `network`. They share only the `interface`: a `rollout` passes readings from the task
to the network and answers back, keeps the `memory` bits, and skips `cycles`. An `evaluator` runs
rollouts for a population, and a `search` turns the scores into the next one. All three declare
their `settings`, whose failures `setting_errors` describes, and a `registry` finds tasks and
architectures by name.

`score_statistics` summarises scores.
A task also has a `task_definition` and a `task_display`, and may be a `grid_task` or a
`python_task`.

`units`, `graph`, `card`, `rule_table` and `score_unit` describe controllers and scores for display.
"""
