"""A pyqtgraph widget that draws a `Chart` in the current theme."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QMouseEvent

from antlab.core.drawing.chart import Chart, Series, Shading
from antlab.core.drawing.numbers import format_significant, format_ticks
from antlab.core.drawing.sketch import (
    LegendEntry,
    make_disc_entry,
    make_line_entry,
    make_patch_entry,
)
from antlab.core.drawing.theme import with_opacity
from antlab.views.widgets.style import get_theme, to_qcolor


def _make_line_options(series: Series) -> dict[str, Any]:
    """Return the `PlotCurveItem.setData` arguments that draw `series` as a line."""
    style = Qt.PenStyle.DashLine if series.dash_style % 2 else Qt.PenStyle.SolidLine
    return {
        "x": series.x,
        "y": series.y,
        "pen": pg.mkPen(to_qcolor(series.colour), width=series.width, style=style),
        "brush": None,
        "fillLevel": None,
        "antialias": len(series.x) < 400,
        "connect": "finite",
    }


def _make_shading_options(shading: Shading) -> dict[str, Any]:
    """Return the `PlotCurveItem.setData` arguments that draw `shading` as a filled area."""
    return {
        "x": np.concatenate([shading.x, shading.x[::-1]]),
        "y": np.concatenate([shading.low, shading.high[::-1]]),
        "pen": pg.mkPen(None),
        "brush": to_qcolor(with_opacity(shading.colour, shading.opacity)),
        "fillLevel": "enclosed",
        "antialias": False,
        "connect": "all",
    }


def make_legend_entries(chart: Chart) -> list[LegendEntry]:
    """Return a legend entry for each series or shading of `chart` that has a name."""
    return [
        make_patch_entry(with_opacity(part.colour, 0.3), part.name)
        if isinstance(part, Shading)
        else make_line_entry(part.colour, part.name, part.dash_style % 2 == 1, 1.25 * part.width)
        if part.has_line
        else make_disc_entry(part.colour, 0.3, part.name)
        for part in chart.items
        if part.name
    ]


class NumberAxis(pg.AxisItem):  # type: ignore[misc]
    """An axis whose tick labels stay distinct at any magnitude."""

    def tickStrings(self, values: Sequence[float], scale: float, spacing: float) -> list[str]:
        """Return a label for each of `values`, which are multiples of `spacing`."""
        return [format_significant(round(value / spacing) * spacing, spacing) for value in values]


class ChartView(pg.PlotWidget):  # type: ignore[misc]
    """A plot of a `Chart`, with a vertical cursor, that reports input in data coordinates."""

    clicked = Signal(float, float)
    """Emitted with the x and y of a click."""
    dragged = Signal(float)
    """Emitted with the pointer's x during a drag."""
    drag_finished = Signal()
    theme_changed = Signal()
    """Emitted after a palette or font change, so that the owner can supply a new chart."""

    def __init__(self, x_title: str, y_title: str) -> None:
        axes = {side: NumberAxis(side) for side in ("left", "bottom")}
        super().__init__(enableMenu=False, axisItems=axes)
        self.setMinimumHeight(50)
        self.plotItem.hideButtons()
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.layout.setContentsMargins(0, 6, 10, 0)
        self.axis_titles = x_title, y_title
        self._curve_items: list[Any] = []
        self._marker_items: list[Any] = []
        self._axis_key: object = None
        self._scatter_item = pg.ScatterPlotItem(size=9)
        self._scatter_item.setZValue(5)
        self.plotItem.addItem(self._scatter_item, ignoreBounds=True)
        self._press_x = 0.0
        self._is_dragging = False
        self.cursor_line = pg.InfiniteLine(angle=90)
        self.cursor_line.setZValue(10)
        self.cursor_line.hide()
        self.plotItem.addItem(self.cursor_line, ignoreBounds=True)
        self.scene().sigMouseClicked.connect(self._on_scene_clicked)
        self.apply_theme()

    def apply_theme(self) -> None:
        """Apply the current theme and font to the background, the cursor and the axes."""
        colours = get_theme()
        self.setBackground(colours.paper)
        self.cursor_line.setPen(pg.mkPen(colours.ink, style=Qt.PenStyle.DotLine))
        self.plotItem.getAxis("left").setWidth(self._axis_width)
        self._axis_key = None
        for side, title in zip(("bottom", "left", "right"), (*self.axis_titles, ""), strict=True):
            axis = self.plotItem.getAxis(side)
            axis.setTickFont(self.font())
            axis.label.setFont(self.font())
            axis.setPen(colours.faint)
            axis.setTextPen(colours.muted)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=1)
            axis.setLabel(escape(title) or None, color=colours.muted)

    def changeEvent(self, event: QEvent) -> None:
        """Apply the theme and emit `theme_changed` when the palette or the font changes."""
        event_types = QEvent.Type.PaletteChange, QEvent.Type.FontChange
        if event.type() in event_types and "cursor_line" in vars(self):
            self.apply_theme()
            self.theme_changed.emit()
        super().changeEvent(event)

    def show_chart(self, chart: Chart) -> None:
        """Draw `chart` instead of the last one. Curve items are slow to create, so are reused."""
        if self.axis_titles != (chart.x_label, chart.y_label):
            self.axis_titles = chart.x_label, chart.y_label
            self.apply_theme()
        curve_options = [
            *map(_make_shading_options, chart.shadings),
            *(_make_line_options(series) for series in chart.series if series.has_line),
        ]
        curve_count = len(curve_options)
        for curve in self._curve_items[curve_count:]:
            self.plotItem.removeItem(curve)
        del self._curve_items[curve_count:]
        while len(self._curve_items) < curve_count:
            self._curve_items.append(pg.PlotCurveItem())
            self.plotItem.addItem(self._curve_items[-1])
        for curve, options in zip(self._curve_items, curve_options, strict=True):
            curve.setData(**options)
        self._scatter_item.clear()
        for marked_series in (series for series in chart.series if series.has_markers):
            pen = get_theme().paper if marked_series.marker_size > 6 else None
            self._scatter_item.addPoints(
                marked_series.x,
                marked_series.y,
                size=marked_series.marker_size,
                brush=to_qcolor(marked_series.colour),
                pen=pen,
            )
        self._configure_axes(chart)
        self._show_markers(chart)

    def set_cursor_x(self, x: float | None) -> None:
        """Move the cursor line to the data coordinate `x`, or hide it if None."""
        self.cursor_line.setVisible(x is not None)
        self.cursor_line.setValue(x or 0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Record the x at which a drag would start."""
        self._press_x = event.position().x()
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Emit `dragged` once the pressed pointer has moved more than 3 pixels."""
        super().mouseMoveEvent(event)
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._is_dragging |= abs(event.position().x() - self._press_x) > 3
            if self._is_dragging:
                scene_position = self.mapToScene(event.position().toPoint())
                self.dragged.emit(self.plotItem.vb.mapSceneToView(scene_position).x())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Emit `drag_finished` if a drag was in progress."""
        super().mouseReleaseEvent(event)
        if self._is_dragging:
            self._is_dragging = False
            self.drag_finished.emit()

    def _configure_axes(self, chart: Chart) -> None:
        """Set the axes' ranges, ticks and widths for `chart`, if it has a fixed value range.

        Nothing is done if they are unchanged, since each call makes pyqtgraph redo its layout.
        """
        axis_key = (
            chart.value_range,
            tuple(chart.categories),
            chart.is_horizontal,
            chart.percent_axis_label,
            self.font(),
        )
        if axis_key == self._axis_key or not chart.value_range:
            return
        self._axis_key = axis_key
        item = self.plotItem
        left, bottom, right = map(item.getAxis, ("left", "bottom", "right"))
        category_axis, value_axis = (left, bottom) if chart.is_horizontal else (bottom, left)
        category_axis.setTicks([list(enumerate(chart.categories))] if chart.categories else None)
        value_axis.setTicks(None)
        item.invertY(chart.is_horizontal)
        metrics = self.fontMetrics()
        labels = chart.categories if chart.is_horizontal else format_ticks(chart.value_range)
        label_width = max(map(metrics.horizontalAdvance, labels), default=0)
        title_width = metrics.height() + 8
        left.setWidth(
            label_width + 16
            if chart.is_horizontal
            else max(self._axis_width, label_width + title_width)
        )
        (item.setXRange if chart.is_horizontal else item.setYRange)(*chart.value_range, 0.03)
        if chart.categories:
            (item.setYRange if chart.is_horizontal else item.setXRange)(
                -0.5, len(chart.categories) - 0.5, 0
            )
        low, high = chart.value_range
        right.setTicks([[(low, "0"), ((low + high) / 2, "50%"), (high, "100%")]])
        right.setLabel(chart.percent_axis_label, color=get_theme().good)
        item.showAxis("right", bool(chart.percent_axis_label))
        self.set_right_margin(bool(chart.percent_axis_label))

    def set_right_margin(self, reserve_axis_width: bool) -> None:
        """Set the right margin, as wide as an axis if `reserve_axis_width` and none is shown there.

        This aligns the plot with another that has a percentage axis on its right.
        """
        has_axis = self.plotItem.getAxis("right").isVisible()
        self.plotItem.getAxis("right").setWidth(self._axis_width)
        margin = 0 if has_axis else self._axis_width if reserve_axis_width else 10
        self.plotItem.layout.setContentsMargins(0, 6, margin, 0)

    @property
    def _axis_width(self) -> int:
        return int(3.5 * self.fontMetrics().height())

    def _show_markers(self, chart: Chart) -> None:
        """Replace the dashed vertical lines by `chart.markers`, with staggered labels.

        In a horizontal chart, a label extends towards the middle so that it is not clipped.
        """
        low, high = chart.value_range or (0, 0)
        label_y = len(chart.categories) - 0.5 if chart.is_horizontal else low
        for item in self._marker_items:
            self.plotItem.removeItem(item)
        self._marker_items = []
        hex_colour = get_theme().muted
        for index, (x, text) in enumerate(chart.markers):
            is_right_aligned = chart.is_horizontal and x > (low + high) / 2
            anchor = int(is_right_aligned), 1 + 0.7 * (index % 3)
            text_item = pg.TextItem(text, hex_colour, anchor=anchor)
            text_item.setPos(x, label_y)
            pen = pg.mkPen(hex_colour, style=Qt.PenStyle.DashLine)
            self._marker_items += [pg.InfiniteLine(x, pen=pen), text_item]
        for item in self._marker_items:
            self.plotItem.addItem(item, ignoreBounds=True)

    def _on_scene_clicked(self, event: Any) -> None:
        point = self.plotItem.vb.mapSceneToView(event.scenePos())
        self.clicked.emit(point.x(), point.y())
