"""Implements `antlab export`, where the output file's suffix selects the format."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from antlab.core.analysis.modules import find_modules
from antlab.core.analysis.robustness import robustness_over
from antlab.core.analysis.rules import LearnedRules, find_rules
from antlab.core.analysis.timeline import board_map
from antlab.core.base.boards import Board
from antlab.core.base.settings import normalize_config
from antlab.core.errors import InputError, format_suggestion
from antlab.core.evaluation.controller import Controller
from antlab.core.evolution.history import format_history_csv
from antlab.core.evolution.loading import (
    load_controller,
    load_experiment,
    resolve_start_controllers,
)
from antlab.core.evolution.run import Run
from antlab.core.export.robot_code import format_c_header, format_micropython_module
from antlab.core.storage.board_file import format_board, read_board
from antlab.core.storage.controller_file import format_controller
from antlab.core.storage.experiment_file import format_experiment
from antlab.core.storage.run_copy import copy_run
from antlab.core.utils.arguments import convert_numpy_arguments
from antlab.core.utils.files import (
    PathArgument,
    check_output_path,
    is_run_file,
    write_atomically,
    write_text,
)
from antlab.core.utils.progress import Progress

CONTROLLER_FORMATTERS: dict[str, Callable[[Controller, str], str]] = {
    ".json": lambda controller, _: format_controller(controller),
    ".h": format_c_header,
    ".py": format_micropython_module,
}
"""By suffix, a function from a controller and the output file's stem to the file's text."""
IMAGE_SUFFIXES = (".svg", ".pdf", ".png")
SUFFIXES = (*CONTROLLER_FORMATTERS, ".txt", ".csv", ".toml", *IMAGE_SUFFIXES, ".gif", ".antlab")
CONTROLLER_OPTIONS = ("generation", "settings")
OPTIONS_BY_FORMAT = {
    **dict.fromkeys((*CONTROLLER_FORMATTERS, ".txt"), CONTROLLER_OPTIONS),
    ".csv": (),
    ".antlab": (),
    ".toml": ("settings",),
    ".gif": (*CONTROLLER_OPTIONS, "board"),
    **dict.fromkeys(("curves", "boards", "robustness"), ("figure",)),
    **dict.fromkeys(
        ("raster", "world", "network"), ("figure", *CONTROLLER_OPTIONS, "board", "step")
    ),
}
"""The options that apply to each format, which is a suffix or a figure's name."""
FIGURE_NAMES = [name for name in OPTIONS_BY_FORMAT if not name.startswith(".")]
WIDTH_RANGE = (200, 10_000)  # the minimum and maximum width of a PNG, in pixels


def require_suffix(path: Path, suffixes: Collection[str]) -> str:
    """Return the lower-case suffix of `path`. Raise `InputError` unless it is in `suffixes`."""
    if path.suffix.lower() not in suffixes:
        raise InputError(
            f"{path}: the suffix must be one of {' '.join(suffixes)}; got {path.suffix or 'none'}."
        )
    return path.suffix.lower()


@convert_numpy_arguments
def export(
    source: PathArgument | Run | Controller | LearnedRules | Board,
    to: PathArgument,
    *,
    generation: int | None = None,
    settings: Mapping[str, Any] | None = None,
    figure: str | None = None,
    board: Board | PathArgument | int | None = None,
    step: int | None = None,
    width: int | None = None,
    force: bool = False,
    progress: Progress = None,
) -> Path:
    """Write `source` to the file `to`, in the format that its suffix selects, and return its path.

    Args:
        source: A run, controller, list of rules or board; a file's path; or a preset's name, for
            its bundled champion.
        to: The output path, with one of `SUFFIXES`.
        generation: The generation whose best controller is exported, instead of the champion.
        settings: Overrides of the source's settings.
        figure: For an image, one of `FIGURE_NAMES`. The default is "curves" for a run, else
            "network".
        board: A board, a board file, or an inspection board's index. The default is 0.
        step: The timestep that a figure shows or starts from.
        width: The width of a PNG, in pixels.
        force: Whether to overwrite an existing file.
        progress: A callback for the progress of any analysis.

    Raises:
        InputError: The file exists, or the source or an option does not apply to the format.
    """
    path = Path(to)
    suffix = require_suffix(path, SUFFIXES)
    _validate_width(width, suffix)
    check_output_path(path, force)
    if isinstance(source, Board):
        if suffix != ".toml":
            raise InputError(f"{path}: the suffix must be .toml for a board; got {suffix}.")
        write_text(path, format_board(source), force)
        return path
    if not isinstance(source, Run | Controller | LearnedRules) and is_run_file(Path(source)):
        source = Run(source)
    format_name = _select_figure(figure, source) if suffix in IMAGE_SUFFIXES else suffix
    _reject_unused_options(
        format_name,
        generation=generation,
        settings=settings or None,
        figure=figure,
        board=board,
        step=step,
    )
    if isinstance(source, LearnedRules):
        if format_name == ".txt" and generation is None and not settings:
            write_text(path, f"{source}\n", force)
            return path
        source = source.controller
    if format_name == ".antlab":
        if not isinstance(source, Run):
            raise InputError(f"{path}: only a run can be copied to a run file.")
        copy_run(source.path, source.metadata.identity, path, force)
        return path
    with write_atomically(path, force) as temporary_path:
        if "generation" in OPTIONS_BY_FORMAT[format_name]:
            controller = load_controller(source, generation).with_settings(settings or {})
            if not isinstance(board, Board | int):
                board = read_board(board, controller.task) if board else 0
            _export_controller(
                controller, format_name, board, step, width, temporary_path, path.stem, progress
            )
        elif format_name == ".toml" and not isinstance(source, Run):
            is_controller = isinstance(source, Controller) or Path(source).suffix.lower() == ".json"
            base: Any = load_controller(source).settings if is_controller else source
            temporary_path.write_text(
                format_experiment(load_experiment(base, settings=settings)), "utf-8", newline="\n"
            )
        elif isinstance(source, Run):
            _export_run(source, format_name, settings or {}, width, temporary_path, progress)
        else:
            load_controller(source)  # if the source is invalid, report that instead
            raise InputError(f"Only a run has a history, which {format_name} needs.")
    return path


def _validate_width(width: int | None, suffix: str) -> None:
    """Raise `InputError` unless `width` is None, or is in `WIDTH_RANGE` and `suffix` is ".png"."""
    if width is None:
        return
    if suffix != ".png":
        raise InputError(f"--width has no effect on {suffix}: it applies only to .png.")
    if not (isinstance(width, int) and WIDTH_RANGE[0] <= width <= WIDTH_RANGE[1]):
        raise InputError(
            f"width must be from {WIDTH_RANGE[0]} to {WIDTH_RANGE[1]:,} pixels, not {width}."
        )


def _select_figure(figure: str | None, source: object) -> str:
    """Return the item of `FIGURE_NAMES` that `figure` names, or else the default for `source`."""
    name: str = normalize_config(figure) or ("curves" if isinstance(source, Run) else "network")
    if name not in FIGURE_NAMES:
        raise InputError(f"There is no figure {name}. {format_suggestion(name, FIGURE_NAMES)}")
    return name


def _reject_unused_options(format_name: str, **options: object) -> None:
    """Raise `InputError` if one of `options` is not None and does not apply to `format_name`."""
    for name, value in options.items():
        if value is not None and name not in OPTIONS_BY_FORMAT[format_name]:
            raise InputError(f"--{name.replace('settings', 'set')} has no effect on {format_name}.")


def _export_controller(
    controller: Controller,
    format_name: str,
    board: Board | int,
    step: int | None,
    width: int | None,
    path: Path,
    name: str,
    progress: Progress,
) -> None:
    """Write `controller` to `path` as source code, JSON, rules, a GIF or a figure.

    `name` is the final file's stem, which prefixes the identifiers in a C header.
    """
    if format_name in CONTROLLER_FORMATTERS:
        path.write_text(CONTROLLER_FORMATTERS[format_name](controller, name), "utf-8", newline="\n")
        return
    if format_name == ".txt":
        path.write_text(f"{find_rules(controller, progress=progress)}\n", "utf-8", newline="\n")
        return
    from antlab.core.drawing.figure import save_figure
    from antlab.core.export import animation, figures

    if step is not None and not 0 <= step <= controller.task.settings.steps:
        raise InputError(
            f"step must be from 0 to {controller.task.settings.steps:,}, not {step:,}."
        )
    if format_name == ".gif":
        animation.write_gif(controller, board, path, progress)
    elif format_name == "raster":
        modules = find_modules(controller, progress=progress)
        save_figure(
            figures.plot_raster(controller, board, modules, step or 0), path, pixel_width=width
        )
    else:
        plot = figures.plot_world if format_name == "world" else figures.plot_network
        save_figure(plot(controller, board, step), path, pixel_width=width)


def _export_run(
    run: Run,
    format_name: str,
    settings: Mapping[str, Any],
    width: int | None,
    path: Path,
    progress: Progress,
) -> None:
    """Write the history of `run`, its experiment, or a figure over its generations to `path`."""
    if format_name in (".csv", ".toml"):
        text = (
            format_history_csv(run.history)
            if format_name == ".csv"
            else format_experiment(
                run.experiment.with_settings(resolve_start_controllers(settings))
            )
        )
        path.write_text(text, "utf-8", newline="\n")
        return
    from antlab.core.drawing.figure import save_figure
    from antlab.core.export import figures

    if format_name == "curves":
        figure = figures.plot_curves(run)
    elif format_name == "boards":
        figure = figures.plot_board_map(board_map(run, progress=progress))
    else:
        figure = figures.plot_robustness(robustness_over(run, progress=progress))
    save_figure(figure, path, pixel_width=width)
