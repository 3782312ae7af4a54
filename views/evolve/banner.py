"""A highlighted notice with one button, for use in the settings form."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from antlab.core.drawing.theme import with_opacity
from antlab.views.widgets.common import make_button, make_column, make_label
from antlab.views.widgets.style import get_theme, to_qcolor


class Banner(QWidget):
    """A message above a button that emits `accepted`. Hidden while the message is empty."""

    accepted = Signal()

    def __init__(self, button_text: str, tooltip: str) -> None:
        super().__init__(visible=False)
        self.message_label = make_label(wrap=True)
        self.action_button = make_button(button_text, tooltip, self.accepted.emit)
        self.setLayout(make_column(self.message_label, self.action_button, margin=6))

    def show_text(self, text: str, can_accept: bool = True) -> None:
        """Show `text`, with the button if `can_accept`. An empty `text` hides the banner."""
        self.message_label.setText(text)
        self.action_button.setVisible(can_accept)
        self.setVisible(bool(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw a rounded background in the accent colour."""
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(to_qcolor(with_opacity(get_theme().accent, 0.4)))
            painter.setBrush(to_qcolor(with_opacity(get_theme().accent, 0.1)))
            painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 4, 4)
