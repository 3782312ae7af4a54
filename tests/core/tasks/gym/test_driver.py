"""Spaces, masks, rewards and the lifetime of environments."""

import gc
import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from minigrid import wrappers

import antlab
from tests.environments import (
    ScriptedEnv,
    compute_policy_returns,
    compute_reported_returns,
    evolve_small_run,
)
from tests.helpers import spawn_cli

NOISY_TASK = """
import os, antlab, gymnasium
print("loading")
class NoisyEnv(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)
    def reset(self, *, seed=None, options=None):
        print("from Python")
        os.write(1, b"from the descriptor")
        return 0, {}
    def step(self, action):
        return 1, 2.0, True, False, {}
    def close(self):
        print("closing")
class Noisy(antlab.GymTask):
    kind = "noisy"
    def make_env(self, render_mode):
        return NoisyEnv()
"""


def assert_policy_matches_reported_returns(controller, env):
    assert compute_reported_returns(controller) == pytest.approx(
        compute_policy_returns(controller, env)
    )


def sum_action(env, action):
    return float(
        spaces.flatten(env.action_space, action) @ np.arange(spaces.flatdim(env.action_space))
    )


def draw_mask(env, size):
    return (np.arange(size) != env.np_random.integers(size)).astype(np.int8)


MASKED_SPACES = [
    (
        spaces.Discrete(3, start=4),
        lambda env: draw_mask(env, 3),
        lambda action, mask: mask[action - 4],
    ),
    (
        spaces.MultiDiscrete([2, 3]),
        lambda env: (draw_mask(env, 2), draw_mask(env, 3)),
        lambda action, mask: mask[0][action[0]] and mask[1][action[1]],
    ),
    (
        spaces.MultiBinary(2),
        lambda env: np.array([2, env.np_random.integers(2)], np.int8),
        lambda action, mask: action[1] == mask[1],
    ),
    (
        spaces.Dict(move=spaces.Discrete(3)),
        lambda env: {"move": draw_mask(env, 3)},
        lambda action, mask: mask["move"][action["move"]],
    ),
]


@pytest.mark.parametrize(
    ("space", "action_count"),
    [
        (spaces.Discrete(1), 1),
        (spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3, start=-1)]), 6),
        (spaces.Dict(move=spaces.Discrete(3), keys=spaces.Tuple([spaces.MultiBinary(2)])), 12),
        (spaces.Box(-1, 1, (2,), np.int8), 9),
    ],
)
def test_discrete_gym_action_spaces_map_to_one_behaviour_per_action(
    register_scripted_env, space, action_count
):
    champion = evolve_small_run(
        register_scripted_env(action_space=space, reward=sum_action)
    ).champion
    assert len(set(champion.interface.behaviours)) == action_count
    assert_policy_matches_reported_returns(champion, gymnasium.make("Scripted-v0"))


def test_huge_action_space_is_rejected_without_enumeration(register_scripted_env):
    with pytest.raises(antlab.InputError, match="30 actions; got 1,000,000,000,000"):
        antlab.load_experiment(
            register_scripted_env(action_space=spaces.Tuple([spaces.Discrete(10**6)] * 2))
        )


def test_gym_environment_mutating_action_array_does_not_affect_returns(register_scripted_env):
    def shift_in_place(env, action):
        action -= 1
        return float(action.sum())

    settings = register_scripted_env(
        action_space=spaces.MultiDiscrete([2, 2]), reward=shift_in_place
    )
    champion = evolve_small_run(settings, {"evolution.population": 40}).champion
    assert compute_reported_returns(champion) == [0] * 3
    assert_policy_matches_reported_returns(champion, gymnasium.make("Scripted-v0"))


def test_observation_space_with_one_value_is_accepted(register_scripted_env):
    settings = register_scripted_env(
        observation_space=spaces.Discrete(1), reward=lambda _, action: action
    )
    assert evolve_small_run(settings).summary()["test_value"] == 1


def test_gym_reward_may_be_single_element_array(register_scripted_env):
    assert (
        evolve_small_run(register_scripted_env(reward=lambda *_: np.full(1, 3.0))).summary()[
            "test_value"
        ]
        == 3
    )


@pytest.mark.parametrize("reward", [np.ones(2), None])
def test_non_scalar_reward_is_rejected(register_scripted_env, reward):
    with pytest.raises(antlab.InputError, match="one number as its reward"):
        antlab.load_experiment(register_scripted_env(reward=lambda *_: reward))


def test_nan_observation_is_rejected_unless_it_has_no_bin_edges(register_scripted_env):
    settings = register_scripted_env(
        observation_space=spaces.Box(0, 1, (2,), float), observe=lambda _: np.array([0.5, np.nan])
    )
    with pytest.raises(antlab.InputError, match="Observation 1 is NaN"):
        evolve_small_run(settings)
    assert evolve_small_run(settings, {"task.cuts": [[0], []]}).summary()["test_value"] == 1


def test_non_integer_sensor_state_from_gym_task_sense_is_rejected():
    class Fractional(antlab.GymTask):
        kind, sensors = "fractional", {"Level": ("low", "high")}

        def make_env(self, render_mode):
            return ScriptedEnv()

        def sense(self, observation):
            return (0.7,)

    with pytest.raises(antlab.InputError, match=r"integer states; got \[0\.7\]"):
        evolve_small_run({"task.kind": Fractional})


@pytest.mark.parametrize(("space", "create_mask", "is_allowed"), MASKED_SPACES)
def test_masked_action_never_reaches_environment(
    register_scripted_env, space, create_mask, is_allowed
):
    def reward_allowed(env, action):
        assert is_allowed(action, env.info["action_mask"])
        return sum_action(env, action)

    settings = register_scripted_env(
        action_space=space,
        reward=reward_allowed,
        is_done=lambda env, _: env.step_count == 12,
        get_info=lambda env: {"action_mask": create_mask(env)},
    )
    champion = evolve_small_run(settings).champion
    assert_policy_matches_reported_returns(champion, gymnasium.make("Scripted-v0"))
    assert antlab.Replay(champion).clip().effects.any(), "a replaced action is reported"


def test_policy_reads_action_mask_from_dict_observation(register_scripted_env):
    settings = register_scripted_env(
        observation_space=spaces.Dict(action_mask=spaces.MultiBinary(2)),
        observe=lambda env: {"action_mask": draw_mask(env, 2)},
    )
    policy = antlab.Policy(evolve_small_run(settings).champion)
    assert [policy({"action_mask": mask}) for mask in ([1, 0], [0, 1])] == [0, 1]


def test_policy_requires_info_argument_if_action_mask_is_enabled():
    taxi = {"task.kind": "gymnasium", "task.env": "Taxi-v4"}
    with pytest.raises(antlab.InputError, match=r"policy\(observation, info\)"):
        antlab.Policy(evolve_small_run(taxi).champion)(0)
    assert antlab.Policy(evolve_small_run(taxi, {"task.action_mask": False}).champion)(0) in range(
        6
    )


@pytest.mark.parametrize(("mask", "message"), [([0, 0], "allows no action"), ([1], "does not fit")])
def test_empty_or_wrong_size_action_mask_is_rejected(register_scripted_env, mask, message):
    with pytest.raises(antlab.InputError, match=message):
        antlab.load_experiment(register_scripted_env(get_info=lambda _: {"action_mask": mask}))


@pytest.mark.parametrize(
    "wrap", [lambda env: wrappers.ViewSizeWrapper(env, 5), wrappers.ImgObsWrapper]
)
def test_wrapped_minigrid_gets_egocentric_sensors(register_scripted_env, wrap):
    settings = register_scripted_env(
        lambda: wrap(gymnasium.make("MiniGrid-Empty-5x5-v0", max_steps=12))
    )
    champion = evolve_small_run(settings, {"controller.kind": "rules"}).champion
    assert champion.interface.sensors[0].name == "Ahead"
    assert_policy_matches_reported_returns(champion, gymnasium.make("Scripted-v0"))


def test_fully_observable_minigrid_requires_custom_sensors(register_scripted_env):
    settings = register_scripted_env(
        lambda: wrappers.FullyObsWrapper(gymnasium.make("MiniGrid-Empty-5x5-v0"))
    )
    with pytest.raises(antlab.InputError, match="sensors of its own"):
        antlab.load_experiment(settings)


def test_gym_environments_are_closed_after_evolve_test_and_replay(register_scripted_env):
    open_envs = set()

    class TrackedEnv(ScriptedEnv):
        def __init__(self):
            super().__init__()
            open_envs.add(self)

        def close(self):
            open_envs.remove(self)

    gc.disable()
    try:
        champion = evolve_small_run(register_scripted_env(TrackedEnv)).champion
        champion.test(threads=1)
        antlab.Replay(champion).clip()
        assert not open_envs
    finally:
        gc.enable()


def test_gym_task_package_versions_list_gymnasium_and_minigrid():
    versions = antlab.load_experiment("doorkey").task.package_versions
    assert versions.keys() == {"gymnasium", "minigrid"}
    assert versions["gymnasium"] == gymnasium.__version__


def test_gym_environment_prints_go_to_stderr_not_cli_json_output():
    Path("noisy.py").write_text(NOISY_TASK, "utf-8")
    Path("run.toml").write_text(
        'task.kind = "noisy"\ncontroller.kind = "lookup"\nevolution.generations = 1', "utf-8"
    )
    command = "run run.toml --task-file noisy.py --out run.antlab --threads 1 --json"
    output, errors = spawn_cli(*command.split()).communicate()
    assert json.loads(output)["test_value"] == 2
    assert "from the descriptor" in errors
