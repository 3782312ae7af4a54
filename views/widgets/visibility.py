"""A signal for a widget's visibility, which Qt reports only through events."""

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QWidget


class VisibilityWatcher(QObject):
    """An event filter that signals when `widget` is shown or hidden, for as long as `parent` lives.

    Minimizing or restoring the window is ignored, because it does not change `widget.isVisible()`.
    """

    changed = Signal(bool)
    """Emitted with whether the widget is now visible."""

    def __init__(self, widget: QWidget, parent: QObject) -> None:
        super().__init__(parent)
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Emit `changed` for a show or hide event, and let every event pass."""
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide) and not event.spontaneous():
            self.changed.emit(event.type() == QEvent.Type.Show)
        return False
