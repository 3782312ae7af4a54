"""Tasks as Gymnasium and PettingZoo environments, and controllers as policies."""

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import antlab
from tests.helpers import evolve_population, make_small_config, needs_pettingzoo

SHORT_EPISODE = {"task.steps": 12}


@pytest.mark.parametrize("mode", ["rgb_array", "ansi"])
def test_gymnasium_env_passes_check_env(mode):
    check_env(antlab.gymnasium_env(render_mode=mode).unwrapped)


@pytest.mark.filterwarnings("ignore::UserWarning")
@needs_pettingzoo
def test_pettingzoo_env_passes_api_and_seed_tests():
    from pettingzoo.test import api_test, seed_test

    api_test(antlab.pettingzoo_env(settings=SHORT_EPISODE), 200)
    seed_test(lambda: antlab.pettingzoo_env(settings=SHORT_EPISODE), 200)


@needs_pettingzoo
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoo_env_renders_rgb_array():
    env = antlab.pettingzoo_env(render_mode="rgb_array")
    env.reset(seed=1)
    assert env.render().shape == (450, 450, 3)


def test_policy_rewards_in_gymnasium_equal_controller_scores(signs_run):
    controller = signs_run.champion
    env, policy, rewards = antlab.gymnasium_env(controller.task), antlab.Policy(controller), []
    for board in range(40):
        (observation, _), is_terminated = env.reset(options={"board": board}), False
        while not is_terminated:
            observation, reward, is_terminated, _, _ = env.step(policy(observation))
        rewards.append(reward)
    assert rewards == controller.scores(40).tolist()
    assert 0 < sum(rewards) < 40


@pytest.mark.parametrize("kind", ["experts", "recurrent"])
@needs_pettingzoo
def test_policy_rewards_in_pettingzoo_equal_controller_score(kind):
    controller = evolve_population(make_small_config("tiling", kind, task__steps=100), 3)[0]
    env = antlab.pettingzoo_env(controller.task)
    env.reset(options={"board": 2})
    policies, rewards = {agent: antlab.Policy(controller) for agent in env.agents}, []
    for agent in env.agent_iter():
        observation, reward, is_terminated, _, info = env.last()
        if is_terminated:
            rewards.append(reward)
        env.step(None if is_terminated else policies[agent](observation) if info["asked"] else [0])
    assert rewards == [controller.scores(3)[2]] * 11


def test_missing_optional_dependency_error_gives_install_command(monkeypatch):
    import sys

    for module in ("gymnasium", "distributed"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(antlab.InputError, match=r'pip install "\.\[gym\]"'):
        antlab.gymnasium_env()
    with pytest.raises(antlab.InputError, match=r'pip install "\.\[cluster\]"'):
        antlab.run_study("ant-fig9", "study", scheduler="tcp://127.0.0.1:1")


@needs_pettingzoo
def test_environment_settings_override_task_object_without_mutating_it(champion):
    task = champion.with_settings({"task.mines": 0}).task
    env = antlab.gymnasium_env(task, {"task.steps": 5})
    env.reset(seed=0)
    assert [env.step([0] * 12)[2] for _ in range(5)] == [False] * 4 + [True]
    assert (env.unwrapped._adapter.task.settings.mines, task.settings.steps) == (0, 100)
    tiling = antlab.load_controller("tiling-3x3").task
    assert len(antlab.pettingzoo_env(tiling, {"task.robots": 3}).possible_agents) == 3


@needs_pettingzoo
def test_evolution_setting_passed_to_gymnasium_env_warns_that_it_has_no_effect():
    with pytest.warns(UserWarning, match="evolution.boards has no effect"):
        antlab.gymnasium_env(settings={"evolution.boards": 3})


@pytest.mark.parametrize(
    "action",
    [[2] + [0] * 11, [-1] * 12, [0.5] * 12, [0] * 11, 1, None, np.zeros((12, 1)), "0" * 12],
)
@needs_pettingzoo
def test_gymnasium_and_pettingzoo_envs_reject_invalid_action_and_keep_state(action):
    single_agent_env, multi_agent_env = (
        antlab.gymnasium_env(render_mode="ansi"),
        antlab.pettingzoo_env(render_mode="ansi"),
    )
    for env in (single_agent_env.unwrapped, multi_agent_env):
        env.reset(seed=0)
        before = env.render()
        with pytest.raises(antlab.InputError, match=r"action must be a list of length (12|1),"):
            env.step(action)
        assert env.render() == before


def test_gymnasium_env_returns_reward_only_on_terminal_step(champion):
    env, policy, rewards = antlab.gymnasium_env(), antlab.Policy(champion), []
    observation, _ = env.reset(options={"board": 1})
    for _ in range(110):
        observation, reward, is_terminated, _, _ = env.step(policy(observation))
        rewards.append(reward)
    assert (sum(rewards), rewards[99], is_terminated) == (1, 1, True)
