"""Tests of `antlab.core.tasks.tiling.rules`."""

import numpy as np
import pytest

import antlab
from antlab.core.analysis.board_editing import with_empty_grid, with_square
from tests.helpers import evolve_population, make_small_config


def test_each_tiling_robot_has_separate_memory_bits():
    controller = evolve_population(make_small_config("tiling", "lookup", task__memory_bits=2))[0]
    clip = antlab.Replay(controller).clip()
    memory = np.zeros_like(clip.readings[0])
    for readings, answers in zip(clip.readings, clip.answers, strict=True):
        assert (controller.interface.unpack_readings(readings)[:, -2:] @ [1, 2] == memory)[
            readings >= 0
        ].all()
        for bit in (0, 1):
            memory |= (answers >> 1 + 2 * bit & 1) << bit
            memory &= ~((answers >> 2 + 2 * bit & 1) << bit)
    assert len(set(memory.tolist())) > 1
    assert controller.scores(1)[0] == clip.scores[-1]


@pytest.mark.parametrize("spacing", [2, 3])
def test_tiling_score_is_one_only_for_perfect_block_lattice(spacing):
    task = antlab.load_experiment(
        make_small_config("tiling", task__spacing=spacing, task__robots=1)
    ).task
    board = with_empty_grid(task.board(0))
    board.robots[0, :2] = 1, 1
    assert antlab.Episode(task, board).score == 0
    board.grid[::spacing, ::spacing] = 1
    assert antlab.Episode(task, board).score == 1
    for flawed in (with_square(board, 0, 0, 0), with_square(with_square(board, 0, 0, 0), 1, 0, 1)):
        assert 0.98 < antlab.Episode(task, flawed).score < 1


def test_tiling_robot_slips_depend_only_on_board_step_and_robot():
    """Two controllers slip at the same turns, 4% of them, and a slip is a random quarter turn."""
    first, second = evolve_population(make_small_config("tiling", "experts", task__steps=2000))[:2]
    clips = [antlab.Replay(controller, 0).clip() for controller in (first, second)]
    slips = clips[0].readings[:-1] < 0
    assert np.array_equal(slips, clips[1].readings[:-1] < 0)
    assert not np.array_equal(slips, antlab.Replay(first, 1).clip().readings[:-1] < 0)
    assert slips.mean() == pytest.approx(0.04, abs=0.005)
    pose_changes = np.diff(clips[0].robots, axis=0)[slips]
    assert not pose_changes[:, [0, 1, 3]].any()
    assert np.bincount(pose_changes[:, 2] % 4) / len(pose_changes) == pytest.approx(
        [0, 0.5, 0, 0.5], abs=0.06
    )
