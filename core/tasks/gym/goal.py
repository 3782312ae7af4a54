"""The range of returns that maps to the scores 0 to 1, and the registered reward threshold."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from antlab.core.tasks.gym.limits import find_time_limit, iterate_layers

REWARD_PRESERVING_WRAPPERS = (
    "ActionWrapper",
    "ObservationWrapper",
    "Wrapper",
    "FrameStackObservation",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "TimeAwareObservation",
    "TimeLimit",
)
"""The Gymnasium classes whose `step` takes exactly one step and leaves its reward unchanged."""
SMALL_RETURN = 1e-3
"""If all returns are closer to 0 than this, rounding their range would lose too many digits."""


class RewardThreshold(NamedTuple):
    """A registered `reward_threshold`, and the step limit that it was registered for."""

    value: float
    steps: int | None


def _is_reward_preserving(wrapper: Any) -> bool:
    """Return whether the `step` method of `wrapper` is known to leave rewards unchanged."""
    defining_class = next(base for base in type(wrapper).__mro__ if "step" in vars(base))
    is_from_gymnasium = defining_class.__module__.startswith("gymnasium.")
    return is_from_gymnasium and defining_class.__name__ in REWARD_PRESERVING_WRAPPERS


def _format_options(spec: Any) -> str:
    """Return the keyword arguments of `spec`, except `render_mode`, as comparable text."""
    return repr(sorted(item for item in spec.kwargs.items() if item[0] != "render_mode"))


def find_reward_threshold(env: Any) -> RewardThreshold | None:
    """Return the reward threshold registered for the id of `env`, or None if none applies.

    It does not apply if options, wrappers or a shorter time limit may have changed the returns.
    """
    import gymnasium

    spec = env.unwrapped.spec
    if spec is None or spec.reward_threshold is None:
        return None
    registered = gymnasium.registry.get(spec.id, spec)
    *wrappers, _ = iterate_layers(env)
    # The threshold allows for the wrappers that are part of the registration.
    expected = [wrapper.name for wrapper in registered.additional_wrappers]
    altering = [
        type(wrapper).__name__ for wrapper in wrappers if not _is_reward_preserving(wrapper)
    ]
    if (
        _format_options(spec) != _format_options(registered)
        or any(altering.count(name) > expected.count(name) for name in altering)
        or (find_time_limit(env) or math.inf) < (registered.max_episode_steps or math.inf)
    ):
        return None
    return RewardThreshold(float(spec.reward_threshold), registered.max_episode_steps)


def compute_return_range(
    random_returns: Sequence[float], threshold: float | None
) -> tuple[float, float]:
    """Return the returns that score 0 and 1.

    They are the worst of `random_returns`, rounded down, and the first of these that exceeds it:
    `threshold`; the best of `random_returns` or 0; one more than the worst.
    """
    worst = min(random_returns)
    is_small = worst < 0 and max(map(abs, random_returns)) < SMALL_RETURN
    low = worst if is_small else math.floor(worst)
    candidates = threshold, max(*random_returns, 0), low + 1
    return float(low), float(next(high for high in candidates if high is not None and high > low))
