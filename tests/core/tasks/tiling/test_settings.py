"""Tests of `antlab.core.tasks.tiling.settings`."""

import numpy as np
import pytest

import antlab


def test_tiling_pile_start_places_all_blocks_within_8_by_8_area():
    task = antlab.load_experiment("tiling-3x3", settings={"task.start": "pile"}).task
    for index in range(20):
        blocks = np.argwhere(task.board(index).grid)
        assert len(blocks) == 36
        assert np.ptp(blocks, axis=0).max() < 8


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"task.robots": 86}, r"task\.robots, task\.size: 86 robots and 36 blocks"),
        ({"task.size": 12}, r"task\.size, task\.spacing"),
        ({"task.sensors": [[1, 0], [1, 0]]}, r"task\.sensors: the square \[1, 0\] is listed twice"),
        ({"task.sensors": [[0, 0]]}, "own square"),
        ({"task.reach": 6}, r"task\.reach, task\.sensors"),
        ({"controller.experts": 6}, r"controller\.experts, controller\.gate"),
    ],
)
def test_invalid_tiling_or_experts_settings_are_named_in_error(settings, message):
    with pytest.raises(antlab.InputError, match=message):
        antlab.load_experiment("tiling-2x2", settings=settings)
