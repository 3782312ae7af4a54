"""A picture as a list of shapes. x increases rightwards and y downwards.

Line widths are in points. All other lengths are in the sketch's own units.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from textwrap import wrap
from typing import Any, Literal, NamedTuple

import numpy as np

from antlab.core.drawing.theme import Theme
from antlab.core.jit.arrays import Array, Bytes, Floats

SQUARE_OUTLINE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], float)
DIAMOND_OUTLINE = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)], float)


class Polygons(NamedTuple):
    """Closed shapes, all with the same number of corners."""

    corners: Floats
    """Shape (polygon_count, corner_count, 2)."""
    fill: str | None
    stroke: str | None = None
    width: float = 1


class Discs(NamedTuple):
    """Circles of one `radius` about `centres`, which has shape (disc_count, 2)."""

    centres: Floats
    radius: float
    fill: str | None
    stroke: str | None = None
    width: float = 1


class Lines(NamedTuple):
    """Open paths, all with the same number of points."""

    points: Floats
    """Shape (line_count, point_count, 2)."""
    stroke: str
    width: float = 1
    dashed: bool = False


class Text(NamedTuple):
    """One line of text, centred vertically on `y` and aligned to `x` by `anchor`."""

    x: float
    y: float
    text: str
    height: float
    colour: str
    anchor: Literal["left", "centre", "right"] = "centre"
    bold: bool = False
    halo: str | None = None
    """The colour of a background patch, for text that overlaps other shapes."""


class Pixels(NamedTuple):
    """An image, stretched over a rectangle."""

    colours: Bytes
    """RGB values, shape (row_count, column_count, 3)."""
    left: float
    top: float
    width: float
    height: float


Shape = Polygons | Discs | Lines | Text | Pixels


@dataclass
class Sketch:
    """Shapes in a rectangle, drawn in order."""

    left: float
    top: float
    width: float
    height: float
    shapes: list[Shape] = field(default_factory=list)
    spots: dict[int, tuple[float, float]] = field(default_factory=dict)
    """The (x, y) position of each selectable item, by its number."""
    reach: float = 1
    """The maximum distance from a click to the spot that it selects."""
    backdrop: int = 0
    """The number of leading shapes that a renderer may cache while `backdrop_key` is equal."""
    backdrop_key: object = None
    """A value that changes whenever the first `backdrop` shapes do."""

    def add(self, *shapes: Shape) -> None:
        """Append `shapes` above the existing ones, skipping those that have no geometry."""
        self.shapes += [shape for shape in shapes if isinstance(shape, Text) or len(shape[0])]

    def add_sketch(self, other: Sketch, x: float, y: float, scale: float = 1) -> None:
        """Append the shapes of `other`, multiplied by `scale` and then moved by (`x`, `y`)."""
        offset = np.array([x, y])
        for shape in other.shapes:
            if isinstance(shape, Text):
                position = x + shape.x * scale, y + shape.y * scale
                self.add(shape._replace(x=position[0], y=position[1], height=shape.height * scale))
            elif isinstance(shape, Pixels):
                area = np.array(shape[1:]) * scale + (x, y, 0, 0)
                self.add(Pixels(shape.colours, *area.tolist()))
            elif isinstance(shape, Polygons):
                self.add(shape._replace(corners=shape.corners * scale + offset))
            elif isinstance(shape, Discs):
                centres = shape.centres * scale + offset
                self.add(shape._replace(centres=centres, radius=shape.radius * scale))
            else:
                self.add(shape._replace(points=shape.points * scale + offset))

    def find_nearest_spot(self, x: float, y: float) -> int | None:
        """Return the number of the nearest spot within `reach` of (`x`, `y`), or None."""
        distances = {
            number: np.hypot(spot_x - x, spot_y - y)
            for number, (spot_x, spot_y) in self.spots.items()
        }
        return min(
            (number for number, distance in distances.items() if distance <= self.reach),
            key=distances.__getitem__,
            default=None,
        )


def to_points(values: Any) -> Floats:
    """Return `values`, one (x, y) point or many, as a float array of shape (point_count, 2)."""
    return np.asarray(values, float).reshape(-1, 2)


def repeat_outline(outline: Array, centres: Any, scale: Any = 1.0) -> Floats:
    """Return a copy of `outline`, multiplied by `scale`, about each of `centres`.

    The shape is (centre_count, corner_count, 2).
    """
    return to_points(centres)[:, None] + outline * scale


def rotate_outline(outline: Array, heading: int) -> Floats:
    """Return `outline`, which points north, rotated clockwise by `heading` quarter turns."""
    for _ in range(heading):
        outline = outline[..., ::-1] * (-1, 1)
    return outline


def make_rectangle(left: float, top: float, width: float, height: float) -> Floats:
    """Return the corners of a rectangle for `Polygons`, shape (1, 4, 2)."""
    return repeat_outline(
        SQUARE_OUTLINE, (left + width / 2, top + height / 2), np.array([width, height]) / 2
    )


def estimate_text_width(text: str) -> float:
    """Return the approximate width of `text`, in multiples of its height."""
    return 0.56 * len(text)


def make_curves(starts: Any, ends: Any, point_count: int = 18) -> Floats:
    """Return S-curves from `starts` to `ends` that are horizontal at both ends.

    The shape is (curve_count, point_count, 2). `starts` and `ends` are broadcast together.
    """
    starts, ends = np.broadcast_arrays(to_points(starts), to_points(ends))
    t = np.linspace(0, 1, point_count)
    fractions = np.column_stack([t, t * t * (3 - 2 * t)])
    return np.asarray(starts[:, None] + (ends - starts)[:, None] * fractions)


def make_crosses(centres: Any, radius: float, colour: str, width: float = 1.5) -> Lines:
    """Return an × about each of `centres`, extending `radius` along both axes."""
    arms = np.array([[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]])
    return Lines(
        np.concatenate([repeat_outline(arm, centres, radius) for arm in arms]), colour, width
    )


LegendEntry = tuple[Sketch, str]
"""An icon, as a sketch of one square unit, and its label."""


def make_disc_entry(colour: str, radius: float, label: str) -> LegendEntry:
    """Return a legend entry whose icon is a disc."""
    return Sketch(0, 0, 1, 1, [Discs(to_points((0.5, 0.5)), radius, colour)]), label


def make_line_entry(colour: str, label: str, dashed: bool = False, width: float = 2) -> LegendEntry:
    """Return a legend entry whose icon is a horizontal line."""
    return Sketch(
        0, 0, 1, 1, [Lines(to_points([(0, 0.5), (1, 0.5)])[None], colour, width, dashed)]
    ), label


def make_patch_entry(colour: str, label: str) -> LegendEntry:
    """Return a legend entry whose icon is a filled rectangle."""
    return Sketch(0, 0, 1, 1, [Polygons(make_rectangle(0, 0.2, 1, 0.6), colour)]), label


def wrap_caption(caption: str, width: float) -> list[str]:
    """Split `caption` into lines for a picture that is `width` text heights wide."""
    return wrap(caption, int((width - 2) / estimate_text_width(" ")))


def with_footer(
    sketch: Sketch,
    caption: str,
    legend: Sequence[LegendEntry],
    theme: Theme,
    min_line_count: int = 0,
    relative_width: int = 62,
) -> Sketch:
    """Return a copy of `sketch` with `caption` and `legend` below it, for export.

    The caption takes at least `min_line_count` lines. `relative_width` is the sketch's width in
    text heights, which determines the text size.
    """
    text_height = sketch.width / relative_width
    bottom = sketch.top + sketch.height
    result = replace(sketch, shapes=list(sketch.shapes))
    result.add(
        Polygons(make_rectangle(sketch.left, bottom, sketch.width, sketch.width), theme.paper)
    )
    left = sketch.left + text_height
    y = bottom + text_height
    caption_lines = wrap_caption(caption, relative_width)
    for line in caption_lines + [""] * (min_line_count - len(caption_lines)):
        result.add(Text(left, y, line, text_height, theme.ink, "left"))
        y += 1.4 * text_height
    x = left
    for icon, label in legend:
        entry_width = text_height * (2.6 + estimate_text_width(label))
        if x > left and x + entry_width > sketch.left + sketch.width:
            x, y = left, y + 1.5 * text_height
        result.add_sketch(icon, x, y - 0.6 * text_height, 1.2 * text_height)
        result.add(Text(x + 1.5 * text_height, y, label, text_height, theme.muted, "left"))
        x += entry_width
    result.height = y + text_height - sketch.top
    return result
