"""Stepping through and replaying episodes, for one controller or a population."""

import numpy as np
import pytest

import antlab
from antlab.core.analysis import board_editing
from antlab.core.analysis.population_rollout import record_population
from tests.helpers import evolve_population, make_small_config


@pytest.mark.parametrize(
    ("task", "controller"), [("sign-following", "recurrent"), ("tiling", "experts")]
)
def test_population_rollout_matches_individual_replays(task, controller):
    individuals = evolve_population(make_small_config(task, controller), 2)
    board = individuals[0].task.board(1)
    rollout = record_population(
        individuals[0], np.array([individual.genome for individual in individuals]), board
    )
    assert rollout.robots.shape[1] == (6 if task == "tiling" else 24)
    for index, individual in enumerate(individuals[: rollout.robots.shape[1]]):
        clip = antlab.Replay(individual, board).clip()
        assert np.array_equal(rollout.robots[:, index], clip.robots[rollout.steps])
        assert np.array_equal(rollout.scores[:, index], clip.scores[rollout.steps])
        assert rollout.grids is None or np.array_equal(rollout.grids[:, index], clip.grids)


def test_episode_effects_report_failed_pick_up_blocked_move_and_cancelled_turns(champion):
    board = board_editing.with_robot(board_editing.with_empty_grid(champion.task.board(0)), 0, 0)
    board.robots[0, 2] = 0
    episode = antlab.Episode(champion.task, board)
    episode.act(0b1111)
    effect_names = [
        name for bit, name in enumerate(champion.task.effects) if episode.effects >> bit & 1
    ]
    assert effect_names == ["pick up: no block there", "forward: blocked", "turns: cancelled out"]


def test_replay_frames_of_long_episode_are_independent_of_seek_order():
    champion = antlab.load_controller("tiling-3x3")
    large_world_controller = champion.with_settings(
        champion.task.get_large_world_settings() | {"task.steps": 30_000}
    )
    replay = antlab.Replay(large_world_controller)
    final_clip, middle_clip = replay.clip(30_000), replay.clip(12_345, 12_400)
    assert np.array_equal(
        middle_clip.grids[-1], antlab.Replay(large_world_controller).clip(0, 12_400, 6200).grids[-1]
    )
    assert final_clip.scores[0] == pytest.approx(large_world_controller.scores(1)[0], abs=1e-12)
    assert final_clip.grids.sum() + final_clip.robots[..., 3].sum() == 1156


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": 9, "stop": 3}, "at most 100; got start = 9 and stop = 3"),
        ({"stride": 0}, "stride must be at least 1; got 0"),
        ({"robot": 1}, "robot must be from 0 to 0; got 1"),
    ],
)
def test_replay_clip_error_names_invalid_stop_stride_or_robot(champion, arguments, message):
    with pytest.raises(antlab.InputError, match=message):
        antlab.Replay(champion).clip(**arguments)
