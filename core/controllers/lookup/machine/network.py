"""The kernels that look up a state machine's answers.

The activity is the index of the entry in use: row × state_count + state.
"""

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.base.network import Buffers
from antlab.core.controllers.lookup.entry_index import compute_strides
from antlab.core.jit.arrays import Array, Bytes, Ints, copy_array, scratch
from antlab.core.jit.compile import inline, kernel, to_int64
from antlab.core.jit.intrinsics import to_unsigned
from antlab.core.jit.structs import Struct

UNLISTED = -1
"""The row or entry index of a reading for which the machine has no entry."""


class MachineState(Struct):
    """A copy of the genome, the tables that map a reading to its entry, and the last entry used."""

    buffers: Buffers
    index_terms: Array
    """Shape (bytes_per_reading, 256): what each value of each byte adds to a reading's index."""
    rows: Array
    """By reading index, the machine's row for that reading, or `UNLISTED`."""
    state_shift: int
    """The position of the first memory bit in a reading."""
    memory_bits: int
    action_count: int
    memory_shift: int
    """The position of the first memory behaviour in an answer."""
    entry_size: int
    interleave_table: Array
    """Shape (256,): each byte with its bit i moved to bit 2i."""
    genome: Bytes
    last_entry: Ints


@kernel
def develop_genome(state: MachineState, genome: Bytes, shortcuts: bool) -> None:
    """Copy `genome` into `state`. `shortcuts` has no effect."""
    copy_array(genome, state.genome)


@inline
def _encode_answer(state: MachineState, entry: int, current_state: int) -> int:
    """Return the answer for `entry`: its output, and the memory changes to its next state.

    ... | clear 2 | set 2 | clear 1 | set 1 | a bit per other behaviour
                                            ^ `memory_shift`    bit 0 ^
    """
    offset = to_unsigned(entry * state.entry_size)
    next_state = to_int64(state.genome[offset])
    output = to_int64(state.genome[offset + to_unsigned(1)])
    for byte in range(2, state.entry_size):
        output |= to_int64(state.genome[offset + to_unsigned(byte)]) << 8 * (byte - 1)
    set_bits, clear_bits = (
        to_unsigned(next_state & ~current_state),
        to_unsigned(current_state & ~next_state),
    )
    memory = (
        to_int64(state.interleave_table[set_bits])
        | to_int64(state.interleave_table[clear_bits]) << 1
    )
    return (1 << output if state.action_count else output) | memory << state.memory_shift


@kernel
def compute_answers(state: MachineState, reading_count: int) -> None:
    """Write the answers to the first `reading_count` readings; 0 for one without an entry."""
    for index in range(reading_count):
        reading = state.buffers.readings[index]
        reading_index = 0
        for byte in range(len(state.index_terms)):
            reading_index += state.index_terms[byte, reading >> 8 * byte & 0xFF]
        row = to_int64(state.rows[to_unsigned(reading_index)])
        current_state = reading >> state.state_shift
        entry = UNLISTED if row == UNLISTED else row << state.memory_bits | current_state
        state.buffers.answers[index] = (
            0 if row == UNLISTED else _encode_answer(state, entry, current_state)
        )
        state.last_entry[0] = entry


def compute_reading_indices(interface: Interface, readings: Array) -> Ints:
    """Return each reading's index in `interface.list_all_readings`, ignoring any higher bits."""
    return np.asarray(interface.unpack_readings(readings) @ compute_strides(interface))


def make_state(
    interface: Interface, readings: Ints, shape: tuple[int, int, int], buffers: Buffers
) -> MachineState:
    """Return a `MachineState` with one row for each of `readings`.

    `shape` is the genome's: (row_count, state_count, entry_size).
    """
    base_interface = interface.without_memory()
    values = np.arange(256)
    # No sensor crosses a byte boundary, so a reading's index is a sum of one term per byte.
    index_terms = compute_reading_indices(
        base_interface, values << np.arange(0, base_interface.reading_bits, 8)[:, None]
    )
    rows = np.full(base_interface.reading_count, UNLISTED, np.int32)
    rows[compute_reading_indices(base_interface, readings)] = np.arange(len(readings))
    return MachineState(
        buffers=buffers,
        index_terms=index_terms.astype(np.int32),
        rows=rows,
        state_shift=base_interface.reading_bits,
        memory_bits=interface.memory_bits,
        action_count=interface.action_count,
        memory_shift=interface.task_behaviour_count,
        entry_size=shape[2],
        interleave_table=((values[:, None] >> np.arange(8) & 1) @ 4 ** np.arange(8)).astype(
            np.uint16
        ),
        genome=scratch(int(np.prod(shape)), np.uint8),
        last_entry=scratch(1),
    )
