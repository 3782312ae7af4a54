"""Evolving an experiment, and reading back the stored run.

`loading` resolves a preset, file or mapping into an experiment. In each generation, the `engine`
gets genomes from the search, scores them on new `training_boards`, measures their `diversity`, and
passes the scores back to the search. `live_run` steps the engine until the last generation or an
early stop (`stopping`), and saves through `core.storage`. `launch` has the public functions that
drive it, `forking` starts one from another run's generation, and `precompile` shortens the first
start on a machine.

`run` reads a run file's `history` and `metadata`. Its `segments` record the settings, code and
`dependencies` of each range of generations. `run_replay` evolves generations again from the nearest
checkpoint, to recover a `population` or the champion's `ancestry`. The engine creates and restores
checkpoints, and `checkpointing` decides which are kept.
"""
