"""The fixed-capacity trie that caches answers."""

from numba import njit

from antlab.core.jit import trie
from antlab.core.jit.random import (
    KeyedGenerator,
)


def test_trie_cache_over_capacity_still_has_hits_and_returns_no_wrong_value():
    @njit
    def count_errors_and_hits(table, keys):
        trie.clear_trie(table)
        error_count = hit_count = 0
        for first, second in keys:
            trie.reserve_path(table)
            node = trie.get_or_add_child(table, trie.get_or_add_child(table, 1, first), second)
            if table.values[node] == trie.UNSET_VALUE:
                table.values[node] = 100 * first + second
            else:
                hit_count += 1
            error_count += table.values[node] != 100 * first + second
        return error_count, hit_count

    error_count, hit_count = count_errors_and_hits(
        trie.allocate_trie(2), KeyedGenerator(2).draw_integers(40, (20_000, 2))
    )
    assert error_count == 0
    assert hit_count > 1000
