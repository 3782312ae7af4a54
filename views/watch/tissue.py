"""A 3-D or flat view of the tissue, with orbiting, zooming and picking by mouse."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from antlab.core.drawing.lattice.layers import sketch_lattice
from antlab.core.drawing.lattice.projection import Viewpoint
from antlab.core.drawing.lattice.snapshot import LatticeDiagram
from antlab.core.drawing.sketch import Sketch, Text
from antlab.core.drawing.theme import Theme
from antlab.views.widgets.canvas import SketchCanvas
from antlab.views.widgets.painting import compute_fit_transform, paint_sketch
from antlab.views.widgets.sketch import MAX_ZOOM, SketchView, compute_zoom_factor
from antlab.views.widgets.style import get_theme

MIN_SKETCH_SIZE = (39, 19)  # (width, height) in text heights
DEGREES_PER_PIXEL = 0.4


class _TextOverlay(QWidget):
    """A transparent widget above the OpenGL canvas, painted by `draw`."""

    def __init__(self, parent: QWidget, draw: Callable[[QPainter], None]) -> None:
        super().__init__(parent)
        self._draw = draw

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._draw(painter)


class TissueView(SketchView):
    """A view of a `LatticeDiagram`. With OpenGL, vispy draws the shapes and Qt only the text."""

    viewpoint_changed = Signal()

    def __init__(self, use_opengl: bool) -> None:
        super().__init__(zoomable=True)
        self.viewpoint = Viewpoint()
        self.diagram: LatticeDiagram | None = None
        self._hovered_unit: int | None = None
        self.canvas = SketchCanvas(self._get_canvas_scene) if use_opengl else None
        self._overlay_widgets: list[QWidget] = []
        if self.canvas:
            self.canvas.native.setParent(self)
            self._overlay_widgets = [self.canvas.native, _TextOverlay(self, self._paint_text)]
        for widget in self._overlay_widgets:
            widget.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def show_diagram(self, diagram: LatticeDiagram) -> None:
        """Draw `diagram`, and reset the viewpoint if the lattice's size has changed."""
        is_new_size = self.diagram is None or self.diagram.size != diagram.size
        self.diagram = diagram
        if is_new_size:
            self.reset_view()
        self.show_sketch(self._make_lattice_sketch)

    def update_viewpoint(self, **changes: Any) -> None:
        """Set the `Viewpoint` fields named in `changes`, redraw, and emit `viewpoint_changed`."""
        self.viewpoint = self.viewpoint._replace(**changes)
        self.redraw()
        self.viewpoint_changed.emit()

    def reset_view(self) -> None:
        """Restore the default angles, zoom, pan, spread and layers, keeping the 2-D setting."""
        self.update_viewpoint(**Viewpoint(is_flat=self.viewpoint.is_flat)._asdict())

    def redraw(self) -> None:
        """Discard the cached sketch, and schedule a repaint of the canvas and text too."""
        super().redraw()
        for widget in self._overlay_widgets:
            widget.update()

    def handle_drag(self, delta: QPointF, event: QMouseEvent) -> None:
        """Orbit by `delta` pixels. Pan instead with a modifier or another button, or in 2-D."""
        viewpoint = self.viewpoint
        is_unmodified = event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers()
        if is_unmodified and not viewpoint.is_flat:
            self.update_viewpoint(
                azimuth=viewpoint.azimuth - DEGREES_PER_PIXEL * delta.x(),
                elevation=min(max(viewpoint.elevation + DEGREES_PER_PIXEL * delta.y(), 8), 88),
            )
        elif self.sketch:
            self.update_viewpoint(
                pan=tuple(
                    (
                        viewpoint.pan + self.map_to_sketch(delta) - self.map_to_sketch(QPointF())
                    ).tolist()
                )
            )

    def handle_hover(self, spot_id: int | None, event: QMouseEvent) -> None:
        """Show the tooltip of the neuron `spot_id`, and highlight its field."""
        super().handle_hover(spot_id, event)
        self._set_hovered_unit(spot_id)

    def leaveEvent(self, event: QEvent) -> None:
        """Clear the hover highlight."""
        self._set_hovered_unit(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom the lattice about the pointer. The text keeps its size."""
        if sketch := self.sketch:
            viewpoint = self.viewpoint
            zoom = min(max(viewpoint.zoom * compute_zoom_factor(event), 0.5), MAX_ZOOM)
            pointer = (
                self.map_to_sketch(event.position()) - np.array([sketch.width, sketch.height]) / 2
            )
            self.update_viewpoint(
                zoom=zoom,
                pan=tuple((pointer + (viewpoint.pan - pointer) * zoom / viewpoint.zoom).tolist()),
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Resize the canvas and the text overlay to cover the widget."""
        for widget in self._overlay_widgets:
            widget.setGeometry(self.rect())
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint with Qt if there is no OpenGL canvas."""
        if not self.canvas:
            super().paintEvent(event)

    def _set_hovered_unit(self, spot_id: int | None) -> None:
        if spot_id != self._hovered_unit:
            self._hovered_unit = spot_id
            self.redraw()

    def _make_lattice_sketch(self, theme: Theme) -> Sketch:
        assert self.diagram
        size = self.compute_size_in_text_heights(MIN_SKETCH_SIZE)
        return sketch_lattice(self.diagram, theme, self.viewpoint, size, self._hovered_unit)

    def _get_canvas_scene(self) -> tuple[Any, ...]:
        """Return (shapes, scale, offset, background colour) for `SketchCanvas`."""
        sketch = self.sketch or Sketch(0, 0, 1, 1)
        return sketch.shapes, *compute_fit_transform(sketch, self.target_rect), get_theme().paper

    def _paint_text(self, painter: QPainter) -> None:
        if sketch := self.sketch:
            text_shapes = (shape for shape in sketch.shapes if isinstance(shape, Text))
            paint_sketch(painter, sketch, self.target_rect, text_shapes)
