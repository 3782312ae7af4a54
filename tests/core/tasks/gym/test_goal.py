"""Returns are reported unscaled, and an episode counts as solved only if there is a goal."""

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers

import antlab
from antlab.core.base.score_statistics import compute_mean_and_solved
from antlab.core.tasks.gym.goal import find_reward_threshold
from tests.environments import evolve_small_run
from tests.helpers import collect_notices, run_cli

CARTPOLE = {"task.kind": "gymnasium", "task.env": "CartPole-v1", "task.bins": 2}


@pytest.mark.parametrize(
    ("reward", "returns"),
    [(2.125e-8, [0, 0]), (-2.125e-14, [0, 0]), (2.125e-8, [0, 1]), (5e6, [0, 1]), (-7e15, [0, 1])],
)
def test_gym_episode_return_is_reported_accurately_at_any_magnitude(
    register_scripted_env, reward, returns
):
    run = evolve_small_run(
        register_scripted_env(reward=lambda *_: reward), {"task.returns": returns}
    )
    values = run.summary()["test_value"], run.champion.test().value, run.history["best_value"][0]
    assert values == pytest.approx([reward] * 3, rel=1e-3, abs=0)
    assert float(
        run.score_unit.format_number(run.metadata.test[0]).replace(",", "")
    ) == pytest.approx(reward, rel=0.01, abs=0)


def test_mean_score_is_exact_for_mixed_magnitudes():
    assert compute_mean_and_solved(np.array([3e12, 0.5, -1e12, 1.5]))[0] == 5e11 + 0.5


@pytest.mark.parametrize(
    ("create_env", "expected"),
    [
        (lambda: gymnasium.make("CartPole-v1"), 475),
        (lambda: gymnasium.make("CartPole-v1", render_mode="rgb_array"), 475),
        (lambda: wrappers.FlattenObservation(gymnasium.make("CartPole-v1")), 475),
        (lambda: wrappers.FrameStackObservation(gymnasium.make("CartPole-v1"), 2), 475),
        (lambda: wrappers.TransformReward(gymnasium.make("CartPole-v1"), lambda r: 2 * r), None),
        (lambda: wrappers.NormalizeReward(gymnasium.make("CartPole-v1")), None),
        (lambda: gymnasium.make("CartPole-v1", sutton_barto_reward=True), None),
        (lambda: gymnasium.make("FrozenLake-v1", is_slippery=False), None),
        (lambda: gymnasium.make("MountainCar-v0", max_episode_steps=100), None),
        (lambda: wrappers.TimeLimit(gymnasium.make("MountainCar-v0"), 100), None),
    ],
)
def test_gym_reward_threshold_applies_only_if_rewards_and_limits_are_unmodified(
    create_env, expected
):
    threshold = find_reward_threshold(create_env())
    assert (threshold and threshold.value) == expected


@pytest.mark.parametrize(
    ("settings", "has_goal"),
    [
        ({}, True),
        ({"task.steps": 500}, True),
        ({"task.steps": 200}, False),
        ({"task.steps": 900}, False),
        ({"task.steps": 200, "task.returns": [0, 190]}, True),
    ],
)
def test_gym_task_has_goal_only_with_registered_step_limit_or_explicit_returns(settings, has_goal):
    experiment = antlab.load_experiment(CARTPOLE | settings)
    assert experiment.task.score_unit.has_goal == has_goal
    assert experiment.evolution.stop_at == (1 if has_goal else "never")


def test_gym_fork_whose_step_limit_removes_goal_return_runs_all_generations():
    run = evolve_small_run(CARTPOLE, {"evolution.validate_every": 1})
    fork = antlab.fork(run, 1, settings={"task.steps": 5, "evolution.generations": 4}, threads=1)
    assert (fork.summary()["status"], fork.generations) == ("finished", 4)
    assert np.isnan(fork.history["best_solved"]).tolist() == [False, True, True, True]


def test_stop_at_setting_warns_if_gym_task_has_no_goal_return(register_scripted_env):
    settings = register_scripted_env() | {"evolution.stop_at": 0.5}
    assert "no goal" in collect_notices(lambda: antlab.load_experiment(settings))[0]


def test_gym_task_without_goal_return_never_reports_solved(register_scripted_env):
    run = evolve_small_run(
        register_scripted_env(
            time_limit=40, reward=lambda _, action: action, is_done=lambda *_: False
        )
    )
    summary, result = run.summary(), run.champion.test(threads=1)
    assert (summary["status"], summary["test_solved"], result.solved) == ("finished", None, None)
    assert summary["test_value"] == 40
    assert summary["test_score"] == result.score > 1, "the score may exceed the best random return"
    assert antlab.Replay(run.champion).outcome() != "solved"
    assert "perfect" not in str(antlab.find_rules(run.champion))
    assert "perfect boards" not in antlab.plot_curves(run).axes[0].get_legend_handles_labels()[1]


def test_antlab_test_command_prints_gym_return_instead_of_normalized_score():
    lines = run_cli("test", "cartpole", "--boards", 2).out.splitlines()
    assert "500 reward" in next(line for line in lines if line.startswith("value"))
    assert not any(line.startswith("score") for line in lines)
