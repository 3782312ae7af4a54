"""Rendering a `Sketch` with vispy, for sketches with too many shapes for Qt to draw quickly.

All shapes are drawn in one OpenGL call, as quadrilaterals (quads) in painting order. A line or a
disc is the part of its quad within some distance of a segment, which the fragment shader
anti-aliases.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from PySide6.QtGui import QOffscreenSurface, QOpenGLContext
from vispy import app, gloo

from antlab.core.drawing.sketch import Discs, Lines, Polygons, Shape
from antlab.core.jit.arrays import Array, Floats
from antlab.views.widgets.painting import compute_line_scale

VERTEX_SHADER = """
uniform vec2 size;
attribute vec4 position;  // xy: widget pixels; zw: along and across the segment, from its middle
attribute vec4 shape;  // half the segment's length, and the outer and inner radius
attribute vec4 colour;
varying vec2 v_local;
varying vec3 v_shape;
varying vec4 v_colour;
void main() {
    v_local = position.zw;
    v_shape = shape.xyz;
    v_colour = colour;
    gl_Position = vec4(vec2(2.0, -2.0) * (position.xy / size - 0.5), 0.0, 1.0);
}
"""
FRAGMENT_SHADER = """
uniform float pixel_ratio;
varying vec2 v_local;
varying vec3 v_shape;
varying vec4 v_colour;
void main() {
    float dist = length(vec2(max(abs(v_local.x) - v_shape.x, 0.0), v_local.y));
    vec2 inside = clamp(vec2(v_shape.y - dist, dist - v_shape.z) * pixel_ratio + 0.5, 0.0, 1.0);
    gl_FragColor = vec4(v_colour.rgb, v_colour.a * (inside.x + inside.y - 1.0));
}
"""
BLEND_FUNCTION = ("src_alpha", "one_minus_src_alpha", "zero", "one")
QUAD_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], np.float32)
QUAD_INDICES = np.array([0, 1, 2, 0, 2, 3], np.uint32)
PROBE_COLOUR = "#00ff00"
UNBOUNDED_RADIUS = 1e6  # an outer radius so large that the whole quad is filled


@lru_cache(maxsize=1024)
def _parse_rgba(colour: str) -> tuple[float, ...]:
    """Return the four channels, from 0 to 1, of `colour` given as #rrggbb or #rrggbbaa."""
    return tuple(byte / 255 for byte in bytes.fromhex(colour[1:].ljust(8, "f")))


def _convert_to_quads(shapes: Iterable[Shape], scale: float) -> tuple[Floats, Floats]:
    """Return the points and the styles of the quads that draw `shapes`, at `scale` pixels per unit.

    The points have shape (quad, 4, 2), in sketch units; a segment uses only the middle two. The
    styles have shape (quad, 6): the outer and inner radius in pixels, and RGBA.
    """
    points: list[Array] = []
    styles = []
    half_width_scale = compute_line_scale(scale) / 2

    def add_quads(
        corners: Array, outer_radius: float, inner_radius: float, colour: str | None
    ) -> None:
        if colour:
            points.append(corners)
            styles.append((outer_radius, inner_radius, *_parse_rgba(colour)))

    def add_lines(paths: Array, width: float, colour: str | None) -> None:
        if colour:
            end_indices = np.add.outer(np.arange(paths.shape[1] - 1), (0, 0, 1, 1))
            add_quads(
                paths[:, end_indices].reshape(-1, 4, 2),
                width * half_width_scale,
                -UNBOUNDED_RADIUS,
                colour,
            )

    for shape in shapes:
        if isinstance(shape, Polygons):
            add_quads(shape.corners, UNBOUNDED_RADIUS, -UNBOUNDED_RADIUS, shape.fill)
            add_lines(shape.corners[:, [0, 1, 2, 3, 0]], shape.width, shape.stroke)
        elif isinstance(shape, Discs):
            centres = shape.centres[:, None].repeat(4, axis=1)
            radius, half_stroke = shape.radius * scale, shape.width * half_width_scale
            add_quads(centres, radius, -UNBOUNDED_RADIUS, shape.fill)
            add_quads(centres, radius + half_stroke, radius - half_stroke, shape.stroke)
        elif isinstance(shape, Lines):
            add_lines(shape.points, shape.width, shape.stroke)
    return np.concatenate(points), np.repeat(styles, list(map(len, points)), axis=0)


def _make_vertices(points: Floats, styles: Floats) -> Array:
    """Return the vertex data, shape (quad, corner, attribute, 4), for `points` in pixels.

    A polygon keeps its corners. A segment gets a quad just large enough for its outer radius.
    """
    vertices = np.zeros((len(points), 4, 3, 4), np.float32)
    is_segment = (styles[:, 0] < UNBOUNDED_RADIUS)[:, None, None]
    segment_vector = points[:, 2] - points[:, 1]
    length = np.hypot(*segment_vector.T)
    direction = np.where(
        length[:, None] > 0, segment_vector / np.maximum(length, 1e-9)[:, None], (1, 0)
    )
    extent = styles[:, 0] + 1
    local = QUAD_CORNERS * np.column_stack([length / 2 + extent, extent])[:, None]
    rotated = local[..., :1] * direction[:, None] + local[..., 1:] * (
        direction[:, None, ::-1] * (-1, 1)
    )
    vertices[:, :, 0, :2] = np.where(
        is_segment, (points[:, 1] + segment_vector / 2)[:, None] + rotated, points
    )
    vertices[:, :, 0, 2:] = local * is_segment
    vertices[:, :, 1, :3] = np.column_stack([length / 2, styles[:, :2]])[:, None]
    vertices[:, :, 2] = styles[:, None, 2:]
    return vertices


class SketchCanvas(app.Canvas):  # type: ignore[misc]
    """A vispy canvas that draws solid lines, discs and four-cornered polygons, but no text."""

    def __init__(self, get_scene: Any) -> None:
        """Create a canvas. `get_scene()` must return (shapes, scale, offset, background colour)."""
        super().__init__(app="pyside6", autoswap=False)  # Qt swaps the buffers
        self._get_scene = get_scene
        self._program = gloo.Program(VERTEX_SHADER, FRAGMENT_SHADER)
        vertex_fields = [(name, np.float32, 4) for name in ("position", "shape", "colour")]
        self._vertex_dtype = np.dtype(vertex_fields)
        self._vertex_buffer = gloo.VertexBuffer(np.zeros(4, self._vertex_dtype))
        self._index_buffer = gloo.IndexBuffer(QUAD_INDICES)

    def on_draw(self, event: Any) -> None:
        """Fetch the current scene, and draw it."""
        shapes, scale, offset, background = self._get_scene()
        self.context.set_viewport(0, 0, *self.physical_size)
        self.context.set_state(depth_test=False, blend=True, blend_func=BLEND_FUNCTION)
        self.context.clear(color=background)
        if not shapes:
            return
        points, styles = _convert_to_quads(shapes, scale)
        vertices = _make_vertices(points * scale + offset, styles)
        self._vertex_buffer.set_data(vertices.reshape(-1).view(self._vertex_dtype))
        self._index_buffer.set_data(
            (4 * np.arange(len(points), dtype=np.uint32)[:, None] + QUAD_INDICES).ravel()
        )
        self._program.bind(self._vertex_buffer)
        self._program["size"] = self.native.width(), self.native.height()
        self._program["pixel_ratio"] = self.native.devicePixelRatioF()
        self._program.draw("triangles", self._index_buffer)


def _can_create_context() -> bool:
    context = QOpenGLContext()
    surface = QOffscreenSurface()
    surface.create()
    is_current = context.create() and context.makeCurrent(surface)
    if is_current:
        context.doneCurrent()
    return is_current


def can_use_opengl() -> bool:
    """Return whether vispy can draw, by rendering a test square on a separate canvas.

    A canvas that fails would blank its whole window. Creating a context is not proof enough, since
    Qt may have its own software OpenGL that vispy cannot find.
    """
    if not _can_create_context():
        return False
    square = Polygons(np.array([QUAD_CORNERS], float) * 100, PROBE_COLOUR)
    canvas = SketchCanvas(lambda: ([square], 1.0, 0.0, "#000000"))
    canvas.events.draw.print_callback_errors = "never"
    canvas.native.resize(8, 8)
    try:
        image = canvas.native.grabFramebuffer()
    except RuntimeError, OSError, AttributeError:  # vispy or ctypes found no OpenGL function
        return False
    finally:
        canvas.native.deleteLater()
    return bool(not image.isNull() and image.pixelColor(4, 4).name() == PROBE_COLOUR)
