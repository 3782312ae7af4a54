"""Replacing a run file with `force`, and writing only to the run's own file."""

import os
import shutil
from pathlib import Path

import pytest

import antlab
from antlab.core.evolution import live_run
from antlab.core.storage.write_lock import hold_write_lock
from tests.helpers import format_set_options, make_small_config, posix_only, run_python

FILE_SIZE_LIMIT_SCRIPT = """
import resource, sys
import antlab
from antlab.app.cli import main
from antlab.core.evolution import live_run

live_run.SAVE_INTERVAL_SECONDS = 0
antlab.evolve(settings={"evolution.generations": 1})  # compiles, which writes files too
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]), resource.RLIM_INFINITY))
sys.stderr = sys.stdout
print("status", main(sys.argv[2:]))
"""


@pytest.mark.parametrize(
    ("max_file_bytes", "expected_partial_files"), [(40_000, []), (200_000, ["a.failed-1.antlab"])]
)
@pytest.mark.slow
@posix_only
def test_overwriting_run_that_fails_to_save_keeps_existing_run_file(
    max_file_bytes, expected_partial_files
):
    before = antlab.evolve(make_small_config(), out="a.antlab").path.read_bytes()
    arguments = format_set_options(make_small_config(evolution__generations=5000))
    output = run_python(
        FILE_SIZE_LIMIT_SCRIPT,
        max_file_bytes,
        "run",
        "signs",
        "--out",
        "a.antlab",
        "--force",
        *arguments,
    )
    assert "a.antlab cannot be written" in output
    assert output.endswith("status 1\n")
    assert (Path("a.antlab").read_bytes(), sorted(os.listdir())) == (
        before,
        ["a.antlab", *expected_partial_files],
    )
    for name in expected_partial_files:
        assert name in output
        assert antlab.open(name).generations


def test_evolve_with_force_replaces_run_file_and_leaves_no_other_files():
    antlab.evolve(make_small_config(), 1, "a.antlab")
    assert (
        antlab.evolve(make_small_config(), 2, "a.antlab", force=True).digest
        == antlab.evolve(make_small_config(), 2).digest
    )
    assert os.listdir() == ["a.antlab"]


def test_overwriting_run_stopped_before_first_generation_keeps_existing_file():
    old = antlab.evolve(make_small_config(), out="a.antlab")
    experiment = antlab.load_experiment(make_small_config(), 2)
    with live_run.LiveRun.start(experiment, old.path, force=True) as active_run:
        active_run.should_stop = lambda: True
        with pytest.raises(KeyboardInterrupt, match="is unchanged"):
            active_run.run_until_stopped()
    assert antlab.open("a.antlab").summary() == old.summary()


@pytest.mark.parametrize("replacement", ["another run", "an older copy", "nothing"])
def test_live_run_does_not_write_to_path_after_its_directory_is_renamed(monkeypatch, replacement):
    """The run raises `SaveError`, and its file in the renamed directory can be resumed."""
    monkeypatch.setattr(live_run, "SAVE_INTERVAL_SECONDS", 0)
    path, lock_and_contents = Path("results/a.antlab"), []

    def rename_directory(report):
        if report.generation == 2:
            shutil.copy(path, "copy")
        if report.generation == 4:
            path.parent.rename("old")
            path.parent.mkdir()
            if replacement == "another run":
                antlab.evolve(make_small_config(evolution__generations=4), 2, path)
            elif replacement == "an older copy":
                shutil.copy("copy", path)
            lock_and_contents.append(hold_write_lock(path))
            lock_and_contents[0].__enter__()
            lock_and_contents.append({file: file.read_bytes() for file in path.parent.iterdir()})

    path.parent.mkdir()
    with pytest.raises(antlab.SaveError, match=r"moved or replaced.*4 generations"):
        antlab.evolve(make_small_config(), out=path, on_generation=rename_directory)
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == lock_and_contents[1]
    lock_and_contents[0].__exit__(None, None, None)
    assert antlab.resume("old/a.antlab").digest == antlab.evolve(make_small_config()).digest


def test_live_run_keeps_output_path_when_working_directory_changes(tmp_path):
    Path("inner").mkdir()
    run = antlab.evolve(
        make_small_config(), out="a.antlab", on_generation=lambda _: os.chdir(tmp_path / "inner")
    )
    assert (run.summary()["file"], run.generations) == (str(tmp_path / "a.antlab"), 12)
    assert not os.listdir()
