"""For every task and controller, a run's result depends only on its settings."""

import json
import os

import numpy as np
import pytest

import antlab
from antlab.core.evolution.segments import get_revisions
from tests.helpers import FIXTURES, for_each_controller, for_each_task, make_small_config

pytestmark = [for_each_task, for_each_controller]


def test_digest_matches_recorded_digest_for_any_thread_count(task, controller):
    """A run's result hash equals the one in `digests.json` with 1, 2 and 5 threads.

    After an intended change, increment a revision and run once with ANTLAB_RECORD=1.
    """
    experiment = antlab.load_experiment(make_small_config(task, controller))
    revisions = ".".join(map(str, get_revisions(experiment.task, experiment.architecture).values()))
    path, key = FIXTURES / "digests.json", f"{revisions} {task} {controller}"
    digests = {
        antlab.evolve(make_small_config(task, controller), threads=thread_count).digest
        for thread_count in (1, 2, 5)
    }
    recorded_digests = json.loads(path.read_text("utf-8"))
    if os.environ.get("ANTLAB_RECORD") and key not in recorded_digests:
        recorded_digests[key] = min(digests)
        path.write_text(json.dumps(recorded_digests, indent=1) + "\n")
    assert digests == {recorded_digests[key]}


@pytest.mark.slow
def test_stopped_extended_and_forked_runs_match_uninterrupted_run(task, controller):
    settings = make_small_config(task, controller)
    uninterrupted = antlab.evolve(settings)
    stopped = antlab.evolve(settings, on_generation=lambda report: report.generation == 7)
    assert (stopped.generations, stopped.metadata.status) == (7, "stopped")
    assert not np.isnan(stopped.history["validation"][6])
    resumed = antlab.resume(stopped)
    assert np.isnan(resumed.history["validation"][6])
    extended = antlab.resume(antlab.evolve(settings | {"evolution.generations": 1}), 12)
    forks = [antlab.fork(uninterrupted, 8), antlab.fork(uninterrupted, 12)]
    for run in (resumed, extended, *forks, antlab.fork(forks[0], 3)):
        assert run.digest == uninterrupted.digest
        assert run.champion == uninterrupted.champion
    assert antlab.evolve(settings, seed=2).digest != uninterrupted.digest


def test_replaying_best_controller_in_callback_leaves_digest_unchanged(task, controller):
    def replay_best(report):
        antlab.Replay(report.best).clip()
        report.best.test(5)

    assert (
        antlab.evolve(make_small_config(task, controller), on_generation=replay_best).digest
        == antlab.evolve(make_small_config(task, controller)).digest
    )
