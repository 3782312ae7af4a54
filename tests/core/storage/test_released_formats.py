"""Files that earlier releases wrote still open, resume and fork with the same meaning."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import antlab
from antlab.core.evolution.engine import Engine
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.storage.run_tables import RUN_FORMAT_VERSION
from antlab.core.studies.directory import load_stored_study
from tests.helpers import FIXTURES, collect_notices, make_small_config


def read_schema(path):
    """Return the format version of the run file at `path`, and each table's columns."""
    with closing(sqlite3.connect(path)) as database:
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_schema")]
        columns = {
            name: database.execute(f"PRAGMA table_info({name})").fetchall() for name in tables
        }
        return database.execute("PRAGMA user_version").fetchone()[0], columns


@pytest.fixture
def format_2_directory():
    """A copy of the files that release 0.2.0 wrote. Never regenerate them."""
    return Path(shutil.copytree(FIXTURES / "format-2", "released"))


def test_format_1_run_has_populations_lineage_and_diversity(released):
    run = antlab.open(released / "run.antlab")
    last = run.population(run.generations)
    assert last.best == run.controller(run.generations)
    assert run.ancestry()[-1].controller == run.champion
    assert "diversity" not in run.history
    assert run.diversity()[-1] == len(np.unique(last.scores, axis=0))
    longer = antlab.resume(run, run.generations + 2)
    assert len(longer.diversity()) == longer.generations


def test_replay_of_format_1_neat_run_is_rejected_for_older_algorithm_revision(released):
    with pytest.raises(antlab.InputError, match="exactly: it was evolved by search revision 1"):
        antlab.open(released / "more/neat.antlab").population(1)


def test_format_1_run_and_controller_load_with_recorded_results(released):
    expected = json.loads((released / "expected.json").read_text("utf-8"))
    run = antlab.open(released / "run.antlab")
    assert {key: run.summary()[key] for key in expected["run"]} == expected["run"]
    assert run.history["best"].tolist() == expected["best"]
    assert all(run.controller(generation).units for generation in range(1, run.generations + 1))
    assert antlab.load_controller(released / "controller.json") == run.champion
    assert antlab.fork(run, 5).digest == run.digest


def test_format_1_study_is_summarised_reported_and_reused(released):
    expected = json.loads((released / "expected.json").read_text("utf-8"))
    study = antlab.summarise_study(released / "study")
    assert [row.digest for row in study.runs] == expected["study"]
    assert antlab.write_report(released / "study").exists()
    rerun_entries = antlab.run_study(load_stored_study(released / "study"), released / "study")
    assert [(entry["reused"], entry["digest"]) for entry in rerun_entries] == [
        (True, digest) for digest in expected["study"]
    ]
    assert not list(released.glob("study/study.old*"))


def test_format_2_runs_and_controllers_load_with_recorded_results(format_2_directory):
    expected = json.loads((format_2_directory / "expected.json").read_text("utf-8"))
    for name, summary in expected["runs"].items():
        run = antlab.open(format_2_directory / f"{name}.antlab")
        assert {key: run.summary()[key] for key in summary} == summary, name
        assert antlab.load_controller(format_2_directory / f"{name}.json") == run.champion


def test_format_2_run_keeps_note_and_can_be_replayed_and_forked(format_2_directory):
    tissue = antlab.open(format_2_directory / "tissue.antlab")
    assert tissue.metadata.note == "a note"
    assert tissue.controller(11) in tissue.population(11)
    assert antlab.fork(tissue, 5).digest == tissue.digest


def test_format_2_study_runs_are_reused(format_2_directory):
    expected = json.loads((format_2_directory / "expected.json").read_text("utf-8"))
    rerun_entries = antlab.run_study(
        load_stored_study(format_2_directory / "study"), format_2_directory / "study"
    )
    assert [entry["digest"] for entry in rerun_entries if entry["reused"]] == expected["study"]


def test_format_1_run_file_is_unchanged_by_reading_and_migrated_by_writing(released):
    path = released / "run.antlab"
    run, before = antlab.open(path), path.read_bytes()
    summary = antlab.resume(run).summary()
    assert path.read_bytes() == before
    run.set_note("new note")
    assert read_schema(path) == read_schema(
        antlab.evolve(make_small_config(), out="new.antlab").path
    )
    assert read_schema(path)[0] == RUN_FORMAT_VERSION
    assert (antlab.open(path).summary(), antlab.open(path).metadata.note) == (summary, "new note")
    assert run.controller(3).units, "the Run object must stay valid after migration"
    longer = antlab.resume(run, 15)
    assert longer.digest == antlab.evolve(longer.settings).digest


def test_format_1_fork_champion_is_reselected_after_fork_point(released):
    """The file stores generation 30, from before the fork, as champion (test score 0.199)."""
    fork = antlab.resume(released / "more/fork.antlab")
    assert read_schema(fork.path)[0] == 1
    summary = fork.summary()
    assert (summary["champion_generation"], summary["validation_score"]) == (40, 0.0225)
    assert fork.champion.settings["controller"]["regulation"] == "off"
    assert summary["test_score"] == fork.champion.test().score < 0.05


@pytest.mark.usefixtures("isolated_task_registry")
def test_format_1_custom_task_runs_keep_code_hash_champion_and_single_segment(released):
    """`forage-resumed` was corrupted by a resume that added no generations, and reads correctly."""
    antlab.load_task_file(released / "more/forage.py.txt")
    for name in ("forage", "forage-resumed"):
        run = antlab.open(released / f"more/{name}.antlab")
        assert (run.find_replay_problem(), run.champion_generation) == ("", 22)
        assert run.summary()["test_score"] == pytest.approx(0.667667, abs=1e-6)
        assert not collect_notices(lambda run=run: antlab.resume(run, 32))
        assert len(run.reopen().metadata.segments) == 1


@pytest.mark.usefixtures("isolated_task_registry")
def test_old_run_without_recorded_sensors_raises_when_task_adds_sensor_state(released):
    source = (released / "more/forage.py.txt").read_text("utf-8")
    Path("task.py").write_text(source.replace('("none", "food")', '("none", "food", "much")'))
    antlab.load_task_file("task.py")
    run = antlab.open(released / "more/forage.antlab")
    for operation in (lambda: run.champion, lambda: antlab.resume(run, 40)):
        with pytest.raises(
            antlab.InputError, match=r"code has changed.*invalid for the current sensors"
        ):
            operation()


def test_neat_revision_1_run_resumes_from_its_checkpoint(released):
    run = antlab.open(released / "more/neat.antlab")
    assert antlab.load_controller(released / "more/neat.json") == run.champion
    assert antlab.resume(run).digest[:12] == "d5ca6d54770b"
    with run.open_tables() as tables:
        stored = tables.read_checkpoint(20).state
    search = Engine(run.experiment, ThreadPool(1)).search
    search.restore(stored)
    assert len(search.state().arrays["records"]) == len(stored.metadata["species"]) > 1
    children = search.ask(21)
    assert any((children == run.controller(20).genome).all(axis=1)), "the best genome must survive"
    with pytest.warns(UserWarning, match="continues from its last checkpoint.*search revision 1"):
        longer = antlab.resume(run, 30)
    assert longer.history["best"][:20].tolist() == run.history["best"].tolist()
    assert antlab.resume(longer, 32).generations == 32


def test_format_1_study_reuses_separate_runs_of_equivalent_conditions(released):
    """A new study would share these runs. Its old report is overwritten unless a user edited it."""
    directory = released / "more/reported"
    runs = antlab.run_study(load_stored_study(directory), directory)
    assert [(run["reused"], run["digest"][:8]) for run in runs] == [
        (True, "eb75507d"),
        (True, "462b568c"),
    ]
    edited_directory = Path(shutil.copytree(directory, "edited"))
    assert "no run has shown" in antlab.write_report(directory).read_text("utf-8")
    (edited_directory / "runs.csv").write_text("user text")
    with pytest.raises(antlab.InputError, match=r"replace runs\.csv in"):
        antlab.write_report(edited_directory)
