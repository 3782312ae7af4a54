"""Conditions that end a run: the goal, a plateau, a callback and a stop request."""

from pathlib import Path

import numpy as np
import pytest

import antlab
from antlab.core.evolution import live_run
from tests.helpers import (
    collect_notices,
    make_small_config,
)


def find_plateau_end(run, plateau):
    """Return the first validated generation at least `plateau` generations after the best score."""
    best_score, best_generation = -1, 0
    for generation, score in enumerate(run.history["validation"], 1):
        if score > best_score:
            best_score, best_generation = score, generation
        elif score == score and generation - best_generation >= plateau:
            return generation
    return None


@pytest.mark.parametrize(
    ("return_value", "expected_generations"), [(np.True_, 1), (np.False_, 12), (1, 12)]
)
def test_callback_stops_run_only_by_returning_boolean_true(return_value, expected_generations):
    assert (
        antlab.evolve(make_small_config(), on_generation=lambda _: return_value).generations
        == expected_generations
    )


def test_run_stops_at_target_score_until_resumed_with_more_generations():
    solved = antlab.evolve(make_small_config(evolution__stop_at=0))
    assert (solved.generations, solved.metadata.status) == (5, "solved")
    assert antlab.resume(solved).digest == solved.digest
    with pytest.warns(UserWarning, match="stop_at"):
        longer = antlab.resume(solved, 12)
    assert longer.digest == antlab.evolve(make_small_config()).digest


def test_resume_to_fewer_generations_than_completed_is_rejected():
    longer = antlab.evolve(make_small_config())
    with pytest.raises(antlab.InputError, match="at least 12, which the run already has"):
        antlab.resume(longer, 3)


def test_stop_request_aborts_generation_in_progress(monkeypatch):
    monkeypatch.setattr(live_run, "STOP_TIMEOUT_SECONDS", 0)
    experiment = antlab.load_experiment(make_small_config("tiling"))
    with live_run.LiveRun.start(experiment, Path("run.antlab")) as active_run:
        active_run.should_stop = lambda: active_run.generation == 1
        stopped = active_run.run_until_stopped()
    assert (stopped.generations, stopped.metadata.status) == (0, "stopped")
    assert antlab.resume(stopped).digest == antlab.evolve(experiment).digest


def test_plateau_stops_run_at_same_generation_across_resumes():
    """A fork restarts the plateau count, and resuming to a given generation ignores it."""
    settings = make_small_config(
        "tiling", "experts", evolution__generations=60, evolution__validate_every=2
    )
    end = find_plateau_end(unlimited := antlab.evolve(settings), 5)
    settings["evolution.plateau"] = 5
    run = antlab.evolve(settings)
    assert (run.generations, run.summary()["status"]) == (end, "stalled")
    interrupted = antlab.evolve(settings, on_generation=lambda report: report.generation == end - 3)
    assert antlab.resume(interrupted).digest == antlab.resume(run).digest == run.digest
    assert antlab.fork(run, end, settings={"evolution.mutation": 0.1}).generations >= end + 5
    (notice,) = collect_notices(lambda: antlab.resume(run, 60))
    assert "evolution.plateau" in notice
    assert run.reopen().digest == unlimited.digest
