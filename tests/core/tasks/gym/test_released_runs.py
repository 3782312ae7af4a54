"""Gymnasium runs stored by release 0.2.0, whose episode handling has since changed."""

import json
import shutil
from pathlib import Path

import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec

import antlab
from tests.helpers import FIXTURES

EXPECTED = json.loads((FIXTURES / "format-2/gymnasium/expected.json").read_text("utf-8"))


@pytest.fixture
def directory(monkeypatch):
    spec = EnvSpec("Alarm-v0", "tests.environments:create_alarm_env")
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    return Path(shutil.copytree(FIXTURES / "format-2/gymnasium", "released"))


@pytest.mark.parametrize("name", EXPECTED)
def test_gym_run_from_earlier_release_keeps_observation_bins_and_scores(directory, name):
    run, expected = antlab.open(directory / f"{name}.antlab"), EXPECTED[name]
    assert {key: run.summary()[key] for key in expected["summary"]} == expected["summary"]
    assert run.champion.interface.state_counts.tolist() == expected["sizes"]
    assert run.champion.scores(3, threads=1).tolist() == expected["scores"]
    assert not run.score_unit.is_bounded


@pytest.mark.parametrize("name", EXPECTED)
def test_gym_run_from_earlier_release_forks_identically_and_resumes(directory, name):
    run = antlab.open(directory / f"{name}.antlab")
    assert antlab.fork(run, 1, threads=1).digest == run.digest
    assert antlab.resume(run, 3, threads=1).generations == 3


def test_gym_controller_json_from_earlier_release_equals_champion_of_its_run(directory):
    champion = antlab.open(directory / "alarm.antlab").champion
    assert antlab.load_controller(directory / "alarm.json") == champion
