"""Inspecting an environment once, before a task uses it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from antlab.core.tasks.gym import minigrid, sensors
from antlab.core.tasks.gym.actions import get_action_names
from antlab.core.tasks.gym.driver import EnvDriver
from antlab.core.tasks.gym.goal import RewardThreshold, find_reward_threshold
from antlab.core.tasks.gym.limits import DEFAULT_STEPS, estimate_steps, find_step_limit
from antlab.core.tasks.gym.probe import ObservationReader, ProbeResult, run_probe
from antlab.core.tasks.gym.versions import find_versions

MAX_PROBE_STEPS = 10_000  # per episode


class EnvironmentInfo(NamedTuple):
    """An environment's spaces, step limit, goal and versions, with a sample of random episodes."""

    action_space: Any
    actions: list[Any]
    action_names: list[str]
    observation_space: Any
    elements: list[sensors.ObservationElement]
    """The scalars of an observation. Empty if a custom or the MiniGrid mapping is used."""
    default_steps: int
    """The automatic value of `task.steps`."""
    threshold: RewardThreshold | None
    versions: dict[str, str]
    probe: ProbeResult
    spec: object = None
    """For a registered id, its `EnvSpec`, kept alive because its `id()` is part of a cache key."""


def inspect_environment(
    create_driver: Callable[[], EnvDriver],
    sense: ObservationReader | None,
    *,
    has_steps: bool,
    has_cuts: bool,
    should_hash_source: bool,
) -> EnvironmentInfo:
    """Inspect the environment that `create_driver` creates, and run random episodes in it.

    Args:
        create_driver: Returns a driver with a new instance of the environment.
        sense: The task's custom mapping from an observation to sensor states, if it has one.
        has_steps: Whether the user has set `task.steps`, so that it need not be estimated.
        has_cuts: Whether the user has set `task.cuts`.
        should_hash_source: Passed to `find_versions`.
    """
    with create_driver() as driver:
        env = driver.env
        space = env.observation_space
        is_wrapped = space is not env.unwrapped.observation_space
        if not sense and not (has_cuts and is_wrapped) and minigrid.has_agent_view(driver):
            sense = minigrid.SENSOR_MAPPING.sense
        elements = [] if sense else sensors.list_elements(space)
        limit = find_step_limit(driver)
        steps = limit.steps if limit else DEFAULT_STEPS if has_steps else estimate_steps(driver)
        return EnvironmentInfo(
            action_space=env.action_space,
            actions=driver.actions,
            action_names=get_action_names(env, driver.actions),
            observation_space=space,
            elements=elements,
            default_steps=steps,
            threshold=find_reward_threshold(env),
            versions=find_versions(env, should_hash_source),
            probe=run_probe(
                create_driver, min(steps, MAX_PROBE_STEPS), sense or sensors.create_flattener(space)
            ),
        )
