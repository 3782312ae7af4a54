"""Storing, finding and decoding checkpoints."""

import sqlite3
import tracemalloc
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import antlab
from antlab.core.base.search import SearchState
from antlab.core.evolution import live_run
from antlab.core.storage import run_file
from antlab.core.storage.checkpoint import Checkpoint
from tests.helpers import make_small_config

GENOMES = np.arange(6, dtype=np.uint8).reshape(3, 2)


def make_checkpoint(generation, is_partial=False):
    checkpoint = Checkpoint(generation, SearchState({"genomes": GENOMES}, {}), GENOMES[1])
    return checkpoint.to_partial(np.array([0, 1, 2])) if is_partial else checkpoint


@pytest.fixture
def tables():
    with run_file.create_database(Path("a.antlab")) as tables:
        yield tables


def test_partial_checkpoint_replaces_childless_genomes_in_a_copy():
    """Genomes without offspring become duplicates of a parent's; the input array is unchanged."""
    genomes = make_checkpoint(1, is_partial=True).state.arrays["genomes"]
    assert (genomes.tolist(), GENOMES[0].tolist()) == ([[4, 5], [2, 3], [4, 5]], [0, 1])


@pytest.mark.parametrize(
    ("first", "last", "allow_partial", "expected"),
    [
        (1, 7, False, (4, False)),
        (1, 7, True, (6, True)),
        (1, np.int64(5), True, (4, False)),
        (5, 7, False, None),
        (1, 3, True, None),
    ],
)
def test_find_checkpoint_returns_latest_in_range(tables, first, last, allow_partial, expected):
    for generation, is_partial in ((4, True), (4, False), (6, True), (8, False)):
        tables.add_checkpoint(make_checkpoint(generation, is_partial))
    checkpoint = tables.find_checkpoint(first, last, allow_partial)
    assert (checkpoint and (checkpoint.generation, checkpoint.is_partial)) == expected


def test_non_permanent_checkpoint_is_deleted_by_next_full_but_not_partial_one(tables):
    tables.add_checkpoint(make_checkpoint(2), is_permanent=False)
    tables.add_checkpoint(make_checkpoint(3, is_partial=True))
    assert (tables.list_checkpoints(), tables.list_checkpoints(allow_partial=True)) == ([2], [2, 3])
    tables.add_checkpoint(make_checkpoint(4))
    assert tables.list_checkpoints(allow_partial=True) == [3, 4]


def test_partial_checkpoint_is_stored_under_negated_generation():
    """Files of format 3 rely on this."""
    with run_file.create_database(Path("a.antlab")) as tables:
        tables.add_checkpoint(make_checkpoint(3, is_partial=True))
    with closing(sqlite3.connect("a.antlab")) as database:
        assert database.execute("SELECT generation, kept FROM checkpoints").fetchall() == [(-3, 1)]


def test_checkpoint_stores_search_array_named_best_separately_from_best_genome(tables):
    state = SearchState({"best": np.array([0.5]), "genomes": GENOMES}, {})
    tables.add_checkpoint(Checkpoint(1, state, GENOMES[1]))
    loaded = tables.read_checkpoint(1)
    assert (loaded.state.arrays["best"].tolist(), loaded.best_genome.tolist()) == ([0.5], [2, 3])


@pytest.mark.slow
def test_large_checkpoint_is_written_and_read_in_chunks_with_bounded_memory():
    genomes = np.random.default_rng(0).integers(0, 256, (400, 500_000), np.uint8)
    state, path = SearchState({"genomes": genomes}, {"a": 1}), Path("a.antlab")
    tracemalloc.start()
    with run_file.create_database(path) as tables:
        tables.add_checkpoint(Checkpoint(1, state, genomes[0]), is_permanent=False)
        tables.add_checkpoint(Checkpoint(2, state, genomes[0]), is_permanent=False)
    write_peak_bytes = tracemalloc.get_traced_memory()[1]
    with run_file.open_for_reading(path) as tables:
        loaded = tables.read_checkpoint(2).state
    read_peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (np.array_equal(loaded.arrays["genomes"], genomes), loaded.metadata) == (True, {"a": 1})
    assert (write_peak_bytes < genomes.nbytes / 2, read_peak_bytes < genomes.nbytes * 1.5) == (
        True,
        True,
    )
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT min(generation), max(length(state)) FROM pieces"
        generation, max_chunk_bytes = database.execute(query).fetchone()
    assert (generation, max_chunk_bytes < 40 << 20) == (2, True)


def test_run_with_multi_chunk_checkpoints_resumes_and_forks(monkeypatch):
    reference = antlab.evolve(make_small_config())
    monkeypatch.setattr("antlab.core.storage.checkpoint.CHUNK_BYTES", 100)
    monkeypatch.setattr(live_run, "SAVE_INTERVAL_SECONDS", 0)
    chunked = antlab.resume(antlab.evolve(make_small_config(evolution__generations=6)), 12)
    assert chunked.digest == antlab.fork(chunked, 3).digest == reference.digest
