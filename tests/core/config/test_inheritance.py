"""Inherited values follow a change of controller or task, and explicit values stay."""

import tomllib
from pathlib import Path

import pytest

import antlab
from antlab.core.config.presets import load_preset
from tests.core.config.helpers import TWO_CONTROLLERS, get_condition_values
from tests.helpers import collect_notices


def get_search_settings(experiment):
    """Return the mutation rate, the nudge rate and the training board count."""
    return experiment.evolution.mutation, experiment.evolution.nudge, experiment.evolution.boards


def export_preset(name, settings=None):
    return tomllib.loads(antlab.export(name, "preset.toml", settings=settings).read_text("utf-8"))


def test_controller_kind_override_resets_preset_mutation_rates_and_keeps_board_count():
    signs = antlab.load_experiment("signs")
    exported_path = antlab.export("signs", "signs.toml")
    for kind, expected in {"esp": (0.06, 0.3, 50), "h-esp": (0.02, 0.9, 50)}.items():
        change = {"controller.kind": kind}
        for source in ("signs", {"preset": "signs"}, signs, exported_path):
            assert get_search_settings(antlab.load_experiment(source, settings=change)) == expected
        study = antlab.load_study({"preset": "signs", "study": {"arms": {"a": {}, "b": change}}})
        Path("study.toml").write_text(study.to_toml())
        for loaded_study in (study, antlab.load_study("study.toml")):
            assert [
                get_search_settings(condition.experiment) for condition in loaded_study.conditions
            ] == [get_search_settings(signs), expected]


def test_changing_controller_kind_twice_gives_final_kinds_inherited_values():
    signs = antlab.load_experiment("signs")
    esp = signs.with_settings({"controller.kind": "esp"})
    assert esp.with_settings({"controller.kind": "tissue"}).evolution.mutation == 0.012
    assert esp.with_settings({"controller.kind": "neat"}).evolution.stagnation == 200


def test_explicit_mutation_rate_survives_change_of_controller_kind():
    user_config, esp = {"preset": "signs", "evolution.mutation": 0.008}, {"controller.kind": "esp"}
    assert not collect_notices(lambda: antlab.load_experiment(user_config | esp))
    assert get_search_settings(antlab.load_experiment(user_config | esp))[0] == 0.008
    with pytest.warns(UserWarning, match="mutation = 0.008 .* default for esp is 0.06"):
        assert get_search_settings(antlab.load_experiment(user_config, settings=esp))[0] == 0.008


def test_mutation_rate_edited_in_exported_preset_survives_controller_kind_change():
    exported_path = antlab.export("signs", "a.toml", settings={"evolution.mutation": 0.05})
    with pytest.warns(UserWarning, match="default for h-esp is 0.02"):
        changed = antlab.load_experiment(exported_path, settings={"controller.kind": "h-esp"})
    assert get_search_settings(changed) == (0.05, 0.9, 50)


@pytest.mark.parametrize("preset", ["signs", "tiling-3x3", "santa-fe"])
@pytest.mark.parametrize("kind", ["recurrent", "esp", "neat"])
def test_changing_controller_kind_gives_same_result_for_preset_experiment_and_export(preset, kind):
    change = {"controller.kind": kind}
    expected = antlab.load_experiment(preset, settings=change).to_dict()
    defaults = antlab.load_experiment({"task": expected["task"]} | change).to_dict()
    assert expected["controller"] == defaults["controller"]
    assert antlab.load_experiment(preset).with_settings(change).to_dict() == expected
    assert antlab.load_experiment(export_preset(preset), settings=change).to_dict() == expected


@pytest.mark.parametrize("preset", ["signs-paper", "tartarus", "acrobot"])
def test_changing_preset_replaces_every_inherited_value(preset):
    changed = antlab.load_experiment(preset).with_settings({"preset": "tiling-2x2"})
    assert changed.to_dict() == antlab.load_experiment("tiling-2x2").to_dict()


def test_value_edited_in_exported_preset_applies_to_every_task_kind_in_study():
    study = export_preset("tiling-3x3", {"task.sensor_noise": 0.1})
    study["study"] = {"vary": {"task.kind": ["tiling", "sign-following"]}}
    assert get_condition_values(study, "task.sensor_noise") == [0.1, 0.1]
    assert (
        get_condition_values(study, "task.size")[1] == antlab.load_experiment({}).task.settings.size
    )


def test_override_equal_to_default_counts_as_explicit_over_exported_preset():
    """An override of `controller.hidden` applies to every study condition, unlike the default."""
    study = export_preset("tiling-3x3") | {"study": {"vary": TWO_CONTROLLERS}}
    assert get_condition_values(study, "controller.hidden") == [6, 9]
    assert get_condition_values(study, "controller.hidden", {"controller.hidden": 4}) == [4, 4]


@pytest.mark.parametrize(("steps", "expected_steps"), [(500, 200), (77, 77)])
def test_changing_gym_environment_resets_derived_settings_and_keeps_explicit_ones(
    steps, expected_steps
):
    """500 is the limit of CartPole-v1, and 200 that of MountainCar-v0."""
    resolved = antlab.load_experiment(
        "cartpole", settings={"task.steps": steps, "task.held_out": 7}
    )
    changed = resolved.with_settings({"task.env": "MountainCar-v0"})
    settings = changed.task.settings
    assert (settings.steps, settings.held_out, settings.cuts) == (expected_steps, 7, "auto")
    assert changed.to_dict()["task"]["returns"] == [0, 0]
    assert changed.evolution.stop_at != resolved.evolution.stop_at


def test_preset_values_repeated_next_to_preset_name_stay_inherited():
    """Settings that repeat the named preset's values reset when a study varies the controller kind.

    Release 0.2.0 wrote a study's text in this form.
    """
    preset = load_preset("signs")
    study = {"preset": "signs", "study": {"vary": TWO_CONTROLLERS}}
    copied = study | {"task": preset["task"], "controller": preset["controller"]}
    key = "controller.neutral_weights"
    assert 0.88 not in get_condition_values(copied, key) == get_condition_values(study, key)


def test_changing_task_and_controller_kinds_replaces_preset_values_with_defaults():
    settings = antlab.load_experiment(
        "signs-paper",
        settings={"controller.kind": "neat", "task.kind": "tiling", "task.spacing": 3},
    ).to_dict()
    assert (
        settings["task"]["size"],
        settings["task"]["steps"],
        settings["evolution"]["generations"],
    ) == (16, 3000, 5000)
    assert "lattice" not in settings["controller"]
    assert "tournament" not in settings["evolution"]
