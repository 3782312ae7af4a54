"""Draws several worlds side by side, as thumbnails with titles."""

from collections.abc import Sequence
from typing import Any

from antlab.core.base.grid_task import GridTask
from antlab.core.base.task import Task
from antlab.core.drawing.sketch import (
    Sketch,
    Text,
)
from antlab.core.drawing.theme import Theme
from antlab.core.rendering.grid import draw_grid
from antlab.core.rendering.world import WorldSnapshot, draw_robots
from antlab.core.rendering.world_image import build_image_sketch


def _build_thumbnail(task: Task[Any], snapshot: WorldSnapshot, theme: Theme) -> Sketch:
    """Return a sketch of the grid as pixels with its robots, or of the task's own image."""
    if not isinstance(task, GridTask):
        return build_image_sketch(task, snapshot.grid, snapshot.notes, theme)
    sketch = Sketch(0, 0, len(snapshot.grid), len(snapshot.grid))
    draw_grid(sketch, task, snapshot.grid, theme, as_pixels=True)
    draw_robots(sketch, task, snapshot, theme)
    return sketch


def build_thumbnail_grid(
    task: Task[Any], worlds: Sequence[tuple[WorldSnapshot, str]], theme: Theme
) -> Sketch:
    """Return a sketch of `worlds`, (snapshot, title) pairs, as thumbnails in rows of three."""
    thumbnails = [_build_thumbnail(task, snapshot, theme) for snapshot, _ in worlds]
    size = thumbnails[0].width
    cell_width, cell_height = 1.06 * size, thumbnails[0].height + 0.2 * size
    sketch = Sketch(0, 0, cell_width * min(len(worlds), 3), cell_height * -(-len(worlds) // 3))
    for index, (thumbnail, (_, title)) in enumerate(zip(thumbnails, worlds, strict=True)):
        thumbnail.add(Text(0, -0.08 * size, title, 0.1 * size, theme.muted, "left"))
        sketch.add_sketch(
            thumbnail, index % 3 * cell_width + 0.03 * size, index // 3 * cell_height + 0.17 * size
        )
    return sketch
