"""Choosing the champion's generation, and rescaling scores across segments."""

from math import nan

import numpy as np
import pytest

from antlab.core.base.score_unit import ScoreUnit
from antlab.core.evolution.history import find_champion_generation, rescale_scores
from antlab.core.evolution.segments import Segment


@pytest.mark.parametrize(
    ("scores", "first_generation", "expected_generation"),
    [
        pytest.param([0.5, nan, 0.5, 0.2], 1, 3, id="latest of equal scores"),
        pytest.param([0.9, 0.3, 0.2], 2, 2, id="only comparable generations"),
        pytest.param([nan, -3.0, nan, -7.0], 1, 2, id="scores below -1"),
        pytest.param([-1.0, nan], 1, 1, id="score of -1"),
        pytest.param([0.9, nan, nan], 2, 3, id="no validation"),
        pytest.param([], 1, 0, id="no generation"),
    ],
)
def test_champion_generation_has_highest_validation_score(
    scores, first_generation, expected_generation
):
    """The latest generation wins a tie. If none was validated, the result is the last one."""
    assert find_champion_generation(np.array(scores), first_generation) == expected_generation


def test_rescale_scores_converts_only_run_segments_with_same_score_unit_name():
    units = {1: ("pellets", 0, 10), 2: ("steps", 0, 10), 3: ("pellets", 0, 20)}
    segments = [
        Segment.model_construct(first=first, score_unit=ScoreUnit(*unit))
        for first, unit in units.items()
    ]
    assert rescale_scores(segments, np.arange(1, 4), np.full(3, 0.5)).tolist() == [0.25, 0.5, 0.5]
