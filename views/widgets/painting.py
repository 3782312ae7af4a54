"""Rendering a `Sketch` with `QPainter`."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen, QPolygonF

from antlab.core.drawing.sketch import Discs, Lines, Pixels, Polygons, Shape, Sketch, Text
from antlab.views.widgets.style import to_qcolor

ANCHOR_FRACTIONS = {"left": 0.0, "centre": 0.5, "right": 1.0}
MIN_FONT_SIZE, MAX_FONT_SIZE = 5, 40  # pixels


def to_qimage(colours: np.ndarray) -> QImage:
    """Return a `QImage` copy of `colours`, shape (row, column, 3), uint8 RGB."""
    pixels = np.ascontiguousarray(colours)
    return QImage(
        pixels.data,
        pixels.shape[1],
        pixels.shape[0],
        pixels.strides[0],
        QImage.Format.Format_RGB888,
    ).copy()


def compute_fit_transform(sketch: Sketch, area: QRectF) -> tuple[float, np.ndarray]:
    """Return the scale and the (x, y) offset that fit and centre `sketch` in `area`.

    A sketch point maps to `point * scale + offset`, in pixels.
    """
    scale = max(min(area.width() / sketch.width, area.height() / sketch.height), 1e-6)
    centre = np.array([sketch.left + sketch.width / 2, sketch.top + sketch.height / 2])
    return scale, np.array([area.center().x(), area.center().y()]) - centre * scale


def _make_pen(stroke: str | None, width: float, dashed: bool = False) -> QPen:
    if not stroke:
        return QPen(Qt.PenStyle.NoPen)
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return QPen(to_qcolor(stroke), width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def compute_line_scale(scale: float) -> float:
    """Return the line width factor for `scale` pixels per unit. It is a capped square root."""
    return float(min(scale / 12, 3) ** 0.5)


def _paint_text(painter: QPainter, text: Text, scale: float, offset: np.ndarray) -> None:
    font = painter.font()
    font.setPixelSize(min(max(round(text.height * scale), MIN_FONT_SIZE), MAX_FONT_SIZE))
    font.setBold(text.bold)
    painter.setFont(font)
    metrics = painter.fontMetrics()
    text_width = metrics.horizontalAdvance(text.text)
    x = text.x * scale + offset[0] - ANCHOR_FRACTIONS[text.anchor] * text_width
    y = text.y * scale + offset[1]
    if text.halo:
        halo_height = 1.2 * font.pixelSize()
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(to_qcolor(text.halo))
        painter.drawRoundedRect(
            QRectF(
                x - 0.15 * halo_height,
                y - halo_height / 2,
                text_width + 0.3 * halo_height,
                halo_height,
            ),
            2,
            2,
        )
    painter.setPen(to_qcolor(text.colour))
    painter.drawText(QPointF(x, y + metrics.capHeight() / 2), text.text)


def paint_sketch(
    painter: QPainter, sketch: Sketch, area: QRectF, shapes: Iterable[Shape] | None = None
) -> None:
    """Draw `sketch` fitted to `area`. If `shapes` is given, draw only those shapes."""
    scale, offset = compute_fit_transform(sketch, area)
    width_factor = compute_line_scale(scale)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for shape in sketch.shapes if shapes is None else shapes:
        if isinstance(shape, Polygons | Discs):
            painter.setPen(_make_pen(shape.stroke, shape.width * width_factor))
            painter.setBrush(to_qcolor(shape.fill) if shape.fill else Qt.BrushStyle.NoBrush)
        if isinstance(shape, Polygons):
            for corners in (shape.corners * scale + offset).tolist():
                painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in corners]))
        elif isinstance(shape, Discs):
            for x, y in (shape.centres * scale + offset).tolist():
                painter.drawEllipse(QPointF(x, y), shape.radius * scale, shape.radius * scale)
        elif isinstance(shape, Lines):
            painter.setPen(_make_pen(shape.stroke, shape.width * width_factor, shape.dashed))
            for line in (shape.points * scale + offset).tolist():
                painter.drawPolyline([QPointF(x, y) for x, y in line])
        elif isinstance(shape, Pixels):
            x, y = np.array([shape.left, shape.top]) * scale + offset
            area = QRectF(x, y, shape.width * scale, shape.height * scale)
            image = to_qimage(shape.colours)
            device_size = (area.size() * painter.device().devicePixelRatioF()).toSize()
            if device_size.width() < image.width() and device_size.height() < image.height():
                # The painter's nearest-neighbour downscaling would drop thin lines.
                image = image.scaled(device_size, mode=Qt.TransformationMode.SmoothTransformation)
            painter.drawImage(area, image)
        else:
            _paint_text(painter, shape, scale, offset)
    painter.restore()
