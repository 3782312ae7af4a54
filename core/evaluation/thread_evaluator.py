"""The evaluator for compiled tasks, which runs episodes on the threads of a pool."""

from typing import Any, override

import numpy as np

from antlab.core.base.architecture import Architecture
from antlab.core.base.boards import Boards, copy_board
from antlab.core.base.evaluator import Evaluator
from antlab.core.base.network import Network
from antlab.core.base.task import Task
from antlab.core.jit.arrays import Bytes, Floats, Ints, scratch
from antlab.core.jit.compile import kernel
from antlab.core.jit.structs import BoundKernel, Struct, call_kernel
from antlab.core.jit.thread_pool import ITEM_SIGNATURE, ParallelLoop, ThreadPool
from antlab.core.utils.cache import LruCache

MAX_CACHED_LOOPS = 2
"""The number of callers' genome arrays for which a `ThreadEvaluator` keeps bound kernels."""


class EvaluationState(Struct):
    """One thread's state for `evaluate_item`."""

    genomes: Bytes
    """Shape (genome_count, genome_size), shared by all threads."""
    scores: Floats
    """The output, shape (genome_count, board_count), shared by all threads."""
    network: Network
    run_batch: BoundKernel
    batch_size: int
    use_shortcuts: int
    evaluation_id: Ints
    """Shape (1,): a counter that increases with each evaluation of a genome array."""
    developed_id: Ints
    """Shape (2,): the evaluation id and genome index that `network` was last developed for."""
    thread_final_states: Boards
    """The buffer in which `run_batch` leaves final states. Empty if they are not recorded."""
    final_states: Boards
    """The output for final states, genome-major, shared by all threads. May be empty."""


@kernel
def evaluate_item(state: EvaluationState, item: int) -> None:
    """Score one genome on one batch of boards, developing the genome first if necessary.

    `item` is `batch_index * genome_count + genome_index`.
    """
    batch_index, genome_index = divmod(item, len(state.genomes))
    is_new_network = (
        state.developed_id[0] != state.evaluation_id[0] or state.developed_id[1] != genome_index
    )
    if is_new_network:
        call_kernel(state.network.develop, state.genomes[genome_index], state.use_shortcuts)
        state.developed_id[0] = state.evaluation_id[0]
        state.developed_id[1] = genome_index
    stop = min((batch_index + 1) * state.batch_size, state.scores.shape[1])
    call_kernel(
        state.run_batch,
        batch_index * state.batch_size,
        stop,
        is_new_network,
        state.scores[genome_index],
    )
    if len(state.final_states.grids):
        for board_index in range(batch_index * state.batch_size, stop):
            copy_board(
                state.thread_final_states,
                board_index,
                state.final_states,
                genome_index * state.scores.shape[1] + board_index,
            )


class ThreadEvaluator(Evaluator):
    """An evaluator with a network and a batch runner for each thread of `thread_pool`."""

    def __init__(
        self,
        task: Task[Any],
        architecture: Architecture[Any],
        boards: Boards,
        thread_pool: ThreadPool,
        use_shortcuts: bool = True,
        records_final_states: bool = False,
    ) -> None:
        self._boards = boards
        self.thread_pool = thread_pool
        self._use_shortcuts = use_shortcuts
        self._networks = [
            architecture.create_network(boards.robots.shape[1])
            for _ in range(thread_pool.thread_count)
        ]
        self._empty_final_states = boards.allocate_like(0)
        self._thread_final_states = [
            boards.allocate_like(len(boards)) if records_final_states else self._empty_final_states
            for _ in self._networks
        ]
        self._runners = [
            task.create_batch_runner(network, boards, final_states, use_shortcuts)
            for network, final_states in zip(self._networks, self._thread_final_states, strict=True)
        ]
        self._developed_ids = [scratch(2) for _ in self._networks]
        self._batch_count = -(-len(boards) // self._runners[0].batch_size)
        self._evaluation_id = scratch(1)
        self._loop_cache: LruCache[int, tuple[ParallelLoop, Floats]] = LruCache(MAX_CACHED_LOOPS)
        """Loops by `id(genomes)`. A loop keeps its array alive, so the id cannot be reused."""
        self._single_genome = scratch((1, architecture.genome_size), np.uint8)
        self._single_genome_loop = self._create_loop(self._single_genome)

    @override
    def score_genomes(self, genomes: Bytes) -> Floats:
        loop, scores = self._loop_cache.get_or_create(
            id(genomes), lambda: self._create_loop(genomes)
        )
        return self._run_loop(loop, scores)

    @override
    def score_genome(self, genome: Bytes) -> Floats:
        self._single_genome[0] = genome
        return np.array(self._run_loop(*self._single_genome_loop)[0])

    @override
    def score_uncached(self, genomes: Bytes, final_states: Boards | None = None) -> Floats:
        return self._run_loop(*self._create_loop(genomes, final_states))

    def _run_loop(self, loop: ParallelLoop, scores: Floats) -> Floats:
        """Run `loop`, and return `scores`, the array that it writes to."""
        self._evaluation_id[0] += 1
        self.thread_pool.run_loop(loop, len(scores) * self._batch_count)
        return scores

    def _create_loop(
        self, genomes: Bytes, final_states: Boards | None = None
    ) -> tuple[ParallelLoop, Floats]:
        """Return a parallel loop that scores `genomes`, and the array that it writes scores to."""
        scores = scratch((len(genomes), len(self._boards)), np.float64)
        per_thread = zip(
            self._networks,
            self._runners,
            self._developed_ids,
            self._thread_final_states,
            strict=True,
        )
        states = [
            EvaluationState(
                genomes=genomes,
                scores=scores,
                network=network,
                run_batch=runner.run_batch,
                batch_size=runner.batch_size,
                use_shortcuts=self._use_shortcuts,
                evaluation_id=self._evaluation_id,
                developed_id=developed_id,
                thread_final_states=thread_final_states,
                final_states=self._empty_final_states if final_states is None else final_states,
            )
            for network, runner, developed_id, thread_final_states in per_thread
        ]
        return ParallelLoop([ITEM_SIGNATURE.bind(evaluate_item, state) for state in states]), scores
