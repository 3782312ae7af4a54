"""Multi-process evaluation for tasks written in plain Python, which the GIL keeps off threads.

The episodes are split into chunks. The calling process evaluates chunks sequentially, and each
worker process takes chunks as soon as it is ready, so nothing waits for a worker to start.
"""

import pickle
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple, override

import numpy as np

from antlab.core.base.architecture import Architecture
from antlab.core.base.boards import NOTE_COUNT, Boards
from antlab.core.base.evaluator import Evaluator
from antlab.core.base.python_task import PythonTask
from antlab.core.base.task import Task
from antlab.core.config.experiment import build_architecture, serialize_task_and_controller
from antlab.core.controllers.registry import CONTROLLERS, hash_controller_code
from antlab.core.errors import InputError, emit_warnings
from antlab.core.evaluation.thread_evaluator import ThreadEvaluator
from antlab.core.jit.arrays import Bytes, Floats, Ints
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.parallel.messages import Connection
from antlab.core.parallel.pool import WorkerPool, WorkQueue
from antlab.core.tasks.custom.base import UserTaskBase

CHUNKS_PER_PROCESS = 4
WORKER_START_DELAY_SECONDS = 0.3
"""The evaluation time in the calling process after which workers are started."""
WORKER_IDLE_TIMEOUT_SECONDS = 30.0
"""The time without an evaluation after which the workers are terminated."""
POLL_SECONDS = 0.05

WORKER_POOL = WorkerPool(WORKER_IDLE_TIMEOUT_SECONDS, abort_on_close=True)
"""The workers of all evaluators, which share them because they are slow to start."""

Chunk = tuple[slice, slice]
"""A slice of the genomes and a slice of the boards."""


class ChunkResult(NamedTuple):
    """The result of evaluating one chunk."""

    scores: Floats
    """The scores, shape (genome_count, board_count)."""
    notes: Ints
    """The final notes of each episode, shape (genome_count, board_count, note_count)."""
    final_states: list[Boards]
    """For each board, the final state of each genome's episode. Empty unless requested."""


class _ChunkEvaluator:
    """Evaluates all genomes on one board before the next, since their episodes share steps."""

    def __init__(
        self, task: Task[Any], architecture: Architecture[Any], use_shortcuts: bool
    ) -> None:
        self.thread_pool = ThreadPool(1)
        self._board = task.board_layout.allocate_boards(1)
        self._evaluator = ThreadEvaluator(
            task,
            architecture,
            self._board,
            self.thread_pool,
            use_shortcuts,
            records_final_states=True,
        )

    def evaluate_chunk(
        self, genomes: Bytes, boards: Boards, records_final_states: bool
    ) -> ChunkResult:
        """Run each of `genomes` on each of `boards` in this thread, and return the results."""
        scores = np.zeros((len(genomes), len(boards)))
        notes = np.zeros((*scores.shape, NOTE_COUNT), np.int64)
        final_states = []
        for board_index in range(len(boards)):
            self._board.assign_boards(
                np.zeros(1, np.int64), boards.get_slice(board_index, board_index + 1)
            )
            board_states = boards.allocate_like(len(genomes))
            scores[:, board_index] = self._evaluator.score_uncached(genomes, board_states)[:, 0]
            notes[:, board_index] = board_states.notes
            final_states += [board_states] * records_final_states
        return ChunkResult(scores, notes, final_states)


def _identify_code(task: Task[Any], architecture: Architecture[Any]) -> tuple[object, ...]:
    """Return the revision and hashes that must be the same in a worker process.

    They cover what is not transferred to it: everything but the task's source and the settings.
    """
    data_hashes = task.data_hashes if isinstance(task, UserTaskBase) else {}
    controller_code = hash_controller_code(CONTROLLERS[architecture.kind])
    return task.revision, data_hashes, controller_code


@lru_cache(2)
def _load_chunk_evaluator(pickled_setup: bytes) -> _ChunkEvaluator:
    """Return a worker's cached evaluator for the task and settings in `pickled_setup`.

    Raise `InputError` if the task's or the controller's code differs from the parent process's.
    """
    task, identity, settings, use_shortcuts, _ = pickle.loads(pickled_setup)
    architecture = build_architecture(settings, task)
    if (worker_identity := _identify_code(task, architecture)) != identity:
        raise InputError(
            "The worker's task revision, data hashes and controller code hash must be "
            f"{identity}; got {worker_identity}."
        )
    return _ChunkEvaluator(task, architecture, use_shortcuts)


def _prepare_worker(connection: Connection, pickled_setup: bytes) -> None:
    """Load the task and the controller in a worker process, before it is given chunks.

    This fails if the worker lacks, for example, an environment that a script registered. The worker
    then gets no chunks.
    """
    _load_chunk_evaluator(pickled_setup)


def _evaluate_in_worker(
    connection: Connection, pickled_setup: bytes, *arguments: Any
) -> ChunkResult:
    """Call `_ChunkEvaluator.evaluate_chunk` with `arguments` in a worker process."""
    return _load_chunk_evaluator(pickled_setup).evaluate_chunk(*arguments)


def _split_into_chunks(genome_count: int, board_count: int, chunk_count: int) -> list[Chunk]:
    """Split the episodes into about `chunk_count` chunks.

    Genomes are split only if there are fewer boards than chunks.
    """

    def split_range(item_count: int, slice_count: int) -> list[slice]:
        slice_count = min(item_count, slice_count)
        return [
            slice(item_count * index // slice_count, item_count * (index + 1) // slice_count)
            for index in range(slice_count)
        ]

    genome_slices = split_range(genome_count, -(-chunk_count // board_count))
    return [
        (genome_slice, board_slice)
        for board_slice in split_range(board_count, chunk_count)
        for genome_slice in genome_slices
    ]


class ProcessEvaluator(Evaluator):
    """An evaluator that uses `thread_pool.thread_count` processes, including the calling one."""

    def __init__(
        self,
        task: PythonTask[Any],
        architecture: Architecture[Any],
        boards: Boards,
        thread_pool: ThreadPool,
        use_shortcuts: bool = True,
    ) -> None:
        self._boards = boards
        self.thread_pool = thread_pool
        self._task = task
        self._architecture = architecture
        self._local_evaluator = _ChunkEvaluator(task, architecture, use_shortcuts)
        settings = serialize_task_and_controller(task, architecture)
        # Pickling the file hashes makes workers reload the task when a data file has changed.
        file_hashes = task.data_file_hashes if isinstance(task, UserTaskBase) else {}
        identity = _identify_code(task, architecture)
        self._pickled_setup = pickle.dumps((task, identity, settings, use_shortcuts, file_hashes))
        self._local_seconds = 0.0
        """The total time that the calling process has spent on chunks."""
        self._notes: Ints = np.zeros((0, len(boards), NOTE_COUNT), np.int64)
        """The last evaluation's final notes, shape (genome_count, board_count, note_count)."""

    @override
    def break_score_ties(self, scores: Floats) -> Floats:
        return self._task.break_score_ties(scores, self._notes)

    @override
    def score_genome(self, genome: Bytes) -> Floats:
        """Also run to their end the episodes that an automatic step limit truncated."""
        genomes = genome[None].copy()
        scores = self.score_uncached(genomes)[0]
        if len(truncated := np.flatnonzero(self._task.find_truncated(self._notes[0]))):
            scores[truncated] = self._complete_episodes(genomes, truncated) or scores[truncated]
        return scores

    def _complete_episodes(self, genomes: Bytes, board_indices: Ints) -> list[float] | None:
        """Return one genome's scores on `board_indices` under the maximum step limit.

        `genomes` has shape (1, genome_size). If an episode is still truncated, warn and return
        None.
        """
        task = self._task.with_max_steps()
        evaluator = _ChunkEvaluator(task, self._architecture, use_shortcuts=True)
        evaluator.thread_pool.on_slice = self.thread_pool.on_slice
        board = task.board_layout.allocate_boards(1)
        scores = []
        for index in board_indices:
            board.notes[0] = self._boards.notes[index]
            result = evaluator.evaluate_chunk(genomes, board, records_final_states=False)
            if task.find_truncated(result.notes[0])[0]:
                emit_warnings(
                    f"An episode has not ended after {task.settings.steps:,} steps, so that "
                    f"controller's returns count the first {self._task.settings.steps:,}. "
                    "Set task.steps to choose the limit."
                )
                return None
            scores.append(float(result.scores[0, 0]))
        return scores

    @override
    def score_uncached(self, genomes: Bytes, final_states: Boards | None = None) -> Floats:
        board_count = len(self._boards)
        scores = np.zeros((len(genomes), board_count))
        episode_indices = np.arange(scores.size).reshape(scores.shape)
        self._notes = np.zeros((*scores.shape, NOTE_COUNT), np.int64)
        for chunk, result in self._evaluate_chunks(genomes, final_states is not None):
            scores[chunk] = result.scores
            self._notes[chunk] = result.notes
            for indices, board_states in zip(
                episode_indices[chunk].T, result.final_states, strict=False
            ):
                assert final_states is not None
                final_states.assign_boards(indices, board_states)
        return scores

    def _evaluate_chunks(
        self, genomes: Bytes, records_final_states: bool
    ) -> Iterator[tuple[Chunk, ChunkResult]]:
        """Yield each chunk with its result, from this process or a worker, in any order."""
        process_count = self.thread_pool.thread_count
        chunk_count = 1 if process_count == 1 else CHUNKS_PER_PROCESS * process_count
        chunks = _split_into_chunks(len(genomes), len(self._boards), chunk_count)
        # A closure over self would form a cycle, and delay closing the task's environments.
        boards, pickled_setup, thread_pool = self._boards, self._pickled_setup, self.thread_pool
        self._local_evaluator.thread_pool.on_slice = lambda: thread_pool.on_slice()

        def get_arguments(chunk: Chunk) -> tuple[Bytes, Boards, bool]:
            genome_slice, board_slice = chunk
            chunk_boards = boards.get_slice(board_slice.start, board_slice.stop)
            return genomes[genome_slice], chunk_boards, records_final_states

        # In reverse, so that this process starts at the first chunk, with or without workers.
        work_queue = WorkQueue(
            _evaluate_in_worker, chunks[::-1], lambda chunk: (pickled_setup, *get_arguments(chunk))
        )
        with WORKER_POOL, work_queue:
            for chunk in work_queue.take_pending():
                if WORKER_POOL.has_workers or self._local_seconds > WORKER_START_DELAY_SECONDS:
                    work_queue.add_workers(
                        WORKER_POOL.prepare_workers(
                            process_count - 1, _prepare_worker, pickled_setup
                        )
                    )
                start_time = time.perf_counter()
                yield chunk, self._local_evaluator.evaluate_chunk(*get_arguments(chunk))
                self._local_seconds += time.perf_counter() - start_time
            for chunk, call in work_queue.iterate_finished(thread_pool.on_slice, POLL_SECONDS):
                yield chunk, call.result()
