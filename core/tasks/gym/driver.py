"""The wrapper through which every environment is reset, stepped and closed."""

import math
import weakref
from copy import deepcopy
from typing import Any, Self

import numpy as np

from antlab.core.errors import InputError
from antlab.core.tasks.gym.actions import apply_action_mask, find_action_mask, list_actions


def _convert_reward(reward: Any) -> float:
    """Return a one-element array or sequence `reward` as a float, or raise `InputError`."""
    try:
        return float(np.asarray(reward).item())
    except TypeError, ValueError:
        raise InputError(f"step must return one number as its reward; got {reward!r}.") from None


class EnvDriver:
    """Steps `env` by action index, and closes it: on `close`, on garbage collection, or at exit.

    With `uses_mask`, an action that the environment masks is replaced by the next allowed one.
    """

    def __init__(self, env: Any, uses_mask: bool) -> None:
        self.close = weakref.finalize(self, env.close)
        self.env = env
        self._action_space = env.action_space
        self.actions = list_actions(self._action_space)
        self._are_actions_mutable = not isinstance(self.actions[0], int)
        self._uses_mask = uses_mask
        self.mask: Any = None
        """The action mask that applies to the next step, if there is one."""
        self.was_masked = False
        """Whether the last step's action was replaced."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def reset(self, seed: int) -> Any:
        """Start an episode with `seed`, and return its first observation."""
        observation, info = self.env.reset(seed=seed)
        if self._uses_mask:
            self.mask = find_action_mask(observation, info)
        return observation

    def step(self, action_index: int) -> tuple[Any, float, bool]:
        """Take `actions[action_index]`. Return the observation, the reward and `has_ended`.

        `has_ended` is True on termination or truncation. A reward that is not one finite number
        raises `InputError`.
        """
        allowed_index = action_index
        if self.mask is not None:
            allowed_index = apply_action_mask(
                self._action_space, self.actions, action_index, self.mask
            )
        self.was_masked = allowed_index != action_index
        action = self.actions[allowed_index]
        observation, reward, terminated, truncated, info = self.env.step(
            deepcopy(action) if self._are_actions_mutable else action
        )
        if self._uses_mask:
            self.mask = find_action_mask(observation, info)
        try:
            reward = float(reward)
        except TypeError:
            reward = _convert_reward(reward)
        if not math.isfinite(reward):
            raise InputError(f"step must return a finite reward; got {reward}.")
        return observation, reward, bool(terminated or truncated)
