"""A `str` setting keeps its letter case. Keys and choices are case-insensitive."""

import tomllib
from pathlib import Path
from typing import Literal

import pytest

import antlab
from antlab.core.studies.directory import contains_study, load_stored_study
from tests.helpers import run_cli

SETTINGS = {
    "task.kind": "labelled",
    "task.held_out": 2,
    "task.bins": 2,
    "task.steps": 10,
    "controller.kind": "lookup",
    "evolution.population": 4,
    "evolution.generations": 1,
}

TASK_SOURCE = """
from typing import Literal

import gymnasium

import antlab

class Labelled(antlab.GymTask):
    kind = "labelled"

    class Settings(antlab.GymSettings):
        env: str = antlab.setting("CartPole-v1", "The id to make.")
        label: str = antlab.setting("Default Text", "Free text.")
        tags: tuple[str, ...] = antlab.setting(("One",), "A list of free text.")
        mode: Literal["fast", "slow"] = antlab.setting("fast", "A choice.")

    def make_env(self, render_mode):
        return gymnasium.make(self.settings.env, render_mode=render_mode)
"""


@pytest.fixture(autouse=True)
def load_task(isolated_task_registry):
    Path("task.py").write_text(TASK_SOURCE)
    antlab.load_task_file("task.py")


def test_string_setting_default_keeps_case_in_run_file_and_controller_file():
    antlab.evolve(SETTINGS, out="run.antlab")
    for path in ("run.antlab", antlab.export("run.antlab", "controller.json")):
        settings = antlab.load_controller(path).task.settings
        assert (settings.env, settings.label) == ("CartPole-v1", "Default Text")


def test_experiment_file_keeps_string_case_and_normalizes_keys_and_choices():
    Path("a.toml").write_text(
        '[TASK]\nKind = "Labelled"\nLABEL = " Mixed Case"\ntags = ["aB"]\nmode = " SLOW "'
    )
    for source in ("a.toml", antlab.export("a.toml", "resolved.toml")):
        settings = antlab.load_experiment(source).task.settings
        assert (settings.label, settings.tags, settings.mode) == (" Mixed Case", ("aB",), "slow")


def test_cli_set_option_keeps_case_of_strings_and_lowercases_choices():
    options = [f"--set={key}={value}" for key, value in SETTINGS.items()]
    options += ["--set=Task.Label=Bare Word", '--set=task.tags=["aB"]', "--set=task.mode=SLOW"]
    assert run_cli("run", "signs", "--out", "a.antlab", *options).status == 0
    task = antlab.open("a.antlab").settings["task"]
    assert (task["label"], task["tags"], task["mode"]) == ("Bare Word", ["aB"], "slow")


def test_string_setting_missing_from_stored_file_keeps_case_of_default():
    model = antlab.load_experiment(SETTINGS).task.Settings
    assert model.fill_missing_values({})["label"] == "Default Text"


def test_setting_typed_as_str_or_literal_lowercases_only_literal_value():
    class Settings(antlab.TaskSettings):
        path: str | Literal["auto"] = antlab.setting("auto", "A path, or a choice.")

    assert [Settings.parse({"path": text}).path for text in ("AUTO", "File")] == ["auto", "File"]


def test_varied_strings_that_differ_in_case_give_separate_study_conditions():
    claim = {"text": "x", "of": {"task.label": "AB", "task.mode": "Slow"}, "at_least": 0}
    table = {"seeds": 1, "vary": {"task.label": ["AB", "ab"], "task.mode": ["SLOW"]}}
    study = antlab.load_study(SETTINGS | {"study": table | {"claims": [claim]}})
    runs = antlab.run_study(study, "study", workers=1)
    assert [run["condition"] for run in runs] == ["AB, slow", "ab, slow"]
    assert runs[0]["seed"] != runs[1]["seed"]
    summary = antlab.summarise_study("study")
    assert "1 run" in summary.verdicts[0].measured
    assert contains_study(Path("study"), study)
    for reloaded_study in (
        load_stored_study(Path("study")),
        antlab.load_study(tomllib.loads(summary.text)),
    ):
        assert [condition.settings["task"]["label"] for condition in reloaded_study.conditions] == [
            "AB",
            "ab",
        ]
        assert [job.file for job in reloaded_study.iterate_jobs()] == [run["file"] for run in runs]


def test_study_job_seeds_do_not_depend_on_case_of_varied_string_setting():
    def get_seeds(label):
        study = antlab.load_study(SETTINGS | {"study": {"vary": {"task.label": [label]}}})
        return [job.seed for job in study.iterate_jobs()]

    assert get_seeds("Text") == get_seeds("text")


def test_study_claim_selecting_string_setting_in_wrong_case_is_rejected():
    claim = {"text": "x", "of": {"task.label": "text"}, "at_least": 0}
    with pytest.raises(antlab.InputError, match=r"the study has no task\.label text"):
        antlab.load_study(
            SETTINGS | {"study": {"vary": {"task.label": ["Text"]}, "claims": [claim]}}
        )


def test_gym_environment_id_is_case_insensitive_in_study():
    claim = {"text": "x", "of": {"Task": {"Env": {"ANY": ["CARTPOLE-V1"]}}}, "at_least": 0}
    table = {"vary": {"task.env": ["CartPole-v1"]}, "claims": [claim]}
    (condition,) = antlab.load_study({"preset": "CartPole", "study": table}).conditions
    assert (condition.name, condition.settings["task"]["env"]) == ("cartpole-v1", "CartPole-v1")
    table["vary"]["task.env"].append("cartpole-V1")
    with pytest.raises(antlab.InputError, match="lists a value twice"):
        antlab.load_study({"preset": "cartpole", "study": table})
