"""The data that describes one timestep of neurons on a 3-D lattice, for drawing."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from antlab.core.jit.arrays import Array, Ints

# The states of each neuron type are consecutive, in order of increasing activity.
MOTOR_IDLE, MOTOR_AWAKE, MOTOR_FIRING, DECISION_SILENT, DECISION_EMITTING, SILENCED = range(6)

STAGES = ("sense", "emit", "overlap", "wake", "fire", "vote", "act")
"""The stages of one timestep, in order. The constants below are their indices."""
SENSE_STAGE, EMIT_STAGE, OVERLAP_STAGE, WAKE_STAGE, FIRE_STAGE, VOTE_STAGE, ACT_STAGE = range(
    len(STAGES)
)


class SensorLabel(NamedTuple):
    """A sensor's label in the left margin."""

    text: str
    is_nondefault: bool
    """Whether the sensor is in a state other than its first."""
    is_highlighted: bool


class VoteTally(NamedTuple):
    """The vote on one behaviour, shown in the right margin."""

    name: str
    firing_count: int
    voter_count: int
    """The number of awake voters."""
    is_requested: bool
    """Whether the answer includes the behaviour."""
    is_task_behaviour: bool
    """Whether it is not a memory behaviour, and so is listed even without voters."""


class LatticeDiagram(NamedTuple):
    """One timestep of a lattice.

    `sites`, `positions`, `states` and `boxes` have a row for each neuron.
    """

    size: tuple[int, int, int]
    """The number of sites along x, y and z."""
    sites: Ints
    """Each neuron's site index, which is also its unit number."""
    positions: Ints
    """Each neuron's (x, y, z), shape (neuron_count, 3)."""
    states: Ints
    """Each neuron's state, such as `MOTOR_FIRING`."""
    boxes: Ints
    """Shape (neuron_count, 2, 3): the inclusive minimum and maximum (x, y, z) of a box.

    The box is a decision neuron's field, or the sites that a motor neuron takes inputs from.
    """
    emitting_rows: Ints
    """The rows of the decision neurons whose fields are present."""
    concentrations: Ints
    """The concentration at each site, indexed [z, y, x]."""
    wake_mask: Array
    """Whether a motor neuron at each site would be awake, indexed [z, y, x]."""
    links: Ints
    """Shape (link_count, 2): the rows of a firing neuron and of an awake one that reads it."""
    votes: Ints
    """Shape (vote_count, 2): the row of an awake voter, and the index of its behaviour."""
    sensors: Sequence[SensorLabel]
    sensor_width: float
    """The width of the widest possible sensor label, in text heights, for a stable layout."""
    tallies: Sequence[VoteTally]
    caption: str
    stage: int = ACT_STAGE
    """The index in `STAGES` of the last stage to show."""
    selected: int | None = None
    """The number of the selected unit."""
    marked: Collection[int] = ()
    """The numbers of the units to encircle."""
    costs: Mapping[int, float] | None = None
    """The score lost by silencing each unit, by number. If given, it determines the colours."""
