"""Draws a lookup table with one pixel per entry, and one stripe per sensor along the edges.

The first sensors select the column and the others the row. A sensor's stripe is highlighted
wherever the sensor has its current state, so the entry in use lies where all highlighted parts
intersect.
"""

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.base.units import NetworkSnapshot
from antlab.core.drawing.sketch import (
    Discs,
    LegendEntry,
    Lines,
    Pixels,
    Polygons,
    Sketch,
    Text,
    estimate_text_width,
    make_patch_entry,
    make_rectangle,
    to_points,
)
from antlab.core.drawing.theme import LIGHT_THEME, Theme, blend_colours, to_rgb, with_opacity
from antlab.core.jit.arrays import Bytes, Ints

TABLE_WIDTH = 22
TABLE_HEIGHT = 15
STRIPE_PITCH = 1.25
MAX_LABEL_WIDTH = 13
"""The maximum width of the text on either side of the table, in sketch units."""


def _build_pixels(palette: list[str], indices: Bytes | Ints, *bounds: float) -> Pixels:
    """Return an image of `palette[indices]` that covers `bounds`: x, y, width and height."""
    return Pixels(np.array(list(map(to_rgb, palette)), np.uint8)[indices], *bounds)


def _draw_stripes(
    sketch: Sketch, interface: Interface, split: int, snapshot: NetworkSnapshot, theme: Theme
) -> None:
    """Add a labelled stripe per sensor to `sketch`.

    Sensors with an index below `split` are drawn above the table, and the others to its left.
    """
    sizes = interface.state_counts
    current = (
        interface.unpack_readings(snapshot.reading)
        if snapshot.reading >= 0
        else -np.ones_like(sizes)
    )
    palette = [theme.floor, theme.rule, theme.firing]
    row_sensor_count = len(sizes) - split
    row_pitch = min(0.6, 3 / max(row_sensor_count, 1))
    for sensor, (name, states) in enumerate(interface.sensors):
        group = slice(split) if sensor < split else slice(split, None)
        stride = sizes[group][: sensor - (group.start or 0)].prod()
        cell_states = np.arange(sizes[group].prod() // stride) % len(states)
        indices = np.where(cell_states == current[sensor], 2, cell_states % 2)
        if sensor < split:
            x, y = -0.4, -0.3 - STRIPE_PITCH * (sensor + 0.5)
            sketch.add(_build_pixels(palette, indices[None], 0, y - 0.45, TABLE_WIDTH, 0.9))
            cell_width = TABLE_WIDTH / len(cell_states)
            if (size := min(0.8, cell_width / max(map(estimate_text_width, states)))) >= 0.6:
                for cell, state in enumerate(cell_states.tolist()):
                    colour = LIGHT_THEME.ink if state == current[sensor] else theme.muted
                    sketch.add(Text(cell_width * (cell + 0.5), y, states[state], size, colour))
        else:
            index = sensor - split
            left = -0.3 - row_pitch * (index + 1)
            x, y = (
                -0.9 - row_pitch * row_sensor_count,
                TABLE_HEIGHT * (index + 0.5) / row_sensor_count,
            )
            sketch.add(
                _build_pixels(palette, indices[:, None], left, 0, 0.75 * row_pitch, TABLE_HEIGHT),
                Lines(
                    to_points([(x + 0.2, y), (left + 0.375 * row_pitch, y)])[None], theme.ink, 0.7
                ),
                Discs(to_points((left + 0.375 * row_pitch, y)), 0.13, theme.ink),
            )
        label = f"{name}: {states[current[sensor]]}" if current[sensor] >= 0 else name
        halo = with_opacity(theme.firing, 0.3) if sensor in snapshot.lit else None
        size = min(0.95, (x - sketch.left) / estimate_text_width(label))
        sketch.add(Text(x, y, label, size, theme.ink, "right", halo=halo))


def _draw_answer(sketch: Sketch, interface: Interface, bits: list[int], theme: Theme) -> None:
    """Add a yes or no line for each behaviour's bit in `bits`, to the right of the table."""
    x = TABLE_WIDTH + 1
    pitch = min(1.25, TABLE_HEIGHT / len(bits))
    sketch.add(Text(x, -0.8, "This entry says", 0.95, theme.ink, "left", bold=True))
    for index, (name, bit) in enumerate(zip(interface.behaviours, bits, strict=True)):
        label = f"{'yes' if bit else 'no'}: {name}"
        size = min(0.8 * pitch, (MAX_LABEL_WIDTH - 2) / estimate_text_width(label))
        colour = theme.good if bit else theme.muted
        sketch.add(Text(x, pitch * (index + 0.5), label, size, colour, "left", bold=bool(bit)))


def build_table_sketch(
    table: Bytes, interface: Interface, entry: int | None, snapshot: NetworkSnapshot, theme: Theme
) -> Sketch:
    """Return a sketch of `table`, shape (entry_count, behaviour_count), with `entry` marked.

    The sensors are split between columns and rows so that the image is nearly square. `entry` is
    None if there is no reading.
    """
    column_counts = np.cumprod(interface.state_counts)
    split = int(np.abs(np.log(column_counts**2 / len(table))).argmin()) + 1
    column_count = int(column_counts[split - 1])
    row_count = len(table) // column_count
    behaviour_count = table.shape[1]
    palette = [
        blend_colours(theme.floor, theme.good, 0.8 * n / behaviour_count)
        for n in range(behaviour_count + 1)
    ]
    yes_counts = table.sum(axis=1, dtype=np.uint8).reshape(row_count, column_count)
    top = STRIPE_PITCH * split + 0.6
    left = min(4 + 0.8 * max(map(estimate_text_width, interface.input_names)), MAX_LABEL_WIDTH + 3)
    right = min(max(11, 5 + max(map(estimate_text_width, interface.behaviours))), MAX_LABEL_WIDTH)
    sketch = Sketch(-left, -top, left + TABLE_WIDTH + right, top + TABLE_HEIGHT + 1.8)
    sketch.add(
        _build_pixels(palette, yes_counts, 0, 0, TABLE_WIDTH, TABLE_HEIGHT),
        Polygons(make_rectangle(0, 0, TABLE_WIDTH, TABLE_HEIGHT), None, theme.faint),
        Text(
            TABLE_WIDTH / 2,
            TABLE_HEIGHT + 1,
            f"{len(table):,} entries: the sensors pick a column and a row",
            0.9,
            theme.muted,
        ),
    )
    _draw_stripes(sketch, interface, split, snapshot, theme)
    if entry is not None:
        x = (entry % column_count + 0.5) * TABLE_WIDTH / column_count
        y = (entry // column_count + 0.5) * TABLE_HEIGHT / row_count
        sketch.add(
            Lines(np.array([[(x, 0), (x, y)], [(0, y), (x, y)]]), theme.firing, 1.6),
            Discs(to_points((x, y)), 0.6, None, theme.ink, 2),
        )
        _draw_answer(sketch, interface, table[entry].tolist(), theme)
    return sketch


def build_legend(theme: Theme, behaviour_count: int) -> list[LegendEntry]:
    """Return the legend entries for `build_table_sketch`."""
    return [
        make_patch_entry(theme.firing, "where a sensor has its present state"),
        make_patch_entry(
            theme.good, "says yes" if behaviour_count == 1 else "says yes to more behaviours"
        ),
    ]
