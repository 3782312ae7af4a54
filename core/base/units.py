"""The observable parts of a controller, and their activity in one timestep."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from antlab.core.drawing.theme import Theme, blend_colours, compute_cost_colours
from antlab.core.jit.arrays import Array, Bytes, Floats

# Activity levels. An IDLE unit was not evaluated; a sigmoid has any level from SILENT to FIRING.
IDLE, SILENT, FIRING = 0, 1, 255


class Unit(NamedTuple):
    """A neuron or an expert: a part of a controller that can be observed and silenced."""

    number: int
    """The unit's index in a timestep's activity."""
    name: str
    role: str
    """The unit's type, such as "hidden". Only its own architecture may branch on it."""
    behaviour: int | None = None
    """For an output unit, the index of the behaviour that it alone decides."""
    gates: bool = False
    """Whether the unit selects which other units are evaluated."""
    counts_when_silent: bool = False
    """Whether the unit affects the answer even without firing, as a voter does."""


class Link(NamedTuple):
    """A weighted connection between unit numbers, for drawing. Input i as a source is `~i`."""

    source: int
    target: int
    weight: float


class Change(NamedTuple):
    """One difference between a genome and an earlier one."""

    gene: str
    """The name of the unit, or other part of the genome, that differs."""
    text: str
    """A description, such as "its threshold went from 90 to 140"."""
    unit: int | None
    """The number of the unit that differs, or None if the change is not in a unit."""
    places: tuple[Any, ...]
    """The locations that `Architecture.undone` reverts: by default, byte indices."""


@dataclass(frozen=True)
class NetworkSnapshot:
    """A network's state after one reading, with the annotations to draw on its sketch."""

    genome: Bytes
    reading: int
    """The reading, or −1 if the robot had none in this timestep."""
    answer: int
    activity: Array
    """Shape (activity_size,), as the architecture's `observe` kernel writes it."""
    marked: Collection[int] = ()
    """The numbers of the units to highlight."""
    costs: Mapping[int, float] | None = None
    """The score lost by silencing each unit, by number. If given, it determines the colours."""
    shares: Floats | None = None
    """The fraction of answers that each expert gives, shape (expert_count,)."""
    memory: Array | None = None
    """The recurrent state before the timestep, shape (memory_size,)."""
    selected: int | None = None
    """The number of the selected unit."""
    silenced: Collection[int] = ()
    """The units that the user has silenced, whether or not the genome still has them."""
    lit: Collection[int] = ()
    """The indices of the sensors that determine the answer, which are highlighted."""
    stage: int | None = None
    """For a lattice, the index in `STAGES` of the last stage to show, or None for all."""

    def get_unit_colour(self, unit_index: int, theme: Theme) -> str:
        """Return a unit's default colour: by its cost if `costs` is given, else by its level."""
        if self.costs:
            return compute_cost_colours(self.costs, [unit_index], theme)[0]
        level = self.activity[unit_index]
        if level == IDLE:
            return theme.idle
        return blend_colours(theme.awake, theme.firing, (level - SILENT) / (FIRING - SILENT))

    def get_unit_radius(self, unit_index: int) -> float:
        """Return a unit's relative radius: 0.5 if idle, up to 1 if firing or given `costs`."""
        level = self.activity[unit_index]
        return 1.0 if self.costs else 0.5 if level == IDLE else 0.75 + 0.25 * level / FIRING


def is_firing(level: Any) -> Any:
    """Return whether `level`, an integer or an array, is in the upper half of the range."""
    return level > FIRING // 2


def level_to_output(level: int) -> float:
    """Return an activity `level` scaled to the range from 0 to 1."""
    return max(level - SILENT, 0) / (FIRING - SILENT)


def find_active_units(units: Sequence[Unit], activity: Array) -> Array:
    """Return whether each of `units` affects the answer, shape (..., len(units)).

    That is so if it fires, or `counts_when_silent` and is not idle. `activity` has shape
    (..., activity_size).
    """
    levels = activity[..., [unit.number for unit in units]]
    counts_anyway = (levels != IDLE) & np.array([unit.counts_when_silent for unit in units], bool)
    return np.asarray(is_firing(levels) | counts_anyway)
