"""Matplotlib figures for papers and notebooks. They need no display."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from antlab.core.analysis.expert_usage import expert_shares
from antlab.core.analysis.modules import Module
from antlab.core.analysis.replay import Replay
from antlab.core.analysis.robustness import RobustnessCurve
from antlab.core.analysis.timeline import BoardMap
from antlab.core.base.boards import Board
from antlab.core.base.settings import normalize_config
from antlab.core.drawing.chart import Chart, Series
from antlab.core.drawing.figure import (
    FIGURE_WIDTH_INCHES,
    create_figure,
    create_sketch_figure,
    disable_mathtext,
    draw_chart,
)
from antlab.core.drawing.lattice.projection import Viewpoint
from antlab.core.drawing.theme import LIGHT_THEME
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.evolution.ancestry import Ancestry
from antlab.core.evolution.run import Run
from antlab.core.jit.arrays import Floats
from antlab.core.rendering.charts import (
    build_count_chart,
    build_lineage_series,
    build_robustness_charts,
    build_score_chart,
    compute_score_floor,
    convert_chart_to_episodes,
    convert_chart_to_unit,
    find_common_unit,
    list_fork_marks,
    rescale_history,
    sample_validations,
)
from antlab.core.rendering.raster import build_raster_bands, build_raster_legend
from antlab.core.rendering.snapshots import (
    build_captioned_network,
    build_network_snapshot,
    build_world_snapshot,
)
from antlab.core.rendering.world import build_world_sketch
from antlab.core.utils.arguments import convert_numpy_arguments
from antlab.core.utils.formatting import format_value

RASTER_FRAMES = 200
MAX_CURVE_POINTS = 1000


def sample_expert_usage(controller: Controller) -> Floats | None:
    """Return each expert's fraction of use on five boards, or None if `controller` has none."""
    return expert_shares(controller, 5) if controller.expert_units else None


@convert_numpy_arguments
def plot_world(controller: Controller, board: Board | int = 0, step: int | None = None) -> Figure:
    """Return a figure of the world after `step`, by default the last, with the robot's trail.

    `board` is a board or an inspection board's index.
    """
    replay = Replay(controller, board)
    stop = replay.step_count if step is None else step
    clip = replay.clip(max(stop - 1000, 0), stop)
    return create_sketch_figure(
        build_world_sketch(
            controller.task,
            build_world_snapshot(controller.task, replay.board, clip, len(clip) - 1),
            LIGHT_THEME,
        )
    )


@convert_numpy_arguments
def plot_network(
    controller: Controller, board: Board | int = 0, step: int | None = None, flat: bool = False
) -> Figure:
    """Return a figure of the controller's activity after `step`, by default at the start.

    `board` is a board or an inspection board's index. A tissue is drawn in 3D, or with its layers
    side by side if `flat` is true.
    """
    clip = Replay(controller, board).clip(step or 0, step or 0)
    snapshot = build_network_snapshot(controller, clip, 0, sample_expert_usage(controller))
    return create_sketch_figure(
        build_captioned_network(controller, snapshot, LIGHT_THEME, Viewpoint(is_flat=flat)),
        FIGURE_WIDTH_INCHES,
    )


def plot_curves(
    *runs: Run,
    labels: Sequence[str] = (),
    against: str = "generations",
    line: Ancestry | None = None,
) -> Figure:
    """Return a figure of one run's training curves, or of several runs' validation scores.

    Args:
        runs: The runs to draw.
        labels: The legend's names for several runs. The default is their files' stems.
        against: The x axis, "generations" or "episodes".
        line: The champion's line of descent, to draw over the curves of its own run.
    """
    if (x_axis := normalize_config(against)) not in ("generations", "episodes"):
        raise InputError(
            f'against must be "generations" or "episodes"; got {format_value(against)}.'
        )
    if line and [run.digest for run in runs] != [cast(Run, line.run).digest]:
        raise InputError(
            "With line, runs must be only the run that the ancestry was traced in; "
            f"got {', '.join(str(run.path) for run in runs) or 'none'}."
        )

    def set_x_axis(chart: Chart, run: Run) -> Chart:
        return convert_chart_to_episodes(chart, run.episodes) if x_axis == "episodes" else chart

    unit = find_common_unit(runs)
    histories = [rescale_history(run, unit) for run in runs]
    floor = compute_score_floor(histories)
    if len(runs) == 1:
        scores = build_score_chart(histories[0], LIGHT_THEME, MAX_CURVE_POINTS, floor)
        counts = build_count_chart(runs[0].history, LIGHT_THEME, MAX_CURVE_POINTS)
        lineage_series = (
            build_lineage_series(line, (), LIGHT_THEME, MAX_CURVE_POINTS) if line else []
        )
        scores = scores._replace(
            items=[*scores.items, *lineage_series], markers=list_fork_marks(runs[0])
        )
        charts = [set_x_axis(chart, runs[0]) for chart in (scores, counts) if chart.items]
    else:
        names = labels or [run.path.stem for run in runs]
        run_charts = []
        for n, run in enumerate(runs):
            curve = Series(
                names[n],
                *sample_validations(histories[n], MAX_CURVE_POINTS),
                LIGHT_THEME.get_series_colour(n),
                2,
                dash_style=n,
            )
            run_charts.append(set_x_axis(Chart("generation", "validation score", [curve]), run))
        charts = [
            run_charts[0]._replace(
                items=[chart.items[0] for chart in run_charts], value_range=(floor, 1)
            )
        ]
    return build_curves_figure([convert_chart_to_unit(charts[0], unit), *charts[1:]])


@disable_mathtext
def build_curves_figure(charts: Sequence[Chart]) -> Figure:
    """Return a figure with the score chart `charts[0]` above the count chart, if there is one."""
    row_count = len(charts)
    figure, all_axes = create_figure(
        2.2 + row_count, row_count, sharex=True, height_ratios=[3, 1][:row_count]
    )
    legend_options: dict[str, Any] = {
        "loc": "center left",
        "bbox_to_anchor": (1.16 if charts[0].percent_axis_label else 1, 0.5),
    }
    for axes, chart in zip(all_axes, charts, strict=True):
        axes.legend(handles=draw_chart(axes, chart), frameon=False, fontsize=8, **legend_options)
        if not chart.value_range:
            axes.set_ylim(0, None)
        axes.label_outer()
    return figure


@convert_numpy_arguments
@disable_mathtext
def plot_raster(
    controller: Controller,
    board: Board | int = 0,
    modules: Sequence[Module] = (),
    start: int = 0,
    robot: int = 0,
) -> Figure:
    """Return a raster of neurons, sensors and behaviours over time, from step `start` on.

    It covers up to `RASTER_FRAMES` steps of the robot at index `robot`. `board` is a board or an
    inspection board's index, and neurons are grouped by `modules`.
    """
    clip = Replay(controller, board).clip(start, start + RASTER_FRAMES, robot=robot)
    frame_count = min(clip.active_frame_count + 3, len(clip))
    bands = build_raster_bands(controller, clip, slice(frame_count), LIGHT_THEME, modules)
    heights = [len(band.labels) + 1 for band in bands]
    figure, all_axes = create_figure(
        0.8 + 0.105 * sum(heights) + 0.15 * len(bands),
        len(bands),
        sharex=True,
        height_ratios=heights,
    )
    for axes, band in zip(all_axes, bands, strict=True):
        extent = (start - 0.5, start + frame_count - 0.5, len(band.labels) - 0.5, -0.5)
        axes.imshow(band.colours, aspect="auto", interpolation="none", extent=extent)
        axes.set_yticks(range(len(band.labels)), band.labels, fontsize=6)
        axes.tick_params(axis="y", length=0)
        axes.set_title(band.title, loc="left", fontsize=8, pad=2)
        for row, frame in (
            np.argwhere(band.states) if band.states is not None and frame_count <= 60 else ()
        ):
            state = controller.interface.sensors[row].states[band.states[row, frame]]  # type: ignore[index]
            axes.text(start + frame, row, state[0].upper(), size=5, ha="center", va="center")
    legend = [Patch(color=colour, label=name) for colour, name in build_raster_legend(LIGHT_THEME)]
    figure.legend(handles=legend, loc="outside upper right", ncols=3, frameon=False, fontsize=7)
    all_axes[-1].xaxis.set_major_locator(MaxNLocator(integer=True))
    all_axes[-1].set_xlabel("timestep")
    return figure


@disable_mathtext
def plot_board_map(boards: BoardMap) -> Figure:
    """Return a heat map of each board's score over the generations."""
    figure, (axes,) = create_figure(3.4)
    mesh = axes.pcolormesh(
        boards.generations,
        np.arange(len(boards.boards)),
        boards.scores.T,
        cmap="Blues",
        vmax=1,
        shading="nearest",
        rasterized=True,
    )
    figure.colorbar(mesh, label="score")
    axes.set(xlabel="generation", ylabel="inspection boards, soonest mastered first")
    return figure


@disable_mathtext
def plot_robustness(curve: RobustnessCurve) -> Figure:
    """Return a figure of the cost of mutation over a run, beside the voter counts, if any."""
    charts = build_robustness_charts(curve, LIGHT_THEME)
    figure, all_axes = create_figure(2.6, 1, len(charts))
    for axes, chart in zip(all_axes, charts, strict=True):
        draw_chart(axes, chart)
    return figure
