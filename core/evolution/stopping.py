"""Early stopping: ending a run when it reaches its goal or a plateau."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from antlab.core.base.settings import EvolutionSettings
from antlab.core.evolution.engine import VALIDATION_COLUMN
from antlab.core.evolution.segments import Segment, find_first_comparable_generation
from antlab.core.jit.arrays import Floats

STOP_REASON_SETTINGS = {"solved": "evolution.stop_at", "stalled": "evolution.plateau"}
"""The key of the setting that controls each value of `EarlyStop.reason`."""


class EarlyStop:
    """Tracks the validation scores to stop a run early. Only a validated generation can."""

    def __init__(self, settings: EvolutionSettings) -> None:
        self._settings = settings
        self._best_score = -math.inf
        self._plateau_start = 0
        self.reason: Literal["solved", "stalled"] | None = None
        """Why the run should stop after the latest generation, or None if it should continue."""

    @classmethod
    def from_history(
        cls, settings: EvolutionSettings, history_rows: Floats, segments: Sequence[Segment]
    ) -> EarlyStop:
        """Return the state after `history_rows`, shape (generation_count, column_count).

        The plateau count restarts at the beginning of the last of `segments`.
        """
        self = cls(settings)
        scores = history_rows[:, VALIDATION_COLUMN]
        first_comparable = find_first_comparable_generation(segments)
        for index in np.flatnonzero(~np.isnan(scores)).tolist():
            if index + 1 >= first_comparable:
                self._plateau_start = max(self._plateau_start, segments[-1].first - 1)
                self.record_validation(index + 1, scores[index])
        self._plateau_start = max(self._plateau_start, segments[-1].first - 1)
        if segments[-1].first > len(history_rows) or np.isnan(scores[-1]):
            self.reason = None
        return self

    def record_validation(self, generation: int, score: float) -> None:
        """Update `reason` with `generation`'s validation `score`, which is NaN if it has none."""
        goal, plateau = self._settings.stop_at, self._settings.plateau
        self.reason = None
        if math.isnan(score):
            return
        if score > self._best_score:
            self._best_score = score
            self._plateau_start = generation
        if goal != "never" and score >= goal:
            self.reason = "solved"
        elif plateau != "never" and generation - self._plateau_start >= plateau:
            self.reason = "stalled"
