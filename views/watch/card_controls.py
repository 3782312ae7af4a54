"""The custom-painted controls of a neuron's card: a bar slider, and a gauge of its level."""

from math import inf

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QAbstractSlider, QSizePolicy, QWidget

from antlab.core.base.card import Card, NumericField
from antlab.core.drawing.theme import blend_colours, with_opacity
from antlab.views.watch.number_editor import ENTER_KEYS, NumberEditor, format_number
from antlab.views.widgets.style import get_theme, scale_font, to_qcolor

FLOAT_STEPS_PER_UNIT = 100  # slider steps per 1.0 of a float value
NUMBER_GAP = 2  # pixels right of the track in which a click still drags
ALIGN_V_CENTRE = Qt.AlignmentFlag.AlignVCenter


class BarSlider(QAbstractSlider):
    """A slider for one numeric field: its name, a bar from the neutral value, and the number.

    A weight's background is tinted while its input is on.
    """

    value_edited = Signal(object, object)
    """Emitted with the field's address and its new value. A drag emits it only on release."""

    def __init__(self, field: NumericField, is_weight: bool) -> None:
        super().__init__()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._is_weight = is_weight
        self.label_text = f"{field.group}: {field.name}" if field.group else field.name
        self.setAccessibleName(self.label_text)
        self.label_width = 0
        self.number_editor = NumberEditor(self)
        self.number_editor.submitted.connect(
            lambda value: self.setValue(round(value * self._steps_per_unit))
        )
        self.show_field(field)
        self.valueChanged.connect(self._on_value_changed)

    @property
    def _steps_per_unit(self) -> int:
        return 1 if isinstance(self.field.value, int) else FLOAT_STEPS_PER_UNIT

    def show_field(self, field: NumericField) -> None:
        """Display the range and value of `field` without emitting signals, unless being dragged."""
        if field != vars(self).get("field") and not self.isSliderDown():
            self.field = field
            self.blockSignals(True)
            self.setRange(
                round(field.low * self._steps_per_unit), round(field.high * self._steps_per_unit)
            )
            self.setValue(round(field.value * self._steps_per_unit))
            self.blockSignals(False)
            self.update()

    def sizeHint(self) -> QSize:
        """Return one line's height, and the width of the label and a short bar."""
        height = self.fontMetrics().height()
        return QSize(self.label_width + 4 * height, height)

    def value_to_x(self, value: float) -> float:
        """Return the x coordinate of `value` on the track, in widget pixels."""
        track, field = self._get_track_rect(), self.field
        return track.left() + track.width() * (value - field.low) / (field.high - field.low)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the label, bar and number. A weight is green above its neutral value, else red."""
        colours, field, track = get_theme(), self.field, self._get_track_rect()
        value = self.sliderPosition() / self._steps_per_unit
        is_on = field.input_value >= 0.5
        bar_colour = (
            (colours.good if value > field.neutral else colours.bad)
            if self._is_weight
            else colours.accent
        )
        neutral_x, value_x = self.value_to_x(field.neutral), self.value_to_x(value)
        with QPainter(self) as painter:
            painter.setFont(scale_font(self.font()))
            if is_on and self._is_weight:
                painter.fillRect(
                    self.rect().adjusted(0, 1, 0, 0), to_qcolor(with_opacity(colours.firing, 0.2))
                )
            painter.fillRect(track, to_qcolor(colours.rule))
            bar = QRectF(max(neutral_x, track.left()), track.top() - 2, 0, track.height() + 4)
            bar.setRight(value_x)
            painter.fillRect(
                bar.normalized(),
                to_qcolor(blend_colours(colours.paper, bar_colour, 1 if is_on else 0.55)),
            )
            handle_colour = colours.accent if self.hasFocus() else colours.muted
            painter.fillRect(QRectF(value_x - 1, 2, 2, self.height() - 3), to_qcolor(handle_colour))
            painter.setPen(to_qcolor(colours.ink if is_on else colours.muted))
            painter.drawText(self.rect().adjusted(3, 0, 0, 0), ALIGN_V_CENTRE, self.label_text)
            align_right = ALIGN_V_CENTRE | Qt.AlignmentFlag.AlignRight
            painter.drawText(self.rect().adjusted(0, 0, -3, 0), align_right, format_number(value))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Open the number editor if the pointer is on the number, or start a drag on the track."""
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if event.position().x() > self._get_track_rect().right() + NUMBER_GAP:
            self._open_editor()
        elif self._get_track_rect().left() - 6 <= event.position().x():
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Move the slider to the pointer during a drag."""
        if self.isSliderDown():
            track = self._get_track_rect()
            fraction = (event.position().x() - track.left()) / track.width()
            self.setSliderPosition(
                round(self.minimum() + fraction * (self.maximum() - self.minimum()))
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """End the drag, which commits the value."""
        self.setSliderDown(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Open the number editor on Enter."""
        if event.key() in ENTER_KEYS:
            self._open_editor()
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel, so that the enclosing area scrolls."""
        event.ignore()

    def _open_editor(self) -> None:
        width = min(self.fontMetrics().horizontalAdvance("-000.00"), self.width())
        self.number_editor.setGeometry(self.width() - width, 0, width, self.height())
        self.number_editor.edit_value(self.field)

    def _get_track_rect(self) -> QRectF:
        number_width = self.fontMetrics().horizontalAdvance(
            "255" if self._steps_per_unit == 1 else "-0.00"
        )
        track_width = max(self.width() - self.label_width - number_width - 14, 1)
        return QRectF(self.label_width + 8, self.height() // 2 - 1, track_width, 3)

    def _on_value_changed(self, slider_value: int) -> None:
        self.value_edited.emit(
            self.field.path,
            slider_value if self._steps_per_unit == 1 else slider_value / self._steps_per_unit,
        )


class LevelGauge(QWidget):
    """An axis that shows a neuron's current level and the ranges in which it fires."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._card = Card()
        self._value_range: tuple[float, float] | None = None

    def show_card(self, card: Card, is_new_unit: bool) -> None:
        """Show the level and firing ranges of `card`, or hide the gauge if it has no such range.

        Unless `is_new_unit`, the axis only widens, so that the level can be followed over time.
        """
        self._card = card
        values = [*self._list_thresholds(), *([] if card.level is None else [card.level])]
        values += [field.neutral for field in card.weights[:1]]
        if self._value_range and not is_new_unit:
            values += self._value_range
        self._value_range = (min(values), max(values)) if values else None
        self.setVisible(bool(card.firing_ranges))
        self.update()

    def sizeHint(self) -> QSize:
        """Return the size of the axis with a line of text above and below it."""
        return QSize(100, 2 * self.fontMetrics().height() + 10)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the firing ranges, their thresholds, and a marker at the current level."""
        colours, card = get_theme(), self._card
        low, high = self._value_range or (0, 0)
        padding = max(0.3 * (high - low), 1)
        min_level = min((field.low for field in card.weights), default=-inf)
        low, high = min(max(low - padding, min_level), low), high + padding
        line_height = self.fontMetrics().height() - 1
        axis = QRectF(1, line_height + 1, self.width() - 2, 10)

        def value_to_x(value: float) -> float:
            fraction = (value - low) / (high - low)
            return axis.left() + axis.width() * min(max(fraction, 0), 1)

        with QPainter(self) as painter:

            def draw_text(
                x: float, top: float, text: str, hex_colour: str, anchor: float = 0.5
            ) -> None:
                """Draw `text` with the fraction `anchor` of its width to the left of `x`."""
                text_width = painter.fontMetrics().horizontalAdvance(text)
                left = min(max(x - anchor * text_width, 0), self.width() - text_width)
                painter.setPen(to_qcolor(hex_colour))
                painter.drawText(
                    QRectF(left, top, text_width + 2, line_height), ALIGN_V_CENTRE, text
                )

            painter.setFont(scale_font(self.font()))
            painter.fillRect(axis, to_qcolor(colours.rule))
            for start, end in card.firing_ranges:
                area = QRectF(
                    value_to_x(start),
                    axis.top(),
                    value_to_x(end) - value_to_x(start),
                    axis.height(),
                )
                painter.fillRect(area, to_qcolor(colours.firing))
                if area.width() > 5 * line_height:
                    draw_text(area.center().x(), axis.bottom() + 1, "fires", colours.muted)
            thresholds = self._list_thresholds()
            for index, value in enumerate(thresholds):
                anchor = 0.5 if len(thresholds) == 1 else 1 - index
                draw_text(
                    value_to_x(value), axis.bottom() + 1, format_number(value), colours.ink, anchor
                )
            if card.level is None:
                draw_text(0, 0, "no level now, since it is not asked", colours.muted)
            else:
                x = value_to_x(card.level)
                is_idle = not card.level and not any(field.input_value for field in card.weights)
                draw_text(
                    x,
                    0,
                    f"level now {card.level:.1f}{', since no input is on' * is_idle}",
                    colours.ink,
                )
                painter.setPen(QPen(to_qcolor(colours.ink), 3))
                painter.drawLine(QPointF(x, axis.top() - 1), QPointF(x, axis.bottom()))

    def _list_thresholds(self) -> list[float]:
        """Return the sorted finite bounds of the firing ranges, except the scale's own limits."""
        ends = {end for pair in self._card.firing_ranges for end in pair}
        scale_limits = {
            end for field in self._card.weights if field.neutral for end in (field.low, field.high)
        }
        return sorted(end for end in ends - scale_limits if abs(end) < inf)
