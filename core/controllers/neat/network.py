"""The kernels that compute the answers of a NEAT genome, whose format is in `encoding`.

A node's output is the steep sigmoid 1 / (1 + exp(−5x)), taken from `SIGMOID_TABLE`.
"""

from typing import Any

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.base.network import Buffers
from antlab.core.controllers.neat.encoding import (
    BIAS,
    KEY,
    LINK_END,
    LINKS_OFFSET,
    MAX_LINKS,
    MAX_NODES,
    SOURCE,
    WEIGHT,
    WEIGHT_SCALE,
)
from antlab.core.controllers.sigmoid import FIXED_ONE, compute_sigmoid, to_activity_level
from antlab.core.jit import simd as v
from antlab.core.jit.arrays import Array, Bytes, Ints, fill_array, scratch
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.intrinsics import add_wrapping, to_unsigned
from antlab.core.jit.simd import LANE_COUNT, count_blocks
from antlab.core.jit.structs import Struct

STEEPNESS = 5 * 32  # the sigmoid table's input is in units of 1/32
BLOCK_COUNT, STEP_COUNT, DIRECT_OUTPUTS = range(3)  # indices in `NeatState.counts`


class NeatState(Struct):
    """A developed NEAT network. Each node has a SIMD lane, and output b has lane b.

    The inputs' contributions to all nodes are summed as vectors. That decides each *direct* output:
    one with no link to or from another node. The other nodes are then evaluated one at a time, as
    `steps`.
    """

    buffers: Buffers
    first_inputs: Ints
    shifts: Ints
    masks: Ints
    input_count: int
    output_count: int
    counts: Ints
    """Indexed by `BLOCK_COUNT`, `STEP_COUNT` and `DIRECT_OUTPUTS`, a mask of behaviours."""
    lanes: Ints
    """Shape (MAX_NODES,): the lane of each node row."""
    needs_step: Ints
    """Shape (MAX_NODES,): whether each node row is evaluated in `steps`."""
    weights: Array
    """Shape (block_count, input_count + 1, LANE_COUNT): the input weights, then the biases."""
    steps: Ints
    """Shape (MAX_NODES, 3): each step's lane, end index in `links`, and mask in the answer."""
    links: Ints
    """Shape (MAX_LINKS, 2): the source lane and weight of each link between two nodes."""
    sums: Array
    node_outputs: Ints
    """By lane, the last output of each node that has a step, from 0 to `FIXED_ONE`."""


def make_state(interface: Interface, buffers: Buffers) -> NeatState:
    """Return a zeroed `NeatState` with capacity for the largest network."""
    output_count = len(interface.behaviours)
    block_count = count_blocks(output_count + MAX_NODES)
    return NeatState(
        buffers=buffers,
        first_inputs=interface.first_inputs,
        shifts=interface.shifts,
        masks=(1 << interface.widths) - 1,
        input_count=interface.inputs,
        output_count=output_count,
        counts=scratch(3),
        lanes=scratch(MAX_NODES),
        needs_step=scratch(MAX_NODES),
        weights=scratch((block_count, interface.inputs + 1, LANE_COUNT), np.int32),
        steps=scratch((MAX_NODES, 3)),
        links=scratch((MAX_LINKS, 2)),
        sums=scratch(block_count * LANE_COUNT, np.int32),
        node_outputs=scratch(block_count * LANE_COUNT),
    )


@inline
def assign_lanes(state: NeatState, words: Array, shortcuts: bool) -> int:
    """Fill `state.lanes` and `state.needs_step` from the genome's `words`; return the lane count.

    Without `shortcuts`, every node needs a step.
    """
    lane_count = state.output_count
    link = 0
    state.needs_step[: words[0]] = not shortcuts
    for row in range(words[0]):
        node = words[1 + 3 * row :]
        is_output = 0 <= node[KEY] < state.output_count
        state.lanes[row] = node[KEY] if is_output else lane_count
        lane_count += not is_output
        while link < node[LINK_END]:
            source = words[LINKS_OFFSET + 2 * link + SOURCE] - state.input_count
            if source >= 0:
                state.needs_step[row] = state.needs_step[source] = True
            link += 1
    return lane_count


@kernel
def develop_genome(state: NeatState, genome: Bytes, shortcuts: bool) -> None:
    """Copy `genome` into `state`: links from inputs to `weights`, and the others to `links`."""
    words = genome.view(np.int32)
    block_count = (assign_lanes(state, words, shortcuts) + LANE_COUNT - 1) // LANE_COUNT
    fill_array(state.weights[:block_count], 0)
    link = step_count = link_count = direct_outputs = 0
    for row in range(words[0]):
        node = words[1 + 3 * row :]
        lane = state.lanes[row]
        weights = state.weights[lane // LANE_COUNT, :, lane % LANE_COUNT]
        weights[state.input_count] = node[BIAS]
        while link < node[LINK_END]:
            entry = words[LINKS_OFFSET + 2 * link :]
            if entry[SOURCE] < state.input_count:
                weights[entry[SOURCE]] = entry[WEIGHT]
            else:
                state.links[link_count, SOURCE] = state.lanes[entry[SOURCE] - state.input_count]
                state.links[link_count, WEIGHT] = entry[WEIGHT]
                link_count += 1
            link += 1
        bit = 1 << lane if lane < state.output_count else 0
        if state.needs_step[row]:
            state.steps[step_count, 0] = lane
            state.steps[step_count, 1] = link_count
            state.steps[step_count, 2] = bit
            step_count += 1
        else:
            direct_outputs |= bit
    state.counts[BLOCK_COUNT] = block_count
    state.counts[STEP_COUNT] = step_count
    state.counts[DIRECT_OUTPUTS] = direct_outputs


@inline
def sum_inputs(state: NeatState, block: int, reading: int) -> Any:
    """Store and return the vector of `block`'s biases plus weights of inputs on in `reading`."""
    weights = state.weights[to_unsigned(block)]
    sums = v.load_lanes(weights, state.input_count * LANE_COUNT)
    for sensor in range(len(state.shifts)):
        sensor_state = reading >> state.shifts[sensor] & state.masks[sensor]
        sums = add_wrapping(
            sums, v.load_lanes(weights, (state.first_inputs[sensor] + sensor_state) * LANE_COUNT)
        )
    v.store_lanes(state.sums, block * LANE_COUNT, sums)
    return sums


@kernel
def compute_answers(state: NeatState, reading_count: int) -> None:
    """Write the answers to the first `reading_count` readings in `state.buffers`."""
    steps = state.steps
    links = state.links
    values = state.node_outputs
    for index in range(reading_count):
        reading = state.buffers.readings[index]
        link = 0
        sums = sum_inputs(state, 0, reading)
        answer_bits = (
            v.compare_less_equal(v.broadcast_lanes(np.int32(0)), sums)
            & state.counts[DIRECT_OUTPUTS]
        )
        for block in range(1, state.counts[BLOCK_COUNT]):
            sum_inputs(state, block, reading)
        for step in range(state.counts[STEP_COUNT]):
            lane = to_unsigned(steps[step, 0])
            total = state.sums[lane] * FIXED_ONE
            while link < steps[step, 1]:
                total += (
                    links[to_unsigned(link), WEIGHT]
                    * values[to_unsigned(links[to_unsigned(link), SOURCE])]
                )
                link += 1
            values[lane] = compute_sigmoid(total * STEEPNESS // (WEIGHT_SCALE * FIXED_ONE))
            answer_bits |= steps[step, 2] * (total >= 0)
        state.buffers.answers[index] = answer_bits


@kernel
def write_activity(state: NeatState, activity: Array) -> None:
    """Write each node's level into `activity`. Requires a network developed without shortcuts."""
    for row in range(state.counts[STEP_COUNT]):
        activity[row] = to_activity_level(state.node_outputs[state.steps[row, 0]])
