"""File writers for File ▸ Export. Imports are lazy, so only workers load matplotlib."""

from collections.abc import Sequence
from pathlib import Path

from antlab.core.base.boards import Board
from antlab.core.drawing.chart import Chart
from antlab.core.drawing.lattice.projection import Viewpoint
from antlab.core.drawing.sketch import Sketch
from antlab.core.evaluation.controller import Controller
from antlab.core.export.dispatch import IMAGE_SUFFIXES, require_suffix
from antlab.core.utils.files import write_atomically
from antlab.core.utils.progress import Progress


def write_sketch(sketch: Sketch, path: Path, progress: Progress, width: int | None = None) -> None:
    """Write `sketch` to `path` as SVG, PDF or PNG, replacing any file there.

    `width` is a PNG's width in pixels. `progress` is passed to every analysis job, and is unused.
    """
    from antlab.core.drawing.figure import FIGURE_WIDTH_INCHES, create_sketch_figure, save_figure

    require_suffix(path, IMAGE_SUFFIXES)
    with write_atomically(path, force=True) as temporary_path:
        save_figure(
            create_sketch_figure(sketch, FIGURE_WIDTH_INCHES), temporary_path, pixel_width=width
        )


def write_curves(
    charts: Sequence[Chart], path: Path, progress: Progress, width: int | None = None
) -> None:
    """Write `charts` to `path` as SVG, PDF or PNG. `width` is a PNG's width in pixels."""
    from antlab.core.drawing.figure import save_figure
    from antlab.core.export.figures import build_curves_figure

    require_suffix(path, IMAGE_SUFFIXES)
    with write_atomically(path, force=True) as temporary_path:
        save_figure(build_curves_figure(charts), temporary_path, pixel_width=width)


def write_episode_gif(
    controller: Controller,
    board: Board,
    robot_index: int,
    viewpoint: Viewpoint,
    silenced_units: list[int],
    path: Path,
    progress: Progress,
) -> None:
    """Write a GIF of `controller` on `board` to `path`, with a tissue seen from `viewpoint`."""
    from antlab.core.export.animation import write_gif

    require_suffix(path, (".gif",))
    with write_atomically(path, force=True) as temporary_path:
        write_gif(
            controller, board, temporary_path, progress, robot_index, viewpoint, silenced_units
        )
