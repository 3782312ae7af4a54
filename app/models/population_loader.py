"""Loading of the selected generation's population, by replaying the run in a worker."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from antlab.app.jobs import run_replays
from antlab.app.jobs.client import WorkerClient
from antlab.app.jobs.populations import RankedPopulation
from antlab.app.models.active_run import ActiveRunModel
from antlab.app.models.run_library import RunEntry
from antlab.app.models.selection.run import RunSelection

CHANNEL = "population"
PREFETCH_TIMEOUT_MS = 250


class PopulationLoader(QObject):
    """The model that replays the selected run, and passes each population to the selection."""

    changed = Signal()
    """Emitted when `unavailable_reason` changes."""
    generation_ready = Signal(int)
    """Emitted with a generation from `prefetch_generation` that should now be selected."""

    def __init__(
        self,
        selection: RunSelection,
        active_run: ActiveRunModel,
        evolution_worker: WorkerClient,
        analysis_worker: WorkerClient,
    ) -> None:
        super().__init__(selection)
        self._selection = selection
        self._active_run = active_run
        self._evolution_worker = evolution_worker
        self._analysis_worker = analysis_worker
        self.is_visible = False
        """Whether the Population tab is visible."""
        self.is_suspended = False
        """Whether loading is disabled, because generations change too quickly along a lineage."""
        self.unavailable_reason = ""
        """The message that says why the population will not be loaded, else empty."""
        self._requested_key: tuple[RunEntry, int] | None = None
        self._pending_generation: int | None = None
        self._timeout_timer = QTimer(self, singleShot=True, interval=PREFETCH_TIMEOUT_MS)
        self._timeout_timer.timeout.connect(self._emit_pending_generation)
        for signal in (selection.changed, active_run.run_extended, active_run.run_ended):
            signal.connect(self.load_selected)
        active_run.population_received.connect(selection.receive_population)
        active_run.changed.connect(self._release_evolution_worker)

    @property
    def is_needed(self) -> bool:
        """Whether the World panel or Population tab shows a population, and loading is enabled."""
        return (self._selection.shows_population or self.is_visible) and not self.is_suspended

    def prefetch_generation(self, generation: int) -> None:
        """Load the population of `generation`, then emit `generation_ready`.

        The signal is emitted at once if the population is not needed or not saved, and after
        `PREFETCH_TIMEOUT_MS` if none has arrived by then.
        """
        entry = self._selection.entry
        self._pending_generation = generation
        if not (entry and self.is_needed and self._submit_replay(entry, generation)):
            self._emit_pending_generation()
        elif not self._timeout_timer.isActive():
            self._timeout_timer.start()

    def clear_pending_generation(self) -> None:
        """Suppress `generation_ready` for the pending generation. Its replay continues."""
        self._pending_generation = None

    def load_selected(self) -> None:
        """Request the selected generation's population, if it is needed and missing."""
        selection = self._selection
        entry, generation = selection.entry, selection.generation
        if self._pending_generation is not None:
            return
        if not entry or not generation or selection.population or not self.is_needed:
            self._clear_request()
        elif selection.is_following and entry.is_growing:
            # A replay would never catch up with the run. A live run sends its populations itself.
            self._clear_request(
                "" if entry.is_live else "Click a generation to see its population."
            )
        elif self._requested_key != (entry, generation):
            self._submit_replay(entry, generation)

    def cancel_replay(self) -> None:
        """Cancel the running replay, without letting `load_selected` restart the same one."""
        if any(
            worker.is_busy(CHANNEL) for worker in (self._evolution_worker, self._analysis_worker)
        ):
            requested_key = self._requested_key
            self._clear_request("Cancelled. Click a generation to start again.")
            self._requested_key = requested_key

    def _submit_replay(self, entry: RunEntry, generation: int) -> bool:
        """Replay `entry` to `generation` in a worker. Return False if it is not saved yet."""
        self._clear_request()
        if generation > entry.saved_generation_count:
            return False
        self._requested_key = entry, generation
        # Prefer the evolution worker, which already has the kernels loaded.
        worker = self._analysis_worker if self._active_run.is_busy else self._evolution_worker
        worker.submit_stream(
            CHANNEL,
            run_replays.replay_ranked_population,
            *(entry.path, generation, self._active_run.thread_count),
            on_result=partial(self._on_population_received, entry),
            on_error=partial(self._on_replay_failed, self._requested_key),
            progress_label="Replaying the run",
        )
        return True

    def _clear_request(self, reason: str = "") -> None:
        """Cancel any replay, and set `unavailable_reason` to `reason`."""
        self._requested_key = None
        for worker in (self._evolution_worker, self._analysis_worker):
            if worker.is_busy(CHANNEL):
                worker.cancel(CHANNEL)
        self._set_unavailable_reason(reason)

    def _on_population_received(self, entry: RunEntry, population: RankedPopulation) -> None:
        self._selection.receive_population(entry, population)
        if self._pending_generation is not None and entry is self._selection.entry:
            # During a drag, a generation that the cursor has already passed is still shown.
            is_last = population.generation == self._pending_generation
            self._timeout_timer.start()
            if is_last:
                self.clear_pending_generation()
            self.generation_ready.emit(population.generation)

    def _on_replay_failed(self, requested_key: tuple[RunEntry, int], error: BaseException) -> None:
        if requested_key == self._requested_key:
            self._set_unavailable_reason(str(error))
            self._emit_pending_generation()

    def _emit_pending_generation(self) -> None:
        """Emit `generation_ready` for any pending generation, without its population."""
        generation = self._pending_generation
        self.clear_pending_generation()
        if generation is not None:
            self.generation_ready.emit(generation)

    def _release_evolution_worker(self) -> None:
        """Cancel a replay in the evolution worker if a run needs that worker."""
        if self._active_run.is_busy and self._evolution_worker.is_busy(CHANNEL):
            self._clear_request()

    def _set_unavailable_reason(self, reason: str) -> None:
        if reason != self.unavailable_reason:
            self.unavailable_reason = reason
            self.changed.emit()
