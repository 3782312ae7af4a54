"""Evolving a stored run's generations again, exactly, to recover what its file omits."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from numbers import Real
from pathlib import Path
from typing import Any, Protocol, Self

from antlab.core.base.search import Search
from antlab.core.config.experiment import Experiment
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.evolution.checkpointing import CACHE_POLICY, CheckpointRecorder
from antlab.core.evolution.engine import SCORE_COLUMNS, VALIDATION_COLUMN, Engine, GenerationResult
from antlab.core.evolution.segments import Segment
from antlab.core.jit.arrays import Bytes, Floats
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.storage.checkpoint import Checkpoint
from antlab.core.storage.run_tables import RunTables
from antlab.core.utils.progress import Progress


class ReplayableRun(Protocol):
    """The members of `Run` that a replay uses. Importing `Run` here would be circular."""

    history_rows: Floats

    @property
    def display_path(self) -> Path:
        """The path to show in messages."""

    def open_tables(self) -> AbstractContextManager[RunTables]:
        """Return a context manager that yields the run's tables for reading."""

    def get_segment(self, generation: int) -> Segment:
        """Return the segment that contains `generation`."""

    def build_experiment(self, segment: Segment) -> Experiment:
        """Return the experiment with `segment`'s settings."""

    def build_controller(self, generation: int, genome: Bytes) -> Controller:
        """Return a controller with `genome` and the settings of `generation`."""


def validate_generation(run: ReplayableRun, generation: float) -> int:
    """Return `generation` as an int. Raise `InputError` unless it is a generation of `run`."""
    generation_count = len(run.history_rows)
    if not generation_count:
        raise InputError(f"{run.display_path} has no generation yet. Resume it first.")
    if isinstance(generation, Real) and 1 <= generation <= generation_count and not generation % 1:
        return int(generation)
    raise InputError(
        f"generation must be an integer from 1 to {generation_count} for {run.display_path}; "
        f"got {generation}."
    )


class ReplayDivergedError(InputError):
    """A replayed generation's scores differ from the stored history."""


class RunReplay:
    """An engine that can seek to any generation of a stored run. Use it in a `with` block.

    With `cache_checkpoints`, it keeps checkpoints in memory, so that seeking backwards is fast.
    """

    def __init__(
        self, run: ReplayableRun, threads: int | None = None, cache_checkpoints: bool = False
    ) -> None:
        self.run = run
        self.thread_pool = ThreadPool(threads)
        self._engine: Engine | None = None
        self._segment_start = 0
        """The first generation of the segment that the engine was created for."""
        self._should_cache = cache_checkpoints
        self._cache = CheckpointRecorder(CACHE_POLICY)
        self._seconds = 0.0
        """The total time spent in `step`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop the threads of `thread_pool`."""
        self.thread_pool.close()

    @property
    def engine(self) -> Engine:
        """The engine, in the state that the last `seek` or `step` left."""
        assert self._engine
        return self._engine

    def seek(self, generation: int, progress: Progress = None) -> None:
        """Put the engine in its state after `generation`, ready to breed the next one.

        Generation 0 is the start of the run. The replay begins at the engine's current state
        or at a checkpoint, whichever is the latest that is not after `generation`.
        """
        current_generation = self._engine.generation if self._engine else -1
        in_memory = (0, current_generation, *self._cache.checkpoints)
        start_generation = max(candidate for candidate in in_memory if candidate <= generation)
        with self.run.open_tables() as tables:
            stored = tables.find_checkpoint(start_generation + 1, generation, allow_partial=True)
        if stored or start_generation != current_generation:
            self._restore_engine(stored or self._cache.checkpoints.get(start_generation))
        step_count = generation - self.engine.generation
        for done_count in range(step_count):
            if progress:
                progress(done_count, step_count)
            self.step()
        self.enter_next_segment()

    def enter_next_segment(self) -> None:
        """Rebuild the engine with new settings, if the next generation starts a new segment."""
        engine = self.engine
        if self.run.get_segment(engine.generation + 1).first != self._segment_start:
            self._restore_engine(engine.create_checkpoint())

    def step(self, on_bred: Callable[[Search[Any]], object] | None = None) -> GenerationResult:
        """Evolve the next generation as `Engine.step` does, and return its result.

        Raise `ReplayDivergedError` if its training scores differ from the stored history.
        """
        self.enter_next_segment()
        engine = self.engine
        start_time = time.perf_counter()
        self._engine = None  # an engine is unusable after a failed step
        result = engine.step(on_bred)
        stored_scores = self.run.history_rows[engine.generation - 1, :VALIDATION_COLUMN].tolist()
        for column, stored_score in enumerate(stored_scores):
            if result.scores[column] != stored_score:
                raise ReplayDivergedError(
                    f"{self.run.display_path} cannot be replayed exactly: generation "
                    f"{engine.generation} gives {SCORE_COLUMNS[column]} = "
                    f"{result.scores[column]}, but the history has {stored_score}."
                )
        self._engine = engine
        self._seconds += time.perf_counter() - start_time
        if self._should_cache:
            self._cache.record_if_due(engine, self._seconds)
        return result

    def _restore_engine(self, checkpoint: Checkpoint | None) -> None:
        """Load `checkpoint` into an engine with the settings of the generation after it.

        None means the start of the run. Raise `InputError` if the code or a revision has changed
        since that generation was evolved.
        """
        generation = checkpoint.generation if checkpoint else 0
        segment = self.run.get_segment(generation + 1)
        engine = self._engine
        self._engine = None
        if not engine or segment.first != self._segment_start:
            experiment = self.run.build_experiment(segment)
            change = segment.describe_change(experiment.task, experiment.architecture)
            if change and segment.first <= len(self.run.history_rows):
                raise InputError(f"{self.run.display_path} cannot be replayed exactly: {change}.")
            engine = Engine(experiment, self.thread_pool, use_validation=False)
        elif not checkpoint:
            engine.reset_search()
        if checkpoint:
            engine.restore_checkpoint(checkpoint)
        self._engine = engine
        self._segment_start = segment.first
        self._cache.restart_interval(generation, self._seconds)
