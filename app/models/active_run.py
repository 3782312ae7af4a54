"""The model of the run that this window is evolving."""

import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from antlab.app.jobs import evolution
from antlab.app.jobs.client import WorkerClient, do_nothing
from antlab.app.jobs.evolution import GenerationBatch, RunEnded, RunStarted
from antlab.app.models.run_library import RunEntry, RunLibrary
from antlab.app.models.streamed_run import StreamedRun
from antlab.core.config.experiment import Experiment
from antlab.core.evolution.forking import start_fork
from antlab.core.evolution.live_run import LiveRun
from antlab.core.evolution.run import Run
from antlab.core.parallel.messages import RateLimit, WorkerCommand

CHANNEL = "evolve"
RATE_WINDOW_BATCHES = 10
RATE_LIMITS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, math.inf)
"""The selectable rate limits, in generations per second."""
DEFAULT_RATE_LIMIT = 3  # the default run of 100 generations then lasts about half a minute


class ActiveRunModel(QObject):
    """The model that starts, pauses and stops a run in a worker, and signals its progress."""

    changed = Signal()
    """Emitted when the run starts, pauses, continues, grows or ends, or the rate limit changes."""
    run_submitted = Signal()
    """Emitted when a run is submitted. Compilation may delay its start."""
    run_started = Signal(object)
    run_extended = Signal(object)
    run_ended = Signal(object)
    """Emitted with the `RunEntry`, as are `run_started` and `run_extended`."""
    population_received = Signal(object, object)
    """Emitted with the `RunEntry` and its newest population, just before `run_extended`."""
    notice_received = Signal(str)

    def __init__(self, worker: WorkerClient, library: RunLibrary, parent: QObject) -> None:
        super().__init__(parent)
        self._worker = worker
        self._library = library
        self.thread_count: int | None = None
        self.rate_limit: float = DEFAULT_RATE_LIMIT
        self.entry: RunEntry | None = None
        self._finished_run: Run | None = None
        self.is_paused = False
        self._rate_samples: deque[tuple[int, float]] = deque(maxlen=RATE_WINDOW_BATCHES + 1)
        """The (generation count, monotonic time) of each recent batch."""

    @property
    def is_busy(self) -> bool:
        """Whether a run has been submitted and has not ended."""
        return self._worker.is_busy(CHANNEL)

    @property
    def measured_rate(self) -> float:
        """The generations per second over the last `RATE_WINDOW_BATCHES` batches; 0 if unknown."""
        if len(self._rate_samples) < 2:
            return 0.0
        generation_count, seconds = np.subtract(self._rate_samples[-1], self._rate_samples[0])
        return float(generation_count / max(seconds, 1e-9))

    def is_advancing(self, entry: RunEntry) -> bool:
        """Return whether any process is growing the run of `entry`, and it is not paused here."""
        return entry.is_growing and not (entry.is_live and self.is_paused)

    def precompile_experiment(self, experiment: Experiment) -> None:
        """Compile the kernels of `experiment` in the worker, unless a run is active."""
        if not self.is_busy:
            self._worker.submit_job(
                "precompile", evolution.precompile_experiment, experiment, on_error=do_nothing
            )

    def start_run(self, experiment: Experiment, stem: str, is_paused: bool = False) -> None:
        """Start a run in a new file named after `stem`. If `is_paused`, evolve one generation."""
        path = self._library.reserve_path(stem)
        self._submit_run(partial(LiveRun.start, experiment, path, self.thread_count), is_paused)

    def resume_run(self, entry: RunEntry, total_generations: int | None) -> None:
        """Continue the run of `entry`, to `total_generations` or, if None, its stored total."""
        self._submit_run(partial(LiveRun.reopen, entry.path, total_generations, self.thread_count))

    def fork_run(self, entry: RunEntry, generation: int | None, overrides: dict[str, Any]) -> None:
        """Start a fork of `entry` at `generation` (None: the last), with setting `overrides`."""
        path = self._library.reserve_path(f"{entry.path.stem.partition('-fork-')[0][:60]}-fork")
        self._submit_run(
            partial(start_fork, entry.path, generation, path, overrides, self.thread_count)
        )

    def set_rate_limit(self, rate_limit: float) -> None:
        """Limit evolution to `rate_limit` generations per second, one of `RATE_LIMITS`."""
        self.rate_limit = rate_limit
        self._rate_samples.clear()
        self._worker.send_command(CHANNEL, RateLimit(rate_limit))
        self.changed.emit()

    def set_paused(self, is_paused: bool) -> None:
        """Pause the run after its current generation, or continue it."""
        self._send_command(WorkerCommand.PAUSE if is_paused else WorkerCommand.RESUME)

    def step_generation(self) -> None:
        """Evolve one more generation if paused; otherwise pause after the current one."""
        self._send_command(WorkerCommand.STEP if self.is_paused else WorkerCommand.PAUSE)

    def stop_run(self) -> None:
        """Stop the run. It is saved, and can be resumed."""
        self._worker.cancel(CHANNEL)

    def _send_command(self, command: WorkerCommand) -> None:
        """Send `command` to the active run, if any, and update `is_paused` to match."""
        if self.is_busy:
            self._worker.send_command(CHANNEL, command)
            self.is_paused = command is not WorkerCommand.RESUME
            self._rate_samples.clear()
            self.changed.emit()

    def _submit_run(self, create_run: Callable[[], LiveRun], is_paused: bool = False) -> None:
        """Evolve `create_run()` in the worker, after stopping and saving any active run."""
        self.is_paused = is_paused
        on_update = partial(self._on_job_update, is_paused)
        self._worker.submit_stream(
            CHANNEL,
            evolution.stream_evolution,
            create_run,
            is_paused,
            self.rate_limit,
            on_update=on_update,
            on_end=self._on_job_ended,
        )
        self.run_submitted.emit()
        self.changed.emit()

    def _on_job_update(
        self, submitted_paused: bool, message: RunStarted | GenerationBatch | RunEnded
    ) -> None:
        """Apply a `message` from the evolution job, and emit the matching signals."""
        if isinstance(message, RunStarted):
            self._streamed_run = StreamedRun(message.run)
            self._rate_samples.clear()
            self.entry = self._library.add_live_run(self._streamed_run)
            # Resend the state, because earlier commands may have reached the previous run.
            self._worker.send_command(CHANNEL, RateLimit(self.rate_limit))
            if self.is_paused != submitted_paused:
                self.set_paused(self.is_paused)
            self.run_started.emit(self.entry)
            for notice in message.notices:
                self.notice_received.emit(notice)
        elif isinstance(message, RunEnded):
            self._finished_run = message.run
            return
        else:
            self._streamed_run.append_batch(message)
            self._rate_samples.append((self._streamed_run.generations, time.monotonic()))
            if message.population:
                self.population_received.emit(self.entry, message.population)
            self._library.schedule_changed_signal()
            self.run_extended.emit(self.entry)
        self.changed.emit()

    def _on_job_ended(self) -> None:
        """Clear the active run, and switch its entry from the stream back to its file."""
        entry = self.entry
        finished_run = self._finished_run
        self.entry = self._finished_run = None
        self.is_paused &= self.is_busy
        if entry:
            entry.detach_stream(finished_run)
            self.run_ended.emit(entry)
            self._library.changed.emit()
        self.changed.emit()
