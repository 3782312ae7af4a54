"""Building an experiment from its layers."""

import cProfile
import pstats
from pathlib import Path

import pytest

import antlab
from antlab.core.config.experiment import Experiment


def test_load_experiment_calls_each_stage_once_per_layer_or_section():
    Path("a.toml").write_text('preset = "signs"\n[task]\nsteps = 77')
    with cProfile.Profile() as profile:
        antlab.load_experiment("a.toml", 3, {"controller.kind": "esp"})
    functions = pstats.Stats(profile).get_stats_profile().func_profiles
    expected = {"read_layer": 2, "merge_layers": 1, "validate_section": 3, "build_experiment": 1}
    assert {name: int(functions[name].ncalls) for name in expected} == expected


def test_stored_experiment_accepts_over_limit_steps_until_value_changes():
    """A stored experiment keeps an over-limit `task.steps`, but a new over-limit value raises.

    The environment of `doorkey` ends every episode after 250 steps.
    """
    settings = antlab.load_experiment("doorkey").to_dict()
    settings["task"]["steps"] = 251
    stored = Experiment.from_stored(settings)
    assert stored.with_settings({"task.held_out": 7}).to_dict()["task"]["steps"] == 251
    with pytest.raises(antlab.InputError, match=r"task\.steps = 252"):
        stored.with_settings({"task.steps": 252})
