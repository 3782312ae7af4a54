"""A widget that shows a `Sketch`, with zooming, panning and hit testing."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from antlab.core.drawing.sketch import Sketch
from antlab.core.drawing.theme import Theme
from antlab.views.widgets.common import format_tooltip
from antlab.views.widgets.painting import compute_fit_transform, paint_sketch
from antlab.views.widgets.style import get_theme, to_qcolor

MARGIN = 4
DRAG_THRESHOLD = 4  # in pixels; a longer movement is a drag, not a click
MAX_ZOOM = 20.0
ZOOM_TOOLTIP = "Scroll to zoom, drag to pan, and double-click to see it all."


def compute_zoom_factor(event: QWheelEvent) -> float:
    """Return the factor by which the wheel `event` multiplies the zoom: 1.2 per notch."""
    return float(1.2 ** (event.angleDelta().y() / 120))


class SketchView(QWidget):
    """A view of the sketch that a callback returns. The callback is called lazily, and cached.

    A spot is a numbered point of the sketch that can be clicked or hovered over, usually a unit.
    """

    spot_clicked = Signal(object)
    """Emitted with the ID of the spot that is clicked, or None if none is near."""
    square_pressed = Signal(int, int, bool)
    """Emitted with the x and y of the unit square under the pressed pointer, and True in a drag."""

    def __init__(self, zoomable: bool = False) -> None:
        super().__init__(mouseTracking=True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(80, 80)
        self.describe_spot: Callable[[int], str] | None = None
        """A callback that returns the tooltip for a spot's ID."""
        self._is_zoomable = zoomable
        self.zoom = 1.0
        self._anchor = np.full(2, 0.5)
        """The fixed point of the zoom, as fractions of the width and the height."""
        self._click_position: QPointF | None = None
        """Where the button was pressed, or None once it is released or the click becomes a drag."""
        self._last_drag_position = QPointF()
        self._make_sketch: Callable[[Theme], Sketch] | None = None
        self._cached_sketch: Sketch | None = None
        self._backdrop_cache: tuple[object, QPixmap] | None = None

    def show_sketch(self, make_sketch: Callable[[Theme], Sketch] | None) -> None:
        """Show the result of `make_sketch(theme)`, or an empty view if None."""
        self._make_sketch = make_sketch
        self.redraw()

    def redraw(self) -> None:
        """Discard the cached sketch, and schedule a repaint."""
        self._cached_sketch = None
        self.update()

    @property
    def sketch(self) -> Sketch | None:
        """The current sketch, created on first access, or None if there is no callback."""
        if self._cached_sketch is None and self._make_sketch:
            self._cached_sketch = self._make_sketch(get_theme())
        return self._cached_sketch

    @property
    def target_rect(self) -> QRectF:
        """The rectangle that the sketch is fitted to. When zoomed in, it exceeds the widget."""
        size = self._get_content_size()
        corner = MARGIN - self._anchor * size * (self.zoom - 1)
        return QRectF(*corner.tolist(), *(size * self.zoom).tolist())

    def compute_size_in_text_heights(self, min_size: tuple[float, float]) -> tuple[float, float]:
        """Return the view's (width, height) in text heights, at least `min_size`.

        The text height is normally the font's. It shrinks if `min_size` would not fit, and grows up
        to 2.5 times in a large view.
        """
        size = self._get_content_size()
        font_height = self.fontInfo().pixelSize()
        max_text_height = (size / min_size).min()
        width, height = size / min(
            max_text_height, max(font_height, min(0.72 * max_text_height, 2.5 * font_height))
        )
        return float(width), float(height)

    def make_visible_sketch(self, theme: Theme) -> Sketch:
        """Return a new sketch in the colours of `theme`, with bounds cut to the visible part."""
        assert self._make_sketch
        sketch = self._make_sketch(theme)
        top_left = np.array([sketch.left, sketch.top])
        bottom_right = top_left + np.array([sketch.width, sketch.height])
        low = np.maximum(self.map_to_sketch(QPointF()), top_left)
        high = np.minimum(self.map_to_sketch(QPointF(self.width(), self.height())), bottom_right)
        sketch.left, sketch.top = low
        sketch.width, sketch.height = high - low
        return sketch

    def map_to_widget(self, x: float, y: float) -> QPointF:
        """Return the widget position, in pixels, of the sketch point (`x`, `y`)."""
        assert self.sketch
        scale, offset = compute_fit_transform(self.sketch, self.target_rect)
        return QPointF(*(np.array([x, y]) * scale + offset))

    def map_to_sketch(self, point: QPointF) -> np.ndarray:
        """Return the sketch coordinates, shape (2,), of the widget position `point`."""
        assert self.sketch
        scale, offset = compute_fit_transform(self.sketch, self.target_rect)
        return np.asarray((np.array([point.x(), point.y()]) - offset) / scale).clip(-1e6, 1e6)

    def reset_view(self) -> None:
        """Reset the zoom, so that the whole sketch is visible."""
        self.zoom = 1
        self.update()

    def handle_drag(self, delta: QPointF, event: QMouseEvent) -> None:
        """Pan by `delta` pixels if zoomed in. Subclasses override this to handle drags."""
        if self.zoom > 1:
            shift = np.array([delta.x(), delta.y()]) / (self._get_content_size() * (self.zoom - 1))
            self._anchor = (self._anchor - shift).clip(0, 1)
            self.update()

    def handle_hover(self, spot_id: int | None, event: QMouseEvent) -> None:
        """Show the tooltip of the spot `spot_id` at the pointer, or hide it if None."""
        if self.describe_spot:
            tooltip = "" if spot_id is None else format_tooltip(self.describe_spot(spot_id))
            QToolTip.showText(event.globalPosition().toPoint(), tooltip, self)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the cached backdrop, and then the remaining shapes."""
        sketch = self.sketch
        with QPainter(self) as painter:
            if sketch and sketch.backdrop:
                painter.drawPixmap(0, 0, self._get_backdrop_pixmap(sketch))
            else:
                painter.fillRect(self.rect(), to_qcolor(get_theme().paper))
            if sketch:
                paint_sketch(painter, sketch, self.target_rect, sketch.shapes[sketch.backdrop :])

    def changeEvent(self, event: QEvent) -> None:
        """Redraw when the palette or the font changes."""
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Redraw, since the sketch may depend on `compute_size_in_text_heights`."""
        self.redraw()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom about the pointer, if the view is zoomable."""
        if not self._is_zoomable:
            event.ignore()
            return
        pointer = (
            np.array([event.position().x(), event.position().y()]) - MARGIN
        ) / self._get_content_size()
        point_under_pointer = (pointer + self._anchor * (self.zoom - 1)) / self.zoom
        self.zoom = min(max(self.zoom * compute_zoom_factor(event), 1), MAX_ZOOM)
        if self.zoom > 1:
            self._anchor = ((point_under_pointer * self.zoom - pointer) / (self.zoom - 1)).clip(
                0, 1
            )
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Record the start of a click or a drag, and emit `square_pressed`."""
        self._click_position = self._last_drag_position = event.position()
        self._emit_square_pressed(event, False)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Reset the zoom, or treat the event as a press if the view is not zoomable."""
        if self._is_zoomable:
            self.reset_view()
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Handle a drag and emit `square_pressed` while a button is down; else handle hovering."""
        if event.buttons():
            if (
                self._click_position is not None
                and (event.position() - self._click_position).manhattanLength() > DRAG_THRESHOLD
            ):
                self._click_position = None
            if self._click_position is None:
                self.handle_drag(event.position() - self._last_drag_position, event)
                self._last_drag_position = event.position()
            self._emit_square_pressed(event, True)
        elif self.sketch:
            self.handle_hover(
                self.sketch.find_nearest_spot(*self.map_to_sketch(event.position())), event
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Emit `spot_clicked` after a left click that did not become a drag."""
        if (
            self._click_position is not None
            and self.sketch
            and event.button() == Qt.MouseButton.LeftButton
        ):
            self.spot_clicked.emit(
                self.sketch.find_nearest_spot(*self.map_to_sketch(event.position()))
            )
        self._click_position = None

    def _get_content_size(self) -> np.ndarray:
        """Return the widget's (width, height) in pixels, without the margins."""
        return np.maximum(np.array([self.width(), self.height()], float) - 2 * MARGIN, 1)

    def _emit_square_pressed(self, event: QMouseEvent, is_drag: bool) -> None:
        if self.sketch and event.buttons() & Qt.MouseButton.LeftButton:
            x, y = self.map_to_sketch(event.position())
            self.square_pressed.emit(int(x // 1), int(y // 1), is_drag)

    def _get_backdrop_pixmap(self, sketch: Sketch) -> QPixmap:
        """Return a cached pixmap of the static shapes of `sketch`, rendering it if it is stale."""
        cache_key = (sketch.backdrop_key, self.target_rect, self.devicePixelRatioF(), get_theme())
        if not self._backdrop_cache or self._backdrop_cache[0] != cache_key:
            pixmap = QPixmap(self.size() * self.devicePixelRatioF())
            pixmap.setDevicePixelRatio(self.devicePixelRatioF())
            pixmap.fill(to_qcolor(get_theme().paper))
            with QPainter(pixmap) as painter:
                paint_sketch(painter, sketch, self.target_rect, sketch.shapes[: sketch.backdrop])
            self._backdrop_cache = cache_key, pixmap
        return self._backdrop_cache[1]
