"""A layer of neurons that are connected to every input, evaluated in SIMD blocks of 64.

No sensor's bits cross a nibble (4-bit) boundary in a reading. For each value of each nibble, a
table holds every neuron's sum of weights for that nibble's sensors, so a reading costs one vector
addition per nibble.
"""

from itertools import product
from typing import Any

import numpy as np

from antlab.core.base.interface import NIBBLE_BITS, Interface
from antlab.core.jit.arrays import Array, Bytes, scratch
from antlab.core.jit.compile import inline
from antlab.core.jit.intrinsics import add_wrapping, to_unsigned
from antlab.core.jit.simd import LANE_COUNT, broadcast_lanes, load_lanes, store_lanes
from antlab.core.jit.structs import Struct

ROWS_PER_NIBBLE = 1 << NIBBLE_BITS
NIBBLES_PER_CHUNK = 5
"""The nibbles that one unrolled loop adds. The last chunk is padded with rows of zeros."""


class InputLayer(Struct):
    """The input weights of a layer of neurons, and lookup tables of their partial sums."""

    weights: Array
    """Shape (block_count, input_count + 1, LANE_COUNT), int16. The extra input has zero weights."""
    sums: Array
    """Shape (block_count, row_count, LANE_COUNT), int16. Row = nibble index × 16 + its value."""
    row_inputs: Array
    """Shape (valid_row_count, 1 + NIBBLE_BITS): a row index of `sums`, then the inputs that are on
    for that row, padded with the extra input.
    """
    chunk_count: int
    sensor_count: int


def allocate_input_layer(interface: Interface, block_count: int) -> InputLayer:
    """Return a zeroed `InputLayer` for `block_count` blocks of 64 neurons on `interface`."""
    row_inputs = []
    padding_input = interface.inputs
    nibbles, shifts = np.divmod(interface.shifts, NIBBLE_BITS)
    for nibble in range(nibbles[-1] + 1):
        nibble_sensors = np.flatnonzero(nibbles == nibble)
        for states in product(*map(range, interface.state_counts[nibble_sensors])):
            inputs = [
                *interface.first_inputs[nibble_sensors] + states,
                *[padding_input] * NIBBLE_BITS,
            ][:NIBBLE_BITS]
            row_inputs.append(
                [nibble * ROWS_PER_NIBBLE + (states << shifts[nibble_sensors]).sum(), *inputs]
            )
    chunk_count = int(nibbles[-1]) // NIBBLES_PER_CHUNK + 1
    return InputLayer(
        weights=scratch((block_count, padding_input + 1, LANE_COUNT), np.int16),
        sums=scratch(
            (block_count, chunk_count * NIBBLES_PER_CHUNK * ROWS_PER_NIBBLE, LANE_COUNT), np.int16
        ),
        row_inputs=np.array(row_inputs, np.uint16),
        chunk_count=chunk_count,
        sensor_count=len(interface.sensors),
    )


@inline
def set_input_weights(layer: InputLayer, neuron: int, weights: Bytes) -> None:
    """Copy the first `input_count` bytes of `weights` into `layer`, for index `neuron`.

    Call `build_sum_tables` after all neurons have their weights.
    """
    block = layer.weights[np.uint64(neuron) // np.uint64(LANE_COUNT)]
    for index in range(len(block) - 1):
        block[index, neuron & (LANE_COUNT - 1)] = weights[index]


@inline
def build_sum_tables(layer: InputLayer, block_count: int) -> None:
    """Compute `layer.sums` from `layer.weights` for the first `block_count` blocks."""
    for block in range(block_count):
        for row in range(len(layer.row_inputs)):
            sums = broadcast_lanes(np.int16(0))
            for column in range(1, 1 + NIBBLE_BITS):
                sums = add_wrapping(
                    sums,
                    load_lanes(layer.weights[block], layer.row_inputs[row, column] * LANE_COUNT),
                )
            store_lanes(layer.sums[block], layer.row_inputs[row, 0] * LANE_COUNT, sums)


@inline
def _add_chunk_sums(sums: Any, table: Array, first_nibble: int, reading: int) -> Any:
    """Return `sums` plus the rows of `table` selected by one chunk of `reading`'s nibbles."""
    for nibble in range(NIBBLES_PER_CHUNK):
        row = (first_nibble + nibble) * ROWS_PER_NIBBLE + (
            reading >> (first_nibble + nibble) * NIBBLE_BITS & ROWS_PER_NIBBLE - 1
        )
        sums = add_wrapping(sums, load_lanes(table, row * LANE_COUNT))
    return sums


@inline
def sum_input_weights(layer: InputLayer, block: int, reading: int) -> Any:
    """Return each neuron's sum of weights over the inputs that are on in `reading`.

    The result is an int16 vector with one lane per neuron of `block`.
    """
    table = layer.sums[to_unsigned(block)]
    sums = _add_chunk_sums(broadcast_lanes(np.int16(0)), table, 0, reading)
    if layer.chunk_count > 1:
        sums = _add_chunk_sums(sums, table, NIBBLES_PER_CHUNK, reading)
    if layer.chunk_count > 2:
        sums = _add_chunk_sums(sums, table, 2 * NIBBLES_PER_CHUNK, reading)
    return sums
