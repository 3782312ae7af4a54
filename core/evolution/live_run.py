"""A run in progress: an engine, and the file that it is periodically saved to."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from antlab.core.base.score_statistics import compute_mean_and_solved
from antlab.core.config.experiment import Experiment
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.evolution.checkpointing import FULL_POLICY, PARTIAL_POLICY, CheckpointRecorder
from antlab.core.evolution.engine import (
    DIVERSITY_COLUMN_NAME,
    SCORE_COLUMNS,
    VALIDATION_COLUMN,
    Engine,
    GenerationResult,
)
from antlab.core.evolution.history import compute_run_digest
from antlab.core.evolution.metadata import RunMetadata
from antlab.core.evolution.run import Run, to_run
from antlab.core.evolution.segments import Segment
from antlab.core.evolution.stopping import STOP_REASON_SETTINGS, EarlyStop
from antlab.core.jit.arrays import Floats
from antlab.core.jit.random import Purpose
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.storage.checkpoint import Checkpoint
from antlab.core.storage.run_tables import RunTables
from antlab.core.storage.run_writer import RunWriter
from antlab.core.utils.arguments import to_builtin
from antlab.core.utils.files import PathArgument, check_output_path

SAVE_INTERVAL_SECONDS = 1.0
STOP_TIMEOUT_SECONDS = 0.5
"""The duration after which a stop request aborts the current generation."""


class GenerationReport(NamedTuple):
    """The result of one generation, as passed to an `on_generation` callback."""

    generation: int
    result: GenerationResult
    experiment: Experiment

    @property
    def scores(self) -> dict[str, float]:
        """The generation's scores, by the names in `SCORE_COLUMNS`."""
        return dict(zip(SCORE_COLUMNS, self.result.scores, strict=True))

    @property
    def best(self) -> Controller:
        """The generation's best controller."""
        return Controller(
            self.experiment.task, self.experiment.architecture, self.result.best_genome
        )


class GenerationAbortedError(Exception):
    """A stop request aborted an evaluation that exceeded `STOP_TIMEOUT_SECONDS`."""


class LiveRun:
    """Evolves a run and saves it. Create one with `start` or `reopen`, in a `with` block."""

    def __init__(
        self, experiment: Experiment, metadata: RunMetadata, writer: RunWriter, threads: int | None
    ) -> None:
        self.experiment = experiment
        self.metadata = metadata
        self.path = writer.path
        self._writer = writer
        self.notices: list[str] = []
        """Messages for the user about how the run continues."""
        self.should_stop: Callable[[], bool] = lambda: False
        """A function that is polled for a stop request."""
        self._early_stop = EarlyStop(experiment.evolution)
        self._unsaved_results: list[GenerationResult] = []
        self.saved_generation_count = 0
        """The number of generations in the file."""
        self._partial_recorder = CheckpointRecorder(PARTIAL_POLICY)
        """Holds the partial checkpoints until the next save."""
        self._is_step_complete = True
        self._backup_checkpoint: Checkpoint | None = None
        """The checkpoint of the last complete generation, in case the next one fails."""
        self._is_last_validated = False
        with ExitStack() as stack:
            stack.push(writer)
            self._thread_pool = stack.enter_context(ThreadPool(threads))
            self.engine = Engine(experiment, self._thread_pool)
            self._thread_pool.on_slice = self._abort_if_stop_overdue
            self._resources = stack.pop_all()
        self._step_start_time = self._last_save_time = time.perf_counter()

    @classmethod
    def start(
        cls,
        experiment: Experiment,
        path: Path,
        threads: int | None = None,
        force: bool = False,
        is_lean: bool = False,
    ) -> LiveRun:
        """Return a new run of `experiment` that is saved to `path`.

        `force` allows overwriting an existing file. With `is_lean`, the file keeps only the best
        genomes of validated generations and the last checkpoint.
        """
        check_output_path(path, force)
        columns = [*SCORE_COLUMNS, *experiment.architecture.census_names, DIVERSITY_COLUMN_NAME]
        metadata = RunMetadata(
            segments=[Segment.from_experiment(experiment, 1)], columns=columns, lean=is_lean
        )
        with ExitStack() as stack:
            writer = RunWriter(path, metadata.identity)
            self = stack.enter_context(cls(experiment, metadata, writer, threads))
            check_output_path(path, force)  # again, now that the write lock is held
            if not path.exists():  # an existing file is replaced only at the first save
                self._save_metadata()
            stack.pop_all()
        return self

    @classmethod
    def reopen(
        cls,
        source: Run | PathArgument,
        total_generations: int | None = None,
        threads: int | None = None,
    ) -> LiveRun:
        """Return the stored run `source`, restored to its last checkpoint.

        `total_generations` overrides `evolution.generations`.
        """
        with ExitStack() as stack:
            run = to_run(source)
            writer = stack.enter_context(RunWriter(run.display_path, run.metadata.identity))
            run = run.reopen()  # now that the write lock is held
            writer.continue_from(run.generations)
            experiment, notices = _extend_experiment(run, total_generations)
            self = stack.enter_context(cls(experiment, run.metadata, writer, threads))
            if run.generations:
                with run.open_tables() as tables:
                    checkpoint = tables.read_checkpoint(run.generations)
                with run.explain_genome_errors(run.segments[-1], experiment.task):
                    self.restore_checkpoint(checkpoint, run.history_rows)
            self.notices = notices + self._begin_segment(run)
            stack.pop_all()
        return self

    def restore_checkpoint(self, checkpoint: Checkpoint, history_rows: Floats) -> None:
        """Continue from the full `checkpoint`, with the stored `history_rows` up to it."""
        self.engine.restore_checkpoint(checkpoint)
        self.saved_generation_count = checkpoint.generation
        self._partial_recorder.restart_interval(checkpoint.generation, self.metadata.seconds)
        self._early_stop = EarlyStop.from_history(
            self.experiment.evolution, history_rows, self.metadata.segments
        )
        self._is_last_validated = not math.isnan(history_rows[-1, VALIDATION_COLUMN])

    @contextmanager
    def open_transaction(self) -> Iterator[RunTables]:
        """Yield the tables for writing, then commit them atomically with the metadata."""
        # The user may edit the note during the run, so it must not be overwritten.
        metadata = self.metadata.model_dump(exclude={"note"} if self._writer.has_file else None)
        with self._writer.open_transaction() as tables:
            yield tables
            tables.set_metadata(**metadata)

    @property
    def generation(self) -> int:
        """The number of the latest generation, or 0 before the first."""
        return self.engine.generation

    @property
    def display_path(self) -> Path:
        """The file's path to show in messages."""
        return self._writer.display_path

    def describe_stop(self) -> str:
        """Return the message for an interrupted run, which says what is saved."""
        if not self._writer.has_file:
            return f"Stopped before the first save. {self.display_path} is unchanged."
        return f"Stopped at generation {self.saved_generation_count}, saved in {self.display_path}."

    @property
    def is_done(self) -> bool:
        """Whether the run has reached its goal, a plateau, or its last generation."""
        return (
            bool(self._early_stop.reason)
            or self.generation >= self.experiment.evolution.generations
        )

    def step(self) -> GenerationReport:
        """Evolve one generation, save if a save is due, and return the generation's report."""
        self._step_start_time = time.perf_counter()
        # A Python environment can fail or hang at any step, and is far slower than this copy.
        if self._unsaved_results and self.experiment.task.is_python:
            self._backup_checkpoint = deepcopy(self.engine.create_checkpoint())
        self._is_step_complete = False
        result = self.engine.step()
        self._unsaved_results.append(result)
        self._is_step_complete = True
        self._is_last_validated = not math.isnan(result.scores[VALIDATION_COLUMN])
        self._early_stop.record_validation(self.generation, result.scores[VALIDATION_COLUMN])
        if self.is_done:
            self._partial_recorder.discard_if_recent(self.metadata.seconds)
        elif not self.metadata.lean and self._partial_recorder.record_if_due(
            self.engine, self.metadata.seconds
        ):
            self._restart_checkpoint_intervals(self.generation)
        now = time.perf_counter()
        if (
            now - self._last_save_time >= SAVE_INTERVAL_SECONDS
            or now - self._step_start_time > STOP_TIMEOUT_SECONDS
        ):
            self.save()
            now = time.perf_counter()
        self.metadata.seconds += now - self._step_start_time
        return GenerationReport(self.generation, result, self.experiment)

    def build_history_rows(self, results: list[GenerationResult]) -> Floats:
        """Return the history rows of `results`, shape (len(results), len(metadata.columns))."""
        census = self.experiment.architecture.census(
            np.array([result.best_genome for result in results])
        )
        diversity = [[result.diversity] for result in results]
        rows = np.hstack([[result.scores for result in results], census, diversity])
        return rows[:, : len(self.metadata.columns)]

    def save(self) -> None:
        """Write the unsaved generations, and the checkpoint after them, to the file.

        After a failed or aborted step, it writes nothing unless the previous generation has a
        backup checkpoint.
        """
        if not self._unsaved_results:
            return
        generation = self.saved_generation_count + len(self._unsaved_results)
        checkpoint = (
            self.engine.create_checkpoint() if self._is_step_complete else self._backup_checkpoint
        )
        if not checkpoint or checkpoint.generation != generation:
            return
        metadata = self.metadata
        metadata.segments[-1].record_data_files(self.experiment.task)
        metadata.status = "unfinished"
        metadata.measures = {}
        metadata.digest = ""
        metadata.provisional = metadata.test = None
        best_genomes = {
            stored_generation: result.best_genome
            for stored_generation, result in enumerate(
                self._unsaved_results, self.saved_generation_count + 1
            )
            if not (metadata.lean and math.isnan(result.scores[VALIDATION_COLUMN]))
        }
        is_permanent = not metadata.lean and metadata.seconds >= max(
            metadata.keep_at, FULL_POLICY.compute_due_time(0.0)
        )
        if is_permanent:
            self._restart_checkpoint_intervals(generation)
        with self.open_transaction() as tables:
            tables.add_history(
                self.saved_generation_count + 1, self.build_history_rows(self._unsaved_results)
            )
            tables.add_best_genomes(list(best_genomes), list(best_genomes.values()))
            tables.add_checkpoint(checkpoint, is_permanent)
            for partial_checkpoint in self._partial_recorder.checkpoints.values():
                tables.add_checkpoint(partial_checkpoint)
        self.saved_generation_count = generation
        self._unsaved_results = []
        self._partial_recorder.checkpoints.clear()
        self._last_save_time = time.perf_counter()

    def run_until_stopped(
        self, on_generation: Callable[[GenerationReport], object] | None = None
    ) -> Run:
        """Evolve until `is_done`, until `should_stop`, or until `on_generation` returns True.

        Return the stored run. An exception is re-raised after a save.
        """
        try:
            while not self.is_done and not self.should_stop():
                report = self.step()
                if on_generation and to_builtin(on_generation(report)) is True:
                    break
        except GenerationAbortedError:
            pass
        except BaseException:
            self.save()
            raise
        return self.finish()

    def finish(self) -> Run:
        """Save, validate the last generation if needed, test the champion, and return the run.

        A stop request aborts the validation and the test after `STOP_TIMEOUT_SECONDS`. Resuming the
        run then completes them.
        """
        self.save()
        if not self._writer.has_file:
            raise KeyboardInterrupt(self.describe_stop())
        self.metadata.status = "stopped"  # until the test is complete
        self._save_metadata()
        if self._is_step_complete and self.generation:
            with suppress(GenerationAbortedError):
                self._test_champion()
                if self.is_done:
                    self.metadata.status = self._early_stop.reason or "finished"
                self._save_metadata()
        return self.open_stored_run()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._resources.__exit__(*error)

    def _restart_checkpoint_intervals(self, generation: int) -> None:
        """Measure the intervals of both policies from a kept checkpoint of `generation`."""
        self._partial_recorder.restart_interval(generation, self.metadata.seconds)
        self.metadata.keep_at = FULL_POLICY.compute_due_time(self.metadata.seconds)

    def _save_metadata(self) -> None:
        with self.open_transaction():
            pass

    def open_stored_run(self) -> Run:
        """Return a `Run` with the file's current contents."""
        return Run(self._writer.display_path, self.metadata.identity)

    def _test_champion(self) -> None:
        """Store the champion's test result and the run's digest in `metadata`.

        The last best genome is validated first if it has not been, since it may be the champion.
        """
        run = self.open_stored_run()
        metadata = self.metadata
        experiment = self.experiment
        # Do not test under other code or settings than the run evolved with.
        if metadata.test or not run.segments[-1].has_comparable_scores(
            Segment.from_experiment(experiment, 0)
        ):
            return
        self._step_start_time = time.perf_counter()
        if not self._is_last_validated:
            metadata.provisional = run.metadata.provisional = self.engine.compute_validation_score(
                self.engine.best_genome
            )
        task = experiment.task
        genome = run.read_best_genome(run.champion_generation)
        champion = Controller(task, experiment.architecture, genome)
        scores = champion.compute_scores(self._thread_pool, task.test_board_count, Purpose.TEST)
        metadata.test = compute_mean_and_solved(scores)
        metadata.segments[-1].record_data_files(task)
        metadata.digest = compute_run_digest(
            run.history_rows, self.engine.search.state().arrays["genomes"]
        )

    def _begin_segment(self, run: Run) -> list[str]:
        """Record the segment with which `run` is resumed, and return notices for the user.

        The last segment is extended if only its stopping settings differ.
        """
        new_segment = Segment.from_experiment(self.experiment, run.generations + 1)
        if self.is_done:
            self.metadata.segments[-1].settings["evolution"] = new_segment.settings["evolution"]
            return []
        past_segments = [
            segment for segment in run.metadata.segments if segment.first <= run.generations
        ]
        change = past_segments and past_segments[-1].describe_change(
            self.experiment.task, self.experiment.architecture
        )
        if past_segments and not change and past_segments[-1].can_continue_as(new_segment):
            new_segment.first = past_segments[-1].first
            new_segment.dependencies = past_segments[-1].dependencies
            new_segment.versions = past_segments.pop().versions
        self.metadata.segments = [*past_segments, new_segment]
        notice = f"The run continues from its last checkpoint, but results may differ: {change}."
        return [notice] if change else []

    def _abort_if_stop_overdue(self) -> None:
        """Raise `GenerationAbortedError` on a stop request, if the step has timed out."""
        if (
            time.perf_counter() - self._step_start_time > STOP_TIMEOUT_SECONDS
            and self.should_stop()
        ):
            raise GenerationAbortedError


def _extend_experiment(run: Run, total_generations: int | None) -> tuple[Experiment, list[str]]:
    """Return `run`'s experiment with `total_generations`, and notices for the user.

    Early-stopping settings that the run has already met are disabled, so that it can continue.
    """
    if total_generations is None:
        return run.experiment, []
    if total_generations < run.generations:
        raise InputError(
            f"generations must be at least {run.generations}, which the run already has; "
            f"got {total_generations}. To continue from an earlier generation, use antlab fork."
        )
    experiment = run.experiment.with_settings({"evolution.generations": total_generations})
    notices = []
    while total_generations > run.generations > 0 and (
        reason := EarlyStop.from_history(
            experiment.evolution, run.history_rows, run.segments
        ).reason
    ):
        notices.append(
            f"The run had reached {STOP_REASON_SETTINGS[reason]}, which is now disabled."
        )
        experiment = experiment.with_settings({STOP_REASON_SETTINGS[reason]: "never"})
    return experiment, notices
