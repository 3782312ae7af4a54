"""The cursor that advances through a stored run's generations during Replay."""

import time

from PySide6.QtCore import QObject, QTimer, Signal

from antlab.app.models.active_run import ActiveRunModel

TICK_MS = 100


class ReplayCursor(QObject):
    """A timer-driven generation index, which advances at the active run's rate limit."""

    moved = Signal()
    """Emitted when `generation` changes."""
    changed = Signal()
    """Emitted when the cursor starts or stops."""

    def __init__(self, active_run: ActiveRunModel) -> None:
        super().__init__(active_run)
        self._active_run = active_run
        self._position = 1.0
        self._last_generation = 1
        self._max_rate = 1.0
        self._last_tick_time = 0.0
        self._timer = QTimer(self, interval=TICK_MS)
        self._timer.timeout.connect(self._on_tick)

    @property
    def is_playing(self) -> bool:
        """Whether the cursor is advancing."""
        return self._timer.isActive()

    @property
    def generation(self) -> int:
        """The generation that the cursor has reached, counted from 1."""
        return int(self._position)

    def start(self, first_generation: int, last_generation: int, max_rate: float) -> None:
        """Advance from `first_generation` to `last_generation`, at most `max_rate` per second."""
        self._position = first_generation
        self._last_generation = last_generation
        self._max_rate = max_rate
        self._last_tick_time = time.monotonic()
        self._timer.start()
        self.changed.emit()

    def stop(self) -> None:
        """Stop at the current generation."""
        if self.is_playing:
            self._timer.stop()
            self.changed.emit()

    def _on_tick(self) -> None:
        previous_generation = self.generation
        now = time.monotonic()
        increment = (now - self._last_tick_time) * min(self._active_run.rate_limit, self._max_rate)
        self._position = min(self._position + increment, self._last_generation)
        self._last_tick_time = now
        if self.generation == self._last_generation:
            self.stop()
        if self.generation != previous_generation:
            self.moved.emit()
