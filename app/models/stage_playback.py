"""The displayed stage of a tissue's timestep, and the timer that advances it."""

from PySide6.QtCore import QObject, QTimer, Signal

from antlab.core.drawing.lattice.snapshot import STAGES

STAGE_MS = 2200  # long enough to read a stage's caption


class StagePlayback(QObject):
    """The current `stage`, an index into `STAGES`. None displays the whole timestep."""

    changed = Signal()
    completed = Signal()
    """Emitted when the last stage ends, so that playback can advance by one timestep."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.stage: int | None = None
        self._timer = QTimer(self, interval=STAGE_MS)
        self._timer.timeout.connect(self.advance_stage)

    @property
    def is_playing(self) -> bool:
        """Whether the timer is advancing the stages."""
        return self._timer.isActive()

    def pause_at(self, stage: int | None) -> None:
        """Stop the timer and display `stage`, or the whole timestep if None."""
        if (stage, False) != (self.stage, self.is_playing):
            self._timer.stop()
            self.stage = stage
            self.changed.emit()

    def play(self) -> None:
        """Start the timer from the current stage, or from the first."""
        self.stage = self.stage or 0
        self._timer.start()
        self.changed.emit()

    def advance_stage(self) -> None:
        """Go to the next stage. After the last, wrap to the first and emit `completed`."""
        is_last = self.stage == len(STAGES) - 1
        self.stage = 0 if self.stage is None or is_last else self.stage + 1
        if is_last:
            self.completed.emit()
        self.changed.emit()
