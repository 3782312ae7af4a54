"""Automatic cuts separate what is observed, and stay with the controller."""

import pickle

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

import antlab
from antlab.core.tasks.gym.bins import fit_cuts, format_bins, restore_cuts
from tests.environments import (
    ScriptedEnv,
    compute_policy_returns,
    compute_reported_returns,
    create_alarm_env,
    evolve_small_run,
)

STEEP_RAMP = {"task.peak": 5.0}


@pytest.fixture
def ramp():
    """The settings of a task whose one observation rises linearly to `task.peak`."""

    class Ramp(antlab.GymTask):
        kind = "ramp"

        class Settings(antlab.GymSettings):
            peak: float = antlab.setting(1.0, "The last observation.", 1, 10)

        def make_env(self, render_mode):
            return ScriptedEnv(
                spaces.Box(0, np.inf, (1,), float),
                observe=lambda env: np.array([self.settings.peak * env.step_count / 40]),
                reward=lambda env, action: float(action == (env.observation[0] > 0.5)),
                is_done=lambda env, _: env.step_count == 40,
            )

    return {"task.kind": "ramp"}


@given(
    fraction=st.floats(0.35, 0.99),
    frequent_value=st.sampled_from([0.0, -3.0, 1.0, 1e4]),
    scale=st.sampled_from([1e-6, 1.0, 1e3]),
    offset_range=st.sampled_from([(0.01, 2), (-2, -0.01), (-2, 2)]),
    bin_count=st.integers(3, 16),
)
def test_fit_cuts_gives_frequent_observation_value_its_own_discretization_bin(
    fraction, frequent_value, scale, offset_range, bin_count
):
    other_values = frequent_value + scale * np.random.default_rng(1).uniform(
        *offset_range, int(2000 * (1 - fraction))
    )
    samples = np.append(other_values, np.full(2000 - len(other_values), frequent_value))
    cuts = fit_cuts(samples, -np.inf, np.inf, bin_count)
    assert len(cuts) < bin_count
    assert np.digitize(frequent_value, cuts) not in np.digitize(other_values, cuts)


def test_fit_cuts_places_bin_edges_around_constant_unbounded_observation():
    cuts = fit_cuts(np.full(10, 100.0), -np.inf, np.inf, 6)
    assert cuts[0] < 100 < cuts[-1]


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=15, unique=True).map(sorted))
def test_observation_bin_edges_round_trip_through_sensor_state_names(cuts):
    assert restore_cuts([[]], [("clear", "set"), format_bins(cuts)]) == [cuts]


def test_evolution_solves_gym_task_with_rarely_nonzero_observation(register_scripted_env):
    settings = {"evolution.population": 40, "evolution.generations": 4, "evolution.boards": 2}
    assert (
        evolve_small_run(register_scripted_env(create_alarm_env), settings).summary()["test_value"]
        == 50
    )


def test_controller_with_settings_preserves_observation_bin_edges(ramp):
    champion = evolve_small_run(ramp).champion
    changed = champion.with_settings(STEEP_RAMP)
    assert changed.interface == champion.interface
    assert antlab.load_experiment(ramp | STEEP_RAMP).task.interface != champion.interface
    expected = compute_policy_returns(champion, changed.task.make_env(None))
    assert compute_reported_returns(changed) == expected


def test_observation_bin_edges_survive_controller_export_and_pickling(ramp):
    changed = evolve_small_run(ramp).champion.with_settings(STEEP_RAMP)
    assert antlab.load_controller(antlab.export(changed, "steep.json")) == changed
    assert pickle.loads(pickle.dumps(changed)).interface == changed.interface


def test_reopened_and_resumed_fork_preserves_observation_bin_edges(ramp):
    run = evolve_small_run(ramp)
    antlab.fork(run, 1, "fork.antlab", STEEP_RAMP, threads=1)
    resumed = antlab.resume("fork.antlab", 4, threads=1)
    assert resumed.controller(4).interface == run.champion.interface


def test_start_from_inherits_observation_bin_edges_of_start_controller(ramp):
    champion = evolve_small_run(ramp).champion
    run = evolve_small_run(ramp, STEEP_RAMP, start_from=champion)
    assert run.champion.interface == champion.interface
    repeated = antlab.evolve(antlab.export(run, "experiment.toml"), threads=1)
    assert repeated.digest == run.digest


def test_changing_observation_bin_count_of_existing_controller_is_rejected(ramp):
    champion = evolve_small_run(ramp).champion
    with pytest.raises(antlab.InputError, match="change the sensors"):
        champion.with_settings({"task.bins": 4})
    with pytest.raises(antlab.InputError, match="other sensors"):
        evolve_small_run(ramp, {"task.bins": 4}, start_from=champion)


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ("cartpole", {"task.cuts": [[-0.03, 0.03], [0], [], []]}),
        ("cartpole", {"task.cuts": [[], [], [-0.1, 0.1], [0]]}),
        ("tiling-2x2", {"task.sensors": [[0, 1], [1, 0], [0, -1], [2, 2], [3, 0]]}),
    ],
)
def test_start_from_rejects_controller_with_other_bin_edges_or_sensor_offsets(preset, settings):
    with pytest.raises(antlab.InputError, match=r"other sensors .* were .* and are now"):
        antlab.load_experiment(preset, settings=settings | {"start_from": preset})
