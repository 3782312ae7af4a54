"""Tests of `antlab.core.tasks.signs.rules`."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import antlab
from antlab.core.storage.board_file import parse_board
from tests.core.tasks.signs.helpers import TASK
from tests.helpers import evolve_population, make_small_config
from tests.reference.brains import create_reference_policy
from tests.reference.worlds import HEADINGS, ReferenceSigns


def make_dense_board(rng, size=7):
    """Return the document of a small random board, dense enough to reach every edge case."""
    rows = [rng.choices(".#*@NESWG", [12, 5, 0.4, 0.4, 1, 1, 1, 1, 1], k=size) for _ in range(size)]
    x, y = rng.randrange(size - 1), rng.randrange(size - 1)
    for row in rows[y : y + 2]:
        row[x : x + 2] = ".."
    robots = [{"at": [x, y], "heading": rng.choice(HEADINGS), "holding": rng.random() < 0.3}]
    goal = [min(x + rng.randrange(2), size - 2), y]
    return {
        "task": "sign-following",
        "goal": goal,
        "robots": robots,
        "grid": "\n".join(map("".join, rows)),
    }


@given(st.integers(0, 1 << 30))
def test_sign_following_matches_reference_at_every_step_of_random_actions(seed):
    rng = random.Random(seed)
    for _ in range(5):
        document = make_dense_board(rng)
        reference, episode = ReferenceSigns(document), antlab.Episode(TASK, parse_board(document))
        for _ in range(40):
            if not reference.disabled:
                assert (
                    TASK.interface.unpack_readings(episode.reading).tolist()
                    == reference.read_sensors()
                )
            behaviours = [bit for bit in range(12) if rng.random() < 0.45]
            reference.step(lambda _, behaviours=behaviours: behaviours)
            episode.act(sum(1 << bit for bit in behaviours))
            x, y, heading, holding, _, disabled = episode.current_board.robots[0]
            assert ((x, y), HEADINGS[heading], holding, disabled) == (
                reference.position,
                reference.heading,
                reference.holding,
                reference.disabled,
            )
            assert {
                (x, y) for y, x in np.argwhere(episode.current_board.grid & 1)
            } == reference.blocks
            assert episode.score == reference.score()


@pytest.mark.parametrize("step_count", [1, 7, 30, 101])
def test_sign_following_batched_score_matches_reference_implementation(step_count):
    rng, total_score = random.Random(step_count), 0
    for controller in evolve_population(
        make_small_config(controller="experts", task__steps=max(step_count, 2)), 3
    )[:8]:
        for _ in range(6):
            document = make_dense_board(rng)
            reference, policy = ReferenceSigns(document), create_reference_policy(controller)
            for _ in range(controller.task.settings.steps):
                reference.step(policy)
            assert controller.test([parse_board(document)]).score == reference.score()
            total_score += reference.score()
    assert 0 < total_score < 48


@pytest.mark.parametrize(
    "noise", [{"task.sensor_noise": 0.2}, {"task.failed_moves": 1.0}, {"task.random_order": True}]
)
def test_sign_following_noise_lowers_score_and_is_deterministic(champion, noise):
    noisy = champion.with_settings(noise)
    scores = noisy.scores(200, threads=1)
    assert scores.mean() < champion.scores(200).mean()
    assert scores.tolist() == noisy.scores(200, threads=2).tolist()
    assert scores[:20].tolist() == [
        antlab.Replay(noisy, index).clip().scores[-1] for index in range(20)
    ]
