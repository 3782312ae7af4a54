"""The legend of a world's sketch."""

from typing import Any

from antlab.core.base.grid_task import GridTask
from antlab.core.base.task import Task
from antlab.core.drawing.sketch import (
    SQUARE_OUTLINE,
    Discs,
    LegendEntry,
    Lines,
    Polygons,
    Sketch,
    make_rectangle,
    repeat_outline,
    to_points,
)
from antlab.core.drawing.theme import Theme, with_opacity
from antlab.core.rendering.grid import build_target_dots, draw_squares
from antlab.core.rendering.population_overlay import TRIANGLES
from antlab.core.rendering.world import BODY


def build_world_legend(
    task: Task[Any], theme: Theme, has_overlay: bool = False
) -> list[LegendEntry]:
    """Return the legend entries for `build_world_sketch`, for a population if `has_overlay`."""

    def make_entry(name: str, *shapes: Discs | Polygons | Lines) -> LegendEntry:
        return Sketch(0, 0, 1, 1, list(shapes)), name

    if not isinstance(task, GridTask):
        return []
    middle = (0.5, 0.5)
    full_square = make_rectangle(0.08, 0.08, 0.84, 0.84)
    body = Polygons(repeat_outline(BODY, middle), theme.accent)
    entries = [make_entry("robot" if task.robots == 1 and not has_overlay else "selected", body)]
    if task.robots > 1:
        entries.append(make_entry("the others", body._replace(fill=theme.get_series_colour(2))))
    for colour, name in [
        (theme.get_series_colour(2), "the others"),
        *[(theme.bad, "disabled")] * task.carries,
    ] * has_overlay:
        entries.append(
            make_entry(
                name, Polygons(repeat_outline(TRIANGLES[0], middle, 0.4), with_opacity(colour, 0.6))
            )
        )
    if task.carries:
        held = Polygons(repeat_outline(SQUARE_OUTLINE, (0.5, 0.55), 0.19), theme.firing)
        entries.append(make_entry("holding", body, held))
    entries.append(
        make_entry(
            "its trail",
            Lines(to_points([(0, 0.5), (1, 0.5)])[None], with_opacity(theme.accent, 0.55), 2.5),
        )
    )
    if task.get_sensed_offsets(0):
        entries.append(
            make_entry(
                "sensed", Polygons(full_square, with_opacity(theme.firing, 0.2), theme.firing)
            )
        )
    if not has_overlay:
        entries.append(
            make_entry(
                "the reason",
                Polygons(full_square, with_opacity(theme.firing, 0.45), theme.ink, 1.6),
            )
        )
    for square in task.palette:
        if square.colour and square.over is None:
            entries.append(make_entry(square.name))
            draw_squares(entries[-1][0], square, middle, task.palette, theme)
    if task.has_goal:
        entries.append(
            make_entry("stop here", Lines(full_square[:, [0, 1, 2, 3, 0]], theme.good, 1.2, True))
        )
    if len(task.get_target_squares(task.size)):
        entries.append(
            make_entry("lattice", build_target_dots(middle, theme)._replace(radius=0.25))
        )
    return entries
