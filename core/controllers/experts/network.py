"""The kernels that compute answers: the gate selects an expert, and only that one is evaluated."""

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.base.network import Buffers
from antlab.core.base.units import FIRING, IDLE
from antlab.core.controllers.experts.genes import (
    ABOVE,
    ACTIVATIONS,
    BELOW,
    BETWEEN,
    SHAPE,
    SIGMOID,
    THETA1,
    THETA2,
    THRESHOLD,
    WEIGHTS,
    ExpertsLayout,
)
from antlab.core.controllers.input_layer import (
    InputLayer,
    allocate_input_layer,
    build_sum_tables,
    set_input_weights,
    sum_input_weights,
)
from antlab.core.controllers.sigmoid import (
    FIXED_HALF,
    FIXED_ONE,
    compute_sigmoid,
    to_activity_level,
)
from antlab.core.jit.arrays import Array, Bytes, Ints, copy_array, fill_array, scratch
from antlab.core.jit.compile import inline, kernel, to_int64
from antlab.core.jit.intrinsics import select_branchless, to_unsigned
from antlab.core.jit.simd import LANE_COUNT, count_blocks, store_lanes
from antlab.core.jit.structs import Struct


class ExpertsState(Struct):
    """A developed gate with its experts, and the intermediate results of the last answer."""

    buffers: Buffers
    activation: int
    """`MODULAR`, `THRESHOLD` or `SIGMOID`."""
    is_tree: int
    decider_count: int
    expert_count: int
    hidden_count: int
    output_count: int
    bounds: Ints
    """Shape (neuron_count + 1,): each neuron's offset in the genome, then the genome's size."""
    lanes: Ints
    """Shape (neuron_count,): each neuron's index in `input_layer`, or −1 for an output."""
    genome: Bytes
    input_layer: InputLayer
    sums: Array
    """The current reading's sum of input weights for each neuron of `input_layer`."""
    last_outputs: Ints
    """Shape (neuron_count,): each neuron's last output, from 0 to `FIXED_ONE`."""
    selected_expert: Ints


def make_state(
    layout: ExpertsLayout, activation: str, bounds: Ints, interface: Interface, buffers: Buffers
) -> ExpertsState:
    """Return a zeroed `ExpertsState`.

    `activation` is the setting `neuron`, and `bounds` holds each neuron's offset in the genome.
    """
    expert_offsets = np.arange(layout.neuron_count) - layout.decider_count
    reads_inputs = (expert_offsets < 0) | (
        expert_offsets % layout.expert_size < layout.hidden_count
    )
    block_count = count_blocks(int(reads_inputs.sum()))
    return ExpertsState(
        buffers=buffers,
        activation=ACTIVATIONS.index(activation),
        is_tree=layout.is_tree,
        decider_count=layout.decider_count,
        expert_count=layout.expert_count,
        hidden_count=layout.hidden_count,
        output_count=layout.output_count,
        bounds=bounds,
        lanes=np.where(reads_inputs, reads_inputs.cumsum() - 1, -1),
        genome=scratch(int(bounds[-1]), np.uint8),
        input_layer=allocate_input_layer(interface, block_count),
        sums=scratch(block_count * LANE_COUNT, np.int16),
        last_outputs=scratch(layout.neuron_count),
        selected_expert=scratch(1),
    )


@kernel
def develop_genome(state: ExpertsState, genome: Bytes, shortcuts: bool) -> None:
    """Copy `genome` into `state` and build the input layer. `shortcuts` has no effect."""
    copy_array(genome, state.genome)
    for neuron, lane in enumerate(state.lanes):
        if lane >= 0:
            set_input_weights(state.input_layer, lane, genome[state.bounds[neuron] + WEIGHTS :])
    build_sum_tables(state.input_layer, len(state.input_layer.sums))


@inline
def activate_neuron(state: ExpertsState, neuron: int, weight_sum: int, on_count: int) -> int:
    """Store and return the output of `neuron`, from 0 to `FIXED_ONE`.

    `on_count` of its inputs are on, and their weights add up to `weight_sum`.
    """
    gene = state.genome[to_unsigned(state.bounds[to_unsigned(neuron)]) :]
    theta1, theta2 = to_int64(gene[THETA1]) * on_count, to_int64(gene[THETA2]) * on_count
    if state.activation == SIGMOID:
        output = compute_sigmoid(weight_sum - theta1)
    elif state.activation == THRESHOLD:
        output = FIXED_ONE * int(weight_sum > theta1)
    else:
        shape_bits = (
            (weight_sum <= theta1) << BELOW
            | (weight_sum >= theta2) << ABOVE
            | (2 * weight_sum > 255 * on_count) << 3
        )
        shape_bits |= (
            (min(theta1, theta2) < weight_sum) & (weight_sum < max(theta1, theta2))
        ) << BETWEEN
        output = FIXED_ONE * (shape_bits >> gene[SHAPE] & 1)
    state.last_outputs[to_unsigned(neuron)] = output
    return output


@inline
def activate_first_layer_neuron(state: ExpertsState, neuron: int) -> int:
    """Store and return the output of a decider or hidden `neuron`, from `state.sums`."""
    weight_sum = state.sums[to_unsigned(state.lanes[to_unsigned(neuron)])]
    return activate_neuron(state, neuron, weight_sum, state.input_layer.sensor_count)


@inline
def select_expert(state: ExpertsState) -> int:
    """Evaluate the gate on the reading in `state.sums`, and return the selected expert's index."""
    node = 0
    if state.is_tree:
        while node < state.decider_count:
            node = 2 * node + 1 + (activate_first_layer_neuron(state, node) >= FIXED_HALF)
        return node - state.decider_count
    for decider in range(state.decider_count):
        node = 2 * node + (activate_first_layer_neuron(state, decider) >= FIXED_HALF)
    return node


@kernel
def compute_answers(state: ExpertsState, reading_count: int) -> None:
    """Write the answers to the first `reading_count` readings in `state.buffers`."""
    for index in range(reading_count):
        for block in range(len(state.input_layer.sums)):
            store_lanes(
                state.sums,
                block * LANE_COUNT,
                sum_input_weights(state.input_layer, block, state.buffers.readings[index]),
            )
        state.selected_expert[0] = select_expert(state)
        first_neuron = state.decider_count + state.selected_expert[0] * (
            state.hidden_count + state.output_count
        )
        answer_bits = 0
        for hidden in range(state.hidden_count):
            activate_first_layer_neuron(state, first_neuron + hidden)
        for behaviour in range(state.output_count):
            neuron = first_neuron + state.hidden_count + behaviour
            weight_sum = 0
            weights = state.genome[to_unsigned(state.bounds[to_unsigned(neuron)] + WEIGHTS) :]
            for hidden in range(state.hidden_count):
                output = state.last_outputs[to_unsigned(first_neuron + hidden)]
                weight_sum += (FIXED_ONE - output) * weights[2 * hidden] + output * weights[
                    2 * hidden + 1
                ]
            fires = (
                activate_neuron(state, neuron, weight_sum >> 16, state.hidden_count) >= FIXED_HALF
            )
            answer_bits |= select_branchless(fires, 1 << behaviour, 0)
        state.buffers.answers[index] = answer_bits


@kernel
def write_activity(state: ExpertsState, activity: Array) -> None:
    """Write the last answer's levels into `activity`; units that were not evaluated are `IDLE`."""
    fill_array(activity, IDLE)
    expert_size = state.hidden_count + state.output_count
    node = 0
    while node < state.decider_count:
        activity[node] = to_activity_level(state.last_outputs[node])
        node = (
            2 * node + 1 + (state.last_outputs[node] >= FIXED_HALF) if state.is_tree else node + 1
        )
    first_neuron = state.decider_count + state.selected_expert[0] * expert_size
    for neuron in range(first_neuron, first_neuron + expert_size):
        activity[neuron] = to_activity_level(state.last_outputs[neuron])
    activity[len(state.last_outputs) + state.selected_expert[0]] = FIRING
