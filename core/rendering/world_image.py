"""Draws a world that has no grid, using the image that its task renders."""

from textwrap import wrap
from typing import Any

from antlab.core.base.task import Task
from antlab.core.base.task_display import HasImage
from antlab.core.drawing.sketch import Pixels, Polygons, Sketch, Text, make_rectangle
from antlab.core.drawing.theme import Theme
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Bytes, Ints

WIDTH = 20.0


def build_image_sketch(task: Task[Any], grid: Bytes, notes: Ints, theme: Theme) -> Sketch:
    """Return a sketch of the task's image for `grid` and `notes`, or of its error message."""
    try:
        if not isinstance(task, HasImage):
            raise InputError(f"{task.kind} has no image of its world.")
        pixels = task.render_image(grid, notes)
    except InputError as error:
        lines = wrap(str(error), 40, max_lines=10)
        labels = (Text(WIDTH / 2, 3 + n, line, 0.8, theme.muted) for n, line in enumerate(lines))
        return Sketch(0, 0, WIDTH, 15, [*labels])
    height = WIDTH * pixels.shape[0] / pixels.shape[1]
    frame = Polygons(make_rectangle(0, 0, WIDTH, height), None, theme.muted, 1)
    return Sketch(
        -0.2, -0.2, WIDTH + 0.4, height + 0.4, [Pixels(pixels, 0, 0, WIDTH, height), frame]
    )
