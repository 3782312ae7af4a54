"""The kernels that compute a developed tissue's answers.

Hundreds of readings often lead to only a few *ensembles*: sets of motor neurons that wake together.
An ensemble's answer depends only on which of its neurons in layer 0 fire. With shortcuts on, both
the ensemble and the answer are computed once and then cached in a trie.

A set of neurons is one 64-bit mask per block, as described in `phenotype`.
"""

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.base.network import BATCH_SIZE, Buffers
from antlab.core.base.units import FIRING, IDLE, SILENT
from antlab.core.controllers.input_layer import sum_input_weights
from antlab.core.controllers.tissue.genes import TissueLayout
from antlab.core.controllers.tissue.phenotype import (
    COARSE,
    NO_OVERLAP,
    OFF,
    Phenotype,
    allocate_phenotype,
    build_synapses,
    compute_firing_range,
    compute_max_block_count,
    develop_phenotype,
)
from antlab.core.controllers.tissue.settings import TissueSettings
from antlab.core.jit import simd as v
from antlab.core.jit.arrays import Array, Bytes, Ints, fill_array, scratch
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.intrinsics import (
    add_wrapping,
    clear_lowest_bit,
    count_bits,
    find_lowest_bit,
    to_unsigned,
)
from antlab.core.jit.simd import LANE_COUNT
from antlab.core.jit.structs import Struct
from antlab.core.jit.trie import (
    ROOT_NODES,
    UNSET_VALUE,
    Trie,
    allocate_trie,
    clear_trie,
    get_or_add_child,
    reserve_path,
)

PATTERN_ROOT, ENSEMBLE_ROOT = ROOT_NODES


class TissueState(Struct):
    """A developed tissue, the intermediate results of its last answer, and its cache."""

    buffers: Buffers
    phenotype: Phenotype
    # Intermediate results of the last answer.
    input_firing: Ints
    """Shape (BATCH_SIZE, block_count): masks of the input-layer neurons that fire, or would fire if
    they were awake.
    """
    concentrations: Array
    """Shape (block_count × LANE_COUNT,), uint16: the concentration at each motor neuron."""
    awake: Ints
    """Shape (block_count,): masks of the motor neurons that are awake."""
    fired: Ints
    """Shape (block_count,): masks of the motor neurons that fired."""
    # The cache that shortcuts use.
    shortcuts: Ints
    """Shape (1,): nonzero if answers are cached."""
    trie: Trie
    """The cache. Under `PATTERN_ROOT`, the masks of emitting neurons lead to an ensemble's node.
    Under that node, the masks of its firing neurons in layer 0 lead to the answer.
    """
    ensembles: Ints
    """Shape (node_count, block_count): the masks of awake neurons for each ensemble's node."""


def make_state(
    settings: TissueSettings, layout: TissueLayout, interface: Interface, buffers: Buffers
) -> TissueState:
    """Return a `TissueState` with capacity for any genome of `layout`."""
    block_count = compute_max_block_count(layout)
    trie = allocate_trie(2 * block_count)
    return TissueState(
        buffers=buffers,
        phenotype=allocate_phenotype(settings, layout, interface),
        input_firing=scratch((BATCH_SIZE, block_count)),
        concentrations=scratch(block_count * LANE_COUNT, np.uint16),
        awake=scratch(block_count),
        fired=scratch(block_count),
        shortcuts=scratch(1),
        trie=trie,
        ensembles=scratch((len(trie.values), block_count)),
    )


@kernel
def develop_genome(state: TissueState, genome: Bytes, shortcuts: bool) -> None:
    """Develop `genome` into `state` and clear the cache, which is used if `shortcuts` is true."""
    develop_phenotype(state.phenotype, genome, not shortcuts or state.phenotype.regulation != OFF)
    state.shortcuts[0] = shortcuts
    clear_trie(state.trie)


@inline
def compute_input_firing(state: TissueState, reading_count: int, block: int) -> None:
    """Fill `state.input_firing` for one input-layer `block` and `reading_count` readings."""
    phenotype = state.phenotype
    lows, highs, inverted = compute_firing_range(
        phenotype, block, v.broadcast_lanes(np.int16(phenotype.input_layer.sensor_count))
    )
    living = phenotype.living[block]
    for index in range(reading_count):
        sums = sum_input_weights(phenotype.input_layer, block, state.buffers.readings[index])
        state.input_firing[index, block] = (
            (v.compare_less_equal(lows, sums) & v.compare_less_equal(sums, highs)) ^ inverted
        ) & living


@kernel
def wake_motor_neurons(state: TissueState, input_firing: Ints) -> None:
    """Sum the fields of the emitting decision neurons, and mark the motor neurons that wake.

    `input_firing` is one reading's masks, shape (block_count,). The results go to
    `state.concentrations` and `state.awake`.
    """
    phenotype = state.phenotype
    peak = v.broadcast_lanes(np.uint16(1))
    for block in range(phenotype.layer_bounds[0], phenotype.layer_bounds[-1]):
        concentration = v.broadcast_lanes(np.uint16(0))
        fields = phenotype.fields[to_unsigned(block)]
        for source_block in range(phenotype.layer_bounds[0]):
            bits = (
                input_firing[source_block]
                & phenotype.source_masks[to_unsigned(block), source_block]
            )
            while bits:
                concentration = add_wrapping(
                    concentration,
                    v.load_lanes(
                        fields, (source_block * LANE_COUNT + find_lowest_bit(bits)) * LANE_COUNT
                    ),
                )
                bits = clear_lowest_bit(bits)
        v.store_lanes(state.concentrations, block * LANE_COUNT, concentration)
        peak = v.select_maximum(peak, concentration)
    low = (
        v.reduce_maximum(peak)
        if phenotype.regulation == COARSE
        else np.uint16(phenotype.regulation != OFF)
    )
    high = np.uint16(1 if phenotype.regulation == NO_OVERLAP else 65535)
    for block in range(phenotype.layer_bounds[0], phenotype.layer_bounds[-1]):
        concentration = v.load_lanes(state.concentrations, block * LANE_COUNT)
        in_range = v.compare_less_equal(
            v.broadcast_lanes(low), concentration
        ) & v.compare_less_equal(concentration, v.broadcast_lanes(high))
        state.awake[to_unsigned(block)] = in_range & phenotype.living[to_unsigned(block)]


@inline
def compute_upper_firing(state: TissueState, block: int, first_block: int, end_block: int) -> int:
    """Return the mask of the neurons in `block`, above layer 0, that would fire if awake.

    The layer below occupies blocks `first_block` to `end_block` − 1 of `state.fired`. A source
    neuron's synapses are built when it first fires.
    """
    phenotype = state.phenotype
    sums = counts = v.broadcast_lanes(np.int16(0))
    synapses = phenotype.synapses[to_unsigned(block)]
    for source_block in range(first_block, end_block):
        bits = (
            state.fired[to_unsigned(source_block)]
            & phenotype.source_masks[to_unsigned(block), to_unsigned(source_block)]
        )
        unwired = bits & ~phenotype.wired[to_unsigned(block), to_unsigned(source_block)]
        phenotype.wired[to_unsigned(block), to_unsigned(source_block)] |= unwired
        while unwired:
            lane = find_lowest_bit(unwired)
            build_synapses(
                phenotype,
                block,
                source_block * LANE_COUNT + lane,
                synapses[(source_block - first_block) * LANE_COUNT + lane],
            )
            unwired = clear_lowest_bit(unwired)
        while bits:
            start = (
                ((source_block - first_block) * LANE_COUNT + find_lowest_bit(bits)) * 2 * LANE_COUNT
            )
            sums = add_wrapping(sums, v.load_lanes(synapses, start))
            counts = add_wrapping(counts, v.load_lanes(synapses, start + LANE_COUNT))
            bits = clear_lowest_bit(bits)
    lows, highs, inverted = compute_firing_range(
        phenotype, block, v.select_maximum(counts, v.broadcast_lanes(np.int16(1)))
    )
    return (v.compare_less_equal(lows, sums) & v.compare_less_equal(sums, highs)) ^ inverted


@kernel
def compute_vote_answer(state: TissueState, input_firing: Ints, awake: Ints) -> int:
    """Fire the `awake` motor neurons layer by layer, and return the answer that they vote for.

    `input_firing` and `awake` are masks, shape (block_count,). A behaviour's bit is set if it has
    awake voters and at least half of them fired. `state.fired` is overwritten.
    """
    phenotype = state.phenotype
    layers = state.phenotype.layer_bounds
    fired = state.fired
    for layer in range(len(layers) - 1):
        for block in range(layers[layer], layers[layer + 1]):
            awake_mask = awake[to_unsigned(block)]
            if layer and awake_mask:
                fired[to_unsigned(block)] = awake_mask & compute_upper_firing(
                    state, block, layers[layer - 1], layers[layer]
                )
            else:
                fired[to_unsigned(block)] = awake_mask & input_firing[to_unsigned(block)]
    answer_bits = 0
    first_block = layers[phenotype.first_voting_layer]
    end_block = layers[-1]
    for behaviour in range(phenotype.voters.shape[1]):
        voter_count = yes_count = 0
        block = first_block
        while block < end_block:
            voter_count += count_bits(
                awake[to_unsigned(block)] & phenotype.voters[to_unsigned(block), behaviour]
            )
            yes_count += count_bits(
                fired[to_unsigned(block)] & phenotype.voters[to_unsigned(block), behaviour]
            )
            block += 1
        answer_bits |= (2 * yes_count >= max(voter_count, 1)) << behaviour
    return answer_bits


@kernel
def find_ensemble(state: TissueState, input_firing: Ints) -> int:
    """Return the trie node of the set of motor neurons that wake for `input_firing`.

    `input_firing` is one reading's masks, shape (block_count,). The node is added if it is new.
    """
    wake_motor_neurons(state, input_firing)
    layers = state.phenotype.layer_bounds
    node = get_or_add_child(state.trie, ENSEMBLE_ROOT, 0)
    for block in range(layers[0], layers[-1]):
        node = get_or_add_child(state.trie, node, state.awake[block])
    for block in range(layers[0], layers[-1]):
        state.ensembles[node, block] = state.awake[block]
    return node


@inline
def compute_cached_answers(
    state: TissueState, reading_count: int, first_block: int, end_block: int
) -> None:
    """Write the answers to `reading_count` readings, using and filling the cache.

    Layer 0 occupies blocks `first_block` to `end_block` − 1.
    """
    trie = state.trie
    values = state.trie.values
    for index in range(reading_count):
        reserve_path(trie)
        input_firing = state.input_firing[index]
        node = PATTERN_ROOT
        for block in range(first_block):
            node = get_or_add_child(trie, node, input_firing[block])
        if values[to_unsigned(node)] == UNSET_VALUE:
            values[to_unsigned(node)] = find_ensemble(state, input_firing)
        node = values[to_unsigned(node)]
        awake = state.ensembles[to_unsigned(node)]
        for block in range(first_block, end_block):
            node = get_or_add_child(
                trie, node, input_firing[to_unsigned(block)] & awake[to_unsigned(block)]
            )
        if values[to_unsigned(node)] == UNSET_VALUE:
            values[to_unsigned(node)] = compute_vote_answer(state, input_firing, awake)
        state.buffers.answers[index] = values[to_unsigned(node)]


@kernel
def compute_answers(state: TissueState, reading_count: int) -> None:
    """Write the answers to the first `reading_count` readings in `state.buffers`."""
    first_block, end_block = state.phenotype.layer_bounds[0], state.phenotype.layer_bounds[1]
    for block in range(end_block):
        compute_input_firing(state, reading_count, block)
    if not state.shortcuts[0]:
        for index in range(reading_count):
            wake_motor_neurons(state, state.input_firing[index])
            state.buffers.answers[index] = compute_vote_answer(
                state, state.input_firing[index], state.awake
            )
    elif first_block == 1 and end_block == 2:
        # The common case. Constant bounds let the compiler remove the loops over blocks.
        compute_cached_answers(state, reading_count, 1, 2)
    else:
        compute_cached_answers(state, reading_count, first_block, end_block)


@kernel
def write_activity(state: TissueState, activity: Array) -> None:
    """Write the last answer's level per site, then concentration per site, into `activity`.

    Only sites with a living motor neuron get a concentration, which is capped at 32,767.
    """
    phenotype = state.phenotype
    fill_array(activity, IDLE)
    for block in range(phenotype.layer_bounds[-1]):
        for lane in range(count_bits(phenotype.living[block])):
            site = phenotype.sites[block * LANE_COUNT + lane]
            if block < phenotype.layer_bounds[0]:
                activity[site] = FIRING if state.input_firing[0, block] >> lane & 1 else SILENT
                continue
            activity[len(phenotype.positions) + site] = min(
                state.concentrations[block * LANE_COUNT + lane], 32767
            )
            if state.awake[block] >> lane & 1:
                activity[site] = FIRING if state.fired[block] >> lane & 1 else SILENT
