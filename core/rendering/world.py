"""Draws one frame of a world: its grid, goal, trails, sensed squares and robots."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from antlab.core.base.boards import NoteIndex, RobotColumn
from antlab.core.base.grid_task import GridTask
from antlab.core.base.task import Task
from antlab.core.drawing.sketch import (
    SQUARE_OUTLINE,
    Discs,
    Lines,
    Polygons,
    Sketch,
    Text,
    make_crosses,
    make_rectangle,
    repeat_outline,
    rotate_outline,
    to_points,
)
from antlab.core.drawing.theme import Theme, blend_colours, with_opacity
from antlab.core.jit.arrays import Array, Bytes, Floats, Ints
from antlab.core.rendering.grid import (
    CROSS_RADIUS,
    MAX_DETAILED_SIZE,
    compute_trail_segments,
    draw_grid,
    draw_squares,
)
from antlab.core.rendering.population_overlay import PopulationOverlay, draw_population_overlay
from antlab.core.rendering.world_image import build_image_sketch

WALL_WIDTH = 0.14  # the width of the bar that represents a sensed square outside the board
BODY = np.array([(0, -0.48), (0.42, -0.12), (0.42, 0.42), (-0.42, 0.42), (-0.42, -0.12)])
BODIES = np.array([rotate_outline(BODY, heading) for heading in range(4)])
"""The robot's outline for each of the four headings."""


@dataclass(frozen=True)
class WorldSnapshot:
    """The state of a world in one frame, with what is to be highlighted."""

    grid: Bytes
    robots: Array
    notes: Ints
    watched: int | None = 0
    """The index of the highlighted robot, or None."""
    trail: Array | None = None
    """Shape (frame_count, 2): the watched robot's recent positions."""
    offsets: Floats | None = None
    """Shape (robot_count, 2): each robot's displacement towards its next square."""
    overlay: PopulationOverlay | None = None
    reason_sensors: Collection[int] = ()
    """The indices of the sensors that are the reason for the watched robot's answer."""
    caption: str = ""
    """Text for `add_reason_caption`."""


def _mark_covered_squares(size: int, side: int, positions: Array) -> Array:
    """Return a (size, size) bool grid of the squares under robots at `positions`, shape (..., 2).

    Each robot is `side` squares wide.
    """
    is_covered = np.zeros((size + side, size + side), bool)
    x, y = positions.reshape(-1, 2).T.astype(int)
    for dy, dx in np.ndindex(side, side):
        is_covered[y + dy, x + dx] = True
    return is_covered[:size, :size]


def _redraw_under_trails(
    sketch: Sketch, task: GridTask[Any], snapshot: WorldSnapshot, theme: Theme
) -> None:
    """Draw the marked squares that any trail crosses again, on top of the trails."""
    trails = [snapshot.trail, snapshot.overlay.trails if snapshot.overlay else None]
    positions = [trail.reshape(-1, 2) for trail in trails if trail is not None]
    size = len(snapshot.grid)
    if not positions or size > MAX_DETAILED_SIZE:
        return
    is_covered = _mark_covered_squares(size, task.robot_size, np.concatenate(positions))
    for square in task.palette:
        centres = np.argwhere(is_covered & (snapshot.grid == square.code))[:, ::-1] + 0.5
        if square.mark != "none" and len(centres):
            draw_squares(sketch, square, centres, task.palette, theme)


def _redraw_under_robots(
    sketch: Sketch, task: GridTask[Any], snapshot: WorldSnapshot, theme: Theme
) -> None:
    """Draw a miniature of each non-empty square that a robot stands on, on top of the robot."""
    size, side = len(snapshot.grid), task.robot_size
    if size > MAX_DETAILED_SIZE:
        return
    is_covered = _mark_covered_squares(size, side, snapshot.robots[:, : RobotColumn.HEADING])
    squares = {square.code: square for square in task.palette}
    for y, x in np.argwhere(is_covered & (snapshot.grid != 0)).tolist():
        miniature = Sketch(
            -0.5, -0.5, 1, 1, [Polygons(make_rectangle(-0.4, -0.4, 0.8, 0.8), theme.floor)]
        )
        draw_squares(miniature, squares[snapshot.grid[y, x]], (0, 0), task.palette, theme)
        sketch.add_sketch(miniature, x + 0.5, y + 0.5, min(0.45 * side, 0.9))


def draw_robots(sketch: Sketch, task: GridTask[Any], snapshot: WorldSnapshot, theme: Theme) -> None:
    """Add the robots of `snapshot` to `sketch`, and register them in `sketch.spots` for picking."""
    robots = snapshot.robots
    side = task.robot_size
    centres = (
        robots[:, : RobotColumn.HEADING]
        + side / 2
        + (0 if snapshot.offsets is None else snapshot.offsets)
    )
    scale = side * (1 if len(snapshot.grid) <= MAX_DETAILED_SIZE else 1.5)
    if snapshot.overlay:
        scale *= 0.6  # smaller, so that it hides fewer of the overlay's robots
    sketch.spots = dict(enumerate(map(tuple, centres.tolist())))
    sketch.reach = max(side, len(snapshot.grid) / 30)
    is_watched = np.arange(len(robots)) == snapshot.watched
    is_disabled = robots[:, RobotColumn.DISABLED] != 0
    outlines = centres[:, None] + BODIES[robots[:, RobotColumn.HEADING] % 4] * scale
    for mask, fill in (
        (~is_watched & ~is_disabled, theme.get_series_colour(2)),
        (is_watched & ~is_disabled, theme.accent),
        (is_disabled, theme.bad),
    ):
        sketch.add(Polygons(outlines[mask], with_opacity(fill, 0.9), theme.paper, 1))
    sketch.add(make_crosses(centres[is_disabled], 1.4 * CROSS_RADIUS * scale, "#ffffff", 2.5))
    _redraw_under_robots(sketch, task, snapshot, theme)
    held = centres[robots[:, RobotColumn.HOLDING] != 0]
    sketch.add(
        Polygons(repeat_outline(SQUARE_OUTLINE, held, 0.19 * scale), theme.firing, theme.paper, 1)
    )
    if len(robots) > 1:
        sketch.add(Discs(centres[is_watched], 0.72 * scale, None, theme.accent, 1.5))


def list_reason_squares(task: GridTask[Any], snapshot: WorldSnapshot) -> list[int]:
    """Return the indices in `task.get_sensed_offsets` of the reason's squares."""
    return sorted(
        {index for sensor in snapshot.reason_sensors for index in task.get_sensor_squares(sensor)}
    )


def draw_sensed_squares(
    sketch: Sketch, task: GridTask[Any], snapshot: WorldSnapshot, theme: Theme
) -> None:
    """Add outlines of the watched robot's sensed squares, emphasising those of the reason.

    If one of the reason's sensors reads no square, the robot gets a halo.
    """
    if snapshot.watched is None or snapshot.robots[snapshot.watched, RobotColumn.DISABLED]:
        return
    size, side = len(snapshot.grid), task.robot_size
    x, y, heading = snapshot.robots[snapshot.watched, : RobotColumn.HOLDING]
    offset = 0 if snapshot.offsets is None else snapshot.offsets[snapshot.watched]
    centres = to_points(task.get_sensed_offsets(heading % 4)) + (x, y) + 0.5
    centres = task.wrap_positions(centres, size)
    is_inside = ((centres > 0) & (centres < size)).all(axis=1)
    # A square outside the board collapses to a bar along the wall.
    corners = repeat_outline(SQUARE_OUTLINE, centres.clip(-0.5, size + 0.5), 0.5)
    corners = corners.clip(-WALL_WIDTH, size + WALL_WIDTH)
    columns, rows = centres.clip(0, size - 1).astype(int).T
    is_empty = is_inside & (snapshot.grid[rows, columns] == 0)  # a tint would alter a sign's colour
    sketch.add(
        Polygons(corners[is_empty], with_opacity(theme.firing, 0.25)),
        Polygons(corners[~is_inside], theme.firing),
        Polygons(corners, None, theme.firing, 1.2),
        Polygons(corners[list_reason_squares(task, snapshot)], None, theme.ink, 1.8),
    )
    if not all(map(task.get_sensor_squares, snapshot.reason_sensors)):
        middle = to_points((x, y)) + side / 2 + offset
        sketch.add(Discs(middle, 0.54 * side, with_opacity(theme.firing, 0.45), theme.ink, 1.4))


def build_world_sketch(task: Task[Any], snapshot: WorldSnapshot, theme: Theme) -> Sketch:
    """Return a sketch of the whole board with its goal, trails, sensed squares and robots.

    For a task without a grid, it shows the task's own image instead.
    """
    if not isinstance(task, GridTask):
        return build_image_sketch(task, snapshot.grid, snapshot.notes, theme)
    size = len(snapshot.grid)
    side = task.robot_size
    sketch = Sketch(-0.2, -0.2, size + 0.4, size + 0.4)
    draw_grid(sketch, task, snapshot.grid, theme)
    sketch.backdrop = len(sketch.shapes)
    sketch.backdrop_key = (task.kind, snapshot.grid.tobytes(), task.get_target_squares(size).shape)
    if task.has_goal:
        x, y = snapshot.notes[[NoteIndex.GOAL_X, NoteIndex.GOAL_Y]]
        outline = make_rectangle(x, y, side, side)
        sketch.add(Lines(outline[:, [0, 1, 2, 3, 0]], theme.good, 1.6, dashed=True))
    if snapshot.overlay:
        draw_population_overlay(sketch, task, snapshot.overlay, size, theme)
    if snapshot.trail is not None and len(snapshot.trail) > 1:
        trail = snapshot.trail
        if task.wraps:  # separate segments overlap at their ends, so use an opaque colour
            segments = compute_trail_segments(task, trail[:-1], trail[1:], size)
            sketch.add(Lines(segments, blend_colours(theme.floor, theme.accent, 0.55), 2.5))
        else:
            sketch.add(Lines(trail[None] + side / 2, with_opacity(theme.accent, 0.55), 2.5))
    _redraw_under_trails(sketch, task, snapshot, theme)
    draw_sensed_squares(sketch, task, snapshot, theme)
    draw_robots(sketch, task, snapshot, theme)
    return sketch


def build_robot_view_sketch(task: Task[Any], snapshot: WorldSnapshot, theme: Theme) -> Sketch:
    """Return a sketch of only the watched robot and its sensed squares, hiding its position."""
    if not isinstance(task, GridTask):
        return Sketch(0, 0, 30, 10, [Text(15, 5, "Go by the readings", 2, theme.muted)])
    size, side = len(snapshot.grid), task.robot_size
    robot = snapshot.robots[snapshot.watched or 0]
    squares = np.array(task.get_sensed_offsets(robot[RobotColumn.HEADING] % 4), int).reshape(-1, 2)
    margin = int(np.abs(squares + 0.5 - side / 2).max(initial=0) + 2.5 - side / 2)
    span = side + 2 * margin
    sketch = Sketch(0, 0, span, span, [Polygons(make_rectangle(0, 0, span, span), theme.panel)])
    sensed_grid = task.mask_unsensed_squares(snapshot.grid, robot)
    for offset in squares:
        x, y = task.wrap_positions(robot[: RobotColumn.HEADING] + offset, size)
        centre = offset + margin + 0.5
        is_inside = 0 <= min(x, y) <= max(x, y) < size
        sketch.add(
            Polygons(
                repeat_outline(SQUARE_OUTLINE, centre, 0.5),
                theme.floor if is_inside else theme.muted,
            )
        )
        for kind in task.palette if is_inside else ():
            if kind.code == sensed_grid[y, x]:
                draw_squares(sketch, kind, centre, task.palette, theme)
    centred = np.array([(margin, margin, *robot[RobotColumn.HEADING :])])
    local_snapshot = WorldSnapshot(np.zeros((span, span), np.uint8), centred, snapshot.notes)
    draw_sensed_squares(sketch, task, local_snapshot, theme)
    draw_robots(sketch, task, local_snapshot, theme)
    return sketch
