"""Merging layers of settings: presets, files, study arms, varied values and `--set`."""

from pathlib import Path

import pytest

import antlab
from antlab.core.config.merging import find_obsolete_keys, merge_layers
from antlab.core.config.reading import read_layer
from tests.core.config.helpers import TWO_CONTROLLERS, get_condition_values
from tests.helpers import collect_notices, run_cli

TWO_ENVIRONMENTS = {"task.env": ["CartPole-v1", "Acrobot-v1"]}


def test_misspelled_evolution_key_is_rejected_with_suggestion():
    Path("a.toml").write_text('preset = "signs"\n[evolution]\nmutaton = 0.1')
    for operation in (
        lambda: antlab.load_experiment("a.toml"),
        lambda: antlab.load_experiment("a.toml", settings={"controller.kind": "esp"}),
        lambda: antlab.load_study({"evolution.mutaton": 0.1, "study": {}}),
    ):
        with pytest.raises(antlab.InputError, match="Did you mean mutation"):
            operation()


@pytest.mark.parametrize("layer", ["file", "arm", "set", "vary"])
@pytest.mark.parametrize(
    ("base", "vary", "key", "value"),
    [
        ({"controller.kind": "experts"}, TWO_CONTROLLERS, "controller.hidden", 8),
        ({"preset": "signs"}, TWO_CONTROLLERS, "controller.hidden", 8),
        ({"preset": "signs"}, TWO_CONTROLLERS, "controller.neutral_weights", 0.88),
        ({}, {"task.kind": ["sign-following", "tiling"]}, "task.sensor_noise", 0.1),
        ({"preset": "cartpole"}, TWO_ENVIRONMENTS, "task.held_out", 7),
        ({"preset": "cartpole"}, TWO_ENVIRONMENTS, "evolution.population", 7),
        ({}, {"controller.kind": ["neat", "esp"]}, "evolution.stagnation", 7),
        ({}, {"preset": ["signs", "tiling-2x2"]}, "task.steps", 7),
    ],
)
def test_explicit_value_in_any_config_layer_applies_to_every_study_condition(
    layer, base, vary, key, value
):
    table = {"seeds": 1, "vary": vary | ({key: [value]} if layer == "vary" else {})}
    if layer == "arm":
        table["arms"] = {"only": {key: value}}
    source = base | ({key: value} if layer == "file" else {}) | {"study": table}
    assert get_condition_values(source, key, {key: value} if layer == "set" else None) == [
        value,
        value,
    ]


def test_study_wide_key_is_skipped_for_controller_kind_that_lacks_it():
    study = {"controller.hidden": 8, "study": {"vary": {"controller.kind": ["tissue", "esp"]}}}
    assert get_condition_values(study, "controller.hidden") == [None, 8]
    assert not collect_notices(lambda: antlab.load_study(study))


def test_study_conditions_whose_controller_lacks_varied_setting_share_runs():
    vary = {"controller.kind": ["tissue", "experts"], "controller.hidden": [2, 3]}
    study = {"study": {"seeds": 2, "vary": vary}}
    assert get_condition_values(study, "controller.hidden") == [None, None, 2, 3]
    assert antlab.load_study(study).run_count == 6


def test_study_arm_overrides_file_settings_and_set_option_overrides_arm():
    arms = {"shared": {}, "overriding": {"controller.hidden": 3}}
    study = {"controller.hidden": 8, "study": {"vary": TWO_CONTROLLERS, "arms": arms}}
    assert get_condition_values(study, "controller.hidden") == [8, 8, 3, 3]
    assert get_condition_values(study, "controller.hidden", {"controller.hidden": 5}) == [5] * 4


def test_study_wide_settings_override_arm_preset():
    arms = {"signs": {}, "tiling": {"preset": "tiling-2x2"}}
    study = {"preset": "signs", "evolution.generations": 7, "study": {"arms": arms}}
    assert get_condition_values(study, "evolution.generations") == [7, 7]
    assert get_condition_values(study, "evolution.population") == [250, 96]
    assert get_condition_values(study, "task.kind") == ["sign-following", "tiling"]


def test_experiment_file_settings_override_preset_given_by_set_option():
    experiment = antlab.load_experiment(
        {"preset": "signs", "task.steps": 7}, settings={"preset": "tiling-2x2"}
    )
    expected = antlab.load_experiment("tiling-2x2", settings={"task.steps": 7})
    assert experiment.to_dict() == expected.to_dict()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"controller.hiden": 8, "study": {"vary": TWO_CONTROLLERS}}, "controller.hiden"),
        ({"task.sise": 9, "study": {"vary": {"task.kind": ["tiling"]}}}, "Did you mean size"),
        ({"study": {"vary": TWO_CONTROLLERS | {"controller.window": [2]}}}, "controller.window"),
        (
            {"study": {"arms": {"a": {"controller.hidden": 8}, "b": {"controller.kind": "esp"}}}},
            r"study \(a\): controller.hidden: there is no such key",
        ),
    ],
)
def test_setting_key_that_no_study_condition_has_is_rejected(source, message):
    with pytest.raises(antlab.InputError, match=message):
        antlab.load_study(source)


def test_overriding_controller_kind_keeps_shared_keys_and_warns_about_others():
    Path("a.toml").write_text("[controller]\nwindow = 2\nthreshold_spread = 3\nhidden = 5\n")
    options = "--set", "controller.kind=recurrent", "--set", "evolution.generations=1"
    result = run_cli("run", "a.toml", "--out", "a.antlab", *options)
    controller = antlab.open("a.antlab").settings["controller"]
    assert (controller["threshold_spread"], controller["hidden"]) == (3, 5)
    assert "controller.window has no effect on a controller that lacks this setting" in result.err


def test_overriding_controller_kind_in_study_drops_keys_of_replaced_kind():
    study = {"controller.window": 2, "controller.threshold_spread": 3, "study": {}}
    with pytest.warns(UserWarning, match="controller.window has no effect"):
        assert get_condition_values(
            study, "controller.threshold_spread", {"controller.kind": "esp"}
        ) == [3]


def test_merge_layers_drops_key_of_replaced_kind_and_keeps_misspelled_key():
    """With `keep_obsolete_keys`, `find_obsolete_keys` reports the replaced controller's key."""
    layers = (
        read_layer({"controller.window": 2, "controller.hiden": 3}),
        read_layer({"controller.kind": "esp"}),
    )
    assert merge_layers(*layers)["controller"] == {"kind": "esp", "hiden": 3}
    config = merge_layers(*layers, keep_obsolete_keys=True)
    assert find_obsolete_keys(config, layers) == {"controller.window"}
