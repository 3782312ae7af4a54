"""The episode and timestep that every panel shows, and the timer that advances them."""

import time
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from antlab.app.jobs import episodes
from antlab.app.jobs.client import WorkerClient
from antlab.app.jobs.episodes import EpisodeRequest, EpisodeResult
from antlab.app.models.selection import Selection
from antlab.core.analysis.replay import Clip
from antlab.core.base.units import NetworkSnapshot
from antlab.core.jit.arrays import Array

SPEEDS = (1, 2, 4, 8, 15, 30, 100, 300, 1000, 10_000, 50_000)
"""The selectable playback speeds, in timesteps per second."""
FRAME_RATE = 30
END_HOLD_SECONDS = 1.0  # how long the last frame is shown
TARGET_EPISODE_SECONDS = 12  # the duration that a task's default speed aims for
# During fast-forward, each generation's episode has these durations, to keep up with the run.
FAST_FORWARD_SECONDS = 1.2
FAST_FORWARD_HOLD_SECONDS = 0.35


def choose_default_speed(step_count: int) -> int:
    """Return the speed in `SPEEDS` that plays half of `step_count` nearest the target time."""
    return min(
        SPEEDS,
        key=lambda speed: abs(
            np.log(speed * TARGET_EPISODE_SECONDS / np.clip(step_count // 2, 48, 12_000))
        ),
    )


class PlaybackModel(QObject):
    """The model that fetches and plays the selection's episode. It never changes the selection.

    `episode` is always the result of `request`. Both may briefly lag behind the selection.
    """

    episode_changed = Signal()
    frame_changed = Signal()
    position_changed = Signal()
    """Emitted when `position` changes within one frame."""
    transport_changed = Signal()
    """Emitted when `is_playing`, `speed` or `is_fast_forwarding` may have changed."""
    score_curve_changed = Signal(object, object)
    """Emitted with the timesteps and scores of a long episode, as far as they are computed."""
    hypothetical_changed = Signal()
    finished = Signal()
    """Emitted after the last frame has been held, or when fast-forward truncates an episode."""

    def __init__(
        self, selection: Selection, worker: WorkerClient, episode: EpisodeResult, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._selection = selection
        self._worker = worker
        self.request = selection.request
        self.episode = episode
        self.position = 0.0
        """The current timestep, with a fraction for interpolation."""
        self.is_playing = True
        self.speed = choose_default_speed(self.step_count)
        self.is_fast_forwarding = False
        """Whether each episode is played in `FAST_FORWARD_SECONDS`, regardless of `speed`."""
        self.starts_at_end = False
        """Whether each new episode is shown at its last step, with its whole trail."""
        self._should_restart = False
        self._held_seconds = 0.0
        self._shown_seconds = 0.0
        self._is_fetching = False
        self.hypothetical: NetworkSnapshot | None = None
        """The controller's response in this frame to a reading that the user chose, or None."""
        self._last_tick_time = time.monotonic()
        self._timer = QTimer(self, interval=1000 // FRAME_RATE, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._on_tick)
        self._timer.start()
        selection.request_changed.connect(self._on_request_changed)

    @property
    def step_count(self) -> int:
        """The episode's length in timesteps."""
        return int(self.request.controller.task.settings.steps)

    @property
    def clip(self) -> Clip:
        """The loaded frames of the selected controller's episode."""
        return self.episode.clips[0]

    @property
    def frame_index(self) -> int:
        """The index of the frame in `clip` that contains `position`."""
        return max(int(np.searchsorted(self.clip.steps, self.position, side="right")) - 1, 0)

    @property
    def is_current(self) -> bool:
        """Whether `episode` is that of the current selection."""
        return self.request is self._selection.request

    def set_playing(self, is_playing: bool) -> None:
        """Play or pause. Playing when paused at the end restarts the episode."""
        if is_playing and not self.is_playing and self.position >= self.episode.end_step:
            self._set_position(0)
        self.is_playing = is_playing
        self._held_seconds = 0
        self._last_tick_time = time.monotonic()
        self._prefetch_chunk()
        self.transport_changed.emit()

    def set_speed(self, speed: int) -> None:
        """Play at `speed` timesteps per second, one of `SPEEDS`."""
        self.speed = speed
        self.set_playing(self.is_playing)

    def set_fast_forwarding(self, enabled: bool) -> None:
        """Set `is_fast_forwarding`, which plays each episode in `FAST_FORWARD_SECONDS`."""
        if enabled != self.is_fast_forwarding:
            self.is_fast_forwarding = enabled
            self._shown_seconds = 0
            self.transport_changed.emit()

    def play_from_start(self) -> None:
        """Play from timestep 0, and clear `starts_at_end`."""
        self.starts_at_end = False
        self._set_position(0)
        self.set_playing(True)

    def seek(self, step: int) -> None:
        """Pause at timestep `step`, clamped to the episode."""
        self.is_playing = False
        self._set_position(min(max(step, 0), self.step_count))
        self.set_playing(False)

    def set_hypothetical_reading(self, reading: int | None) -> None:
        """Compute `hypothetical` for the packed `reading` in a worker. None clears it."""
        request = self.request

        def on_result(snapshot: NetworkSnapshot | None) -> None:
            if not snapshot or (self.request is request and not self.is_playing):
                self.hypothetical = snapshot
                self.hypothetical_changed.emit()

        if reading is None:
            on_result(None)
        else:
            arguments = request.controller, reading, self.clip.memory[self.frame_index]
            self._worker.submit_job(
                "hypothetical reading", episodes.evaluate_reading, *arguments, on_result=on_result
            )

    def close(self) -> None:
        """Stop the timer permanently."""
        self._timer.stop()

    def _set_position(self, position: float) -> None:
        """Set `position`, and emit `frame_changed` or, within one frame, `position_changed`."""
        previous_frame = self.frame_index
        self.position = position
        if self.frame_index == previous_frame:
            self.position_changed.emit()
        else:
            self._emit_frame_changed()

    def _emit_frame_changed(self) -> None:
        """Clear `hypothetical`, and emit `frame_changed`."""
        self.hypothetical = None
        self.frame_changed.emit()

    def _on_tick(self) -> None:
        """Advance `position` by the elapsed time; at the end, hold and then emit `finished`."""
        elapsed = min(time.monotonic() - self._last_tick_time, 0.2)
        self._last_tick_time = time.monotonic()
        if not self.is_playing or not self.is_current:
            return
        end_step = (
            self.episode.end_step if self.position <= self.episode.end_step else self.step_count
        )
        self._shown_seconds += elapsed
        # During fast-forward, an episode that exceeds its time budget is truncated.
        is_overdue = (
            self.is_fast_forwarding
            and self._shown_seconds > FAST_FORWARD_SECONDS + FAST_FORWARD_HOLD_SECONDS
        )
        if self.position < end_step and not is_overdue:
            if self.clip.steps[0] <= self.position < self.clip.steps[-1]:
                self._set_position(
                    min(
                        self.position + elapsed * self._steps_per_second,
                        end_step,
                        self.clip.steps[-1],
                    )
                )
            self._prefetch_chunk()
        elif self._held_seconds < END_HOLD_SECONDS and not is_overdue:
            self._held_seconds += elapsed
        else:
            self._held_seconds = self._shown_seconds = 0
            self.finished.emit()

    @property
    def _steps_per_second(self) -> float:
        return (
            self.episode.end_step / FAST_FORWARD_SECONDS if self.is_fast_forwarding else self.speed
        )

    def _on_request_changed(self, restart: bool) -> None:
        """Fetch the new selection's episode, from timestep 0 if `restart`."""
        self._should_restart |= restart
        self._fetch_episode(0 if self._should_restart else int(self.position))

    def _prefetch_chunk(self) -> None:
        """Request the next chunk of a long episode before playback reaches it."""
        steps = self.clip.steps
        if self.episode.is_complete or self._is_fetching or not self.is_current:
            return
        horizon = (
            steps[len(steps) // 2] if self.is_playing and steps[-1] < self.step_count else steps[-1]
        )
        has_wrong_stride = len(steps) > 2 and steps[1] - steps[0] != self._compute_stride()
        if has_wrong_stride or not steps[0] <= self.position <= horizon:
            self._fetch_episode(max(int(self.position) - 10 * (not self.is_playing), 0))

    def _compute_stride(self) -> int:
        """Return the number of timesteps between displayed frames at the current speed."""
        return max(int(self._steps_per_second) // FRAME_RATE, 1) if self.is_playing else 1

    def _fetch_episode(self, start_step: int) -> None:
        """Submit a job that records the selection's episode, from `start_step` if chunked."""
        request = self._selection.request
        self._is_fetching = True
        # A stream delivers stale results too; otherwise scrubbing would show nothing until it ends.
        on_result = partial(self._on_episode_received, request)
        skip_population = request is self.request and not self.episode.is_complete
        arguments = request, start_step, self._compute_stride(), skip_population
        self._worker.submit_stream(
            "episode", episodes.record_episode, *arguments, on_result=on_result
        )

    def _on_episode_received(self, request: EpisodeRequest, episode: EpisodeResult) -> None:
        """Make `episode` current, adjust the position and speed, and emit the change signals."""
        previous_step_count = self.step_count
        is_new = request is not self.request
        self.request = request
        self.episode = (
            episode
            if is_new or episode.population_rollout
            else replace(episode, population_rollout=self.episode.population_rollout)
        )
        self._is_fetching = False
        if self._should_restart:
            self.position = episode.end_step if self.starts_at_end and episode.is_complete else 0
            self._held_seconds = self._shown_seconds = 0
            self._should_restart = not self.is_current
        self.position = min(self.position, self.step_count)
        if self.step_count != previous_step_count:
            self.speed = choose_default_speed(self.step_count)
            self.transport_changed.emit()
        self.episode_changed.emit()
        self._emit_frame_changed()
        self._prefetch_chunk()
        if is_new and not episode.is_complete:
            self._extend_score_curve(request, np.zeros(0), np.zeros(0), False)

    def _extend_score_curve(
        self, request: EpisodeRequest, steps: Array, scores: Array, is_complete: bool
    ) -> None:
        """Emit the score curve of `request`, if still selected; request more until complete."""
        if request is self._selection.request:
            self.score_curve_changed.emit(steps, scores)
            if not is_complete:
                self._worker.submit_job(
                    "score curve",
                    episodes.extend_score_curve,
                    request,
                    on_result=lambda result: self._extend_score_curve(request, *result),
                )
