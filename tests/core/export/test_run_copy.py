"""Exporting a run to another `.antlab` file."""

import os
from pathlib import Path

import antlab
from tests.helpers import make_small_config, run_cli, run_python

INTERRUPTED_TRANSACTION_SCRIPT = """
import os, sqlite3
database = sqlite3.connect("run.antlab", isolation_level=None)
database.execute("PRAGMA cache_size = 1")
database.execute("BEGIN")
database.execute("UPDATE history SET scores = zeroblob(1000000)")
os._exit(0)
"""


def test_run_file_exported_during_evolution_resumes_to_same_digest(monkeypatch):
    monkeypatch.setattr("antlab.core.evolution.live_run.SAVE_INTERVAL_SECONDS", 0)

    def export_copy(report):
        if report.generation == 6:
            assert run_cli("export", "run.antlab", "--to", "copy.antlab").status == 0

    run = antlab.evolve(make_small_config(), out="run.antlab", on_generation=export_copy)
    assert 0 < antlab.open("copy.antlab").generations < run.generations
    assert antlab.resume("copy.antlab").summary()["digest"] == run.summary()["digest"]


def test_exported_run_copy_is_intact_after_writer_crashes_in_sqlite_transaction():
    digest = antlab.evolve(make_small_config(), out="run.antlab").summary()["digest"]
    run_python(INTERRUPTED_TRANSACTION_SCRIPT)
    Path("copy.antlab-journal").write_bytes(Path("run.antlab-journal").read_bytes())
    copy = antlab.open(antlab.export("run.antlab", "copy.antlab"))
    assert (copy.summary()["digest"], len(copy.history["best"])) == (digest, 12)
    assert sorted(os.listdir()) == ["copy.antlab", "run.antlab"]


def test_export_to_run_file_rejects_invalid_source_destination_or_option(signs_run):
    antlab.export(signs_run, "copy.antlab")
    for arguments, message in (
        (("signs", "--to", "new.antlab"), "only a run"),
        ((signs_run.path, "--to", "copy.antlab"), "already exists"),
        (("copy.antlab", "--to", "copy.antlab", "--force"), "is the source run"),
        (("copy.antlab", "--to", "new.antlab", "--generation", 3), "no effect"),
    ):
        result = run_cli("export", *arguments)
        assert result.status == 2
        assert message in result.err
    assert os.listdir() == ["copy.antlab"]
