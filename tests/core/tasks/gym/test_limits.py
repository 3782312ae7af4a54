"""Episodes last as long as they do in the plain Gymnasium environment."""

import gymnasium
import pytest

import antlab
from antlab.core.tasks.gym import limits, task
from tests.core.tasks.gym.helpers import RandomObservationEnv
from tests.environments import (
    ScriptedEnv,
    compute_policy_returns,
    compute_reported_returns,
    evolve_small_run,
)
from tests.helpers import collect_notices, evolve_population, make_small_config


def never_end(env, action):
    return False


@pytest.fixture
def short_max_steps(monkeypatch):
    for module in (limits, task):
        monkeypatch.setattr(module, "MAX_STEPS", 5000)


@pytest.fixture
def corridor():
    antlab.write_example_task("corridor.py", like="gymnasium")
    antlab.load_task_file("corridor.py")
    return {"task.kind": "corridor"}


def test_gym_make_env_may_use_steps_setting_or_omit_time_limit_to_get_1000():
    class Limited(antlab.GymTask):
        kind = "limited"

        def make_env(self, render_mode):
            return gymnasium.wrappers.TimeLimit(RandomObservationEnv(), self.settings.steps)

    class Endless(Limited):
        kind = "endless"

        def make_env(self, render_mode):
            env = RandomObservationEnv()
            env.max_steps = None
            return env

    assert (
        antlab.Replay(
            evolve_population(make_small_config("limited", task__steps=7, evolution__boards=1))[0]
        ).end
        == 7
    )
    assert antlab.load_experiment({"task.kind": Endless}).task.settings.steps == 1000


def test_gym_episode_with_time_limit_above_10000_steps_is_not_truncated(register_scripted_env):
    run = evolve_small_run(register_scripted_env(time_limit=10_500, is_done=never_end))
    assert run.summary()["test_value"] == 10_500


def test_gym_time_limit_above_max_steps_is_rejected_unless_steps_is_set(
    register_scripted_env, short_max_steps
):
    settings = register_scripted_env(time_limit=5001)
    with pytest.raises(antlab.InputError, match=r"5,001 steps.*Set task\.steps"):
        antlab.load_experiment(settings)
    assert evolve_small_run(settings, {"task.steps": 5}).summary()["test_value"] == 1


def test_long_gym_episodes_without_time_limit_are_not_truncated_in_training(register_scripted_env):
    run = evolve_small_run(register_scripted_env(is_done=lambda env, _: env.step_count == 1500))
    assert run.history["best_value"].tolist() == [1500, 1500]


def test_gym_episode_prolonged_by_good_controller_is_not_truncated_in_evaluation(
    register_scripted_env,
):
    settings = register_scripted_env(
        is_done=lambda env, action: action == 0 or env.step_count == 2500
    )
    run = evolve_small_run(settings)
    summary = run.summary()
    assert (summary["validation_value"], summary["test_value"]) == (2500, 2500)
    assert compute_policy_returns(run.champion, gymnasium.make("Scripted-v0")) == [2500] * 3


def test_endless_gym_episode_is_truncated_at_1000_steps_with_warning(
    register_scripted_env, short_max_steps
):
    champion = evolve_small_run(register_scripted_env(is_done=never_end)).champion
    assert compute_reported_returns(champion) == [1000] * 3
    assert "count the first 1,000" in collect_notices(lambda: champion.test(threads=1))[0]


def test_explicit_steps_setting_truncates_gym_episode(register_scripted_env):
    settings = register_scripted_env(is_done=lambda env, _: env.step_count == 30)
    assert evolve_small_run(settings, {"task.steps": 7}).summary()["test_value"] == 7


def test_babyai_step_limit_is_read_after_environment_reset():
    experiment = antlab.load_experiment(
        {"task.kind": "gymnasium", "task.env": "BabyAI-GoToRedBall-v0"}
    )
    assert experiment.task.settings.steps == 64


def test_automatic_gym_steps_and_returns_settings_are_stored_as_zero(corridor):
    settings = evolve_small_run(corridor).settings["task"]
    assert (settings["steps"], settings["returns"]) == (0, [0, 0])


def test_automatic_gym_step_limit_updates_when_task_settings_change(corridor):
    run = evolve_small_run(corridor)
    longer = {"task.length": 21}
    antlab.export(run, "champion.json")
    controllers = (
        run.champion.with_settings(longer),
        antlab.load_controller("champion.json").with_settings(longer),
        antlab.fork(run, 1, settings=longer, threads=1).champion,
    )
    assert [controller.task.settings.steps for controller in controllers] == [42] * 3


def test_steps_setting_above_time_limit_of_gym_environment_is_rejected(corridor):
    with pytest.raises(antlab.InputError, match=r"task\.steps = 11: .* after 10 steps"):
        antlab.load_experiment(corridor | {"task.steps": 11})
    with pytest.raises(antlab.InputError, match=r"task\.steps = 11"):
        evolve_small_run(corridor).champion.with_settings({"task.steps": 11})


def test_steps_setting_above_minigrid_step_limit_is_rejected():
    with pytest.raises(antlab.InputError, match="after 250 steps"):
        antlab.load_experiment("doorkey", settings={"task.steps": 251})


def test_find_time_limit_returns_smallest_of_nested_time_limit_wrappers():
    inner = gymnasium.wrappers.TimeLimit(ScriptedEnv(), 20)
    assert limits.find_time_limit(gymnasium.wrappers.TimeLimit(inner, 50)) == 20
