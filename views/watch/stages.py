"""A selector for the stages in which a tissue's timestep is explained."""

from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from antlab.core.drawing.lattice.snapshot import STAGES
from antlab.views.widgets.style import get_theme, scale_font, to_qcolor

LABEL_PADDING = 1.2  # around each label, in multiples of the font's ascent


class StageSelector(QWidget):
    """A row of stage names, with the current one highlighted and later ones muted."""

    stage_selected = Signal(object)
    """Emitted with an index into `STAGES`, or None for the whole timestep."""

    def __init__(self) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAccessibleName("Stage of the timestep")
        self.setToolTip("Click a stage to see the timestep up to there, and again to see it all")
        self.stage: int | None = None

    def show_stage(self, stage: int | None) -> None:
        """Highlight the stage with index `stage`, or none if None."""
        if stage != self.stage:
            self.stage = stage
            self.update()

    def sizeHint(self) -> QSize:
        """Return the height of one padded line of text."""
        return QSize(100, self.fontMetrics().height() + 6)

    def compute_label_layout(self) -> tuple[list[QRectF], QFont]:
        """Return the rectangle of each stage's label, and a font in which all of them fit."""
        metrics = QFontMetrics(self.font())
        widths = [
            metrics.horizontalAdvance(name) + LABEL_PADDING * metrics.ascent() for name in STAGES
        ]
        scale = min(self.width() / sum(widths), 1)
        rects, x = [], 0.0
        for width in widths:
            rects.append(QRectF(x, 1, width * scale, self.height() - 2))
            x += width * scale
        return rects, scale_font(self.font(), min(1.1 * scale, 1))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the stage names, separated by arrows."""
        colours = get_theme()
        rects, font = self.compute_label_layout()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font)
            for stage, rect in enumerate(rects):
                if stage:
                    painter.setPen(to_qcolor(colours.faint))
                    arrow_rect = QRectF(rect.left() - 10, rect.top(), 20, rect.height())
                    painter.drawText(
                        arrow_rect,
                        Qt.AlignmentFlag.AlignCenter,
                        "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
                    )
                if stage == self.stage:
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(to_qcolor(colours.accent))
                    painter.drawRoundedRect(rect.adjusted(3, 0, -3, 0), 4, 4)
                is_past = self.stage is None or stage < self.stage
                text_colour = (
                    colours.paper
                    if stage == self.stage
                    else colours.ink
                    if is_past
                    else colours.muted
                )
                painter.setPen(to_qcolor(text_colour))
                painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, STAGES[stage])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Select the stage under the pointer, or deselect it if it is the current one."""
        for stage, rect in enumerate(self.compute_label_layout()[0]):
            if rect.left() <= event.position().x() < rect.right():
                self.stage_selected.emit(None if stage == self.stage else stage)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Select the previous or next stage on Left or Right, wrapping around."""
        if step := {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key())):
            self.stage_selected.emit(0 if self.stage is None else (self.stage + step) % len(STAGES))
        else:
            super().keyPressEvent(event)
