"""The intervals at which checkpoints are recorded, and the limit on their memory."""

import numpy as np
import pytest

import antlab
from antlab.core.evolution import checkpointing
from antlab.core.evolution.checkpointing import CheckpointPolicy, CheckpointRecorder
from antlab.core.evolution.engine import Engine
from antlab.core.jit.thread_pool import ThreadPool
from tests.helpers import make_small_config


@pytest.fixture
def engine():
    with ThreadPool(1) as thread_pool:
        yield Engine(antlab.load_experiment(make_small_config()), thread_pool)


def record_generations(engine, policy, generation_count):
    """Return a recorder after `generation_count` steps that each count as one second."""
    recorder = CheckpointRecorder(policy)
    for seconds in range(1, generation_count + 1):
        engine.step()
        recorder.record_if_due(engine, seconds)
    return recorder


@pytest.mark.parametrize(
    ("policy", "expected_generations"),
    [
        (CheckpointPolicy(min_seconds=3), [3, 6, 9]),
        (CheckpointPolicy(min_seconds=1, growth=1), [1, 3, 7]),
        (CheckpointPolicy(min_seconds=1, min_generations=4), [4, 8]),
        (CheckpointPolicy(min_seconds=2, end_time=5), [2, 4]),
    ],
)
def test_checkpoints_are_recorded_at_intervals_of_policy(engine, policy, expected_generations):
    assert list(record_generations(engine, policy, 10).checkpoints) == expected_generations


@pytest.mark.parametrize("is_partial", [False, True])
def test_engine_restored_from_checkpoint_reproduces_later_genomes(engine, is_partial):
    recorder = record_generations(engine, CheckpointPolicy(3, is_partial=is_partial), 5)
    expected_genomes = engine.genomes.copy()
    engine.restore_checkpoint(recorder.checkpoints[3])
    engine.step()
    engine.step()
    assert np.array_equal(engine.genomes, expected_genomes)


@pytest.mark.parametrize(("capacity", "expected_generations"), [(0, []), (2, [4, 5])])
def test_checkpoint_recorder_evicts_oldest_checkpoints_above_byte_limit(
    engine, monkeypatch, capacity, expected_generations
):
    checkpoint_bytes = sum(array.nbytes for array in engine.search.state().arrays.values())
    monkeypatch.setattr(checkpointing, "MAX_RECORDED_BYTES", capacity * checkpoint_bytes)
    recorder = record_generations(engine, CheckpointPolicy(1), 5)
    assert list(recorder.checkpoints) == expected_generations


@pytest.mark.parametrize(("end_time", "expected_generations"), [(4.9, [2]), (5, [2, 4])])
def test_recorder_discards_checkpoint_made_shortly_before_run_ends(
    engine, end_time, expected_generations
):
    recorder = record_generations(engine, CheckpointPolicy(2), 4)
    recorder.discard_if_recent(end_time)
    assert list(recorder.checkpoints) == expected_generations
