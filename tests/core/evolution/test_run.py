"""The `Run` object and the file behind it."""

import os

import pytest

import antlab
from antlab.core.evolution import engine, live_run
from tests.helpers import make_small_config


def test_run_whose_file_was_replaced_raises_but_keeps_its_digest():
    first, reference = (
        antlab.evolve(make_small_config(), 1, "a.antlab"),
        antlab.evolve(make_small_config(), 1, "b.antlab"),
    )
    second = antlab.evolve(make_small_config(), 2, "a.antlab", force=True)
    for operation in (
        lambda: first.champion,
        lambda: first.set_note("new note"),
        lambda: antlab.resume(first, 20),
        lambda: antlab.fork(first, 3),
    ):
        with pytest.raises(antlab.InputError, match="replaced by another run"):
            operation()
    assert (first.digest, antlab.open("a.antlab").summary()) == (reference.digest, second.summary())


def test_run_object_stays_valid_after_chdir_and_resume():
    run = antlab.evolve(make_small_config(), 1, "b.antlab")
    expected_digest = run.digest
    os.chdir("..")
    assert antlab.resume(run, 13).controller(12) == run.controller(12)
    assert run.digest == expected_digest


def test_run_of_older_engine_revision_opens_and_warns_on_fork_and_resume(monkeypatch):
    for name in (
        "SAVE_INTERVAL_SECONDS",
        "STOP_TIMEOUT_SECONDS",
    ):  # only the final checkpoint is saved
        monkeypatch.setattr(live_run, name, 1000)
    old = antlab.evolve(make_small_config(), out="old.antlab")
    monkeypatch.setattr(engine, "REVISION", 999)
    assert antlab.open("old.antlab").summary() == old.summary()
    with pytest.warns(UserWarning, match="cannot be replayed exactly.*checkpoint of generation 12"):
        assert antlab.fork(old, 5, settings={"evolution.generations": 14}).generations == 14
    with pytest.warns(UserWarning, match="revision"):
        assert antlab.resume(old, 15).generations == 15
