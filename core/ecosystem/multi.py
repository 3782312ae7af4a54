"""A task as a PettingZoo environment. Robots act in turn, so it uses the AEC API.

A robot's observation is what it sensed at its own last turn. If it slips, `info["asked"]` is
false and its action is ignored. Every robot is rewarded with the score after the last step.
"""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
from pettingzoo import AECEnv

from antlab.core.base.task import Task
from antlab.core.ecosystem.adapter import RENDER_MODES, EpisodeAdapter
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array


class MultiRobotEnv(AECEnv):  # type: ignore[misc]
    """An AEC environment with one agent per robot, named `robot_0`, `robot_1` and so on."""

    metadata = {
        "name": "antlab_tiling_v0",
        "render_modes": RENDER_MODES,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        task: Task[Any] | str = "tiling",
        settings: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        self._adapter = adapter = EpisodeAdapter(task, settings, render_mode)
        self.render_mode = render_mode
        self.possible_agents = [f"robot_{index}" for index in range(adapter.task.robots)]
        self.observation_spaces = {
            agent: deepcopy(adapter.observation_space) for agent in self.possible_agents
        }
        self.action_spaces = {
            agent: deepcopy(adapter.action_space) for agent in self.possible_agents
        }
        self._generator = np.random.default_rng()

    def observation_space(self, agent: str) -> Any:
        """Return the `MultiDiscrete` space of `agent`, with one state per sensor."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        """Return the `MultiBinary` space of `agent`, with one flag per behaviour."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start an episode on `options["board"]`, or else on a random inspection board."""
        if seed is not None:
            self._generator = np.random.default_rng(seed)
        self._adapter.restart_episode(self._generator, options)
        self.agents = list(self.possible_agents)
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self.infos = {agent: {"asked": False} for agent in self.agents}
        self._observations = dict.fromkeys(
            self.agents, np.zeros_like(self._adapter.get_observation())
        )
        self._select_next_agent()

    def observe(self, agent: str) -> Array:
        """Return the sensor states of `agent` at its last turn, shape (sensor_count,)."""
        return self._observations[agent].copy()

    def step(self, action: Array | None) -> None:
        """Apply `action` to the selected agent's robot, and select the next agent."""
        if not self.agents:
            raise InputError("step() was called after the episode ended. Call reset() first.")
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self._adapter.episode.act(self._adapter.encode_action(action))
        if self._adapter.episode.is_finished:
            self.rewards = dict.fromkeys(self.agents, self._adapter.episode.score)
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
        self._select_next_agent()

    def render(self) -> Any:
        """Return the world as pixels or text, according to `render_mode`."""
        return self._adapter.render_world()

    def close(self) -> None:
        """Do nothing, since the environment holds no resources."""

    def _select_next_agent(self) -> None:
        """Select the agent whose robot acts next, and update its observation and info."""
        episode = self._adapter.episode
        self.agent_selection: str = self.possible_agents[episode.robot]
        self.infos[self.agent_selection] = {"asked": episode.reading >= 0}
        self._observations[self.agent_selection] = self._adapter.get_observation()
