"""Small multiples: a grid of charts with one scale, as a sketch whose unit is a text height."""

from collections.abc import Mapping

import numpy as np

from antlab.core.drawing.chart import Chart, Shading
from antlab.core.drawing.numbers import format_ticks
from antlab.core.drawing.sketch import (
    Lines,
    Polygons,
    Sketch,
    Text,
    estimate_text_width,
    make_rectangle,
)
from antlab.core.drawing.theme import Theme, with_opacity
from antlab.core.utils.formatting import truncate_text

MIN_LEFT_MARGIN, BOTTOM_MARGIN, TITLE_HEIGHT, COLUMN_GAP = 3.6, 2.8, 1.5, 0.9


def sketch_small_multiples(
    charts: Mapping[str, Chart], size: tuple[float, float], theme: Theme
) -> Sketch:
    """Return a sketch of `size` (width, height) with a grid of `charts`, which are keyed by title.

    All use the first chart's axis labels and its `value_range`, which must be set.
    """
    sketch = Sketch(0, 0, *size)
    if not charts:
        return sketch
    count, first_chart = len(charts), next(iter(charts.values()))
    assert first_chart.value_range
    y_labels = format_ticks(first_chart.value_range)
    margin = max(MIN_LEFT_MARGIN, 0.8 * max(map(estimate_text_width, y_labels)) + 0.8)
    grid_size = np.array([size[0] - margin, size[1] - BOTTOM_MARGIN])
    column_count = max(
        range(1, count + 1),
        key=lambda n: min(grid_size[0] / n / 1.7, grid_size[1] / -(-count // n)),
    )
    pitch = grid_size / (column_count, -(-count // column_count))
    plot_size = (pitch - (COLUMN_GAP, TITLE_HEIGHT)).clip(0.1)
    all_x = np.concatenate([item.x for chart in charts.values() for item in chart.items])
    x_labels = format_ticks((all_x.min(), all_x.max()))
    data_origin = np.array([all_x.min(), first_chart.value_range[1]])
    extent = np.array([np.ptp(all_x) or 1, first_chart.value_range[0] - first_chart.value_range[1]])
    for index, (title, chart) in enumerate(charts.items()):
        row, column = divmod(index, column_count)
        left, top = corner = pitch * (column, row) + (margin, TITLE_HEIGHT)
        right, bottom = corner + plot_size
        max_title_length = max(int(plot_size[0] / 0.85 / estimate_text_width(" ")), 2)
        sketch.add(
            Polygons(make_rectangle(left, top, *plot_size), None, theme.rule),
            Text(left, top - 0.6, truncate_text(title, max_title_length), 0.85, theme.ink, "left"),
        )
        for item in chart.items:
            is_band = isinstance(item, Shading)
            x = np.concatenate([item.x, item.x[::-1]]) if is_band else item.x
            y = np.concatenate([item.low, item.high[::-1]]) if isinstance(item, Shading) else item.y
            path = (
                corner
                + ((np.column_stack([x, y])[np.isfinite(y)] - data_origin) / extent).clip(0, 1)
                * plot_size
            )
            if isinstance(item, Shading):
                sketch.add(Polygons(path[None], with_opacity(item.colour, item.opacity)))
            else:
                sketch.add(Lines(path[None], item.colour, item.width))
        for label, y in zip(y_labels, (bottom - 0.4, top + 0.4), strict=True) if not column else ():
            sketch.add(Text(left - 0.3, y, label, 0.8, theme.muted, "right"))
        if index >= count - column_count and (row + 1) * column_count >= count:
            sketch.add(
                Text(left, bottom + 0.7, x_labels[0], 0.8, theme.muted, "left"),
                Text(right, bottom + 0.7, x_labels[1], 0.8, theme.muted, "right"),
            )
    axes_note = (
        f"{first_chart.y_label[:1].upper()}{first_chart.y_label[1:]} against {first_chart.x_label}."
    )
    grey_note = " The other curves are grey." * any(
        len(chart.series) > 1 for chart in charts.values()
    )
    sketch.add(Text(margin, size[1] - 0.7, axes_note + grey_note, 0.9, theme.muted, "left"))
    return sketch
