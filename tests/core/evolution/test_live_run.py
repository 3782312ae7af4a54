"""Saving a run while it evolves: checkpoints, errors, interrupts and file size."""

import re
import shutil
import signal
import sqlite3
from pathlib import Path

import numpy as np
import pytest

import antlab
from antlab.core.evolution import live_run
from antlab.core.evolution.checkpointing import FULL_POLICY
from tests.core.parallel.helpers import FAULTY_EXPERIMENT, FAULTY_TASK_SOURCE
from tests.helpers import make_small_config


def get_saved_run(error):
    path = re.search(r"saved in (.*)\.$", error.__notes__[-1])[1]
    run = antlab.open(shutil.copy(path, "saved.antlab"))
    shutil.rmtree(Path(path).parent)
    return run


@pytest.mark.usefixtures("isolated_task_registry")
def test_gym_environment_exception_saves_completed_generations_for_resume():
    Path("faulty.py").write_text(FAULTY_TASK_SOURCE, "utf-8")
    antlab.load_task_file("faulty.py")
    expected = antlab.evolve(FAULTY_EXPERIMENT, threads=1).digest
    with pytest.raises(antlab.InputError, match="simulator disconnected") as failure:
        antlab.evolve(
            FAULTY_EXPERIMENT,
            threads=1,
            on_generation=lambda report: report.generation == 4 and Path("raise").touch(),
        )
    run = get_saved_run(failure.value)
    assert run.generations == 4
    Path("raise").unlink()
    assert antlab.resume(run, threads=1).digest == expected


@pytest.mark.usefixtures("isolated_task_registry")
def test_callback_exception_saves_fork_without_output_path_to_temporary_file():
    source = antlab.evolve(make_small_config(controller="lookup"))
    with pytest.raises(ZeroDivisionError) as failure:
        antlab.fork(source, 3, seed=2, on_generation=lambda report: 1 / (report.generation - 6))
    assert get_saved_run(failure.value).generations == 6


def test_saving_every_generation_does_not_enlarge_run_file(monkeypatch):
    settings = make_small_config(evolution__generations=40)
    saved_once = antlab.evolve(settings)
    monkeypatch.setattr(live_run, "SAVE_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(live_run, "FULL_POLICY", FULL_POLICY._replace(min_seconds=1e6))
    saved_often = antlab.evolve(settings)
    assert saved_often.path.stat().st_size <= 1.1 * saved_once.path.stat().st_size
    assert all(
        np.array_equal(
            saved_often.read_best_genome(generation), saved_once.read_best_genome(generation)
        )
        for generation in range(1, 41)
    )
    assert saved_often.digest == saved_once.digest


def test_old_checkpoints_are_pruned_and_fork_still_reproduces_run(monkeypatch):
    monkeypatch.setattr(live_run, "SAVE_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(live_run, "FULL_POLICY", FULL_POLICY._replace(min_seconds=0.001))
    run = antlab.evolve(make_small_config(evolution__generations=60))
    with sqlite3.connect(run.path) as database:
        checkpoint_generations = [
            row for (row,) in database.execute("SELECT generation FROM checkpoints")
        ]
    assert 1 < len(checkpoint_generations) < 50
    assert antlab.fork(run, 33).digest == run.digest


def test_on_generation_callback_exception_saves_completed_generations():
    with pytest.raises(ZeroDivisionError):
        antlab.evolve(
            make_small_config(),
            out="run.antlab",
            on_generation=lambda report: 1 / (report.generation - 7),
        )
    assert antlab.open("run.antlab").generations == 7


def test_sigint_skips_champions_held_out_evaluation_and_resume_completes_it(monkeypatch):
    """The evaluation would take minutes, with `held_out` at 10**8."""
    settings = make_small_config("tiling", evolution__generations=5)

    def interrupt_last_generation(report):
        if report.generation == 5:
            monkeypatch.setattr(report.experiment.task, "held_out", 10**8)
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt, match="generation 5"):
        antlab.evolve(settings, out="a.antlab", on_generation=interrupt_last_generation)
    assert antlab.open("a.antlab").metadata.test is None
    assert antlab.resume("a.antlab").metadata.test == antlab.evolve(settings).metadata.test
