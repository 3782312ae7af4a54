"""Tests of `antlab.core.analysis.inactive_units`."""

import numpy as np
import pytest

import antlab
from antlab.core.analysis.inactive_units import find_inactive_units_on_boards
from antlab.core.jit.random import Purpose
from tests.helpers import evolve_population, make_small_config


@pytest.mark.slow
@pytest.mark.parametrize("task", ["sign-following", "tiling"])
@pytest.mark.parametrize("regulation", ["coarse", "binary", "no-overlap", "off"])
def test_silencing_inactive_tissue_neurons_preserves_replayed_answers(task, regulation):
    settings = make_small_config(task, controller__regulation=regulation, task__sensor_noise=0.01)
    inactive_count = 0
    for controller in evolve_population(settings, 5)[:6]:
        inactive_units = find_inactive_units_on_boards(
            controller, controller.task.make_boards(Purpose.INSPECTION, 3)
        )
        inactive_count += len(inactive_units)
        for lesioned in (
            controller.silence(*inactive_units),
            *map(controller.silence, sorted(inactive_units)[::9]),
        ):
            for board in range(3):
                expected, actual = (
                    antlab.Replay(variant, board).clip() for variant in (controller, lesioned)
                )
                assert np.array_equal(expected.answers, actual.answers)
    assert inactive_count


def test_silencing_inactive_tissue_neurons_preserves_batched_tiling_scores():
    inactive_count = 0
    for controller in evolve_population(make_small_config("tiling"), 5)[:6]:
        boards = controller.task.make_boards(Purpose.INSPECTION, 3)
        inactive_units = find_inactive_units_on_boards(controller, boards)
        inactive_count += len(inactive_units)
        assert np.array_equal(controller.silence(*inactive_units).scores(3), controller.scores(3))
    assert inactive_count
