"""The HTML display of runs, controllers and boards in notebooks."""

from antlab.core.base.boards import Board
from antlab.core.base.grid_task import GridTask
from antlab.core.drawing.theme import LIGHT_THEME
from antlab.core.evaluation.controller import Controller
from antlab.core.evolution.run import Run
from antlab.core.rendering.world import WorldSnapshot, build_world_sketch
from antlab.core.tasks.registry import TASKS


def _render_html(value: Run | Controller | Board) -> str | None:
    """Return HTML with a figure and a table of facts for `value`; None for a gridless board."""
    from antlab.core.drawing.figure import create_sketch_figure, to_svg
    from antlab.core.export import figures
    from antlab.core.export.html import render_template

    if isinstance(value, Run):
        facts = value.summary()
        figure = figures.plot_curves(value)
    elif isinstance(value, Controller):
        facts = value.settings["controller"] | {"task": value.task.kind}
        figure = figures.plot_network(value)
    else:
        task_class = TASKS[value.task]
        if not issubclass(task_class, GridTask):
            return None
        sketch = build_world_sketch(
            task_class(task_class.Settings()),
            WorldSnapshot(value.grid, value.robots, value.notes, None),
            LIGHT_THEME,
        )
        facts = {"task": value.task, "size": value.size}
        figure = create_sketch_figure(sketch, 3.5)
    return render_template("notebook.html.jinja", svg=to_svg(figure), facts=facts)


def install_html_display() -> None:
    """Add `_repr_html_` to `Run`, `Controller` and `Board`, which must not import drawing code."""
    for cls in (Run, Controller, Board):
        cls._repr_html_ = _render_html  # type: ignore[union-attr]
