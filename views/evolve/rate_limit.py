"""The toolbar slider that limits the generations per second of a run or its replay."""

import math
from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from antlab.views.widgets.common import format_tooltip, make_label, make_row, set_properties

TOOLTIP = "How fast a run evolves, or is played again. It never changes a result."


def _format_rate(rate: float) -> str:
    return "full speed" if rate == math.inf else f"{rate} generation{'s' * (rate > 1)}/s"


class RateLimitControl(QWidget):
    """A slider over `rates`, in generations per second, where `math.inf` means no limit."""

    rate_selected = Signal(object)

    def __init__(self, rates: Sequence[float], initial_rate: float) -> None:
        super().__init__(toolTip=format_tooltip(TOOLTIP))
        self._rates = rates
        self.slider = set_properties(
            QSlider(Qt.Orientation.Horizontal),
            maximum=len(rates) - 1,
            value=rates.index(initial_rate),
            pageStep=1,
            fixedWidth=110,
            accessibleName="Pace",
            focusPolicy=Qt.FocusPolicy.TabFocus,
        )
        self.rate_label = make_label(_format_rate(initial_rate))
        self.slider.valueChanged.connect(self._on_slider_changed)
        layout = make_row(make_label("Pace", muted=True), self.slider, self.rate_label)
        layout.setContentsMargins(4, 0, 4, 0)
        self.setLayout(layout)

    def set_label_visible(self, is_visible: bool) -> None:
        """Show or hide the label with the current rate, and size it for the widest rate."""
        widths = map(self.fontMetrics().horizontalAdvance, map(_format_rate, self._rates))
        self.rate_label.setFixedWidth(max(widths))
        self.rate_label.setVisible(is_visible)

    def _on_slider_changed(self, index: int) -> None:
        self.rate_label.setText(_format_rate(self._rates[index]))
        self.rate_selected.emit(self._rates[index])
