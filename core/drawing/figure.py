"""Drawing sketches and charts with matplotlib, which needs no display."""

import io
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.text import Text as TextArtist

from antlab.core.drawing.chart import Chart, Shading
from antlab.core.drawing.sketch import Discs, Lines, Pixels, Polygons, Sketch
from antlab.core.drawing.theme import LIGHT_THEME
from antlab.core.jit.arrays import Bytes

FIGURE_WIDTH_INCHES = 6.5  # the text width of a page
LINE_STYLES = ("-", "--", "-.", ":")


def disable_mathtext[**Params](plot: Callable[Params, Figure]) -> Callable[Params, Figure]:
    """Decorate a function that returns a figure, so that a "$" in any of its labels is literal.

    Every such function needs this, since labels contain users' text. Labels that are added to the
    figure afterwards, and the ticks of a logarithmic axis, can still use mathtext.
    """

    @wraps(plot)
    def plot_literally(*args: Params.args, **kwargs: Params.kwargs) -> Figure:
        figure = plot(*args, **kwargs)
        for text in figure.findobj(TextArtist):
            if "$" in text.get_text():
                text.set_parse_math(False)
        return figure

    return plot_literally


def create_figure(
    height: float,
    row_count: int = 1,
    column_count: int = 1,
    width: float = FIGURE_WIDTH_INCHES,
    **options: Any,
) -> tuple[Figure, list[Axes]]:
    """Return a figure in antlab's style, and its axes in row-major order.

    `width` and `height` are in inches. `options` are passed to `Figure.subplots`.
    """
    figure = Figure((width, height), layout="constrained")
    FigureCanvasAgg(figure)
    all_axes = list(figure.subplots(row_count, column_count, squeeze=False, **options).flat)
    for axes in all_axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
    return figure, all_axes


def save_figure(
    figure: Figure,
    target: Path | io.StringIO,
    file_format: str | None = None,
    pixel_width: int | None = None,
) -> None:
    """Write `figure` to `target`, `pixel_width` pixels wide or else at 200 dpi.

    If `file_format` is None, the path's suffix determines the format.
    """
    # Journals require TrueType fonts in a PDF, and a fixed salt makes an SVG's ids reproducible.
    with mpl.rc_context({"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "antlab"}):
        figure.savefig(
            target,
            format=file_format,
            dpi=(pixel_width + 0.01) / figure.get_figwidth() if pixel_width else 200,
        )


def to_svg(figure: Figure) -> str:
    """Return `figure` as an `<svg>` element, for embedding in HTML."""
    buffer = io.StringIO()
    save_figure(figure, buffer, "svg")
    return buffer.getvalue()[buffer.getvalue().index("<svg") :]


def to_pixels(figure: Figure) -> Bytes:
    """Return `figure` rendered as RGB pixels, shape (height, width, 3)."""
    canvas: Any = FigureCanvasAgg(figure)  # its methods are untyped
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3].copy()


def draw_sketch(axes: Axes, sketch: Sketch, inches: float) -> None:
    """Draw `sketch` into `axes`, with text sized for a longer side of about `inches`."""
    points_per_unit = 72 * inches / max(sketch.width, sketch.height)
    add_collection = partial(axes.add_collection, autolim=False)  # the sketch sets the limits
    for z_order, shape in enumerate(sketch.shapes):
        if isinstance(shape, Polygons | Discs):
            style: dict[str, Any] = {
                "facecolors": shape.fill or "none",
                "edgecolors": shape.stroke or "none",
                "linewidths": 0.7 * shape.width,
                "zorder": z_order,
                "joinstyle": "round",
            }
            if isinstance(shape, Polygons):
                add_collection(PolyCollection(list(shape.corners), **style))
            else:
                size = 2 * shape.radius
                add_collection(
                    EllipseCollection(
                        size,
                        size,
                        0,
                        units="xy",
                        offsets=shape.centres,
                        offset_transform=axes.transData,
                        **style,
                    )
                )
        elif isinstance(shape, Lines):
            line_style = "--" if shape.dashed else "-"
            add_collection(
                LineCollection(
                    list(shape.points),
                    colors=shape.stroke,
                    linewidths=0.7 * shape.width,
                    linestyles=line_style,
                    capstyle="round",
                    zorder=z_order,
                )
            )
        elif isinstance(shape, Pixels):
            extent = (shape.left, shape.left + shape.width, shape.top + shape.height, shape.top)
            axes.imshow(shape.colours, extent=extent, interpolation="nearest", zorder=z_order)
        else:
            anchor = shape.anchor.replace("centre", "center")
            axes.text(
                shape.x,
                shape.y,
                shape.text,
                size=0.96 * shape.height * points_per_unit,
                color=shape.colour,
                ha=anchor,
                va="center_baseline",
                clip_on=True,
                weight="bold" if shape.bold else "normal",
                bbox=shape.halo and {"facecolor": shape.halo, "linewidth": 0, "pad": 0.8},
                zorder=z_order,
            )
    axes.set(
        xlim=(sketch.left, sketch.left + sketch.width),
        ylim=(sketch.top + sketch.height, sketch.top),
        aspect="equal",
    )
    axes.set_axis_off()


@disable_mathtext
def create_sketch_figure(
    sketch: Sketch, inches: float = 4.5, background: str = LIGHT_THEME.paper
) -> Figure:
    """Return a figure that is filled by `sketch`, with a longer side of `inches`."""
    scale = inches / max(sketch.width, sketch.height)
    figure = Figure((sketch.width * scale, sketch.height * scale), facecolor=background)
    FigureCanvasAgg(figure)
    draw_sketch(figure.add_axes((0, 0, 1, 1)), sketch, inches)
    return figure


def draw_chart(axes: Axes, chart: Chart) -> list[Artist]:
    """Draw `chart` into `axes` with its axis labels, and return the handles for its legend."""
    handles: list[Artist] = []
    for item in chart.items:
        style: dict[str, Any] = {"color": item.colour, "label": item.name}
        artist: Artist
        if isinstance(item, Shading):
            area = item.x, item.low, item.high
            artist = axes.fill_between(*area, alpha=item.opacity, linewidth=0, **style)
        else:
            style |= {"marker": "o" * item.has_markers, "linewidth": 0.85 * item.width}
            style |= {"markersize": 0.55 * item.marker_size, "markeredgewidth": 0}
            line_style = (
                LINE_STYLES[item.dash_style % len(LINE_STYLES)] if item.has_line else "none"
            )
            (artist,) = axes.plot(item.x, item.y, linestyle=line_style, **style)
        handles += [artist] * bool(item.name)
    for x, text in chart.markers:
        axes.axvline(x, color=LIGHT_THEME.muted, linewidth=0.8, linestyle="--")
        label_transform = axes.get_xaxis_transform()
        axes.text(x, 0.02, f" {text}", transform=label_transform, size=7, color=LIGHT_THEME.muted)
    axes.set_xlabel(chart.x_label, fontsize=9)
    axes.set_ylabel(chart.y_label, fontsize=9)
    _scale_axes(axes, chart)
    return handles


def _scale_axes(axes: Axes, chart: Chart) -> None:
    """Apply the chart's categories, value range and percentage axis to `axes`."""
    if chart.categories:
        count = len(chart.categories)
        category_axis = axes.yaxis if chart.is_horizontal else axes.xaxis
        category_axis.set_ticks(range(count), chart.categories)
        axes.set(
            **{"ylim": (count - 0.5, -0.5)}
            if chart.is_horizontal
            else {"xlim": (-0.5, count - 0.5)}
        )
    if chart.value_range:
        low, high = chart.value_range
        padding = 0.025 * (high - low)
        (axes.set_xlim if chart.is_horizontal else axes.set_ylim)(low - padding, high + padding)
        if chart.percent_axis_label:
            percent_axis = axes.secondary_yaxis("right")
            percent_axis.set_ticks([low, (low + high) / 2, high], ["0", "50%", "100%"], fontsize=8)
            percent_axis.set_ylabel(chart.percent_axis_label, fontsize=9)
