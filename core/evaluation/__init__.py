"""Scoring genomes on boards, and the public `Controller`.

`controller` pairs a genome with its architecture and task, and `batch` scores many controllers in
one call. Both get an evaluator from `factory`: a `thread_evaluator` for a compiled task or a
`process_evaluator` for a Python task, wrapped in the checks of `controller_check` for a plug-in
controller. `score` reduces per-board scores to a mean with a confidence interval from `intervals`.

`genome_operators` mutates and crosses single genomes, and `task_check` tests a user's task file.
"""
