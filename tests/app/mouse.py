"""Synthetic mouse input."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

LEFT_BUTTON = Qt.MouseButton.LeftButton


def drag_mouse(qtbot, widget, start, end):
    qtbot.mousePress(widget, LEFT_BUTTON, pos=start)
    for point in ((start + end) / 2, end):
        qtbot.mouseMove(widget, point)
    qtbot.mouseRelease(widget, LEFT_BUTTON, pos=end)


def scroll_wheel(widget, point, notch_count):
    input_state = (
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
    )
    QApplication.sendEvent(
        widget,
        QWheelEvent(point, point, QPoint(), QPoint(0, 120 * notch_count), *input_state, False),
    )
