"""Population diversity: the number of distinct score vectors on a generation's boards."""

import numpy as np

from antlab.core.jit.arrays import Floats, Ints, scratch
from antlab.core.jit.compile import kernel
from antlab.core.jit.intrinsics import add_wrapping, multiply_wrapping
from antlab.core.jit.random import mix_bits


@kernel
def _fill_hash_factors(factors: Ints) -> None:
    """Fill `factors`, shape (board_count,), with fixed pseudo-random odd integers."""
    for board_index in range(len(factors)):
        factors[board_index] = mix_bits(board_index + 1) | 1


@kernel
def _hash_rows(score_bits: Ints, factors: Ints, hashes: Ints) -> None:
    """Write a 64-bit hash of each row of `score_bits` into `hashes`.

    `score_bits` is float64 scores viewed as int64, shape (genome_count, board_count).
    """
    for row in range(len(score_bits)):
        row_hash = 0
        for board_index in range(score_bits.shape[1]):
            # A score such as 1.0 has only its highest bits set, which a product would lose.
            folded = score_bits[row, board_index] ^ score_bits[row, board_index] >> 37
            row_hash = add_wrapping(row_hash, multiply_wrapping(folded, factors[board_index]))
        hashes[row] = row_hash


class DistinctRowCounter:
    """Counts distinct rows of scores by hashing, since sorting would slow a run by half."""

    def __init__(self, population_size: int, board_count: int) -> None:
        self._factors = scratch(board_count)
        self._hashes = scratch(population_size)
        _fill_hash_factors(self._factors)
        self.count_rows(np.zeros((1, board_count)))  # compile now, not in the middle of a run

    def count_rows(self, scores: Floats) -> int:
        """Return the number of distinct rows in `scores`, shape (population_size, board_count)."""
        _hash_rows(scores.view(np.int64), self._factors, self._hashes)
        return len(set(self._hashes.tolist()))
