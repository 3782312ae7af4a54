"""Memory bits: sensors that a robot sets and clears with its answers. Any task can have them.

The `interface` module shows their positions in a reading and in an answer.
"""

from antlab.core.base.interface import Interface
from antlab.core.jit.arrays import Ints, scratch
from antlab.core.jit.compile import inline
from antlab.core.jit.structs import Struct


class MemoryBits(Struct):
    """The robots' memory bits, and their positions in a reading and in an answer."""

    bits: Ints
    """A bit mask for each robot. Empty if there are no bits, or the task stores them itself."""
    reading_shift: int
    """The index of the first memory bit in a reading."""
    answer_shift: int
    """The index of the first set or clear request in an answer."""


def allocate_memory_bits(interface: Interface, robot_count: int) -> MemoryBits:
    """Return cleared memory bits for `robot_count` robots."""
    return MemoryBits(
        scratch(robot_count),
        interface.reading_bits - interface.memory_bits,
        interface.task_behaviour_count,
    )


@inline
def _compact_even_bits(bits: int) -> int:
    """Return bits 0, 2, … 14 of `bits`, packed into one byte."""
    bits &= 0x5555
    bits = (bits | bits >> 1) & 0x3333
    bits = (bits | bits >> 2) & 0x0F0F
    return (bits | bits >> 4) & 0xFF


@inline
def unpack_memory_requests(answer: int, answer_shift: int) -> tuple[int, int]:
    """Return the masks of the memory bits that `answer` sets, and of those that it clears."""
    return _compact_even_bits(answer >> answer_shift), _compact_even_bits(
        answer >> (answer_shift + 1)
    )


@inline
def add_memory_to_reading(memory: MemoryBits, robot_index: int, reading: int) -> int:
    """Return the task's `reading` with the robot's memory bits. `NO_READING` stays unchanged."""
    return (
        reading | memory.bits[robot_index] << memory.reading_shift if len(memory.bits) else reading
    )


@inline
def update_memory_bits(memory: MemoryBits, robot_index: int, answer: int) -> int:
    """Apply the memory requests in `answer`, and return the answer without them.

    If a bit is both set and cleared, it is cleared.
    """
    if not len(memory.bits):
        return answer
    set_mask, clear_mask = unpack_memory_requests(answer, memory.answer_shift)
    memory.bits[robot_index] = (memory.bits[robot_index] | set_mask) & ~clear_mask
    return answer & (1 << memory.answer_shift) - 1
