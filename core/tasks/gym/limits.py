"""Finding or estimating the maximum length of an environment's episodes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from antlab.core.tasks.gym import minigrid
from antlab.core.tasks.gym.driver import EnvDriver
from antlab.core.tasks.gym.probe import create_random_policy
from antlab.core.tasks.gym.settings import MAX_STEPS

DEFAULT_STEPS = 1000
"""The episode length that evolution uses if an environment has no limit and need not end."""
RESET_COUNT = 10
"""The number of seeds with which an environment's `max_steps` is sampled."""


class StepLimit(NamedTuple):
    """The number of steps after which an environment truncates an episode by itself."""

    steps: int
    is_fixed: bool
    """If False, an episode may last longer: `steps` is only the largest that was sampled."""


def iterate_layers(env: Any) -> Iterator[Any]:
    """Yield `env`'s wrappers from the outside in, and then the unwrapped environment."""
    from gymnasium import Wrapper

    while isinstance(env, Wrapper):
        yield env
        env = env.env
    yield env


def find_time_limit(env: Any) -> int | None:
    """Return the smallest limit among `env`'s `TimeLimit` wrappers, or None if it has none."""
    from gymnasium.wrappers import TimeLimit

    wrappers = (layer for layer in iterate_layers(env) if isinstance(layer, TimeLimit))
    return min((int(wrapper._max_episode_steps) for wrapper in wrappers), default=None)


def find_step_limit(driver: EnvDriver) -> StepLimit | None:
    """Return the limit of a `TimeLimit` wrapper or of a `max_steps` attribute, or None.

    Only MiniGrid is known to enforce `max_steps`. Elsewhere it counts if there is no wrapper.
    """
    time_limit = find_time_limit(driver.env)
    limits = [StepLimit(time_limit, is_fixed=True)] if time_limit else []
    is_minigrid = minigrid.is_minigrid(driver.env)
    if is_minigrid or not limits:
        sampled = set()
        for seed in range(RESET_COUNT):  # BabyAI computes max_steps in reset, from the mission
            driver.reset(seed)
            with suppress(AttributeError, TypeError, ValueError, OverflowError):
                sampled.add(int(driver.env.get_wrapper_attr("max_steps")))
        if max(sampled, default=0) > 0:
            limits.append(StepLimit(max(sampled), is_fixed=is_minigrid and len(sampled) == 1))
    return min(limits, default=None)


def _measure_episode_length(
    driver: EnvDriver, choose_action: Callable[[], int], max_steps: int
) -> int | None:
    """Return the length of one episode, or None if it has not ended after `max_steps`."""
    driver.reset(0)
    for length in range(1, max_steps + 1):
        if driver.step(choose_action())[2]:
            return length
    return None


def estimate_steps(driver: EnvDriver) -> int:
    """Return the episode length to evolve with in an environment that declares no limit.

    If episodes end whatever the actions are, this is twice their length or `DEFAULT_STEPS`,
    whichever is more. Otherwise a controller can stall for ever, and it is `DEFAULT_STEPS`.
    """
    random_length = _measure_episode_length(
        driver, create_random_policy(0, len(driver.actions)), MAX_STEPS
    )
    if random_length is None or random_length <= DEFAULT_STEPS:
        return DEFAULT_STEPS
    steps = min(2 * random_length, MAX_STEPS)
    can_stall = any(
        _measure_episode_length(driver, lambda index=index: index, steps) is None  # type: ignore[misc]
        for index in range(len(driver.actions))
    )
    return DEFAULT_STEPS if can_stall else steps
