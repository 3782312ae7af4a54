"""Draws a state machine as a ring of states with arrows, beside one reading's entries."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from antlab.core.drawing.sketch import (
    Discs,
    LegendEntry,
    Lines,
    Polygons,
    Sketch,
    Text,
    estimate_text_width,
    make_disc_entry,
    make_line_entry,
    make_rectangle,
)
from antlab.core.drawing.theme import LIGHT_THEME, Theme, with_opacity
from antlab.core.jit.arrays import Array, Ints

RING_RADIUS = 9.0
LIST_LEFT = 14.0
LIST_WIDTH = 17.0
MAX_LISTED_ENTRIES = 16
MAX_DRAWN_READINGS = 3
"""With at most this many readings, all readings' arrows are drawn, in one colour each."""


class MachineView(NamedTuple):
    """The data needed to draw a state machine in one timestep."""

    outputs: Ints
    next_states: Ints
    """Shape (row_count, state_count), like `outputs`."""
    current: tuple[int, int] | None
    """The (row, state) of the entry in use, or None."""
    format_output: Callable[[int], str]
    format_reading: Callable[[int], str]


def _find_reachable_states(next_states: Ints, extra_state: int) -> Ints:
    """Return the states reachable from state 0, breadth first, then `extra_state` if it is new."""
    states = [0]
    for state in states:
        states += [
            target for target in np.unique(next_states[:, state]).tolist() if target not in states
        ]
    return np.array(list(dict.fromkeys([*states, extra_state])))


def _to_points(positions: Array) -> Array:
    """Return complex `positions` as (x, y) pairs, shape (..., 2)."""
    return np.stack([positions.real, positions.imag], axis=-1)


def _compute_arrows(starts: Array, ends: Array, radius: float, bend: float) -> tuple[Array, Array]:
    """Return curves (arrow_count, 14, 2) and arrowheads (arrow_count, 3, 2) between circles.

    `starts` and `ends` are the complex centres of circles of `radius`, and equal ones give a loop.
    `bend` is the sideways offset as a fraction of the distance.
    """
    t = np.linspace(0, 1, 14)
    starts, ends = starts[:, None], ends[:, None]
    is_loop = starts == ends
    # Pull the control points towards the ring's centre, so that no arrow crosses another state.
    controls = 0.7 * (starts + ends) / 2 + (ends - starts) * 1j * bend

    def project_to_rim(centres: Array) -> Array:
        return centres + radius * np.exp(1j * np.angle(controls - centres))

    arcs = (
        (1 - t) ** 2 * project_to_rim(starts)
        + 2 * t * (1 - t) * controls
        + t**2 * project_to_rim(ends)
    )
    outward = np.exp(1j * (np.angle(starts) + 3 * (bend - 0.15)))
    loops = starts + outward * radius * (1.3 - 0.7 * np.exp(1j * (0.85 + 4.58 * t)))
    curves = np.where(is_loop, loops, arcs)
    tips = curves[:, -1:]
    back = np.exp(1j * np.angle(curves[:, -2:-1] - tips)) * min(0.75, 0.7 * radius + 0.2)
    return _to_points(curves), _to_points(tips + back * np.array([0, 1 + 0.4j, 1 - 0.4j]))


def _draw_diagram(sketch: Sketch, view: MachineView, states: Ints, theme: Theme) -> None:
    """Add `states` to `sketch` as a ring of circles with their transition arrows."""
    positions = np.zeros(view.next_states.shape[1], complex)
    positions[states] = (
        -RING_RADIUS * 1j * np.exp(2j * np.pi * np.arange(len(states)) / len(states))
    )
    radius = min(1.25, 0.85 * np.pi * RING_RADIUS / len(states))

    def draw_arrows(row: int, sources: Array, colour: str, width: float) -> None:
        bend = 0.1 + 0.1 * row * (len(view.next_states) <= MAX_DRAWN_READINGS)
        curves, heads = _compute_arrows(
            positions[sources], positions[view.next_states[row, sources]], radius, bend
        )
        sketch.add(Lines(curves, colour, width), Polygons(heads, colour))

    if len(view.next_states) <= MAX_DRAWN_READINGS:
        for row in range(len(view.next_states)):
            draw_arrows(row, states, with_opacity(_get_row_colour(row, theme), 0.8), 1.3)
    elif view.current:
        draw_arrows(
            view.current[0], states, with_opacity(theme.muted, 0.6 if len(states) < 40 else 0.3), 1
        )
    sketch.add(Discs(_to_points(positions[states]), radius, theme.floor, theme.muted, 1))
    if view.current:
        row, state = view.current
        draw_arrows(row, np.array([state]), theme.firing, 3.5)
        sketch.add(Discs(_to_points(positions[[state]]), radius, theme.firing, theme.ink, 1.6))
    for state in states.tolist() if radius > 0.6 else ():
        ink = LIGHT_THEME.ink if view.current and state == view.current[1] else theme.ink
        sketch.add(Text(positions[state].real, positions[state].imag, str(state), radius, ink))


def _get_row_colour(row: int, theme: Theme) -> str:
    """Return the arrow colour for the reading in `row`, which is below `MAX_DRAWN_READINGS`."""
    return (theme.muted, theme.good, theme.get_series_colour(0))[row]


def _draw_entries(sketch: Sketch, view: MachineView, states: Ints, theme: Theme) -> None:
    """Add a list of the current reading's entries for `states`, around the current state."""

    def add_line(y: float, text: str, colour: str, bold: bool = False) -> None:
        size = min(1.05, (LIST_WIDTH - 0.5) / estimate_text_width(text))
        sketch.add(Text(LIST_LEFT, y, text, size, colour, "left", bold=bold))

    if not view.current:
        return
    row, current_state = view.current
    reading = f"On {view.format_reading(row)}"
    add_line(
        -10.5,
        reading if estimate_text_width(reading) < LIST_WIDTH else "On this reading",
        theme.ink,
        True,
    )
    ordered = sorted(states.tolist())
    first_index = min(
        max(ordered.index(current_state) - MAX_LISTED_ENTRIES // 2, 0),
        max(len(ordered) - MAX_LISTED_ENTRIES, 0),
    )
    for line, state in enumerate(ordered[first_index : first_index + MAX_LISTED_ENTRIES]):
        y = -8.8 + 1.25 * line
        if state == current_state:
            sketch.add(
                Polygons(
                    make_rectangle(LIST_LEFT - 0.3, y - 0.62, LIST_WIDTH, 1.25),
                    with_opacity(theme.firing, 0.35),
                )
            )
        output_text, next_state = (
            view.format_output(view.outputs[row, state]),
            view.next_states[row, state],
        )
        add_line(
            y,
            f"state {state}: {output_text}, to {next_state}",
            theme.ink if state == current_state else theme.muted,
        )


def build_table_sketch(view: MachineView, theme: Theme) -> Sketch:
    """Return a sketch of a one-state machine: the page of entries that has the one in use."""
    row_count, current_row = len(view.outputs), view.current[0] if view.current else None
    first_row = (current_row or 0) // MAX_LISTED_ENTRIES * MAX_LISTED_ENTRIES
    rows = range(first_row, min(first_row + MAX_LISTED_ENTRIES, row_count))
    entries = [(view.format_reading(row), view.format_output(view.outputs[row, 0])) for row in rows]
    left, right = (max(map(estimate_text_width, column)) for column in zip(*entries, strict=True))
    width = max(left + right + 4, 26)
    sketch = Sketch(0, 0, width, 1.5 * max(len(rows) + 1, 10))
    for line, (row, (reading, output_text)) in enumerate(zip(rows, entries, strict=True)):
        y, colour = 1.5 * line + 0.75, theme.ink if row == current_row else theme.muted
        if row == current_row:
            sketch.add(
                Polygons(make_rectangle(0, y - 0.75, width, 1.5), with_opacity(theme.firing, 0.35))
            )
        sketch.add(Text(0.5, y, reading, 1, colour, "left"))
        sketch.add(Text(left + 1.5, y, f"→ {output_text}", 1, colour, "left"))
    if row_count > len(rows):
        caption = f"Entries {first_row + 1:,} to {rows.stop:,} of {row_count:,}"
        sketch.add(Text(0.5, sketch.height - 0.75, caption, 1, theme.muted, "left"))
    return sketch


def build_machine_sketch(view: MachineView, theme: Theme) -> Sketch:
    """Return a sketch of the reachable states, their transitions and the current entries.

    With more than `MAX_DRAWN_READINGS` readings, only the current reading's arrows are drawn.
    """
    states = _find_reachable_states(view.next_states, view.current[1] if view.current else 0)
    sketch = Sketch(-12.5, -12.5, 12.5 + LIST_LEFT + LIST_WIDTH, 26.5)
    _draw_diagram(sketch, view, states, theme)
    _draw_entries(sketch, view, states, theme)
    x = -12.0
    if len(view.next_states) > MAX_DRAWN_READINGS:
        label = f"The arrows are for this reading, one of {len(view.next_states):,}"
        sketch.add(Text(x, 13, label, 1.05, theme.muted, "left"))
        return sketch
    for row in range(len(view.next_states)):
        label = f"→ {view.format_reading(row)}"
        sketch.add(Text(x, 13, label, 1.05, _get_row_colour(row, theme), "left"))
        x += 1.05 * estimate_text_width(label) + 2
    return sketch


def build_legend(theme: Theme) -> list[LegendEntry]:
    """Return the legend entries for `build_machine_sketch`."""
    return [
        make_disc_entry(theme.firing, 0.4, "its state now"),
        make_line_entry(theme.firing, "to the next"),
    ]
