"""Builds the `LatticeDiagram` of a tissue in one timestep."""

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.base.units import FIRING, IDLE, NetworkSnapshot
from antlab.core.controllers.tissue import genes
from antlab.core.controllers.tissue.explanation import build_caption, count_votes
from antlab.core.controllers.tissue.genes import TissueLayout
from antlab.core.controllers.tissue.settings import TissueSettings
from antlab.core.drawing.lattice.snapshot import (
    ACT_STAGE,
    DECISION_EMITTING,
    DECISION_SILENT,
    MOTOR_FIRING,
    SILENCED,
    LatticeDiagram,
    SensorLabel,
    VoteTally,
)
from antlab.core.drawing.sketch import estimate_text_width
from antlab.core.jit.arrays import Array, Bytes, Ints


def _find_links(positions: Ints, fired: Ints, awake: Ints, boxes: Ints) -> Ints:
    """Return (source, target) pairs of a `fired` neuron and an `awake` one whose window holds it.

    The result has shape (link_count, 2). It, `fired` and `awake` hold row indices of `positions`
    and `boxes`.
    """
    sources = positions[fired, None]
    is_in_box = (boxes[awake, 0] <= sources) & (sources <= boxes[awake, 1])
    source_rows, target_rows = is_in_box.all(axis=2).nonzero()
    return np.column_stack([fired[source_rows], awake[target_rows]])


def _compute_boxes(
    layout: TissueLayout, neuron_genes: Bytes, positions: Ints, window_side: int
) -> Ints:
    """Return the inclusive corners of each neuron's field or window, shape (neuron_count, 2, 3).

    A decision neuron's box is its field, and a motor neuron's is its window on the layer below. For
    layer 0 that is at z = −1, so it contains no site.
    """
    reach = neuron_genes[:, genes.REACH : genes.CONCENTRATION].astype(int)
    margin = (window_side - 1) // 2
    window_offsets = np.array(
        [(-margin, -margin, -1), (window_side - 1 - margin, window_side - 1 - margin, -1)]
    )
    is_motor = neuron_genes[:, genes.TYPE, None, None] == genes.MOTOR
    boxes = positions[:, None] + np.where(
        is_motor, window_offsets, np.stack([-reach, reach], axis=1)
    )
    return np.asarray(boxes.clip((0, 0, -1), np.array(layout.lattice) - 1))


def _sum_concentrations(layout: TissueLayout, boxes: Ints, strengths: Array) -> Ints:
    """Return the sum of the fields `boxes` with `strengths` at every site, indexed [z, y, x].

    The activity cannot supply this, since it has concentrations only at motor neurons.
    """
    concentrations = np.zeros(layout.lattice[::-1], np.int64)
    for ((x0, y0, z0), (x1, y1, z1)), strength in zip(boxes.tolist(), strengths, strict=True):
        concentrations[max(z0, 0) : z1 + 1, y0 : y1 + 1, x0 : x1 + 1] += strength
    return concentrations


def _find_waking_sites(regulation: str, concentrations: Ints, motor_concentrations: Ints) -> Array:
    """Return a bool array like `concentrations`: whether a motor neuron would wake at each site."""
    if regulation == "no-overlap":
        return np.asarray(concentrations == 1)
    return np.asarray(
        concentrations >= (motor_concentrations.max(initial=1) if regulation == "coarse" else 1)
    )


def _build_sensor_labels(interface: Interface, snapshot: NetworkSnapshot) -> list[SensorLabel]:
    """Return each sensor's label and highlighting for the reading in `snapshot`."""
    if snapshot.reading < 0:
        return [SensorLabel(f"{name}: –", False, False) for name, _ in interface.sensors]
    current_states = interface.unpack_readings(snapshot.reading).tolist()
    return [
        SensorLabel(
            f"{name}: {states[current_states[n]]}", current_states[n] > 0, n in snapshot.lit
        )
        for n, (name, states) in enumerate(interface.sensors)
    ]


def build_diagram(
    layout: TissueLayout, settings: TissueSettings, interface: Interface, snapshot: NetworkSnapshot
) -> LatticeDiagram:
    """Return the drawing data for `snapshot`: neurons, emitted fields, signals and votes.

    It includes the living neurons and those in `snapshot.silenced`.
    """
    genome = snapshot.genome
    cell_types = layout.get_living_types(genome)
    sites = np.union1d(np.flatnonzero(cell_types), list(snapshot.silenced)).astype(np.int64)
    positions = layout.positions[sites]
    levels = snapshot.activity[sites]
    neuron_genes = layout.get_genes(genome)[sites]
    is_decider = neuron_genes[:, genes.TYPE] == genes.DECISION
    states = np.where(is_decider, DECISION_SILENT, levels != IDLE) + (levels == FIRING)
    states[cell_types[sites] == genes.VACANT] = SILENCED
    boxes = _compute_boxes(layout, neuron_genes, positions, settings.window)
    if settings.regulation == "off":
        boxes[is_decider, :, 2] = -1  # no field, so selecting the neuron outlines no layer
    fields = np.flatnonzero((states == DECISION_EMITTING) & (settings.regulation != "off"))
    is_graded = settings.regulation == "coarse"
    strengths = (
        neuron_genes[fields, genes.CONCENTRATION] if is_graded else np.ones(len(fields), int)
    )
    concentrations = _sum_concentrations(layout, boxes[fields], strengths)
    motor_concentrations = concentrations.ravel()[cell_types == genes.MOTOR]
    awake = np.flatnonzero(~is_decider & (levels != IDLE))
    voted_behaviours = layout.get_voted_behaviours(genome)[sites[awake]]
    yes_counts, voter_counts = (
        counts.tolist() for counts in count_votes(layout, genome, snapshot.activity)
    )
    return LatticeDiagram(
        size=layout.lattice,
        sites=sites,
        positions=positions,
        states=states,
        boxes=boxes,
        emitting_rows=fields,
        concentrations=concentrations,
        wake_mask=_find_waking_sites(settings.regulation, concentrations, motor_concentrations),
        links=_find_links(positions, np.flatnonzero(states == MOTOR_FIRING), awake, boxes),
        votes=np.column_stack([awake, voted_behaviours])[voted_behaviours >= 0],
        sensors=_build_sensor_labels(interface, snapshot),
        sensor_width=max(map(estimate_text_width, interface.input_names)),
        tallies=[
            VoteTally(
                name,
                yes_counts[n],
                voter_counts[n],
                bool(snapshot.answer >> n & 1),
                n < interface.task_behaviour_count,
            )
            for n, name in enumerate(interface.behaviours)
        ],
        caption=build_caption(layout, settings.regulation, interface, snapshot),
        stage=ACT_STAGE if snapshot.stage is None else snapshot.stage,
        selected=snapshot.selected,
        marked=snapshot.marked,
        costs=snapshot.costs,
    )
