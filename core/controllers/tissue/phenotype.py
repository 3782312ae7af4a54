"""Develops a tissue's genome into arrays that SIMD kernels can evaluate.

Living neurons are numbered in blocks of 64 lanes, and a set of neurons is one 64-bit mask per
block: neuron n is bit n % 64 of block n // 64. The decision neurons come first, then each layer of
motor neurons, each starting a new block. The neurons that read the inputs (decision neurons and
layer 0) therefore occupy the first blocks, as `InputLayer` requires.
"""

from typing import Any

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.controllers.input_layer import (
    InputLayer,
    allocate_input_layer,
    build_sum_tables,
    set_input_weights,
)
from antlab.core.controllers.tissue import genes as g
from antlab.core.controllers.tissue.genes import TissueLayout
from antlab.core.controllers.tissue.settings import TissueSettings
from antlab.core.jit import simd as v
from antlab.core.jit.arrays import Array, Bytes, Ints, fill_array, scratch
from antlab.core.jit.compile import inline, kernel, to_int64
from antlab.core.jit.intrinsics import (
    add_wrapping,
    count_bits,
    multiply_wrapping,
    select_branchless,
    to_unsigned,
)
from antlab.core.jit.simd import LANE_COUNT, count_blocks
from antlab.core.jit.structs import Struct

COARSE, BINARY, NO_OVERLAP, OFF = range(4)
REGULATIONS = ("coarse", "binary", "no-overlap", "off")
NO_NEURON = -1


class Phenotype(Struct):
    """A tissue's living neurons, with one SIMD lane per neuron."""

    positions: Ints
    lattice: Ints
    stride: int
    window: int
    regulation: int
    first_voting_layer: int
    input_layer: InputLayer
    layer_bounds: Ints
    """Shape (layer_count + 1,): each motor layer's first block, then the end of the last layer."""
    sites: Array
    """Shape (neuron_capacity,): the site of each neuron."""
    site_motors: Array
    """Shape (site_count,): the motor neuron at each site, or `NO_NEURON`."""
    living_sites: Array
    """Scratch: row 0 lists the living decision neurons' sites, and row 1 the motor neurons'."""
    living: Ints
    """Shape (block_count,): masks of the lanes that hold a neuron."""
    coordinates: Bytes
    """Shape (3, neuron_capacity): each neuron's x, y and z."""
    lower_bounds: Array
    upper_bounds: Array
    """With `lower_bounds`, each neuron's range of levels, derived from its thresholds."""
    shapes: Bytes
    behaviours: Bytes
    window_weights: Bytes
    """Shape (neuron_capacity, LANE_COUNT): the weights of each motor neuron above layer 0."""
    voters: Ints
    """Shape (block_count, behaviour_count): masks of the neurons that vote on each behaviour."""
    fields: Array
    """Shape (block_count, site_count, LANE_COUNT): by motor block and decision neuron, the
    concentration that it adds at each motor neuron.
    """
    source_masks: Ints
    """Shape (block_count, block_count): by target and source block, the mask of the neurons whose
    field or output may reach the target block.
    """
    synapses: Array
    """Shape (block_count, sites_per_layer, 2, LANE_COUNT): by target block and neuron of the
    layer below, the weights on that neuron's output, then a 1 for each connected lane.
    """
    wired: Ints
    """Shape (block_count, block_count): masks of the sources whose `synapses` are built. Most
    neurons never fire, so synapses are built lazily.
    """


def compute_max_block_count(layout: TissueLayout) -> int:
    """Return an upper bound on the 64-neuron blocks that any tissue of `layout` needs."""
    return count_blocks(layout.site_count) + layout.lattice[2] + 1


def allocate_phenotype(
    settings: TissueSettings, layout: TissueLayout, interface: Interface
) -> Phenotype:
    """Return a zeroed `Phenotype` with capacity for any genome of `layout`."""
    width, height, depth = settings.lattice
    block_count = compute_max_block_count(layout)
    neuron_capacity = block_count * LANE_COUNT
    return Phenotype(
        positions=layout.positions,
        lattice=np.array(settings.lattice),
        stride=layout.stride,
        window=settings.window,
        regulation=REGULATIONS.index(settings.regulation),
        first_voting_layer=layout.first_voting_layer,
        input_layer=allocate_input_layer(interface, block_count),
        layer_bounds=scratch(depth + 1),
        sites=scratch(neuron_capacity, np.uint16),
        site_motors=scratch(layout.site_count, np.int16),
        living_sites=scratch((2, layout.site_count + 1), np.uint16),
        living=scratch(block_count),
        coordinates=scratch((3, neuron_capacity), np.uint8),
        lower_bounds=scratch(neuron_capacity, np.int16),
        upper_bounds=scratch(neuron_capacity, np.int16),
        shapes=scratch(neuron_capacity, np.uint8),
        behaviours=scratch(neuron_capacity, np.uint8),
        window_weights=scratch((neuron_capacity, LANE_COUNT), np.uint8),
        voters=scratch((block_count, layout.behaviour_count)),
        fields=scratch((block_count, layout.site_count, LANE_COUNT), np.uint16),
        source_masks=scratch((block_count, block_count)),
        synapses=scratch((block_count, width * height, 2, LANE_COUNT), np.int16),
        wired=scratch((block_count, block_count)),
    )


@inline
def select_lanes(values: Bytes, block: int, low: int, high: int) -> int:
    """Return the mask of the lanes in `block` whose entry in `values` is in [`low`, `high`]."""
    lanes = v.load_lanes(values, block * LANE_COUNT)
    at_least_low = v.compare_less_equal(v.broadcast_lanes(np.uint8(max(low, 0))), lanes)
    return at_least_low & v.compare_less_equal(lanes, v.broadcast_lanes(np.uint8(min(high, 255))))


@inline
def compute_firing_range(phenotype: Phenotype, block: int, on_counts: Any) -> tuple[Any, Any, int]:
    """Return (lows, highs, inverted), which express all four activation shapes as one test.

    A neuron of `block` fires if lows ≤ its sum of weights ≤ highs, negated if its bit is set in the
    mask `inverted`. `on_counts` is a vector of each neuron's number of inputs that are on.
    """
    # `UP` and `MOUND` exclude their lower bound; `DOWN` and `DITCH` exclude their upper bound.
    excludes_low = select_lanes(phenotype.shapes, block, g.UP, g.UP) | select_lanes(
        phenotype.shapes, block, g.MOUND, g.MOUND
    )
    lows = add_wrapping(
        multiply_wrapping(v.load_lanes(phenotype.lower_bounds, block * LANE_COUNT), on_counts),
        v.mask_lanes(v.broadcast_lanes(np.int16(1)), excludes_low),
    )
    highs = add_wrapping(
        multiply_wrapping(v.load_lanes(phenotype.upper_bounds, block * LANE_COUNT), on_counts),
        v.mask_lanes(v.broadcast_lanes(np.int16(-1)), ~excludes_low),
    )
    return lows, highs, select_lanes(phenotype.shapes, block, g.DITCH, g.DITCH)


@inline
def develop_neuron(
    phenotype: Phenotype, genome: Bytes, site: int, neuron: int, reads_inputs: bool
) -> None:
    """Copy the gene at `site` of `genome` into `phenotype`, as the neuron at index `neuron`.

    Its weights go to the input layer if `reads_inputs`, and otherwise to `window_weights`.
    """
    start = site * phenotype.stride
    position = phenotype.positions[to_unsigned(site)]
    index = to_unsigned(neuron)
    gene = genome[to_unsigned(start) :]
    shape = gene[g.SHAPE]
    theta1 = to_int64(gene[g.THETA1])
    theta2 = to_int64(gene[g.THETA2])
    phenotype.lower_bounds[index] = select_branchless(
        shape == g.DOWN, 0, select_branchless(shape == g.UP, theta2, min(theta1, theta2))
    )
    phenotype.upper_bounds[index] = select_branchless(
        shape == g.DOWN, theta1, select_branchless(shape == g.UP, 255, max(theta1, theta2))
    )
    phenotype.shapes[index] = shape
    phenotype.behaviours[index] = gene[g.BEHAVIOUR]
    phenotype.sites[index] = site
    phenotype.coordinates[0, index] = position[0]
    phenotype.coordinates[1, index] = position[1]
    phenotype.coordinates[2, index] = position[2]
    if reads_inputs:
        set_input_weights(phenotype.input_layer, neuron, gene[g.WEIGHTS :])
    else:
        v.store_lanes(
            phenotype.window_weights, neuron * LANE_COUNT, v.load_lanes(genome, start + g.WEIGHTS)
        )


@inline
def mark_living(phenotype: Phenotype, block: int, neuron_count: int) -> int:
    """Mark `neuron_count` lanes as living from `block` on, and return the next unused block."""
    while neuron_count > 0:
        phenotype.living[block] = -1 if neuron_count >= LANE_COUNT else ~(-1 << neuron_count)
        block = block + 1
        neuron_count = neuron_count - LANE_COUNT
    return block


@inline
def build_field(phenotype: Phenotype, gene: Bytes, decider: int) -> None:
    """Record which motor neurons the field of decision neuron `decider`, with `gene`, covers."""
    strength = np.uint16(gene[g.CONCENTRATION] if phenotype.regulation == COARSE else 1)
    for block in range(phenotype.layer_bounds[0], phenotype.layer_bounds[-1]):
        covered_mask = phenotype.living[to_unsigned(block)]
        for axis in range(3):
            centre = to_int64(phenotype.coordinates[axis, decider])
            reach = to_int64(gene[g.REACH + axis])
            covered_mask &= select_lanes(
                phenotype.coordinates[axis], block, centre - reach, centre + reach
            )
        if covered_mask:
            v.store_lanes(
                phenotype.fields[to_unsigned(block)],
                decider * LANE_COUNT,
                v.mask_lanes(v.broadcast_lanes(strength), covered_mask),
            )
            phenotype.source_masks[to_unsigned(block), decider >> 6] |= 1 << (decider & 63)


@inline
def connect_layer(phenotype: Phenotype, layer: int) -> None:
    """Fill `voters`, and `source_masks` from the layer below, for the blocks of `layer`."""
    for block in range(phenotype.layer_bounds[layer], phenotype.layer_bounds[layer + 1]):
        for behaviour in range(phenotype.voters.shape[1]):
            voter_mask = (
                select_lanes(phenotype.behaviours, block, behaviour, behaviour)
                & phenotype.living[block]
            )
            phenotype.voters[block, behaviour] = voter_mask * (
                layer >= phenotype.first_voting_layer
            )
        y_coordinates = phenotype.coordinates[1, block * LANE_COUNT :]
        min_y, max_y = (
            to_int64(y_coordinates[0]),
            to_int64(y_coordinates[count_bits(phenotype.living[block]) - 1]),
        )
        for source_block in range(
            phenotype.layer_bounds[max(layer - 1, 0)], phenotype.layer_bounds[layer]
        ):
            phenotype.source_masks[block, source_block] = select_lanes(
                phenotype.coordinates[1],
                source_block,
                min_y - phenotype.window,
                max_y + phenotype.window,
            )


@kernel
def build_synapses(phenotype: Phenotype, block: int, source: int, synapses: Array) -> None:
    """Write the connections from motor neuron `source` to `block`, one layer up, into `synapses`.

    `synapses` has shape (2, LANE_COUNT): the weights, then a 1 for each connected lane.
    """
    fill_array(synapses, 0)
    width = phenotype.lattice[0]
    height = phenotype.lattice[1]
    margin = (phenotype.window - 1) // 2
    for row in range(phenotype.window):
        for column in range(phenotype.window):
            x = phenotype.coordinates[0, source] - column + margin
            y = phenotype.coordinates[1, source] - row + margin
            if 0 <= x < width and 0 <= y < height:
                target = phenotype.site_motors[
                    ((phenotype.coordinates[2, source] + 1) * height + y) * width + x
                ]
                if target >> 6 == block:
                    synapses[0, target & 63] = phenotype.window_weights[
                        target, row * phenotype.window + column
                    ]
                    synapses[1, target & 63] = 1


@kernel
def develop_phenotype(phenotype: Phenotype, genome: Bytes, with_deciders: bool) -> None:
    """Fill `phenotype` with the living neurons of `genome`, their connections and their fields.

    Decision neurons are omitted unless `with_deciders` is true.
    """
    decider_count = motor_count = 0
    area = phenotype.lattice[0] * phenotype.lattice[1]
    for layer in range(phenotype.lattice[2]):
        for site in range(layer * area, (layer + 1) * area):
            gene = genome[to_unsigned(site * phenotype.stride) :]
            cell_type = gene[g.TYPE] * (gene[g.EXPRESSED] > gene[g.DEAD])
            phenotype.living_sites[0, to_unsigned(decider_count)] = phenotype.living_sites[
                1, to_unsigned(motor_count)
            ] = site
            decider_count += (cell_type == g.DECISION) & (gene[g.CONCENTRATION] > 0) & with_deciders
            motor_count += cell_type == g.MOTOR
        # This neuron count is replaced by a block index below.
        phenotype.layer_bounds[layer + 1] = motor_count
    fill_array(phenotype.site_motors, NO_NEURON)
    fill_array(phenotype.source_masks, 0)
    fill_array(phenotype.wired, 0)
    for decider in range(decider_count):
        develop_neuron(
            phenotype, genome, to_int64(phenotype.living_sites[0, decider]), decider, True
        )
    phenotype.layer_bounds[0] = mark_living(phenotype, 0, decider_count)
    motor_offset = 0
    for layer in range(phenotype.lattice[2]):
        first_block = phenotype.layer_bounds[layer]
        neuron_count = phenotype.layer_bounds[layer + 1] - motor_offset
        for index in range(neuron_count):
            site = to_int64(phenotype.living_sites[1, to_unsigned(motor_offset + index)])
            develop_neuron(phenotype, genome, site, first_block * LANE_COUNT + index, layer == 0)
            phenotype.site_motors[site] = first_block * LANE_COUNT + index
        phenotype.layer_bounds[layer + 1] = mark_living(phenotype, first_block, neuron_count)
        motor_offset = motor_offset + neuron_count
        connect_layer(phenotype, layer)
    for decider in range(decider_count):
        build_field(
            phenotype, genome[to_unsigned(phenotype.sites[decider] * phenotype.stride) :], decider
        )
    build_sum_tables(phenotype.input_layer, phenotype.layer_bounds[1])
