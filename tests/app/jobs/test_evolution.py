"""Tests of `antlab.app.jobs.evolution`."""

import math
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import antlab
from antlab.app.jobs import evolution
from antlab.core.evolution.live_run import LiveRun
from antlab.core.parallel.messages import Connection
from tests.helpers import make_small_config


def test_slow_population_update_does_not_delay_next_update(monkeypatch):
    """The evolve job reports generation 2 even if summarizing generation 1 took 100 s."""
    clock, messages, count_children = [0.0], [], evolution.count_children

    def advance_clock():
        clock[0] += 0.05
        return clock[0]

    def count_children_with_delay(search, generation, size):
        clock[0] += 100 * (generation == 1)
        return count_children(search, generation, size)

    monkeypatch.setattr(evolution, "time", SimpleNamespace(monotonic=advance_clock))
    monkeypatch.setattr(evolution, "count_children", count_children_with_delay)
    start_run = partial(
        LiveRun.start, antlab.load_experiment(make_small_config()), Path("run.antlab")
    )
    evolution.stream_evolution(
        Connection(0, lambda message: messages.append(message[-1])), start_run, False, math.inf
    )
    reported_generations = [
        update.population.generation for update in messages if getattr(update, "population", None)
    ]
    assert reported_generations[:2] == [1, 2]
