"""Tests of `antlab.core.tasks.tiling.batched`."""

import tomllib

import numpy as np
import pytest

import antlab
from antlab.core.evaluation.thread_evaluator import ThreadEvaluator
from antlab.core.jit.random import Purpose
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.storage.board_file import format_board
from antlab.core.tasks.tiling import batched, packed
from tests.helpers import evolve_population, make_small_config
from tests.reference.brains import create_reference_policy
from tests.reference.worlds import ReferenceTiling

VARIANTS = [
    {},
    {"task.spacing": 3},
    {"task.size": 5, "task.robots": 16},
    {"task.spacing": 3, "task.size": 7, "task.robots": 1, "task.start": "pile"},
    {"task.sensors": [[2, 0], [-1, 3], [0, 1]], "task.reach": 3},
    {
        "task.sensors": [[ahead, right] for ahead in (-1, 1, 2, 3) for right in (-1, 1, 2)],
        "task.reach": 12,
    },
]


def draw_task_settings(seed):
    """Return random task settings, on either side of each limit of the packed rollout."""
    rng = np.random.default_rng(seed)
    margin, spacing = 1 + seed % 3, int(rng.integers(2, 4))
    offsets = range(-margin, margin + 1)
    squares = rng.permutation(
        [(ahead, right) for ahead in offsets for right in offsets if ahead or right]
    )
    sensors = squares[: rng.integers(1, 7)].tolist()
    return {
        "task.sensors": sensors,
        "task.reach": int(rng.integers(len(sensors))) + 1,
        "task.spacing": spacing,
        "task.size": spacing * int(rng.integers(2, 32 // margin // spacing + 5)) + 1,
        "task.robots": int(rng.integers(1, 13)),
        "task.slip": 0.2 * (seed % 2),
    }


@pytest.mark.parametrize("variant", VARIANTS)
def test_tiling_traces_and_batched_scores_match_reference_implementation(variant):
    for index, controller in enumerate(
        evolve_population(make_small_config("tiling", "experts", task__slip=0) | variant)[:4]
    ):
        settings, board = controller.task.settings, controller.task.board(index)
        reference = ReferenceTiling(
            tomllib.loads(format_board(board)), settings.spacing, settings.sensors, settings.reach
        )
        policy = create_reference_policy(controller)
        for line in antlab.Replay(controller, board).lines():
            assert line["robots"] == reference.step(policy)
            assert line["score"] == pytest.approx(reference.score(), abs=1e-12)
        assert controller.test([board]).score == pytest.approx(reference.score(), abs=1e-9)


def test_tiling_batched_and_bit_packed_rollouts_match_generic_rollout(monkeypatch):
    monkeypatch.setattr(
        batched, "MAX_SLIP_BUFFER_BYTES", 1000
    )  # so that slips are drawn in several blocks
    chunk_counts = set()
    for seed in range(40):
        controllers = evolve_population(
            make_small_config("tiling", "lookup") | draw_task_settings(seed)
        )[:3]
        task, architecture = controllers[0].task, controllers[0].architecture
        genomes = np.array([controller.genome for controller in controllers])
        boards = task.make_boards(Purpose.INSPECTION, 13)
        results = []
        for shortcuts in (False, True):
            final_boards = boards.allocate_like(len(genomes) * len(boards))
            with ThreadPool(1) as thread_pool:
                evaluator = ThreadEvaluator(
                    task, architecture, boards, thread_pool, shortcuts, True
                )
                results.append(
                    (
                        evaluator.score_uncached(genomes, final_boards),
                        final_boards.grids,
                        final_boards.robots,
                    )
                )
        assert all(map(np.array_equal, *results, strict=True)), seed
        state = task.create_batch_runner(
            architecture.create_network(), boards, final_boards, True
        ).run_batch.state
        chunk_counts.add(
            1 + state.lead_bytes // 8 if isinstance(state, packed.PackedBatch) else None
        )
    assert chunk_counts == {1, 2, None}
