"""The replay that a worker keeps between requests for populations."""

from unittest.mock import Mock

import numpy as np
import pytest

import antlab
from antlab.app.jobs import run_replays
from antlab.app.jobs.run_replays import replay_ranked_population
from tests.helpers import make_small_config


@pytest.fixture
def replay_cache():
    yield run_replays._replay_cache
    run_replays._replay_cache.clear()


def test_cached_replay_continues_into_generations_that_were_added_later(replay_cache):
    """After a run is resumed, its cached re-execution advances to the new last population."""
    run = antlab.evolve(make_small_config())
    replay_ranked_population(Mock(), run.path, 12, 1)
    replay = replay_cache.get((run.metadata.identity, 1))
    expected_genomes = antlab.resume(run, 14).population(14).genomes
    ranked = replay_ranked_population(Mock(), run.path, 14, 1)
    assert replay.engine.generation == 14
    assert np.array_equal(ranked.decompress_genomes(), expected_genomes[ranked.indices])


def test_replaying_population_of_another_run_closes_cached_thread_pool(replay_cache):
    first, second = (antlab.evolve(make_small_config(), seed) for seed in (1, 2))
    replay_ranked_population(Mock(), first.path, 2, 1)
    thread_pool = replay_cache.get((first.metadata.identity, 1)).thread_pool
    thread_pool.close = Mock(wraps=thread_pool.close)
    replay_ranked_population(Mock(), second.path, 2, 1)
    thread_pool.close.assert_called_once()
