"""Small Gymnasium environments, and reference returns from a `Policy` that steps the environment directly."""

import gymnasium
import numpy as np
from gymnasium import spaces

import antlab


class ScriptedEnv(gymnasium.Env):
    """An environment whose observation, reward, termination and info are given as callbacks."""

    def __init__(
        self,
        observation_space=None,
        action_space=None,
        observe=lambda env: 0,
        reward=lambda env, action: 1.0,
        is_done=lambda env, action: True,
        get_info=lambda env: {},
    ):
        self.observation_space = observation_space or spaces.Discrete(2)
        self.action_space = action_space or spaces.Discrete(2)
        self.observe, self.reward, self.is_done = observe, reward, is_done
        self.get_info = get_info

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.step_count, self.actions_taken = 0, []
        self.observation, self.info = self.observe(self), self.get_info(self)
        return self.observation, self.info

    def step(self, action):
        assert action in self.action_space
        self.step_count += 1
        self.actions_taken.append(action)
        reward, terminated = self.reward(self, action), self.is_done(self, action)
        self.observation, self.info = self.observe(self), self.get_info(self)
        return self.observation, reward, terminated, False, self.info


def create_alarm_env():
    """Return an environment that observes 0 in 90% of steps and rewards detecting the others."""
    return ScriptedEnv(
        spaces.Box(0, 2, (1,), float),
        observe=lambda env: env.np_random.uniform(1, 2, 1) * (env.np_random.random() < 0.1),
        reward=lambda env, action: float(action == (env.observation[0] > 0)),
        is_done=lambda env, action: env.step_count == 50,
    )


def compute_policy_returns(controller, env, board_count=3):
    """Return the episode returns on the first inspection boards, played until `env` ends them."""
    policy, returns = antlab.Policy(controller), np.zeros(board_count)
    for index in range(board_count):
        observation, info = env.reset(seed=int(controller.task.board(index).notes[0]))
        policy.reset()
        has_ended = False
        while not has_ended:
            observation, reward, *ends, info = env.step(policy(observation, info))
            returns[index] += reward
            has_ended = any(ends)
    return returns.tolist()


def compute_reported_returns(controller, board_count=3):
    return controller.task.score_unit.to_value(controller.scores(board_count, threads=1)).tolist()


def evolve_small_run(task, settings=None, **options):
    experiment = {
        "task.held_out": 2,
        "controller.kind": "lookup",
        "evolution.population": 8,
        "evolution.boards": 1,
        "evolution.generations": 2,
    }
    return antlab.evolve(experiment | task | (settings or {}), threads=1, **options)
