"""Draws the robots of a whole population, and their trails, on one board."""

from typing import Any, NamedTuple

import numpy as np

from antlab.core.base.boards import RobotColumn
from antlab.core.base.grid_task import GridTask
from antlab.core.drawing.sketch import (
    Lines,
    Polygons,
    Sketch,
    rotate_outline,
)
from antlab.core.drawing.theme import Theme, blend_colours, with_opacity
from antlab.core.jit.arrays import Array, Floats
from antlab.core.rendering.grid import compute_trail_segments

TRIANGLES = np.array(
    [rotate_outline(np.array([(0, -1), (0.7, 0.8), (-0.7, 0.8)]), n) for n in range(4)]
)
"""The outline of a `PopulationOverlay` robot for each of the four headings."""
TRAIL_THRESHOLDS = (0, 0.02, 0.1, 0.3, 0.6)
"""The fractions of a population above which a shared move is drawn one grade stronger."""


class PopulationOverlay(NamedTuple):
    """The robots of many individuals, each from its own episode, to be drawn on one board."""

    robots: Array
    """One row per individual, with the columns of `RobotColumn`."""
    offsets: Floats
    """Shape (individual_count, 2): each robot's displacement towards its next square."""
    trails: Array
    """Shape (frame_count, individual_count, 2): the positions so far."""


def draw_population_overlay(
    sketch: Sketch, task: GridTask[Any], overlay: PopulationOverlay, size: int, theme: Theme
) -> None:
    """Add translucent robots and their trails to `sketch`, on a board `size` squares wide.

    The more robots made a move, the thicker and darker is its line.
    """
    robot_count = len(overlay.robots)
    side = task.robot_size
    base_colour = theme.get_series_colour(2)
    moves = np.concatenate([overlay.trails[:-1], overlay.trails[1:]], axis=2).astype(np.uint16)
    codes = moves.view(np.uint64)[..., 0]
    has_moved = (moves[..., :2] != moves[..., 2:]).any(axis=2)
    # Count each move once per robot, so that a robot in a loop does not inflate it.
    unique_moves = np.sort(np.where(has_moved, codes, 0), axis=0)
    unique_moves[1:] *= unique_moves[1:] != unique_moves[:-1]
    codes, counts = np.unique(unique_moves[unique_moves != 0], return_counts=True)
    steps = codes.view(np.uint16).reshape(-1, 2, 2).astype(np.int64)
    strengths = np.searchsorted(TRAIL_THRESHOLDS, counts / robot_count) - 1
    for strength in range(len(TRAIL_THRESHOLDS)):
        colour = blend_colours(theme.floor, base_colour, 0.35 + 0.1 * strength)
        starts, ends = steps[strengths == strength].swapaxes(0, 1)
        sketch.add(
            Lines(compute_trail_segments(task, starts, ends, size), colour, 1 + 1.5 * strength)
        )
    # Offset each robot within its square by a low-discrepancy sequence, so that they spread out.
    turns, areas = np.arange(robot_count) * np.array([[0.7548777], [0.5698403]]) % 1
    jitter = np.sqrt(areas) * np.exp(2j * np.pi * turns) * 0.55 * side
    centres = overlay.robots[:, : RobotColumn.HEADING] + side / 2 + overlay.offsets
    centres = (centres + np.column_stack([jitter.real, jitter.imag])).clip(0.2, size - 0.2)
    scale = max(0.12 * (side + 0.5), size / 80)
    triangles = centres[:, None] + TRIANGLES[overlay.robots[:, RobotColumn.HEADING] % 4] * scale
    is_disabled = overlay.robots[:, RobotColumn.DISABLED] != 0
    sketch.add(Polygons(triangles[is_disabled], with_opacity(theme.bad, 0.4)))
    sketch.add(Polygons(triangles[~is_disabled], with_opacity(base_colour, 0.4)))
