"""The evidence for the playing controller, and the reasons for its answers."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from antlab.app.jobs import analyses
from antlab.app.jobs.client import WorkerClient, do_nothing
from antlab.app.models.playback import PlaybackModel
from antlab.core.analysis.evidence import (
    Evidence,
    collect_evidence,
    count_evidence_boards,
    count_table_readings,
)
from antlab.core.analysis.readings import count_episode_turns
from antlab.core.analysis.reasons import Reason, ReasonFinder, list_outward_sensors
from antlab.core.evaluation.controller import Controller

CHANNEL = "evidence"
MAX_FAST_TURN_COUNT = 200_000  # up to this many readings do not delay the episode worker


class ExplanationModel(QObject):
    """The model that fetches evidence for the playing controller, and derives reasons from it.

    It fetches nothing during fast-forward, when controllers change too quickly.
    """

    changed = Signal()

    def __init__(
        self,
        playback: PlaybackModel,
        episode_worker: WorkerClient,
        analysis_worker: WorkerClient,
        evidence: Evidence,
    ) -> None:
        """Start with `evidence`, which must be that of the controller in `playback`."""
        super().__init__(playback)
        self._playback = playback
        self._episode_worker, self._analysis_worker = episode_worker, analysis_worker
        self._controller: Controller | None = playback.request.controller
        self._evidence: Evidence | None = evidence
        self._reason_cache: dict[tuple[int, int, int], list[Reason]] = {}
        self.selected_reason: int | None = None
        """The index of the reason that the user selected in this timestep, or None."""
        for signal in (playback.episode_changed, playback.transport_changed):
            signal.connect(self._update_evidence)
        for signal in (playback.frame_changed, playback.hypothetical_changed):
            signal.connect(partial(setattr, self, "selected_reason", None))

    def get_reasons(self, reading: int, answer: int, effects: int = 0) -> list[Reason]:
        """Return the reasons for giving `answer` to `reading`, worded for the `effects` bit mask.

        The list is empty until the evidence has arrived, or if `reading` is negative.
        """
        controller = self._playback.request.controller
        if not self._evidence or reading < 0 or self._controller is not controller:
            return []
        key = reading, answer, effects
        if key not in self._reason_cache:
            reasons = ReasonFinder(controller.task, self._evidence, reading, answer)
            self._reason_cache[key] = reasons.list_reasons(effects)
        return self._reason_cache[key]

    def get_highlighted_sensors(self, reading: int, answer: int) -> list[int]:
        """Return the selected reason's sensor indices; by default `list_outward_sensors`."""
        reasons = self.get_reasons(reading, answer)
        selected = (
            []
            if self.selected_reason is None
            else reasons[self.selected_reason : self.selected_reason + 1]
        )
        return selected[0].sensors if selected else list_outward_sensors(reasons)

    def select_reason(self, index: int) -> None:
        """Select the reason at `index` in the current timestep, and emit `changed`."""
        self.selected_reason = index
        self.changed.emit()

    def _update_evidence(self) -> None:
        """Request evidence if the playing controller has changed, except during fast-forward."""
        controller = self._playback.request.controller
        if controller is self._controller or self._playback.is_fast_forwarding:
            return
        if controller != self._controller:
            self._request_evidence(controller)
        self._controller = controller

    def _request_evidence(self, controller: Controller) -> None:
        """Discard the evidence, and collect that of `controller` in a worker chosen by cost."""
        self._evidence = None
        self._reason_cache = {}
        self._episode_worker.cancel(CHANNEL)
        self._analysis_worker.cancel(CHANNEL)
        turn_count = count_episode_turns(controller) * count_evidence_boards(controller)
        is_quick = max(turn_count, count_table_readings(controller)) <= MAX_FAST_TURN_COUNT
        is_quick &= not controller.task.is_python
        (self._episode_worker if is_quick else self._analysis_worker).submit_job(
            CHANNEL,
            *(analyses.call_with_progress, collect_evidence, controller),
            on_result=self._on_evidence_received,
            on_error=do_nothing,  # the episode job has already reported any error in the task
            on_cancel=partial(setattr, self, "_controller", None),  # forces a new request
        )

    def _on_evidence_received(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.changed.emit()
