"""Draws a board's grid from its task's palette. One square is one sketch unit wide."""

from typing import Any

import numpy as np

from antlab.core.base.boards import HEADINGS, Square
from antlab.core.base.grid_task import GridTask
from antlab.core.drawing.sketch import (
    SQUARE_OUTLINE,
    Discs,
    Lines,
    Pixels,
    Polygons,
    Sketch,
    make_crosses,
    make_rectangle,
    repeat_outline,
    rotate_outline,
    to_points,
)
from antlab.core.drawing.theme import Theme, blend_colours, to_rgb
from antlab.core.jit.arrays import Array, Bytes

MAX_DETAILED_SIZE = 40  # in squares; larger worlds are drawn as pixels
ARROW = np.array(
    [(0, -0.36), (0.3, 0), (0.12, 0), (0.12, 0.34), (-0.12, 0.34), (-0.12, 0), (-0.3, 0)]
)
CROSS_RADIUS = 0.17


def compute_trail_segments(task: GridTask[Any], starts: Array, ends: Array, size: int) -> Array:
    """Return the line segments for moves from `starts` to `ends`, shape (segment_count, 2, 2).

    A move that wraps around the board's edge gives two half-length segments, one at each edge.
    """
    moves = task.compute_displacements(starts, ends, size)
    wraps_around = (starts + moves != ends).any(axis=1)[:, None]
    leaving = np.stack([starts, starts + moves * np.where(wraps_around, 0.5, 1)], axis=1)
    entering = np.stack([ends - moves / 2, ends], axis=1)[wraps_around[:, 0]]
    return np.concatenate([leaving, entering]) + task.robot_size / 2


def draw_squares(
    sketch: Sketch, kind: Square, centres: Any, palette: tuple[Square, ...], theme: Theme
) -> None:
    """Add the mark of the square type `kind` to `sketch` at each of `centres`, shape (count, 2).

    If `kind` lies over another type in `palette`, that is drawn first.
    """
    centres = to_points(centres)
    for base_square in (square for square in palette if square.code == kind.over):
        draw_squares(sketch, base_square, centres, palette, theme)
    if kind.mark == "block":
        sketch.add(Polygons(repeat_outline(SQUARE_OUTLINE, centres, 0.42), kind.colour))
    elif kind.mark == "disc":
        sketch.add(Discs(centres, 0.3, kind.colour))
    elif kind.mark == "cross":
        sketch.add(make_crosses(centres, CROSS_RADIUS, kind.colour))
    elif kind.mark != "none":
        sketch.add(
            Polygons(repeat_outline(SQUARE_OUTLINE, centres, 0.48), kind.colour, theme.faint, 0.6)
        )
        if kind.mark == "ring":
            sketch.add(Discs(centres, 0.26, None, "#ffffff", 1.6), Discs(centres, 0.08, "#ffffff"))
        else:
            sketch.add(
                Polygons(
                    repeat_outline(rotate_outline(ARROW, HEADINGS.index(kind.mark)), centres),
                    "#ffffff",
                )
            )
    elif kind.colour:
        sketch.add(Polygons(repeat_outline(SQUARE_OUTLINE, centres, 0.5), kind.colour))


def compute_grid_colours(palette: tuple[Square, ...], grid: Bytes, theme: Theme) -> Bytes:
    """Return one RGB pixel per square of `grid`, shape (height, width, 3), uint8."""
    colours = np.tile(np.array(to_rgb(theme.floor), np.uint8), (256, 1))
    for square in palette:
        colours[square.code] = to_rgb(square.colour or theme.floor)
    return colours[grid]


def build_target_dots(centres: Any, theme: Theme) -> Discs:
    """Return the dots that mark target squares at `centres`, shape (count, 2)."""
    return Discs(to_points(centres), 0.13, theme.good, theme.paper)


def draw_grid(
    sketch: Sketch, task: GridTask[Any], grid: Bytes, theme: Theme, as_pixels: bool = False
) -> None:
    """Add the floor, squares, target markers and border of `grid` to `sketch`.

    It is drawn with one pixel per square if `as_pixels` is true or it exceeds `MAX_DETAILED_SIZE`.
    """
    size = len(grid)
    target = task.get_target_squares(size)
    if as_pixels or size > MAX_DETAILED_SIZE:
        colours = compute_grid_colours(task.palette, grid, theme)
        x, y = target[grid[target[:, 1], target[:, 0]] == 0].T
        colours[y, x] = to_rgb(blend_colours(theme.floor, theme.good, 0.2))
        sketch.add(Pixels(colours, 0, 0, size, size))
    else:
        grid_lines = np.array([[(n, 0), (n, size)] for n in range(1, size)], float)
        sketch.add(Polygons(make_rectangle(0, 0, size, size), theme.floor))
        sketch.add(Lines(np.concatenate([grid_lines, grid_lines[..., ::-1]]), theme.rule, 0.5))
        for square in task.palette:
            draw_squares(
                sketch, square, np.argwhere(grid == square.code)[:, ::-1] + 0.5, task.palette, theme
            )
        sketch.add(build_target_dots(target + 0.5, theme))
    sketch.add(Polygons(make_rectangle(0, 0, size, size), None, theme.muted, 1.5))
