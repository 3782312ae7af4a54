"""Describes one timestep of a tissue as text.

A tissue's `activity` has shape (2 × site_count,): each site's level, then each site's
concentration.
"""

from collections.abc import Sequence

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.base.units import FIRING, IDLE, SILENT, NetworkSnapshot
from antlab.core.controllers.tissue import genes
from antlab.core.controllers.tissue.genes import DECISION, MOTOR, TissueLayout
from antlab.core.drawing.lattice.snapshot import EMIT_STAGE, OVERLAP_STAGE
from antlab.core.jit.arrays import Array, Bytes, Ints
from antlab.core.utils.formatting import format_count, join_words


def count_votes(layout: TissueLayout, genome: Bytes, activity: Array) -> tuple[Ints, Ints]:
    """Return the counts of firing voters and of awake voters for each behaviour.

    `activity` has shape (..., activity_size), and each result (..., behaviour_count).
    """
    voters = (
        layout.get_voted_behaviours(genome)[:, None] == np.arange(layout.behaviour_count)
    ).astype(np.float32)
    levels = activity[..., : layout.site_count]
    fired, awake = (levels == FIRING) @ voters, (levels != IDLE) @ voters
    return fired.astype(np.int64), awake.astype(np.int64)


def explain_timestep(
    layout: TissueLayout,
    regulation: str,
    behaviour_names: Sequence[str],
    genome: Bytes,
    activity: Array,
) -> list[tuple[str, list[int]]]:
    """Return (sentence, sites) pairs on the emitting, awake and firing neurons and each vote."""
    levels, concentrations = activity.reshape(2, -1)
    cell_types = layout.get_living_types(genome)
    emitting = np.flatnonzero((cell_types == DECISION) & (levels == FIRING)).tolist()
    awake = np.flatnonzero((cell_types == MOTOR) & (levels != IDLE))
    firing = awake[levels[awake] == FIRING].tolist()
    wake_reason = {
        "coarse": f"the concentration peaks at {concentrations.max()}",
        "binary": "any field wakes a neuron",
        "no-overlap": "exactly one field wakes a neuron",
        "off": "regulation is off",
    }[regulation]
    decider_text = format_count((cell_types == DECISION).sum(), "decision neuron")
    lines = [
        (f"Emitting: {len(emitting)} of {decider_text}", emitting),
        (f"Awake: {format_count(len(awake), 'motor neuron')}; {wake_reason}", awake.tolist()),
        (f"Firing: {len(firing)} of those", firing),
    ]
    voted_behaviours = layout.get_voted_behaviours(genome)[awake]
    for behaviour, (yes_count, voter_count) in enumerate(
        zip(*count_votes(layout, genome, activity), strict=True)
    ):
        if voter_count:
            verdict = ("no", "yes (half is enough)", "yes")[
                np.sign(2 * yes_count - voter_count) + 1
            ]
            name = behaviour_names[behaviour]
            line = f"Vote on {name}: {yes_count} of {voter_count} fired, so {verdict}"
            lines.append((line, awake[voted_behaviours == behaviour].tolist()))
    return lines


def build_caption(
    layout: TissueLayout, regulation: str, interface: Interface, snapshot: NetworkSnapshot
) -> str:
    """Return a one-line caption for `snapshot.stage`, or for the whole timestep if that is None."""
    if snapshot.reading < 0:
        return "The tissue is asked nothing in this step."
    if snapshot.costs:
        return "The redder a neuron, the more of the score is lost without it."
    levels, concentrations = snapshot.activity.reshape(2, -1)
    cell_types = layout.get_living_types(snapshot.genome)
    decider_levels, motor_levels = levels[cell_types == DECISION], levels[cell_types == MOTOR]
    emitting_count, awake_count, firing_count = (
        (decider_levels == FIRING).sum(),
        (motor_levels != IDLE).sum(),
        (motor_levels == FIRING).sum(),
    )
    wake_condition = {
        "coarse": f"where their concentration peaks, at {concentrations.max()}",
        "binary": "inside any field",
        "no-overlap": "inside exactly one field",
        "off": "since regulation is off",
    }[regulation]
    wake_text = (
        f"{format_count(awake_count, 'motor neuron')} of {len(motor_levels):,} "
        f"wake{'s' * int(awake_count == 1)}"
    )
    wake_text = (
        f"{wake_text} {wake_condition}."
        if awake_count
        else "No motor neuron lies where it would wake."
    )
    requested_names = [
        interface.behaviours[index] for index in interface.unpack_answer(snapshot.answer)
    ]
    stage_captions = (
        "Every decision neuron reads all the sensors.",
        f"{emitting_count:,} of {len(decider_levels):,} decision neurons respond, "
        "and each emits a field.",
        "Each field has a strength. Where they overlap, those add up to the concentration.",
        wake_text,
        "Awake neurons read the sensors, or the layer below. "
        f"Firing: {firing_count:,} of {awake_count:,}.",
        "Each awake neuron votes on one behaviour: yes if it fires. Half of the votes are enough.",
        f"The robot is asked for {join_words(requested_names, 'and') or 'nothing'}.",
    )
    if regulation == "off" and snapshot.stage in (None, EMIT_STAGE, OVERLAP_STAGE):
        return "Regulation is off, so there are no fields, and every motor neuron is awake."
    if snapshot.stage is None:
        return f"{format_count(emitting_count, 'field')}. {wake_text} Only awake neurons vote."
    return stage_captions[snapshot.stage]


def describe_neuron_state(layout: TissueLayout, genome: Bytes, site: int, activity: Array) -> str:
    """Return a phrase for the state of the neuron at `site`, such as "emitting" or "silent".

    For a motor neuron, the phrase includes the concentration at its site.
    """
    gene = layout.get_genes(genome)[site]
    level, concentration = activity.reshape(2, -1)[:, site]
    if gene[genes.TYPE] == DECISION:
        return {IDLE: "idle", SILENT: "silent", FIRING: "emitting"}[level]
    state = {IDLE: "asleep", SILENT: "awake but silent", FIRING: "firing"}[level]
    return f"{state}, at concentration {concentration}"
