"""A setting that other settings make inactive causes a warning and changes no result."""

import numpy as np
import pytest

import antlab
from antlab.core.controllers.registry import CONTROLLERS
from antlab.core.evolution.history import format_history_csv
from tests.helpers import (
    collect_notices,
    evolve_population,
    for_each_controller,
    make_small_config,
    run_cli,
)

INACTIVE_SETTINGS = [
    ("evolution.tournament", 15, 3, {"evolution.selection": "lexicase"}),
    ("evolution.nudge_size", 25, 3, {"evolution.nudge": 0}),
    ("evolution.nudge", 0.1, 0.9, {"evolution.mutation": 0}),
    ("controller.reach", [1, 1], [3, 3], {"controller.regulation": "off"}),
    ("controller.concentration", [1, 1], [3, 8], {"controller.regulation": "off"}),
    ("controller.voters", "all", "top", {"controller.lattice": [8, 8, 1]}),
    ("controller.window", 2, 3, {"controller.lattice": [8, 8, 1]}),
    ("controller.gate", "brl", "bdt", {"controller.kind": "experts", "controller.experts": 2}),
    ("evolution.weight_step", 0.1, 2, {"controller.kind": "neat", "evolution.weight_mutation": 0}),
]


@for_each_controller
def test_gene_sampling_setting_warns_and_leaves_answers_unchanged(controller):
    """Changing how new genes are drawn does not affect an existing controller's outputs."""
    alternative_values = {"start": [2, 2, 1], "reach": [0, 0], "concentration": [9, 9]}
    original = evolve_population(make_small_config("tiling", controller))[0]
    readings = original.interface.list_all_readings()
    assert bool(CONTROLLERS[controller].Settings.sampling) == (
        controller not in ("lookup", "rules")
    )
    for name in CONTROLLERS[controller].Settings.sampling:
        with pytest.warns(UserWarning, match=f"{name} has no effect"):
            changed = original.with_settings(
                {f"controller.{name}": alternative_values.get(name, 0.5)}
            )
        assert np.array_equal(changed.compute_answers(readings), original.compute_answers(readings))


@pytest.mark.parametrize(
    ("key", "first_value", "second_value", "disabling_settings"),
    INACTIVE_SETTINGS,
    ids=[row[0] for row in INACTIVE_SETTINGS],
)
def test_setting_disabled_by_other_settings_warns_and_leaves_run_history_unchanged(
    key, first_value, second_value, disabling_settings
):
    histories = []
    for value in (first_value, second_value):
        with pytest.warns(UserWarning, match=f"{key} has no effect"):
            run = antlab.evolve(make_small_config("tiling") | disabling_settings | {key: value})
        histories.append(format_history_csv(run.history))
    assert histories[0] == histories[1]
    assert not collect_notices(
        lambda: antlab.load_experiment(make_small_config("tiling") | disabling_settings)
    )


def test_exported_presets_load_without_warnings():
    for preset in antlab.presets():
        exported_path = antlab.export(preset, f"{preset}.toml")
        assert not collect_notices(
            lambda exported_path=exported_path: antlab.load_experiment(exported_path)
        )


def test_inactive_setting_inherited_from_preset_does_not_warn():
    disabling_settings = {"controller.regulation": "off", "evolution.selection": "lexicase"}
    assert not collect_notices(
        lambda: antlab.load_experiment("signs-paper", settings=disabling_settings)
    )


def test_cli_warns_about_inactive_setting_and_succeeds():
    arguments = "--set", "evolution.generations=1", "--set", "evolution.tournament=15"
    status, _, error = run_cli("run", "signs", "--out", "a.antlab", *arguments)
    assert status == 0
    assert 'antlab: evolution.tournament has no effect while selection is "lexicase".' in error


def test_decision_share_setting_in_fork_warns_that_it_has_no_effect(signs_run):
    with pytest.warns(UserWarning, match="decision_share has no effect in a fork"):
        antlab.fork(signs_run, 109, settings={"controller.decision_share": 0.5})
