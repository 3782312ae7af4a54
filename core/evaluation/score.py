"""A controller's mean score over many boards, with its confidence interval."""

from typing import Any, NamedTuple

import numpy as np

from antlab.core.base.score_statistics import compute_mean_and_solved
from antlab.core.base.score_unit import UNITLESS, ScoreUnit
from antlab.core.evaluation.intervals import UNBOUNDED, MeanTerm, ValueRange, estimate_mean
from antlab.core.jit.arrays import Floats


def _compute_interval(scores: Floats, mean: float, unit: ScoreUnit) -> tuple[float, float] | None:
    """Return the 95% interval around `mean`, or None if it is infinite."""
    _, low, high = estimate_mean(MeanTerm(scores, ValueRange() if unit.is_bounded else UNBOUNDED))
    return (min(float(low), mean), max(float(high), mean)) if np.isfinite(high - low) else None


class Score(NamedTuple):
    """The mean score over a set of boards. The field names are keys of `antlab test --json`."""

    boards: int
    """The number of boards."""
    score: float
    """The mean score: from 0 to 1, or unclipped if the task has no goal."""
    solved: float | None
    """The fraction of boards with a score of 1. None if the task has no goal."""
    interval: tuple[float, float] | None
    """The 95% confidence interval of `score`.

    It is the exact binomial interval if every score is 0 or 1, else Student's. It is None if the
    boards are all that the task has, or if they all gave the same unbounded return.
    """
    value: float
    """The mean in the task's unit."""
    value_interval: tuple[float, float] | None
    """The confidence interval in the task's unit."""
    unit: str
    """The name of the task's unit, or "" if it has none."""

    @classmethod
    def from_scores(
        cls, scores: Floats, unit: ScoreUnit = UNITLESS, is_exact: bool = False
    ) -> Score:
        """Summarise `scores`, shape (board_count,).

        `is_exact` means that they cover every board of the task, so there is no interval.
        """
        mean, solved_fraction = compute_mean_and_solved(scores)
        interval = None if is_exact else _compute_interval(scores, mean, unit)
        return cls(
            boards=len(scores),
            score=unit.clip_score(mean),
            solved=solved_fraction if unit.has_goal else None,
            interval=interval and (unit.clip_score(interval[0]), unit.clip_score(interval[1])),
            value=unit.to_value(mean),
            value_interval=interval and (unit.to_value(interval[0]), unit.to_value(interval[1])),
            unit=unit.name,
        )

    def to_json(self) -> dict[str, Any]:
        """Return the fields as a dict, without those in the task's unit if it has none."""
        omitted_keys = () if self.unit else ("value", "value_interval", "unit")
        return {key: value for key, value in self._asdict().items() if key not in omitted_keys}
