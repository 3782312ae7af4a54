"""A study's directory: its stored definition, and which runs are reused."""

import json
import shutil
from pathlib import Path

import pytest

import antlab
from antlab.core.studies.directory import load_stored_study
from tests.core.config.helpers import TWO_CONTROLLERS
from tests.core.studies.helpers import STUDY, WINDOW_STUDY, get_digests
from tests.helpers import make_small_config


@pytest.fixture(scope="module")
def finished_study(tmp_path_factory):
    """The directory of a finished `STUDY`, and its run entries. Copy it before changing it."""
    directory = tmp_path_factory.mktemp("finished") / "study"
    return directory, antlab.run_study(STUDY, directory)


def test_stored_study_resumes_with_stored_condition_settings():
    """A shared setting that the stored conditions lack, as in 0.2.0, is not applied to them."""
    study = make_small_config("tiling", "experts") | {
        "study": {"seeds": 1, "vary": TWO_CONTROLLERS}
    }
    antlab.run_study(study, "study", workers=1)
    manifest = json.loads(Path("study/study.json").read_text("utf-8"))
    manifest["document"]["controller"]["hidden"] = 8
    Path("study/study.json").write_text(json.dumps(manifest))
    stored = load_stored_study(Path("study"))
    assert [condition.settings["controller"]["hidden"] for condition in stored.conditions] == [4, 9]
    assert all(run["reused"] for run in antlab.run_study(stored, "study"))


@pytest.mark.slow
def test_changed_study_backs_up_previous_definition_once():
    antlab.run_study(WINDOW_STUDY, "study")
    antlab.run_study(WINDOW_STUDY, "study", seeds=2)
    assert not list(Path("study").glob("study.old*"))
    first = Path("study/study.json").read_text("utf-8")
    for _ in range(2):
        runs = antlab.run_study(
            WINDOW_STUDY, "study", 2, {"study.vary.controller.window": [2, 3, 4]}
        )
        assert [path.read_text("utf-8") for path in Path("study").glob("study.old*")] == [first]
    assert all(run["reused"] for run in runs)


@pytest.mark.slow
def test_study_reuses_finished_runs_only_if_intact_and_settings_match():
    first = antlab.run_study(STUDY, "study", seeds=2)
    modification_times = {
        run["file"]: Path("study", run["file"]).stat().st_mtime_ns for run in first
    }
    extended = antlab.run_study(STUDY, "study")
    assert [run["reused"] for run in extended] == [True] * 4 + [False] * 2
    changed = antlab.run_study(STUDY, "study", settings={"evolution.mutation": 0.02})
    assert not any(run["reused"] for run in changed)
    assert modification_times == {
        file: Path("study", file).stat().st_mtime_ns for file in modification_times
    }
    Path("study", first[0]["file"]).write_text("damaged")
    assert get_digests(antlab.run_study(STUDY, "study")) == get_digests(extended)


@pytest.mark.slow
def test_study_summary_excludes_corrupt_runs_and_runs_resumed_beyond_plan(finished_study):
    directory, runs = finished_study
    shutil.copytree(directory, "study")
    Path("study", runs[0]["file"]).write_text("damaged")
    antlab.resume(Path("study", runs[1]["file"]), 30)
    assert {run.digest for run in antlab.summarise_study("study").runs} == set(
        get_digests(runs[2:])
    )


@pytest.mark.slow
def test_different_study_in_same_directory_backs_up_definition(finished_study):
    shutil.copytree(finished_study[0], "study")
    before = Path("study/study.json").read_text("utf-8")
    antlab.run_study(make_small_config() | {"study": {"seeds": 1}}, "study")
    assert Path("study/study.old-1.json").read_text("utf-8") == before
