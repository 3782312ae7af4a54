"""Rendering any state of an environment, identified by a seed and the actions taken."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from antlab.core.jit.arrays import Bytes
from antlab.core.tasks.gym.driver import EnvDriver

MAX_INSTANCE_COUNT = 8  # more than the number of worlds that are ever drawn side by side


@dataclass
class _EnvInstance:
    """An environment, with the seed and actions that led to its state and its cached frame."""

    driver: EnvDriver
    seed: int | None = None
    actions: bytes = b""
    frame: Bytes | None = None


class EnvRenderer:
    """A renderer with a pool of environment instances, so that playback costs a step a frame."""

    def __init__(self, create_driver: Callable[[], EnvDriver]) -> None:
        self._create_driver = create_driver
        self._instances: list[_EnvInstance] = []
        """The pool, from least to most recently used."""

    def render_frame(self, seed: int, actions: bytes) -> Bytes:
        """Return the RGB frame, shape (height, width, 3), after `actions` from a reset with `seed`.

        `actions` has one action index per byte.
        """
        instance = self._acquire_instance(seed, actions)
        for action in actions[len(instance.actions) :]:
            instance.driver.step(action)
            instance.frame = None
        instance.actions = actions
        if instance.frame is None:
            image = np.asarray(instance.driver.env.render())
            if image.ndim != 3 or image.shape[2] < 3:
                raise ValueError(
                    f"render must return an image of shape (height, width, 3); got {image.shape}"
                )
            instance.frame = np.array(image[..., :3], np.uint8, order="C")
        self._instances.append(instance)
        return instance.frame

    def _acquire_instance(self, seed: int, actions: bytes) -> _EnvInstance:
        """Pop the instance that has taken the longest prefix of `actions` from `seed`.

        If there is none, return a freshly reset one: new, or the least recently used if the pool is
        full.
        """
        candidates = [
            (len(instance.actions), index)
            for index, instance in enumerate(self._instances)
            if instance.seed == seed and actions.startswith(instance.actions)
        ]
        if candidates:
            return self._instances.pop(max(candidates)[1])
        is_full = len(self._instances) >= MAX_INSTANCE_COUNT
        driver = self._instances.pop(0).driver if is_full else self._create_driver()
        driver.reset(seed)
        return _EnvInstance(driver, seed)
