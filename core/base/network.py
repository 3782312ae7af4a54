"""The interface of a developed controller: write readings to buffers, and read answers back."""

import numpy as np
from numba import types

from antlab.core.base.interface import Interface, select_action
from antlab.core.jit.arrays import Array, Ints, fill_array, scratch
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.intrinsics import to_unsigned
from antlab.core.jit.structs import BoundKernel, KernelSignature, Struct, call_kernel

BATCH_SIZE = 256
"""The maximum number of readings in one call of a network's `answer` kernel."""
MAX_CACHED_READING_BITS = 22

DEVELOP_SIGNATURE = KernelSignature(types.none, types.uint8[::1], types.boolean)
"""`develop(state, genome, shortcuts)` builds the network from a genome.

With `shortcuts`, it may use exact optimisations that leave no activity to observe.
"""
ANSWER_SIGNATURE = KernelSignature(types.none, types.int64)
"""`answer(state, count)` answers the first `count` readings in the buffers."""
OBSERVE_SIGNATURE = KernelSignature(types.none, types.int16[::1])
"""`observe(state, activity)` writes the last answer's activity. Shortcuts must be off."""


class Buffers(Struct):
    """A network's input and output. The first three arrays have shape (BATCH_SIZE,)."""

    readings: Ints
    askers: Ints
    """For each reading, the index of its robot's row in `memory`."""
    answers: Ints
    memory: Array
    """Shape (row_count, memory_size), int16: recurrent state, zero at the start of an episode."""


def allocate_buffers(robot_count: int, memory_size: int) -> Buffers:
    """Return zeroed buffers with `memory_size` values for each of at least `robot_count` robots."""
    readings, robot_indices, answers = (scratch(BATCH_SIZE) for _ in range(3))
    return Buffers(
        readings,
        robot_indices,
        answers,
        scratch((max(robot_count, BATCH_SIZE), memory_size), np.int16),
    )


class Network(Struct):
    """A controller's `develop` and `answer` kernels, bound to one state, with their buffers."""

    buffers: Buffers
    develop: BoundKernel
    answer: BoundKernel
    action_count: int = 0
    """The number of mutually exclusive behaviours, as in `Interface`."""


_select_action = inline(select_action)


@inline
def get_answer(network: Network, index: int) -> int:
    """Return answer `index` from the buffers, reduced to one action if the task has actions."""
    answer = network.buffers.answers[index]
    return _select_action(answer, network.action_count) if network.action_count else answer


@inline
def is_recurrent(network: Network) -> bool:
    """Return whether `network` keeps any state between timesteps."""
    return bool(network.buffers.memory.shape[1] > 0)


@inline
def compute_answer(network: Network, reading: int, robot_index: int) -> int:
    """Return the network's answer to `reading`, using row `robot_index` of its memory."""
    buffers = network.buffers
    buffers.readings[0] = reading
    buffers.askers[0] = robot_index
    call_kernel(network.answer, 1)
    return get_answer(network, 0)


@inline
def clear_memory(network: Network, robot_count: int) -> None:
    """Zero the first `robot_count` rows of the network's recurrent memory."""
    memory = network.buffers.memory
    if is_recurrent(network):
        fill_array(memory[:robot_count], 0)


class AnswerCache(Struct):
    """The answers that a stateless network has computed, in a table indexed by reading."""

    entries: Array
    """The entry for each reading, or 0 if none is cached. Empty if caching is disabled."""
    cached_readings: Array
    """The readings that have an entry, in insertion order."""
    count: Ints
    """Shape (1,): the number of valid items in `cached_readings`."""


def allocate_answer_cache(interface: Interface, enabled: bool) -> AnswerCache:
    """Return an answer cache for `interface`.

    It has no capacity unless `enabled` and a reading has at most `MAX_CACHED_READING_BITS` bits.
    """
    size = (
        1 << interface.reading_bits
        if enabled and interface.reading_bits <= MAX_CACHED_READING_BITS
        else 0
    )
    return AnswerCache(scratch(size, np.uint32), scratch(size, np.uint32), scratch(1))


@inline
def store_cache_entry(answer_cache: AnswerCache, reading: int, entry: int) -> None:
    """Store the nonzero `entry` for `reading`, which must not be cached yet."""
    answer_cache.entries[to_unsigned(reading)] = entry
    answer_cache.cached_readings[to_unsigned(answer_cache.count[0])] = reading
    answer_cache.count[0] += 1


@inline
def clear_answer_cache(answer_cache: AnswerCache) -> None:
    """Remove all entries, in time proportional to their number."""
    for index in range(answer_cache.count[0]):
        answer_cache.entries[answer_cache.cached_readings[index]] = 0
    answer_cache.count[0] = 0


@kernel
def compute_answers(network: Network, readings: Ints, answers: Ints) -> None:
    """Write the answer to each of `readings` into `answers`, each from zeroed recurrent memory."""
    buffers = network.buffers
    for start in range(0, len(readings), BATCH_SIZE):
        count = min(BATCH_SIZE, len(readings) - start)
        clear_memory(network, count)
        for index in range(count):
            buffers.readings[index] = readings[start + index]
            buffers.askers[index] = index
        call_kernel(network.answer, count)
        for index in range(count):
            answers[start + index] = get_answer(network, index)


@kernel
def record_activity(
    network: Network,
    observe: BoundKernel,
    readings: Ints,
    memory: Array,
    answers: Ints,
    activity: Array,
) -> None:
    """Answer each of `readings`, and write its answer and activity to the output arrays.

    Args:
        observe: The network's kernel with `OBSERVE_SIGNATURE`.
        readings: Shape (count,). A negative reading is skipped, and its outputs stay unchanged.
        memory: The recurrent state before each reading, shape (count, memory_size).
        answers: Output, shape (count,).
        activity: Output, shape (count, activity_size).
    """
    for index in range(len(readings)):
        if readings[index] >= 0:
            for column in range(memory.shape[1]):
                network.buffers.memory[0, column] = memory[index, column]
            answers[index] = compute_answer(network, readings[index], 0)
            call_kernel(observe, activity[index])
