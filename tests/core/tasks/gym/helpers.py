"""A test environment, and returns measured directly in Gymnasium as the reference."""

import copy

import gymnasium
import pytest
from gymnasium import spaces

import antlab


class RandomObservationEnv(gymnasium.Env):
    """Random observations, and a reward of `reward(action, episode_count)` at each step."""

    total_step_count = 0

    def __init__(self, observations=None, actions=None, reward=lambda action, episode: action):
        self.observation_space = observations or spaces.Discrete(3)
        self.action_space = actions or spaces.Discrete(3)
        self.reward, self.episode_count = reward, 0

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        self.episode_count += 1
        return self.observation_space.sample(), {}

    def step(self, action):
        RandomObservationEnv.total_step_count += 1
        assert action in self.action_space
        return (
            self.observation_space.sample(),
            self.reward(action, self.episode_count),
            False,
            False,
            {},
        )


def compute_reference_returns(controller, board_count, env=None):
    """Return the returns of a `Policy` in the plain environment, copying it in mid-episode."""
    env = env or gymnasium.make(controller.task.settings.env)
    policy, returns = antlab.Policy(controller), []
    for index in range(board_count):
        observation, _ = env.reset(seed=int(controller.task.board(index).notes[0]))
        policy.reset()
        returns.append(0.0)
        for step in range(controller.task.settings.steps):
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            policy = copy.deepcopy(policy) if step == 2 else policy
            returns[-1] += reward
            if terminated or truncated:
                break
    return returns


def assert_returns_match_reference(controller, board_count=4, env=None):
    values = controller.task.score_unit.to_value(controller.scores(board_count, threads=1))
    assert values == pytest.approx(
        compute_reference_returns(controller, board_count, env), abs=1e-6
    )
