"""The worker job that evolves a run and reports its generations to the window in batches."""

import queue
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from antlab.app.jobs.compile_notification import notify_on_compile
from antlab.app.jobs.populations import RankedPopulation
from antlab.core.base.score_statistics import compute_row_means
from antlab.core.config.experiment import Experiment
from antlab.core.evolution.engine import Engine, GenerationResult, count_children
from antlab.core.evolution.live_run import GenerationReport, LiveRun
from antlab.core.evolution.run import Run
from antlab.core.jit.arrays import Bytes, Floats
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.parallel.messages import Connection, RateLimit, WorkerCommand

BATCH_INTERVAL_SECONDS = 0.1
POPULATION_INTERVAL_SECONDS = 0.25
MAX_LAG_SECONDS = 0.02


class RunStarted(NamedTuple):
    """The message sent once the run's file exists."""

    run: Run
    """The stored run, before this worker adds generations."""
    notices: list[str]


class GenerationBatch(NamedTuple):
    """The message that reports the generations since the previous batch."""

    rows: Floats
    """The new history rows, shape (generation_count, column_count)."""
    best_genome: Bytes
    """The latest generation's best genome."""
    seconds: float
    """The run's total duration so far."""
    saved_generation_count: int
    """The number of generations in the run's file."""
    population: RankedPopulation | None
    """The latest generation's population; sent only with some batches."""


class RunEnded(NamedTuple):
    """The message sent after the run has been saved and tested."""

    run: Run
    """The stored run. The worker reads it, because a long run would block the GUI thread."""


class _GenerationReporter:
    """A per-generation callback that sends batches, and applies pauses and the rate limit."""

    def __init__(
        self, connection: Connection, live_run: LiveRun, is_paused: bool, rate_limit: float
    ) -> None:
        self._connection = connection
        self._live_run = live_run
        self._is_paused = is_paused
        self._rate_limit = rate_limit
        self._unsent_results: list[GenerationResult] = []
        self._scheduled_start_time = time.monotonic()
        """The monotonic time at which the latest generation was scheduled to start."""
        self._next_batch_time = self._next_population_time = self._ranking_seconds = 0.0

    def __call__(self, report: GenerationReport) -> None:
        """Record `report`, send a batch if one is due, and block until the next generation."""
        self._unsent_results.append(report.result)
        self._best_genome = report.result.best_genome
        self._has_sent_population = False
        if self._live_run.is_done:
            self._send_batch(flush=True)
            return
        if time.monotonic() >= self._next_batch_time:
            self._send_batch(flush=False)
        while (command := self._wait_for_command()) is not None:
            if isinstance(command, RateLimit):
                self._rate_limit = command.generations_per_second
                continue
            self._is_paused = command in (WorkerCommand.PAUSE, WorkerCommand.STEP)
            if command in (WorkerCommand.STEP, WorkerCommand.STOP):
                break
        # Limit the lag behind the schedule, so that a delay is not followed by a burst.
        self._scheduled_start_time = max(
            self._scheduled_start_time + 1 / self._rate_limit, time.monotonic() - MAX_LAG_SECONDS
        )
        self._scheduled_start_time = min(self._scheduled_start_time, time.monotonic())

    def _wait_for_command(self) -> WorkerCommand | RateLimit | None:
        """Return the next command, or None once the next generation is due.

        While paused, save the run, send a batch and wait without a timeout.
        """
        commands = self._connection.commands
        if self._is_paused:
            if commands.empty():
                self._live_run.save()
                self._send_batch(flush=True)
            return commands.get()
        with suppress(queue.Empty):
            return commands.get(
                timeout=max(self._scheduled_start_time + 1 / self._rate_limit - time.monotonic(), 0)
            )
        return None

    def _send_batch(self, flush: bool) -> None:
        """Send the unsent generations, with the population if it is due.

        With `flush`, used when the run pauses or ends, a batch is sent even without new
        generations, so that the window has the latest population and saved generation count.
        """
        live_run = self._live_run
        start_time = time.monotonic()
        population = None
        if (flush or start_time >= self._next_population_time) and not self._has_sent_population:
            engine = live_run.engine
            child_counts = count_children(engine.search, live_run.generation, len(engine.genomes))
            population = RankedPopulation.from_arrays(
                live_run.generation, engine.genomes, engine.scores, child_counts
            )
            self._has_sent_population = True
            # Use the lower of the last two costs, so one outlier does not delay later updates.
            previous_seconds, self._ranking_seconds = (
                self._ranking_seconds,
                time.monotonic() - start_time,
            )
            self._next_population_time = start_time + max(
                POPULATION_INTERVAL_SECONDS, 20 * min(previous_seconds, self._ranking_seconds)
            )
        if self._unsent_results or population or flush:
            rows = np.zeros((0, len(live_run.metadata.columns)))
            rows = (
                live_run.build_history_rows(self._unsent_results) if self._unsent_results else rows
            )
            self._connection.send_update(
                GenerationBatch(
                    rows,
                    self._best_genome,
                    live_run.metadata.seconds,
                    live_run.saved_generation_count,
                    population,
                )
            )
        self._unsent_results = []
        self._next_batch_time = time.monotonic() + BATCH_INTERVAL_SECONDS


def stream_evolution(
    connection: Connection, create_run: Callable[[], LiveRun], is_paused: bool, rate_limit: float
) -> None:
    """Evolve `create_run()`, sending `RunStarted`, `GenerationBatch` messages and `RunEnded`.

    `rate_limit` is in generations per second. If `is_paused`, pause after the first generation.
    """
    with notify_on_compile(connection):
        live_run = create_run()
    with live_run:
        connection.send_update(RunStarted(live_run.open_stored_run(), live_run.notices))
        live_run.should_stop = connection.stop_event.is_set
        connection.send_update(
            RunEnded(
                live_run.run_until_stopped(
                    _GenerationReporter(connection, live_run, is_paused, rate_limit)
                )
            )
        )


def precompile_experiment(connection: Connection, experiment: Experiment) -> None:
    """Compile or load the kernels that evolving `experiment` needs."""
    with notify_on_compile(connection), ThreadPool(1) as thread_pool:
        Engine(experiment, thread_pool)
        compute_row_means(np.zeros((1, 1)), np.zeros(1))  # compiled for `RankedPopulation`
