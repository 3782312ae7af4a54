"""A cache of an environment's episodes, as a tree with a root per seed and an edge per action.

The seed and the actions determine an episode, so repeating one needs no call to the environment.
That is common in a population of similar genomes. The tree also allows returning to any state.

Each node stores a *flagged reading*:

    bit  62     61      59…0
         ENDED  MASKED  reading
"""

from collections.abc import Callable, Iterable
from typing import Any

from antlab.core.base.world import ENDED
from antlab.core.errors import InputError
from antlab.core.tasks.gym.driver import EnvDriver
from antlab.core.tasks.gym.probe import NOT_REPEATABLE_MESSAGE

MAX_NODE_COUNT = 300_000  # about 50 MB
NO_NODE = -1
MASKED = ENDED >> 1
"""The flag that the action leading to a node was masked, and replaced by an allowed one."""
FLAG_MASK = ENDED | MASKED


class EpisodeCache:
    """The tree of cached transitions, with a cursor at the current episode's state.

    The environment is stepped only on a cache miss, after replaying the episode if it is elsewhere.
    """

    def __init__(
        self,
        create_driver: Callable[[], EnvDriver],
        action_count: int,
        encode_observation: Callable[[Any], int],
    ) -> None:
        self._create_driver = create_driver
        self._action_count = action_count
        self._encode_observation = encode_observation
        self._driver: Any = None
        self._node = self._env_node = NO_NODE
        """The node at the cursor, and the node whose state the environment is in."""
        self._clear_tree()

    @property
    def episode_return(self) -> float:
        """The sum of the current episode's rewards so far."""
        return self._returns[self._node]

    @property
    def visited_readings(self) -> set[int]:
        """The distinct readings of the current episode so far, without flags."""
        return {self._flagged_readings[node] & ~FLAG_MASK for node in self._visited_nodes}

    def seek(self, seed: int, actions: Iterable[int]) -> int:
        """Move to the state that the action indices `actions` lead to after a reset with `seed`.

        Return its flagged reading. The cache is cleared first if it exceeds `MAX_NODE_COUNT`.
        """
        if len(self._flagged_readings) > MAX_NODE_COUNT:
            self._clear_tree()
        self._seed = seed
        self._actions: list[int] = []
        if seed not in self._roots:
            self._roots[seed] = self._add_node(self._encode_observation(self._reset_env()), 0.0)
        self._node = self._roots[seed]
        self._visited_nodes = [self._node]
        for action in actions:
            self.step(action)
        return self._flagged_readings[self._node]

    def step(self, action: int) -> int:
        """Take the action with index `action`, and return the next flagged reading."""
        edge_key = self._node * self._action_count + action
        node = self._children.get(edge_key)
        if node is None:
            if self._env_node != self._node:
                self._replay_actions()
            self._env_node = NO_NODE  # in case the step raises
            observation, reward, has_ended = self._driver.step(action)
            flagged_reading = self._encode_observation(observation) | (ENDED if has_ended else 0)
            if self._driver.was_masked:
                flagged_reading |= MASKED
            node = self._children[edge_key] = self._add_node(
                flagged_reading, self._returns[self._node] + reward
            )
        self._node = node
        self._actions.append(action)
        self._visited_nodes.append(node)
        return self._flagged_readings[node]

    def _add_node(self, flagged_reading: int, episode_return: float) -> int:
        """Append a node for the environment's current state, and return its index."""
        self._env_node = len(self._flagged_readings)
        self._flagged_readings.append(flagged_reading)
        self._returns.append(episode_return)
        return self._env_node

    def _reset_env(self) -> Any:
        """Reset the environment, creating it on first use, and return the first observation."""
        self._env_node = NO_NODE
        if self._driver is None:
            self._driver = self._create_driver()
        return self._driver.reset(self._seed)

    def _replay_actions(self) -> None:
        """Step the environment to the cursor's state. Raise `InputError` if it diverges."""
        observation, episode_return = self._reset_env(), 0.0
        for action in self._actions:
            observation, reward, _ = self._driver.step(action)
            episode_return += reward
        if (self._encode_observation(observation), episode_return) != (
            self._flagged_readings[self._node] & ~FLAG_MASK,
            self.episode_return,
        ):
            raise InputError(NOT_REPEATABLE_MESSAGE)

    def _clear_tree(self) -> None:
        # Containers of plain numbers, so that the garbage collector has no nodes to traverse.
        self._roots: dict[int, int] = {}
        self._children: dict[int, int] = {}
        self._flagged_readings: list[int] = []
        self._returns: list[float] = []
        self._env_node = NO_NODE
