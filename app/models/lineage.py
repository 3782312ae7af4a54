"""The lineage of the selected run's champion, and its leaps."""

from PySide6.QtCore import QObject, Signal

from antlab.app.jobs import run_replays
from antlab.app.jobs.client import WorkerClient
from antlab.app.models.active_run import ActiveRunModel
from antlab.app.models.run_library import RunEntry
from antlab.app.models.selection.run import RunSelection
from antlab.core.analysis.leaps import Leap
from antlab.core.evolution.ancestry import Ancestry

CHANNEL = "lineage"


class LineageModel(QObject):
    """The model that traces the champion's ancestry while the Ancestry tab `is_visible`."""

    changed = Signal()

    def __init__(
        self, selection: RunSelection, active_run: ActiveRunModel, worker: WorkerClient
    ) -> None:
        super().__init__(selection)
        self._selection = selection
        self._active_run = active_run
        self._worker = worker
        self.is_visible = False
        self.ancestry: Ancestry | None = None
        """The champion's ancestors; None until traced."""
        self.leaps: list[Leap] | None = None
        """The leaps in `ancestry`; None until found."""
        self.unavailable_reason = ""
        """The error or cancellation message if tracing stopped, else empty."""
        self._traced_key: tuple[RunEntry, int] | None = None
        """The run entry and champion generation that are traced."""
        for signal in (selection.changed, active_run.changed):
            signal.connect(self._update_trace)

    @property
    def visible_ancestry(self) -> Ancestry | None:
        """`ancestry` if `is_visible`, else None. The generation cursor moves along it."""
        return self.ancestry if self.is_visible else None

    def set_visible(self, is_visible: bool) -> None:
        """Set `is_visible`. Hiding cancels an unfinished trace, and showing restarts it."""
        if is_visible != self.is_visible:
            self.is_visible = is_visible
            if self.leaps is None:
                self._clear_trace()
            self._update_trace()
            self.changed.emit()

    def _update_trace(self) -> None:
        """Discard another run's trace, and trace the selected run if visible and out of date."""
        entry = self._selection.entry
        if self._traced_key and entry is not self._traced_key[0]:
            self._clear_trace()
            self.changed.emit()
        if not (entry and self.is_visible and entry.is_loaded and entry.saved_generation_count):
            return
        # A growing run is traced once, and again when it pauses or ends.
        if self._traced_key and (
            self._active_run.is_advancing(entry)
            or self._traced_key[1] == entry.run.champion_generation
        ):
            return
        self._clear_trace()
        self._traced_key = entry, entry.run.champion_generation
        self._worker.submit_job(
            CHANNEL,
            run_replays.trace_lineage,
            *(entry.path, self._active_run.thread_count),
            on_update=self._on_ancestry_received,
            on_result=self._on_leaps_received,
            on_error=lambda error: self._on_trace_aborted(str(error)),
            on_cancel=lambda: self._on_trace_aborted(
                "Cancelled. Come back to this tab to start again."
            ),
            progress_label="Tracing the ancestry",
        )
        self.changed.emit()

    def _clear_trace(self) -> None:
        """Discard the results, and cancel any tracing job."""
        self._traced_key = self.ancestry = self.leaps = None
        self._worker.cancel(CHANNEL)
        self.unavailable_reason = ""

    def _on_ancestry_received(self, ancestry: Ancestry) -> None:
        assert self._traced_key
        self._traced_key = self._traced_key[0], len(ancestry)  # a live run's file may have lagged
        self.ancestry = ancestry
        self.changed.emit()

    def _on_leaps_received(self, leaps: list[Leap]) -> None:
        self.leaps = leaps
        self.changed.emit()

    def _on_trace_aborted(self, reason: str) -> None:
        if self._traced_key:
            self.unavailable_reason = reason
            self.changed.emit()
