"""Stored runs and studies stay valid when a release adds settings or revises a search."""

import json
from pathlib import Path

import pytest

import antlab
from antlab.core.controllers.neat.search import Neat
from antlab.core.controllers.registry import CONTROLLERS
from antlab.core.searches.genetic import GeneticAlgorithm, GeneticSettings
from antlab.core.studies.directory import contains_study, load_stored_study
from antlab.core.tasks.registry import TASKS
from tests.helpers import FIXTURES, make_small_config

STUDY = make_small_config() | {
    "study": {"seeds": 2, "arms": {"a": {}, "b": {"controller.kind": "neat"}}}
}


def add_setting(monkeypatch, default, **options):
    class ExtendedSettings(GeneticSettings):
        novelty: int = antlab.setting(default, "A setting of a later release.", 0, 9, **options)

    monkeypatch.setattr(GeneticAlgorithm, "Settings", ExtendedSettings)


@pytest.mark.parametrize("release", ["format-1/more", "format-2"])
def test_every_setting_added_since_release_declares_earlier_value(release):
    """Each new setting has an `earlier` option: the value assumed for files that predate it."""
    released_settings = json.loads((FIXTURES / release / "settings.json").read_text("utf-8"))
    for part, names in released_settings.items():
        section, kind = part.split()
        owner = (TASKS if section == "task" else CONTROLLERS)[kind]
        model = (owner.search if section == "evolution" else owner).Settings
        assert set(model.model_fields) == {*names, *model.get_option_values("earlier")}, part


@pytest.mark.parametrize("options", [{}, {"earlier": 0}])
def test_new_setting_with_neutral_default_keeps_stored_runs_valid(monkeypatch, options):
    first, run = (
        antlab.run_study(STUDY, "study"),
        antlab.evolve(make_small_config(), out="run.antlab").path,
    )
    add_setting(monkeypatch, 0, **options)
    assert contains_study(Path("study"), antlab.load_study(STUDY))
    assert antlab.run_study(STUDY, "study") == [entry | {"reused": True} for entry in first]
    assert len(antlab.summarise_study("study").runs) == 4
    assert not list(Path("study").glob("study.old*"))
    for continued in (antlab.fork(run, 7), antlab.resume(run, 14)):
        assert len(continued.metadata.segments) == 1


def test_stored_runs_use_earlier_value_of_new_setting_instead_of_default(monkeypatch):
    """A run that predates a setting loads with that setting's `earlier` option as its value."""
    antlab.run_study(STUDY, "study")
    antlab.evolve(make_small_config(), out="run.antlab")
    add_setting(monkeypatch, 5, earlier=0)
    assert antlab.resume("run.antlab", 14).settings["evolution"]["novelty"] == 0
    assert antlab.estimate_study(STUDY, "study").runs_left == 2
    continued = antlab.load_study(load_stored_study(Path("study")), seeds=2)
    assert all(run["reused"] for run in antlab.run_study(continued, "study"))


def test_new_search_algorithm_revision_invalidates_only_runs_of_that_algorithm(monkeypatch):
    runs = antlab.run_study(STUDY, "study")
    monkeypatch.setattr(Neat, "revision", 3)
    assert [antlab.open(Path("study", run["file"])).find_replay_problem() for run in runs[:2]] == [
        "",
        "it was evolved by search revision 2, but the current revision is 3",
    ]
    with pytest.warns(UserWarning, match=r"done again: 2.*search revision"):
        assert antlab.estimate_study(STUDY, "study").runs_left == 2
