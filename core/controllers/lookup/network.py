"""The kernels that look up a table's answers."""

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.base.network import Buffers
from antlab.core.controllers.lookup.entry_index import compute_strides
from antlab.core.jit.arrays import Bytes, Ints, copy_array, scratch
from antlab.core.jit.compile import kernel, to_int64
from antlab.core.jit.structs import Struct


class LookupState(Struct):
    """A copy of the table, the arrays that map a reading to its entry, and the last entry used."""

    buffers: Buffers
    shifts: Ints
    masks: Ints
    strides: Ints
    """Shape (sensor_count,): the result of `compute_strides`."""
    behaviour_count: int
    bits: Bytes
    last_entry: Ints


@kernel
def develop_genome(state: LookupState, genome: Bytes, shortcuts: bool) -> None:
    """Copy `genome` into `state`. `shortcuts` has no effect."""
    copy_array(genome, state.bits)


@kernel
def compute_answers(state: LookupState, reading_count: int) -> None:
    """Write the answers to the first `reading_count` readings in `state.buffers`."""
    for index in range(reading_count):
        reading = state.buffers.readings[index]
        entry = 0
        word = 0
        for sensor in range(len(state.shifts)):
            entry += (reading >> state.shifts[sensor] & state.masks[sensor]) * state.strides[sensor]
        bit_offset = entry * state.behaviour_count
        for byte in range(5):
            word |= to_int64(state.bits[(bit_offset >> 3) + byte]) << 8 * byte
        state.buffers.answers[index] = word >> (bit_offset & 7) & (1 << state.behaviour_count) - 1
        state.last_entry[0] = entry


def make_state(interface: Interface, genome_size: int, buffers: Buffers) -> LookupState:
    """Return a `LookupState` for a table of `genome_size` bytes.

    It has 4 bytes of padding, since `compute_answers` reads 5 bytes from an entry's first byte.
    """
    return LookupState(
        buffers=buffers,
        shifts=interface.shifts,
        masks=(1 << interface.widths) - 1,
        strides=compute_strides(interface),
        behaviour_count=len(interface.behaviours),
        bits=scratch(genome_size + 4, np.uint8),
        last_entry=scratch(1),
    )
