"""`antlab.evaluate`, which scores many controllers in one call."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import antlab
from antlab.core.evaluation import batch
from antlab.core.jit.random import Purpose
from antlab.core.utils.cache import LruCache
from tests.helpers import evolve_population, make_small_config


def assert_matches_replay(controllers, scores, final_states, board_indices):
    for row, controller in enumerate(controllers):
        for column in board_indices:
            replay = antlab.Replay(controller, column)
            final_clip = replay.clip(replay.step_count)
            assert scores[row, column] == final_clip.scores[0]
            assert np.array_equal(final_states.robots[row, column], final_clip.robots[0])
            assert np.array_equal(final_states.grids[row, column], final_clip.grids[0])
            assert np.array_equal(final_states.notes[row, column, :3], replay.board.notes[:3])


@pytest.mark.parametrize(
    ("settings", "board_count"),
    [
        (make_small_config(), 300),
        (make_small_config(controller="recurrent"), 20),
        (make_small_config(task__sensor_noise=0.05), 20),
        (make_small_config("tiling", "experts"), 15),
        (make_small_config("tiling", "recurrent"), 3),
    ],
)
def test_batch_evaluation_scores_and_final_states_match_episode_replay(
    settings, board_count, monkeypatch
):
    controllers = evolve_population(settings, 3)[:7]
    monkeypatch.setattr(batch, "_scorer_cache", LruCache(1))
    monkeypatch.setattr(batch, "BATCH_BYTES", 3 * len(controllers[0].genome))
    scores, final_states = antlab.evaluate(controllers, board_count, ends=True)
    assert np.array_equal(scores, [controller.scores(board_count) for controller in controllers])
    assert_matches_replay(controllers, scores, final_states, (0, 1, board_count - 1))


@pytest.mark.usefixtures("isolated_task_registry")
def test_evaluate_returns_final_board_notes_of_custom_task():
    """`notes` are the task's per-board state variables; the final states match a replay."""
    antlab.write_example_task("task.py")
    antlab.load_task_file("task.py")
    controllers = evolve_population(make_small_config("foraging"), 4)[:3]
    scores, final_states = antlab.evaluate(controllers, 5, ends=True)
    assert_matches_replay(controllers, scores, final_states, range(5))
    assert np.array_equal(final_states.notes[..., 3:].any(axis=2), scores > 0)


def test_mixed_batch_evaluates_each_controller_with_its_settings(champion):
    noisy = champion.with_settings({"task.sensor_noise": 0.1})
    experts = evolve_population(make_small_config(controller="experts"))[0]
    mixed = [champion, noisy, experts, antlab.load_controller("signs"), noisy.mutated(1)]
    scores, final_states = antlab.evaluate(iter(mixed), np.int64(30), ends=True)
    assert np.array_equal(scores, [controller.scores(30) for controller in mixed])
    assert_matches_replay(mixed, scores, final_states, (0, 29))
    assert np.array_equal(pickle.loads(pickle.dumps(final_states)).grids, final_states.grids)


def test_evaluate_with_seed_scores_on_that_seeds_training_boards(champion):
    noisy = champion.with_settings({"task.sensor_noise": 0.1})
    for seed in (7, 8, 7):
        actual = antlab.evaluate([noisy], 30, seed=seed)[0]
        assert np.array_equal(actual, noisy.scores(30, Purpose.TRAINING, seed))


def test_concurrent_mutation_and_evaluation_match_serial_results(champion):
    def score_mutants(seed):
        children = [champion.mutated(20 * seed + index) for index in range(20)]
        return antlab.evaluate(children, 40, seed=seed).tolist()

    with ThreadPoolExecutor(3) as executor:
        assert list(executor.map(score_mutants, range(9))) == list(map(score_mutants, range(9)))


def test_evaluate_error_names_invalid_argument(champion):
    tiler = antlab.load_controller("tiling-3x3")
    for message, action in {
        "at least one": lambda: antlab.evaluate([], 5),
        "a list": lambda: antlab.evaluate(champion, 5),
        r"controllers\[0\] must be a Controller; got str": lambda: antlab.evaluate(["signs"], 5),
        "boards must be an integer from 1 .* got 0": lambda: antlab.evaluate([champion], 0),
        "episodes in all": lambda: antlab.evaluate([champion] * 3, 10_000_000),
        "seed = -1": lambda: antlab.evaluate([champion], 5, seed=-1),
        "same task, size and robot count; got sign-following .* and tiling": lambda: (
            antlab.evaluate([champion, tiler], 5, ends=True)
        ),
    }.items():
        with pytest.raises(antlab.InputError, match=message):
            action()
