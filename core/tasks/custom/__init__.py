"""User-defined tasks, from a task file, an imported module, a script or a notebook.

`loading` executes a task file and registers its classes, or with `env_files` its Gymnasium ids.
`base` has the registration, caching and pickling that `task.CustomTask` shares with `GymTask`.
Both leave the hashing and transfer of code to `antlab.core.plugins`.

`binding` compiles the user's rules to kernels, which get their arguments from `rule_state`, and
`compile_errors` explains a failure. `rule_checks` and `lossless` reject unseeded randomness and
lossy array stores, and `score_isolation` undoes what `score` writes. `board_list` samples the
boards of `all_boards`.
"""
