"""The default sketch of a controller: its units and links, drawn as a layered graph."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.base.units import Link, NetworkSnapshot, Unit, is_firing, level_to_output
from antlab.core.drawing.sketch import (
    Discs,
    LegendEntry,
    Lines,
    Polygons,
    Sketch,
    Text,
    estimate_text_width,
    make_curves,
    make_disc_entry,
    make_line_entry,
    make_rectangle,
    to_points,
)
from antlab.core.drawing.theme import Theme, blend_colours, with_opacity
from antlab.core.jit.arrays import Floats

MAX_HIGHLIGHTED_LINKS = 3  # per target unit
MAX_BACKGROUND_LINKS = 150  # up to this link count, the other links are drawn in grey
INPUTS_X = 3.0
OUTPUTS_X = 23.0

Point = tuple[float, float]


def _assign_columns(units: Sequence[Unit], links: Sequence[Link]) -> list[list[Unit]]:
    """Return the units by column: hidden units by their depth along `links`, then the outputs."""
    depths = {unit.number: 0 for unit in units if unit.behaviour is None}
    for source, target, _ in links:
        if source in depths and target in depths:
            depths[target] = max(depths[target], depths[source] + 1)
    hidden = [
        [unit for unit in units if depths.get(unit.number) == depth]
        for depth in range(max(depths.values(), default=-1) + 1)
    ]
    outputs = (unit for unit in units if unit.behaviour is not None)
    return [*hidden, sorted(outputs, key=lambda unit: unit.behaviour or 0)]


def _draw_sensors(
    sketch: Sketch, interface: Interface, snapshot: NetworkSnapshot, height: float, theme: Theme
) -> dict[int, tuple[Point, float]]:
    """Draw the sensors, and return each input's position and value (0 or 1), keyed by `~index`."""
    states = interface.describe(snapshot.reading) if snapshot.reading >= 0 else {}
    inputs: dict[int, tuple[Point, float]] = {}
    for index, sensor in enumerate(interface.sensors):
        y = height * (index + 0.5) / len(interface.sensors)
        label = f"{sensor.name}: {states[sensor.name]}" if states else sensor.name
        halo = with_opacity(theme.firing, 0.3) if index in snapshot.lit else None
        size = min(1.05, (INPUTS_X - 0.8 - sketch.left) / estimate_text_width(label))
        sketch.add(
            Text(INPUTS_X - 0.8, y, label, size, theme.ink, "right", halo=halo),
            Polygons(make_rectangle(INPUTS_X - 0.25, y - 0.25, 0.5, 0.5), theme.muted),
        )
        for input_index, state in enumerate(sensor.states, interface.first_inputs[index]):
            inputs[~input_index] = (INPUTS_X, y), float(states.get(sensor.name) == state)
    return inputs


def _make_link_paths(starts: Floats, ends: Floats) -> Floats:
    """Return a curve for each link, shape (link_count, point_count, 2).

    A link within one column bulges sideways, to avoid the units between its ends.
    """
    paths = make_curves(starts, ends)
    bulges = (0.25 * (ends - starts)[:, 1]).clip(-2.5, 2.5) * (starts[:, 0] == ends[:, 0])
    paths[..., 0] += bulges[:, None] * np.sin(np.linspace(0, np.pi, paths.shape[1]))
    return paths


def _draw_links(
    sketch: Sketch,
    links: Sequence[Link],
    nodes: dict[int, tuple[Point, float]],
    snapshot: NetworkSnapshot,
    theme: Theme,
) -> None:
    """Draw the links, highlighting those with the largest weight × source value.

    If a unit is selected, only its links are drawn. `nodes` maps each link endpoint to its position
    and value.
    """
    signals = [(weight * nodes[source][1], source, target) for source, target, weight in links]
    if snapshot.selected in nodes:
        signals = [signal for signal in signals if snapshot.selected in signal[1:]]
    signals = sorted(
        (signal for signal in signals if signal[1] != signal[2]), key=lambda signal: -abs(signal[0])
    )
    max_highlighted = len(signals) if snapshot.selected in nodes else MAX_HIGHLIGHTED_LINKS
    ranks = Counter[int]()
    groups = defaultdict(list)
    for signal, source, target in signals:
        ranks[target] += 1
        level = ceil(3 * min(abs(signal), 1)) if ranks[target] <= max_highlighted else 0
        if level or len(links) <= MAX_BACKGROUND_LINKS:
            groups[level, signal < 0].append((nodes[source][0], nodes[target][0]))
    for (level, is_negative), pairs in sorted(groups.items()):
        colour = blend_colours(
            theme.paper, theme.bad if is_negative else theme.good, 0.1 + 0.27 * level
        )
        paths = _make_link_paths(*np.array(pairs, float).swapaxes(0, 1))
        sketch.add(
            Lines(
                paths,
                colour if level else theme.rule,
                0.5 + 0.45 * level,
                is_negative and level > 1,
            )
        )


def sketch_graph(
    interface: Interface,
    units: Sequence[Unit],
    links: Sequence[Link],
    snapshot: NetworkSnapshot,
    theme: Theme,
    is_recurrent: bool = False,
    output_overrides: Mapping[int, float] | None = None,
) -> Sketch:
    """Return a sketch with sensors on the left, hidden units in columns, and outputs on the right.

    If `is_recurrent`, all hidden units share one column. A link's intensity is its weight times its
    source's output; `output_overrides` replaces those outputs, by unit number.
    """
    height = max(len(interface.sensors) * 1.5, len(interface.behaviours) * 1.35, 12)
    sketch = Sketch(-13, -2, 48, height + 2.4, reach=1)
    columns = _assign_columns(units, () if is_recurrent else links)
    headings = [(INPUTS_X, "It senses", "right"), (OUTPUTS_X, "It asks for", "left")]
    headings += [((INPUTS_X + OUTPUTS_X) / 2, "Hidden neurons", "centre")] * (len(columns) > 1)
    for x, heading, anchor in headings:
        sketch.add(Text(x, -1, heading, 1.05, theme.ink, anchor, bold=True))  # type: ignore[arg-type]
    for depth, column in enumerate(columns, 1):
        x = INPUTS_X + (OUTPUTS_X - INPUTS_X) * depth / len(columns)
        for index, unit in enumerate(column):
            y = height * (index + 0.5) / len(column)
            sketch.spots[unit.number] = x, y
            if unit.behaviour is not None:
                is_requested = bool(is_firing(snapshot.activity[unit.number]))
                name = interface.behaviours[unit.behaviour]
                size = min(1.05, 9.5 / estimate_text_width(name))
                colour = theme.good if is_requested else theme.muted
                sketch.add(Text(OUTPUTS_X + 1, y, name, size, colour, "left", bold=is_requested))
    outputs = {
        unit_index: level_to_output(int(snapshot.activity[unit_index]))
        for unit_index in sketch.spots
    } | dict(output_overrides or {})
    nodes = {
        unit_index: (position, outputs[unit_index]) for unit_index, position in sketch.spots.items()
    }
    nodes |= _draw_sensors(sketch, interface, snapshot, height, theme)
    _draw_links(sketch, links, nodes, snapshot, theme)
    size = min(0.6, height / 2.2 / max([1, *map(len, columns[:-1])]))
    for drawn_index, centre in sketch.spots.items():
        radius = size * snapshot.get_unit_radius(drawn_index)
        sketch.add(
            Discs(
                to_points(centre), radius, snapshot.get_unit_colour(drawn_index, theme), theme.paper
            )
        )
    return sketch


def build_graph_legend(theme: Theme) -> list[LegendEntry]:
    """Return the legend entries for `sketch_graph`."""
    return [
        make_disc_entry(theme.awake, 0.3, "silent"),
        make_disc_entry(theme.firing, 0.4, "firing"),
        make_line_entry(theme.good, "raises the level now", width=1.6),
        make_line_entry(theme.bad, "lowers it", dashed=True, width=1.6),
    ]
