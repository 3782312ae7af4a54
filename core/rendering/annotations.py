"""Adds text to a world's sketch. It lies outside the board, so it hides no square."""

import re
from typing import Any

import numpy as np

from antlab.core.base.boards import RobotColumn
from antlab.core.base.grid_task import GridTask
from antlab.core.base.task import Task
from antlab.core.drawing.sketch import (
    SQUARE_OUTLINE,
    Polygons,
    Sketch,
    Text,
    estimate_text_width,
    repeat_outline,
    to_points,
    wrap_caption,
)
from antlab.core.drawing.theme import Theme, blend_colours, with_opacity
from antlab.core.rendering.world import BODIES, WorldSnapshot, list_reason_squares

NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
MAX_LABEL_LENGTH = 3
"""Longer sensor names, such as "Ahead left", need no key."""
KEY_WIDTH = 0.25
CAPTION_HEIGHT = 0.075
"""Like `KEY_WIDTH`, a fraction of the sketch's height."""


def add_sensor_key(
    sketch: Sketch, task: Task[Any], snapshot: WorldSnapshot, theme: Theme
) -> Sketch:
    """Widen `sketch` by a diagram that names the sensed squares, and return it.

    The diagram has the watched robot's heading. A task without short sensor names gets none.
    """
    if not isinstance(task, GridTask):
        return sketch
    heading = snapshot.robots[snapshot.watched or 0, RobotColumn.HEADING] % 4
    centres = to_points(task.get_sensed_offsets(heading)) + 0.5 - task.robot_size / 2
    names = [sensor.name for sensor in task.interface.sensors[: len(centres)]]
    if not names or min(map(len, names)) > MAX_LABEL_LENGTH:
        return sketch
    radius = np.abs(centres).max() + 0.5
    key = Sketch(-radius, -radius, 2 * radius, 2 * radius)
    reason_centres = centres[list_reason_squares(task, snapshot)]
    key.add(
        Text(0, -1.25 * radius, "It senses", 0.35 * radius, theme.muted),
        Polygons(BODIES[[heading]] * task.robot_size, theme.accent),
        Polygons(
            repeat_outline(SQUARE_OUTLINE, centres, 0.5),
            with_opacity(theme.firing, 0.25),
            theme.firing,
            1.2,
        ),
        Polygons(repeat_outline(SQUARE_OUTLINE, reason_centres, 0.5), None, theme.ink, 1.6),
    )
    for name, (x, y) in zip(names, centres.tolist(), strict=False):
        if len(name) <= MAX_LABEL_LENGTH:
            key.add(Text(x, y, name, 0.68 / max(estimate_text_width(name), 1.1), theme.ink))
    width = KEY_WIDTH * sketch.height
    middle_x = sketch.left + sketch.width + 0.55 * width
    sketch.add_sketch(key, middle_x, sketch.top + 0.8 * width, width / key.width)
    sketch.width += 1.1 * width
    return sketch


def add_reason_caption(sketch: Sketch, caption: str, theme: Theme) -> Sketch:
    """Extend `sketch` downwards by a strip that holds `caption`, and return it.

    The strip is added for an empty caption too, so that the board does not move between frames.
    """
    strip_height = CAPTION_HEIGHT * sketch.height
    caption = re.sub("(?<!,) ", NO_BREAK_SPACE, caption)  # wrap only after commas
    text_height = 0.6 * strip_height
    lines = wrap_caption(caption, sketch.width / text_height)
    while len(lines) * 1.15 * text_height > strip_height:
        text_height *= 0.95
        lines = wrap_caption(caption, sketch.width / text_height)
    middle_x, top = sketch.left + sketch.width / 2, sketch.top + sketch.height
    halo = blend_colours(theme.paper, theme.firing, 0.4)
    for index, line in enumerate(lines):
        y = top + (index + 0.5) * strip_height / len(lines)
        text = line.replace(NO_BREAK_SPACE, " ")
        sketch.add(Text(middle_x, y, text, text_height, theme.ink, halo=halo))
    sketch.height += strip_height
    return sketch


def format_reason_caption(task: Task[Any], reading: int, reason_sensors: list[int]) -> str:
    """Return a caption with the states in `reading` of `reason_sensors` that have no own square.

    It is empty if each of those sensors has its own square on the board.
    """
    states = list(task.interface.describe(max(reading, 0)).items())
    named_sensors = [
        index
        for index in reason_sensors
        if not isinstance(task, GridTask) or task.get_sensor_squares(index) != [index]
    ]
    parts = ["outlined squares"] if len(named_sensors) < len(reason_sensors) else []
    parts += [" = ".join(states[index]) for index in named_sensors]
    return f"Reason: {', '.join(parts)}" if named_sensors else ""
