"""Random episodes, which sample an environment's observations and rewards and test determinism."""

import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array
from antlab.core.tasks.gym.driver import EnvDriver

MIN_EPISODES, MAX_EPISODES = 3, 50
STEP_BUDGET = 1500  # total steps after which no episode starts, once MIN_EPISODES are done
NOT_REPEATABLE_MESSAGE = (
    "it is not repeatable: the same seed and actions gave two different episodes. It must draw "
    "only from self.np_random, after super().reset(seed=seed), and keep nothing between episodes."
)
ObservationReader = Callable[[Any], Sequence[Any]]
"""A function that converts an observation to a flat sequence of numbers."""


class ProbeResult(NamedTuple):
    """The data collected from random episodes."""

    observations: Array
    """The flattened observations of all episodes, shape (observation_count, element_count)."""
    rewards: list[Array]
    """The rewards of each episode, shape (step_count,)."""
    has_mask: bool
    """Whether the environment gave an action mask."""


def create_random_policy(seed: int, action_count: int) -> Callable[[], int]:
    """Return a function that draws action indices uniformly, from a stream seeded by `seed`."""
    generator = random.Random(seed)
    return lambda: int(generator.random() * action_count)


def _run_random_episode(
    driver: EnvDriver, seed: int, max_steps: int, read: ObservationReader
) -> Array:
    """Run one episode of random actions from `seed`, for at most `max_steps` steps.

    Return a row for the reset and for each step: the reward, 1 if there is an action mask, and then
    the numbers that `read` extracts from the observation.
    """
    choose_action = create_random_policy(seed, len(driver.actions))
    observation = driver.reset(seed)
    rows = [[0.0, driver.mask is not None, *read(observation)]]
    for _ in range(max_steps):
        observation, reward, has_ended = driver.step(choose_action())
        rows.append([reward, driver.mask is not None, *read(observation)])
        if has_ended:
            break
    return np.array(rows, float)


def run_probe(
    create_driver: Callable[[], EnvDriver], max_steps: int, read: ObservationReader
) -> ProbeResult:
    """Run random episodes of at most `max_steps` steps, and return what they observed.

    They are repeated in reverse order in a second instance, and a difference raises `InputError`.
    """
    episodes: list[Array] = []
    with create_driver() as driver:
        while len(episodes) < (
            MAX_EPISODES if sum(map(len, episodes)) < STEP_BUDGET else MIN_EPISODES
        ):
            episodes.append(_run_random_episode(driver, len(episodes), max_steps, read))
    with create_driver() as driver:
        for seed, expected in reversed(list(enumerate(episodes))):
            actual = _run_random_episode(driver, seed, max_steps, read)
            if not np.array_equal(expected, actual, equal_nan=True):
                raise InputError(NOT_REPEATABLE_MESSAGE)
    rows = np.concatenate(episodes)
    return ProbeResult(
        rows[:, 2:], [episode[1:, 0] for episode in episodes], bool(rows[:, 1].any())
    )
