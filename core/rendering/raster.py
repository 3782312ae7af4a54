"""Converts an episode to a raster: neurons, sensors, memory bits and behaviours over time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from antlab.core.analysis.modules import Module
from antlab.core.analysis.replay import Clip
from antlab.core.base.units import IDLE, find_active_units, is_firing
from antlab.core.drawing.theme import Theme, blend_colours, to_rgb
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Bytes, Ints


class RasterBand(NamedTuple):
    """A titled group of a raster's rows."""

    title: str
    labels: list[str]
    colours: Bytes
    """Shape (row_count, frame_count, 3), uint8 RGB."""
    units: list[int]
    """In the band of neurons, each row's unit index. Empty in other bands."""
    states: Ints | None = None
    """In the band of sensors, their states, shape (row_count, frame_count)."""


def build_raster_legend(theme: Theme) -> list[tuple[str, str]]:
    """Return the (colour, label) pairs for the neurons' rows."""
    return [(theme.awake, "awake"), (theme.firing, "firing"), (theme.decision, "emitting")]


def build_raster_bands(
    controller: Controller, clip: Clip, frames: slice, theme: Theme, modules: Sequence[Module] = ()
) -> list[RasterBand]:
    """Return the bands of neurons, sensors, memory bits and behaviours for `frames` of `clip`.

    A neuron is omitted if it is never on in those frames, or is always on and in none of `modules`.
    The rest are sorted by module, role and first activation. Memory behaviours that are never
    requested are omitted too.
    """

    def look_up_colours(colours: Sequence[str], values: Ints) -> Bytes:
        return np.array([to_rgb(colour) for colour in colours], np.uint8)[values]

    interface = controller.interface
    activity = clip.activity[frames]
    readings = clip.readings[frames, clip.watched]
    answers = clip.answers[frames, clip.watched]
    has_reading = readings >= 0
    bands = []
    module_numbers = {
        unit.number: n for n, module in enumerate(modules, 1) for unit in module.units
    }
    unit_on = find_active_units(controller.units, activity[has_reading])
    visible_units = [
        (unit, unit_on[:, n])
        for n, unit in enumerate(controller.units)
        if unit_on[:, n].any() and (not unit_on[:, n].all() or unit.number in module_numbers)
    ]
    units = [
        unit
        for unit, _ in sorted(
            visible_units,
            key=lambda pair: (
                module_numbers.get(pair[0].number, len(module_numbers) + 1),
                pair[0].role,
                pair[1].argmax(),
            ),
        )
    ]
    if units:
        levels = activity[:, [unit.number for unit in units]].T
        is_gate = np.array([unit.gates for unit in units])[:, None]
        values = np.where(
            is_gate,
            3 * (is_firing(levels)),
            (levels != IDLE).astype(int) + (is_firing(levels)),
        )
        labels = [
            f"M{module_numbers[unit.number]} · {unit.name}"
            if unit.number in module_numbers
            else unit.name
            for unit in units
        ]
        colours = look_up_colours(
            [theme.floor, *(colour for colour, _ in build_raster_legend(theme))], values
        )
        bands.append(RasterBand("Neurons", labels, colours, [unit.number for unit in units]))
    states = interface.unpack_readings(np.maximum(readings, 0)).T * has_reading
    names = [sensor.name for sensor in interface.sensors]
    split = len(interface.sensors) - interface.memory_bits
    palette = [
        theme.floor,
        *(blend_colours(theme.get_series_colour(n), theme.paper, 0.45) for n in range(15)),
    ]
    bands.append(
        RasterBand(
            title="Sensors",
            labels=names[:split],
            colours=look_up_colours(palette, states[:split]),
            units=[],
            states=states[:split],
        )
    )
    if interface.memory_bits:
        bands.append(
            RasterBand(
                "Memory",
                names[split:],
                look_up_colours([theme.floor, theme.muted], states[split:]),
                [],
            )
        )
    requested = answers >> np.arange(len(interface.behaviours))[:, None] & 1
    visible_behaviours = [
        n
        for n in range(len(requested))
        if requested[n].any() or n < len(requested) - 2 * interface.memory_bits
    ]
    bands.append(
        RasterBand(
            "Behaviours",
            [interface.behaviours[n] for n in visible_behaviours],
            look_up_colours([theme.floor, theme.good], requested[visible_behaviours]),
            [],
        )
    )
    return bands
