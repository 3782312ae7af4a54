"""A task with one robot as a Gymnasium environment. The reward is the score, at the last step."""

from collections.abc import Mapping
from typing import Any

import gymnasium

from antlab.core.base.task import Task
from antlab.core.ecosystem.adapter import RENDER_MODES, EpisodeAdapter
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array
from antlab.core.utils.arguments import to_builtin

ENVIRONMENT_ID = "antlab/SignFollowing-v0"


class RobotEnv(gymnasium.Env[Array, Array]):
    """An environment whose observations are sensor states, and actions are behaviour flags."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 4}

    def __init__(
        self,
        task: Task[Any] | str = "sign-following",
        settings: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._adapter = adapter = EpisodeAdapter(task, settings, render_mode)
        if adapter.task.robots != 1:
            raise InputError(
                f"task must have 1 robot; got {adapter.task.kind} with {adapter.task.robots}. "
                "Use antlab.pettingzoo_env for several robots."
            )
        self.render_mode = render_mode
        self._is_terminated = False
        self.observation_space = adapter.observation_space
        self.action_space = adapter.action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start an episode on `options["board"]`, or else on a random inspection board.

        Returns the first observation and an empty info dictionary.
        """
        super().reset(seed=to_builtin(seed))
        self._adapter.restart_episode(self.np_random, options)
        self._is_terminated = False
        return self._adapter.get_observation(), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Apply `action`, and return (observation, reward, terminated, truncated, info).

        After termination, a valid action has no effect and the reward is 0.
        """
        adapter = self._adapter
        reward = 0.0
        answer = adapter.encode_action(action)
        episode = adapter.episode
        if not self._is_terminated:
            episode.act(answer)
            # The step limit is a task rule, so it terminates, not truncates. So does a mine.
            self._is_terminated = episode.is_finished or episode.is_disabled
            reward = episode.score if self._is_terminated else 0.0
        return adapter.get_observation(), reward, self._is_terminated, False, {}

    def render(self) -> Any:
        """Return the world as pixels or text, according to `render_mode`."""
        return self._adapter.render_world()


gymnasium.register(ENVIRONMENT_ID, f"{__name__}:RobotEnv")
