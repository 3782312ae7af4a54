"""Tests of `antlab.core.tasks.gym.task`."""

import json
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import antlab
from tests.core.tasks.gym.helpers import assert_returns_match_reference
from tests.helpers import collect_notices, evolve_population, make_small_config, run_cli

PRESETS = ("cartpole", "acrobot", "mountaincar", "frozenlake", "doorkey")


@pytest.mark.parametrize("preset", PRESETS)
def test_gym_champion_episode_returns_match_plain_environment(preset):
    champion = antlab.load_controller(preset)
    assert_returns_match_reference(champion)


@pytest.mark.parametrize("preset", PRESETS)
def test_gym_champion_replay_matches_evaluation_and_supports_seeking(preset):
    champion = antlab.load_controller(preset)
    replay = antlab.Replay(champion, 1)
    clip = replay.clip()
    assert clip.scores[-1] == champion.scores(2, threads=1)[1]
    middle_clip = replay.clip(replay.end // 2, replay.end // 2 + 1)
    assert middle_clip.readings[0] == clip.readings[replay.end // 2]


@pytest.mark.parametrize("controller", ["tissue", "recurrent"])
def test_gym_policy_with_memory_bits_matches_evaluated_returns(controller):
    for individual in evolve_population(
        make_small_config("gymnasium", controller, task__memory_bits=2)
    )[:6]:
        assert_returns_match_reference(individual)


@pytest.mark.parametrize(
    ("observations", "actions", "expected_sizes"),
    [
        (spaces.Discrete(500, start=-3), spaces.Discrete(2, start=5), [8, 8, 8]),
        (spaces.Box(-np.inf, np.inf, (1, 2)), spaces.MultiDiscrete([2, 3]), [6, 6]),
        (spaces.Box(0, 3, (2,), np.int8), spaces.MultiBinary(2), [4, 4]),
        (
            spaces.Dict(
                a=spaces.MultiBinary(2), b=spaces.Tuple([spaces.Discrete(1), spaces.Discrete(7)])
            ),
            None,
            [2, 2, 7],
        ),
    ],
)
def test_gym_spaces_map_to_sensor_state_counts_and_policy_rejects_wrong_shape(
    register_random_env, observations, actions, expected_sizes
):
    settings = register_random_env(
        observations=observations, actions=actions, reward=lambda action, _: np.sum(action)
    )
    controller = evolve_population(make_small_config() | settings)[0]
    assert controller.interface.state_counts.tolist() == expected_sizes
    assert_returns_match_reference(controller)
    with pytest.raises(antlab.InputError, match="is not an observation of Random"):
        antlab.Policy(controller)([1, 2, 3])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actions": spaces.Box(0, 1)}, "must be discrete; got a continuous Box"),
        ({"actions": spaces.Discrete(31)}, "at most 30 actions; got 31"),
        ({"observations": spaces.Box(0, 255, (96, 96, 3), np.uint8)}, "600 values; got 96×96×3"),
        ({"observations": spaces.Box(0, 1, (7, 7))}, "49 observed values need 195"),
        ({"observations": spaces.Text(5)}, "must be numeric; got a Text"),
        ({"reward": lambda *_: np.random.random()}, "not repeatable"),
        ({"reward": lambda _, episode: episode}, "not repeatable"),
        ({"reward": lambda *_: 1 / 0}, "ZeroDivisionError"),
        ({"reward": lambda *_: np.nan}, "finite reward; got nan"),
    ],
)
def test_gym_environment_with_unsupported_space_or_invalid_reward_is_rejected(
    register_random_env, options, message
):
    with pytest.raises(antlab.InputError, match=message):
        antlab.evolve(register_random_env(**options), threads=1)


def test_gym_environment_that_becomes_nondeterministic_is_rejected(register_random_env):
    with pytest.raises(antlab.InputError, match="not repeatable"):
        antlab.evolve(
            register_random_env(reward=lambda action, episode: action + episode // 60), threads=1
        )


def test_env_id_with_module_prefix_is_rejected_without_import(monkeypatch):
    Path("planted.py").write_text("")
    monkeypatch.syspath_prepend(Path.cwd())
    Path("run.toml").write_text('[task]\nkind = "gymnasium"\nenv = "planted:CartPole-v1"')
    data = json.loads(antlab.export("cartpole", "controller.json").read_text("utf-8"))
    data["task"]["env"] = "planted:CartPole-v1"
    Path("controller.json").write_text(json.dumps(data))
    for arguments in (("run", "run.toml", "--out", "a.antlab"), ("test", "controller.json")):
        result = run_cli(*arguments)
        assert (result.status, "would import code" in result.err) == (2, True)
    assert "planted" not in sys.modules


def test_changing_gym_env_id_resets_task_settings():
    """The id is matched without regard to case, surrounding spaces or version."""
    acrobot = antlab.load_experiment("cartpole", settings={"task.env": " ACROBOT "})
    task = acrobot.task
    assert (acrobot.evolution.stop_at, acrobot.evolution.population) == (1, 60)
    assert (task.settings.env, task.settings.cuts) == ("Acrobot-v1", "auto")
    assert (task.settings.steps, task.settings.returns) == (500, (-500, -100))


def test_gym_environment_without_goal_return_sets_stop_at_to_never():
    goalless = antlab.load_experiment(
        "signs", settings={"task.kind": "gymnasium", "task.env": "CliffWalking"}
    )
    assert (goalless.evolution.stop_at, goalless.task.settings.returns[1]) == ("never", 0)


def test_other_spelling_of_same_env_id_keeps_preset_settings():
    normalized = antlab.load_experiment("cartpole", settings={"task.env": "cartpole"})
    assert normalized.to_dict() == antlab.load_experiment("cartpole").to_dict()


def test_misspelled_env_id_gets_suggestion():
    with pytest.raises(antlab.InputError, match=r"no environment cartpol\. Did you mean cartpole"):
        antlab.load_experiment("cartpole", settings={"task.env": "cartpol"})


def test_cuts_setting_must_have_one_list_of_bin_edges_per_observation():
    with pytest.raises(antlab.InputError, match=r"task\.cuts must have 4 lists.*got 1"):
        antlab.load_experiment("cartpole", settings={"task.cuts": [[0]]})


def test_bins_setting_warns_for_discrete_observations():
    assert collect_notices(lambda: antlab.load_experiment("frozenlake", settings={"task.bins": 3}))


def test_changing_step_limit_preserves_observation_bins():
    controller = evolve_population(make_small_config("gymnasium", task__env="MountainCar-v0"))[0]
    longer = controller.with_settings({"task.steps": 300})
    assert longer.interface == controller.interface
    assert antlab.Replay(longer).end == 300


def test_gym_render_image_matches_environment_frames_in_any_seek_order():
    champion = antlab.load_controller("doorkey")
    replay = antlab.Replay(champion, 2)
    clip, env = replay.clip(), gymnasium.make(champion.task.settings.env, render_mode="rgb_array")
    observation, _ = env.reset(seed=int(replay.board.notes[0]))
    frames = [env.render()]
    for _ in range(replay.end):
        observation, *_ = env.step(antlab.Policy(champion)(observation))
        frames.append(env.render())
    for frame in (3, 0, replay.end, 1, 2):
        pixels = champion.task.render_image(clip.grids[frame], replay.board.notes)
        assert np.array_equal(pixels, frames[frame])


def test_plot_world_shows_message_if_gym_environment_cannot_render(register_random_env):
    figure = antlab.plot_world(evolve_population(make_small_config() | register_random_env())[0])
    assert "cannot be drawn" in " ".join(text.get_text() for text in figure.axes[0].texts)
