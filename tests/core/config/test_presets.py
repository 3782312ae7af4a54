"""Bundled presets, and files that share a preset's name."""

import os
from pathlib import Path

import pytest

import antlab
from tests.helpers import (
    run_cli,
    spawn_cli,
)

MIN_TEST_VALUES = {
    "santa-fe": 89,
    "tartarus": 8.54,
    "cartpole": 475,
    "acrobot": -100,
    "mountaincar": -110,
    "frozenlake": 0.7,
    "doorkey": 0.9,
}


def test_presets_command_writes_loadable_utf8_to_pipe_under_cp1252():
    output, _ = spawn_cli(
        "presets", "tiling-2x2", env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    ).communicate()
    assert "×" in output
    Path("my.toml").write_text(output, "utf-8")
    assert (
        antlab.load_experiment("my.toml").to_dict()
        == antlab.load_experiment("tiling-2x2").to_dict()
    )


def test_run_file_takes_precedence_over_preset_of_same_name():
    arguments = "run", "signs", "--out", "signs", "--set", "evolution.generations=2", "--json"
    result = run_cli(*arguments).json
    assert run_cli("test", "signs", "--json").json["score"] == result["test_score"] < 0.5
    assert antlab.load_controller(antlab.export("signs", "a.json")) == antlab.open("signs").champion
    assert run_cli(*arguments, "--force").json["digest"] == result["digest"]


def test_experiment_file_takes_precedence_over_preset_of_same_name():
    Path("signs").write_text("seed = 7")
    assert antlab.load_experiment("signs").seed == 7


def test_study_file_takes_precedence_over_bundled_study_of_same_name():
    Path("ant-fig9").write_text("[study]\nseeds = 2")
    assert antlab.load_study("ant-fig9").run_count == 2


def test_directory_does_not_shadow_preset_of_same_name(champion):
    Path("signs").mkdir()
    assert antlab.load_controller("signs") == champion


def test_signs_preset_solves_task_and_reproduces_bundled_champion(champion):
    result = antlab.evolve("signs")
    assert result.metadata.status == "solved"
    assert result.summary()["test_score"] >= 0.98
    assert result.champion == champion, "the bundled champion is what the preset evolves"


@pytest.mark.parametrize("preset", antlab.presets())
def test_bundled_champion_matches_preset_settings_and_reaches_minimum_score(preset):
    champion, settings = antlab.load_controller(preset), antlab.load_experiment(preset).to_dict()
    assert champion.settings == {section: settings[section] for section in ("task", "controller")}
    if preset in MIN_TEST_VALUES:
        assert champion.test().value >= MIN_TEST_VALUES[preset]
        return
    assert champion.test().score > 0.9
    # With start = "pile", the paper's settings solve few of the 3×3 boards.
    assert champion.test().solved > (0.1 if preset == "tiling-3x3-paper" else 0.3)
