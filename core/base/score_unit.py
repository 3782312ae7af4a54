"""Conversion between scores, which are fractions of a range, and values in a task's unit."""

import math
from typing import Any, NamedTuple

import numpy as np

MAX_SCORE = 1e100
"""The maximum magnitude of a score. Only an unbounded unit has scores outside 0 to 1."""
RANGE_DIGITS = 11
"""The significant digits of a mean score relative to its range, given the fixed-point sum."""
BOUNDED_DECIMALS = 7


class ScoreUnit(NamedTuple):
    """A task's unit, such as pellets, with the values `low` and `high` of the scores 0 and 1.

    If `name` is empty, the task has no unit and scores are shown unconverted.
    """

    name: str = ""
    low: float = 0.0
    high: float = 1.0
    has_goal: bool = True
    """Whether a score of 1 means solved. If False, `high` only sets the scale."""
    is_bounded: bool = True
    """Whether every value lies between `low` and `high`. False for an environment's return."""

    def to_value(self, score: Any) -> Any:
        """Return `score`, a number or an array, in this unit, rounded to its precision."""
        if not self.name:
            return score
        width = self.high - self.low
        decimals = RANGE_DIGITS - math.ceil(math.log10(width))
        if self.is_bounded and width >= 1:
            decimals = BOUNDED_DECIMALS
        value = np.round(self.low + score * width, decimals)
        return value if isinstance(score, np.ndarray) else float(value)

    def format_number(self, score: float, unitless_format: str = ".3f") -> str:
        """Return `score` in this unit as text without the unit's name, such as "57" or "8.61".

        If there is no unit, `unitless_format` is the format specification.
        """
        if not self.name:
            return format(score, unitless_format)
        decimals = max(3 - int(np.log10(self.high - self.low) // 1), 0)
        value = self.to_value(score)
        if not self.is_bounded and value and not round(value, decimals):
            return f"{value:.3g}"
        return f"{round(value, decimals) + 0:,.12g}"

    def format_score(self, score: float, unitless_format: str = ".3f") -> str:
        """Return `format_number` followed by the unit's name, such as "57 pellets"."""
        return f"{self.format_number(score, unitless_format)} {self.name}".strip()

    def clip_score(self, score: float) -> float:
        """Return `score` as it is reported: from 0 to 1, or unclipped if there is no goal."""
        return min(max(score, 0.0), 1.0) if self.has_goal else score

    def to_report(self, score: float) -> dict[str, Any]:
        """Return a JSON object with the clipped `score`, and any "value" and "unit"."""
        unit_fields = {"value": self.to_value(score), "unit": self.name} if self.name else {}
        return {"score": self.clip_score(score), **unit_fields}


UNITLESS = ScoreUnit()
"""The `ScoreUnit` of a task without a unit."""
