"""Studies: sweeps over settings and seeds, with their statistics and reports.

`plan` loads a study file, expands its `[study]` table (`overrides`, `combinations`,
`normalization`) into `conditions`, and lists one job for each run. `runner` skips the runs that the
output `directory` already has, and passes the others to the `executors`. There, `jobs` evolves each
run and computes its `measures`.

`aggregation` reads the `metrics` of the finished runs that the `manifest` lists, and compares the
conditions with `statistics`. For each of the `claims` it selects `samples` and computes one of the
`verdicts`. The result is a `summary`, which `report` writes as HTML, with `plots` and CSV `tables`.
`charts` builds the chart data for both the report and the window, and `formatting` their text.
"""
