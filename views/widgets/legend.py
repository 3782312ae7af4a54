"""The legend widget for a sketch or a plot."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from antlab.core.drawing.sketch import LegendEntry
from antlab.core.drawing.theme import Theme
from antlab.views.widgets.painting import paint_sketch
from antlab.views.widgets.style import get_theme, scale_font, to_qcolor

ENTRY_GAP = 9


class Legend(QWidget):
    """Symbols with their names, wrapped into lines, or one per line if `is_vertical`."""

    def __init__(self, is_vertical: bool = False) -> None:
        super().__init__()
        self._is_vertical = is_vertical
        self.make_entries: Callable[[Theme], list[LegendEntry]] = lambda _: []
        self.entries: list[LegendEntry] = []
        policy = QSizePolicy(
            QSizePolicy.Policy.Fixed if is_vertical else QSizePolicy.Policy.Preferred,
            QSizePolicy.Policy.Preferred,
        )
        policy.setHeightForWidth(not is_vertical)
        self.setSizePolicy(policy)

    def show_entries(self, make_entries: Callable[[Theme], list[LegendEntry]]) -> None:
        """Show the result of `make_entries(theme)`, which is called again for a new theme."""
        previous_entries = self.entries
        self.make_entries = make_entries
        self.entries = make_entries(get_theme())
        if [name for _, name in previous_entries] != [name for _, name in self.entries]:
            self.updateGeometry()
        self.update()

    def _compute_entry_rects(self, width: int, font: QFont) -> list[QRectF]:
        """Return the rectangle of each entry, when wrapped to `width` pixels in `font`."""
        rects = []
        x = y = 0
        metrics = QFontMetrics(font)
        height = metrics.height() + 2 + 2 * self._is_vertical
        for _, name in self.entries:
            entry_width = metrics.height() + 4 + metrics.horizontalAdvance(name)
            if x and (self._is_vertical or x + entry_width > width):
                x, y = 0, y + height
            rects.append(QRectF(x, y, entry_width, height))
            x += entry_width + ENTRY_GAP
        return rects

    def heightForWidth(self, width: int) -> int:
        """Return the height of the entries when wrapped to `width` pixels."""
        rects = self._compute_entry_rects(width, scale_font(self.font()))
        return int(max((rect.bottom() for rect in rects), default=0))

    def sizeHint(self) -> QSize:
        """Return the width of the widest entry, and a nominal height."""
        rects = self._compute_entry_rects(0, scale_font(self.font()))
        return QSize(int(max((rect.width() for rect in rects), default=0)) + 2, 16)

    def changeEvent(self, event: QEvent) -> None:
        """Recreate the entries when the palette changes."""
        if event.type() == QEvent.Type.PaletteChange:
            self.show_entries(self.make_entries)
        super().changeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw each entry's symbol and name, scaled down if they exceed the widget's height."""
        font = scale_font(self.font())
        symbol_size = QFontMetrics(font).height()
        rects = self._compute_entry_rects(self.width(), font)
        scale = min(self.height() / rects[-1].bottom(), 1) if rects else 1
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.setPen(to_qcolor(get_theme().muted))
            painter.scale(scale, scale)
            for (sketch, name), rect in zip(self.entries, rects, strict=True):
                paint_sketch(
                    painter,
                    sketch,
                    QRectF(rect.x(), rect.center().y() - symbol_size / 2, symbol_size, symbol_size),
                )
                painter.drawText(
                    rect.adjusted(symbol_size + 4, 0, 4, 0), Qt.AlignmentFlag.AlignVCenter, name
                )
