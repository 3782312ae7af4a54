"""Analyses of a controller or a run. Each returns plain data, for the window or the API.

- `replay` records an episode as a `Clip`. `explanation` describes one of its timesteps, with the
  `reasons` that are derived from `evidence` and worded by `action_phrases`.
- `readings` collects the readings of many episodes. They feed `evidence`, `modules`,
  `expert_usage`, `unit_description`, `comparison`, and `rules` with `rule_induction`.
- `batch_scoring` scores many genomes on the same boards, for `lesions`, `robustness`, `timeline`,
  `rules` and `leaps`.
- `lesions` and `pruning` silence units, and skip the `inactive_units`. `silenced_units` finds those
  that an edit has silenced.
- `leaps` explains the score gains along a lineage, `population_rollout` runs a whole population
  on one board, and `board_survey` runs one controller on many boards.
- `episode` is stepped by the caller instead of a controller, and `board_editing` edits boards.
"""
