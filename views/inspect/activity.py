"""The Activity tab, a raster plot that follows the timestep."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QFrame, QScrollArea, QToolTip, QWidget

from antlab.core.analysis.modules import Module
from antlab.core.analysis.replay import Clip
from antlab.core.drawing.sketch import make_patch_entry
from antlab.core.evaluation.controller import Controller
from antlab.core.rendering.raster import RasterBand, build_raster_bands, build_raster_legend
from antlab.core.utils.formatting import format_count
from antlab.views.widgets.common import (
    format_tooltip,
    make_row,
    set_properties,
)
from antlab.views.widgets.legend import Legend
from antlab.views.widgets.painting import to_qimage
from antlab.views.widgets.style import get_theme, to_qcolor

FRAMES_PER_PAGE = 150
BAND_GAP = 5
AXIS_HEIGHT = 16
MIN_ROW_HEIGHT = 10
"""The minimum height of a row that is not a neuron's. Sizes are in unscaled pixels."""


class RasterView(QWidget):
    """A raster plot of sensor, neuron and behaviour rows against time, one page at a time."""

    scrubbed = Signal(int)
    """Emitted with the timestep that is clicked or dragged to."""
    unit_selected = Signal(object)

    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        self.bands: list[RasterBand] = []
        self._page_inputs: tuple[Controller, Clip, slice, Sequence[Module]] | None = None
        self._frame = 0

    def show_frame(
        self,
        controller: Controller,
        clip: Clip,
        frame: int,
        active_frame_count: int,
        modules: Sequence[Module],
    ) -> None:
        """Show the page of `clip` that contains `frame`, with the cursor on that frame.

        The page is cut at `active_frame_count` frames, unless `frame` lies beyond that.
        """
        first_frame = frame // FRAMES_PER_PAGE * FRAMES_PER_PAGE
        page = slice(
            first_frame,
            min(
                first_frame + FRAMES_PER_PAGE,
                len(clip)
                if frame >= active_frame_count
                else max(active_frame_count, first_frame + 12),
                len(clip),
            ),
        )
        previous_source = self._page_inputs
        self._frame = frame
        if (
            not previous_source
            or previous_source[1] is not clip
            or previous_source[2] != page
            or previous_source[3] is not modules
        ):
            self._page_inputs = controller, clip, page, modules
            self._rebuild_bands()
        self.update()

    def _rebuild_bands(self) -> None:
        """Recompute the bands for the current page and theme, and the minimum height."""
        if self._page_inputs:
            controller, clip, page, modules = self._page_inputs
            self.bands = build_raster_bands(controller, clip, page, get_theme(), modules)
            band_heights = (
                len(band.labels) * (2 if band.units else MIN_ROW_HEIGHT) for band in self.bands
            )
            self.setMinimumHeight(
                round(self._scale * (AXIS_HEIGHT + sum(band_heights) + BAND_GAP * len(self.bands)))
            )

    @property
    def _scale(self) -> float:
        """The factor from unscaled pixels, which assume a 12-pixel font, to widget pixels."""
        return max(self.fontInfo().pixelSize() / 12, 0.8)

    def _get_unscaled_position(self, event: QMouseEvent) -> QPointF:
        return event.position() / self._scale

    def _compute_band_rects(self) -> list[QRectF]:
        """Return each band's rectangle in unscaled pixels. Neuron rows shrink before others."""
        left = 128.0
        top = float(AXIS_HEIGHT)
        available_height = self.height() / self._scale - AXIS_HEIGHT - BAND_GAP * len(self.bands)
        neuron_row_count = sum(len(band.units) for band in self.bands)
        other_row_count = sum(len(band.labels) for band in self.bands) - neuron_row_count
        row_height = min(
            max(available_height / (neuron_row_count + other_row_count), MIN_ROW_HEIGHT), 18
        )
        rects = []
        for band in self.bands:
            height = (
                min(available_height - row_height * other_row_count, row_height * neuron_row_count)
                if band.units
                else row_height * len(band.labels)
            )
            rects.append(QRectF(left, top, self.width() / self._scale - left - 6, height))
            top += height + BAND_GAP
        return rects

    def changeEvent(self, event: QEvent) -> None:
        """Rebuild the bands when the palette or the font changes."""
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._rebuild_bands()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the bands, their labels, the timestep axis and the cursor."""
        colours = get_theme()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), to_qcolor(colours.paper))
            if not self._page_inputs:
                return
            painter.scale(self._scale, self._scale)
            font = self.font()
            font.setPixelSize(MIN_ROW_HEIGHT)
            painter.setFont(font)
            controller, clip, page, _ = self._page_inputs
            steps = clip.steps[page]
            areas = self._compute_band_rects()
            frame_width = areas[0].width() / len(steps)
            for band, area in zip(self.bands, areas, strict=True):
                painter.drawImage(area, to_qimage(band.colours))
                row_height = area.height() / len(band.labels)
                painter.setPen(to_qcolor(colours.muted))
                names = (
                    band.labels if row_height >= 9 else [format_count(len(band.labels), "neuron")]
                )
                for index, name in enumerate(names):
                    label_rect = QRectF(
                        0,
                        area.y() + index * area.height() / len(names),
                        area.x() - 5,
                        area.height() / len(names),
                    )
                    painter.drawText(
                        label_rect,
                        Qt.AlignmentFlag.AlignRight
                        | Qt.AlignmentFlag.AlignVCenter
                        | Qt.TextFlag.TextDontClip,
                        name,
                    )
                painter.setPen(to_qcolor(colours.ink))
                for index, frame in (
                    zip(*band.states.nonzero(), strict=True)
                    if band.states is not None and frame_width >= 9
                    else ()
                ):
                    state = controller.interface.sensors[index].states[band.states[index, frame]]  # type: ignore[index]
                    cell = QRectF(
                        area.x() + frame * frame_width,
                        area.y() + index * row_height,
                        frame_width,
                        row_height,
                    )
                    painter.drawText(
                        cell,
                        Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip,
                        state if frame_width > 40 else state[0],
                    )
            painter.setPen(to_qcolor(colours.muted))
            painter.drawText(
                QRectF(0, 0, areas[0].x() - 5, AXIS_HEIGHT),
                Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter,
                "timestep",
            )
            for frame in range(
                0,
                len(steps),
                next(
                    (
                        stride
                        for stride in (1, 2, 5, 10, 25)
                        if stride * frame_width > 8 * len(str(steps[-1])) + 8
                    ),
                    50,
                ),
            ):
                painter.drawText(
                    QPointF(areas[0].x() + frame * frame_width + 1, AXIS_HEIGHT - 4),
                    str(steps[frame]),
                )
            painter.setPen(QPen(to_qcolor(colours.ink), 1.5))
            painter.drawRect(
                QRectF(
                    areas[0].x() + (self._frame - page.start) * frame_width,
                    AXIS_HEIGHT,
                    frame_width,
                    areas[-1].bottom() - AXIS_HEIGHT,
                )
            )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Show the row's label as a tooltip. A drag scrubs, and a press also selects a unit."""
        for band, area in (
            zip(self.bands, self._compute_band_rects(), strict=True) if self._page_inputs else ()
        ):
            if area.top() <= self._get_unscaled_position(event).y() < area.bottom():
                assert self._page_inputs
                steps = self._page_inputs[1].steps[self._page_inputs[2]]
                index = int(
                    (self._get_unscaled_position(event).y() - area.y())
                    / area.height()
                    * len(band.labels)
                )
                frame = min(
                    int(
                        (self._get_unscaled_position(event).x() - area.x())
                        / area.width()
                        * len(steps)
                    ),
                    len(steps) - 1,
                )
                QToolTip.showText(
                    event.globalPosition().toPoint(), format_tooltip(band.labels[index]), self
                )
                if event.buttons() and frame >= 0:
                    self.scrubbed.emit(int(steps[frame]))
                if event.type() == QEvent.Type.MouseButtonPress and band.units:
                    self.unit_selected.emit(band.units[index])
                return

    mousePressEvent = mouseMoveEvent


class ActivityTab(QWidget):
    """A scrollable `RasterView` beside its legend."""

    def __init__(self) -> None:
        super().__init__()
        self.raster_view = RasterView()
        legend = Legend(is_vertical=True)
        scroll_area = set_properties(
            QScrollArea(),
            widgetResizable=True,
            frameShape=QFrame.Shape.NoFrame,
            widget=self.raster_view,
        )
        legend.show_entries(
            lambda theme: [
                make_patch_entry(hex_colour, name)
                for hex_colour, name in build_raster_legend(theme)
            ]
        )
        self.setLayout(make_row(scroll_area, legend, expanding=scroll_area, margin=2))
