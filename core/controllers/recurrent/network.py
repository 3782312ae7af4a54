"""The kernels that compute a recurrent network's answers.

Each robot's hidden state is its row of `buffers.memory`. A genome's byte b stands for the signed
number b − 128, and hidden outputs range from −`MAX_OUTPUT` to `MAX_OUTPUT`.
"""

from typing import Any

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.base.network import Buffers
from antlab.core.base.units import FIRING, SILENT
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
    MAX_NET_INPUT,
    SIGMOID_TABLE,
    to_activity_level,
)
from antlab.core.jit import simd as v
from antlab.core.jit.arrays import Array, Bytes, Ints, scratch
from antlab.core.jit.compile import inline, kernel, to_int64
from antlab.core.jit.intrinsics import add_wrapping, multiply_wrapping, to_unsigned
from antlab.core.jit.simd import LANE_COUNT
from antlab.core.jit.structs import Struct
from antlab.core.searches.variation import (
    NEUTRAL_VALUE,
)

MAX_OUTPUT = 64
OUTPUT_TABLE = ((SIGMOID_TABLE - FIXED_HALF + FIXED_ONE // (4 * MAX_OUTPUT)) >> 9).astype(np.int8)
"""A hidden neuron's signed output for each entry of `SIGMOID_TABLE`."""
MIN_BATCH_READINGS = 12
"""The fewest readings for which `compute_answer_batch` is faster than one at a time."""


class RecurrentState(Struct):
    """A developed recurrent network, with scratch memory for a batch of readings."""

    buffers: Buffers
    hidden_count: int
    output_count: int
    bounds: Ints
    """Shape (neuron_count + 1,): each neuron's offset in the genome, then the genome's size."""
    input_layer: InputLayer
    feedback: Array
    """Shape (1 + hidden_count, LANE_COUNT), a lane per hidden neuron: the bias from its threshold,
    then its weight on each hidden neuron.
    """
    readout: Array
    """Like `feedback`, with a lane per output neuron."""
    sums: Array
    """Shape (LANE_COUNT, LANE_COUNT): the sums of input weights, by reading and hidden neuron."""
    net_inputs: Array
    transposed_sums: Array
    """`sums`, indexed [hidden neuron, reading]."""
    old_outputs: Array
    new_outputs: Array
    """With `old_outputs`, shape (hidden_count, LANE_COUNT): the hidden outputs after and before a
    timestep, with a lane per reading.
    """
    last_result: Ints
    """Shape (2,): the robot index and the answer of the last `compute_single_answer`."""


def make_state(
    hidden_count: int, output_count: int, bounds: Ints, interface: Interface, buffers: Buffers
) -> RecurrentState:
    """Return a zeroed `RecurrentState`. `bounds` holds each neuron's offset in the genome."""
    return RecurrentState(
        buffers=buffers,
        hidden_count=hidden_count,
        output_count=output_count,
        bounds=bounds,
        input_layer=allocate_input_layer(interface, 1),
        feedback=scratch((1 + hidden_count, LANE_COUNT), np.int32),
        readout=scratch((1 + hidden_count, LANE_COUNT), np.int32),
        sums=scratch((LANE_COUNT, LANE_COUNT), np.int16),
        net_inputs=scratch(LANE_COUNT, np.int32),
        transposed_sums=scratch((hidden_count, LANE_COUNT), np.int32),
        old_outputs=scratch((hidden_count, LANE_COUNT), np.int32),
        new_outputs=scratch((hidden_count, LANE_COUNT), np.int32),
        last_result=scratch(2),
    )


@kernel
def develop_genome(state: RecurrentState, genome: Bytes, shortcuts: bool) -> None:
    """Copy the thresholds and weights of `genome` into `state`. `shortcuts` has no effect."""
    for neuron in range(state.hidden_count + state.output_count):
        gene = genome[state.bounds[neuron] : state.bounds[neuron + 1]]
        if neuron < state.hidden_count:
            set_input_weights(state.input_layer, neuron, gene[1:])
            column = state.feedback[:, neuron]
            column[0] = -to_int64(gene[0]) * state.input_layer.sensor_count * MAX_OUTPUT
        else:
            column = state.readout[:, neuron - state.hidden_count]
            column[0] = (NEUTRAL_VALUE - to_int64(gene[0])) * state.hidden_count * MAX_OUTPUT
        for source in range(state.hidden_count):
            column[1 + source] = (
                to_int64(gene[len(gene) - state.hidden_count + source]) - NEUTRAL_VALUE
            )
    build_sum_tables(state.input_layer, 1)


@inline
def compute_table_index(input_sum: int, feedback_sum: int) -> int:
    """Return the `OUTPUT_TABLE` index for the net input `input_sum` + `feedback_sum` / 64.

    The arithmetic stays within 32 bits so that the compiler can vectorize it.
    """
    total = np.int32(input_sum + (feedback_sum >> 6))
    return to_int64(
        min(max(total, np.int32(-MAX_NET_INPUT)), np.int32(MAX_NET_INPUT)) + MAX_NET_INPUT
    )


@inline
def sum_for_all_neurons(weights: Array, outputs: Array) -> Any:
    """Return bias plus weighted `outputs` for one reading, as a vector with a lane per neuron.

    `weights` has shape (1 + hidden_count, LANE_COUNT), and `outputs` (hidden_count,).
    """
    net_inputs = v.load_lanes(weights, 0)
    for source in range(len(outputs)):
        output = v.broadcast_lanes(np.int32(outputs[source]))
        net_inputs = add_wrapping(
            net_inputs,
            multiply_wrapping(v.load_lanes(weights, (1 + source) * LANE_COUNT), output),
        )
    return net_inputs


@inline
def compute_single_answer(state: RecurrentState, index: int) -> None:
    """Write the answer to reading `index` and update its robot's memory, with a lane per neuron."""
    buffers = state.buffers
    outputs = buffers.memory[buffers.askers[index]]
    v.store_lanes(state.sums, 0, sum_input_weights(state.input_layer, 0, buffers.readings[index]))
    v.store_lanes(state.net_inputs, 0, sum_for_all_neurons(state.feedback, outputs))
    for neuron in range(state.hidden_count):
        outputs[neuron] = OUTPUT_TABLE[
            to_unsigned(compute_table_index(state.sums[0, neuron], state.net_inputs[neuron]))
        ]
    silent = v.compare_less_equal(
        sum_for_all_neurons(state.readout, outputs), v.broadcast_lanes(np.int32(0))
    )
    buffers.answers[index] = ~silent & (1 << state.output_count) - 1
    state.last_result[0] = buffers.askers[index]
    state.last_result[1] = buffers.answers[index]


@inline
def sum_for_all_readings(weights: Array, neuron: int, outputs: Array) -> Any:
    """Return bias plus weighted `outputs` for `neuron`, as a vector with a lane per reading.

    `weights` has shape (1 + hidden_count, LANE_COUNT), and `outputs` (hidden_count, LANE_COUNT).
    """
    net_inputs = v.broadcast_lanes(weights[0, neuron])
    for source in range(len(outputs)):
        weight = v.broadcast_lanes(weights[1 + source, neuron])
        net_inputs = add_wrapping(
            net_inputs, multiply_wrapping(v.load_lanes(outputs, source * LANE_COUNT), weight)
        )
    return net_inputs


@inline
def compute_answer_batch(state: RecurrentState, first_index: int, reading_count: int) -> None:
    """Write the answers to `reading_count` (at most 64) readings from `first_index` on.

    Their robots' memory is updated. Each reading takes one lane, since a lane per neuron would
    leave most lanes of a small network unused.
    """
    buffers = state.buffers
    old_outputs = state.old_outputs
    new_outputs = state.new_outputs
    robots = buffers.askers[first_index:]
    answers = buffers.answers[first_index:]
    for lane in range(reading_count):
        v.store_lanes(
            state.sums,
            lane * LANE_COUNT,
            sum_input_weights(
                state.input_layer, 0, buffers.readings[to_unsigned(first_index + lane)]
            ),
        )
        answers[lane] = 0
    for neuron in range(state.hidden_count):
        for lane in range(reading_count):
            old_outputs[neuron, lane] = buffers.memory[to_unsigned(robots[lane]), neuron]
            state.transposed_sums[neuron, lane] = state.sums[lane, neuron]
    for neuron in range(state.hidden_count):
        v.store_lanes(
            state.net_inputs, 0, sum_for_all_readings(state.feedback, neuron, old_outputs)
        )
        for lane in range(LANE_COUNT):
            state.net_inputs[lane] = compute_table_index(
                state.transposed_sums[neuron, lane], state.net_inputs[lane]
            )
        for lane in range(reading_count):
            output = OUTPUT_TABLE[np.uint32(state.net_inputs[lane])]
            new_outputs[neuron, lane] = buffers.memory[to_unsigned(robots[lane]), neuron] = output
    for neuron in range(state.output_count):
        v.store_lanes(state.net_inputs, 0, sum_for_all_readings(state.readout, neuron, new_outputs))
        for lane in range(reading_count):
            answers[lane] |= to_int64(state.net_inputs[lane] > 0) << neuron


@kernel
def compute_answers(state: RecurrentState, reading_count: int) -> None:
    """Write the answers to the first `reading_count` readings, and update their robots' memory."""
    first_index = 0
    while reading_count - first_index >= MIN_BATCH_READINGS:
        compute_answer_batch(state, first_index, min(reading_count - first_index, LANE_COUNT))
        first_index += LANE_COUNT
    for index in range(first_index, reading_count):
        compute_single_answer(state, index)


@kernel
def write_activity(state: RecurrentState, activity: Array) -> None:
    """Write the hidden and output neurons' levels after a single reading into `activity`."""
    for neuron in range(state.hidden_count):
        activity[neuron] = to_activity_level(
            FIXED_HALF + (to_int64(state.buffers.memory[state.last_result[0], neuron]) << 9)
        )
    for output in range(state.output_count):
        activity[state.hidden_count + output] = (
            FIRING if state.last_result[1] >> output & 1 else SILENT
        )
