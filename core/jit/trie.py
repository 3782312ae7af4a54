"""A fixed-capacity trie that maps sequences of 64-bit words to values, for use as a cache.

A node is a slot of a hash table, keyed by its parent node and one word. Lookups are exact. When the
table is half full, all entries are discarded.
"""

import numpy as np

from antlab.core.jit.arrays import Array, Ints, fill_array, scratch
from antlab.core.jit.compile import inline
from antlab.core.jit.intrinsics import multiply_wrapping, to_unsigned
from antlab.core.jit.random import GOLDEN_GAMMA
from antlab.core.jit.structs import Struct

UNSET_VALUE = -1
"""The value of a new node."""
VACANT_SLOT = 0
"""The parent of an unused slot."""
RESERVED_SLOT = -1
"""The parent of slot 0 and of the roots."""
ROOT_NODES = (1, 2)
"""The roots of two independent tries that share the table."""
MIN_SLOT_COUNT = 1024


class Trie(Struct):
    """The hash table: each slot has a node's parent, the word that leads to it, and its value."""

    parents: Array
    words: Ints
    values: Array
    free_count: Ints
    """Shape (1,): the number of nodes that may still be added."""
    max_path_length: int


def allocate_trie(max_path_length: int) -> Trie:
    """Return a trie to which `max_path_length` nodes can be added after each `reserve_path`."""
    slot_count = max(MIN_SLOT_COUNT, 1 << (32 * max_path_length).bit_length())
    return Trie(
        parents=scratch(slot_count, np.int16),
        words=scratch(slot_count),
        values=scratch(slot_count, np.int32),
        free_count=scratch(1),
        max_path_length=max_path_length,
    )


@inline
def clear_trie(trie: Trie) -> None:
    """Remove all nodes except the roots, and reset the roots' values."""
    fill_array(trie.parents, VACANT_SLOT)
    for slot in range(len(ROOT_NODES) + 1):
        trie.parents[slot] = RESERVED_SLOT
        trie.values[slot] = UNSET_VALUE
    trie.free_count[0] = len(trie.parents) // 2


@inline
def reserve_path(trie: Trie) -> None:
    """Clear `trie` unless `max_path_length` more nodes fit. Clearing invalidates node indices."""
    if trie.free_count[0] < trie.max_path_length:
        clear_trie(trie)


@inline
def get_or_add_child(trie: Trie, node: int, word: int) -> int:
    """Return the child of `node` for `word`, adding it with `UNSET_VALUE` if it is missing."""
    slot_mask = len(trie.parents) - 1
    slot = (multiply_wrapping(word ^ word >> 29, GOLDEN_GAMMA) >> 48) + 37 * node & slot_mask
    while (trie.parents[to_unsigned(slot)] ^ node) | (trie.words[to_unsigned(slot)] ^ word):
        if trie.parents[to_unsigned(slot)] == VACANT_SLOT:
            trie.parents[to_unsigned(slot)] = node
            trie.words[to_unsigned(slot)] = word
            trie.values[to_unsigned(slot)] = UNSET_VALUE
            trie.free_count[0] -= 1
            break
        slot = slot + 1 & slot_mask
    return slot
