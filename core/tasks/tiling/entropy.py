"""The score of tiling: the normalized entropy of the blocks' distribution over cells.

The grid is padded to a multiple of `spacing`, wrapped around, and divided into cells of `spacing` ×
`spacing` squares. The entropy is averaged over every shift of that division.
"""

import numpy as np

from antlab.core.jit.arrays import Array, Bytes, fill_array, scratch
from antlab.core.jit.compile import kernel
from antlab.core.jit.random import compute_log
from antlab.core.jit.structs import Struct

MAX_IMPERFECT_SCORE = 1 - 1e-12
"""The cap that keeps rounding from giving an imperfect lattice the score 1."""


class BlockCounts(Struct):
    """Lookup tables and a buffer for counting the blocks in each cell, under each shift."""

    spacing: int
    margin: int
    cell_indices: Array
    """The cell column of each grid column, shape (spacing, size) by shift. Also used for rows."""
    counts: Array
    """The number of blocks, indexed by [y shift, x shift, cell row, cell column]."""
    n_ln_n: Array
    """n × ln(n) for each possible number of blocks in a cell."""


def create_block_counts(size: int, spacing: int, margin: int) -> BlockCounts:
    """Return a `BlockCounts` for grids of `size` squares a side, plus a wall `margin` thick."""
    cells_per_side = -(-size // spacing)
    cell_indices = (
        (np.arange(size) - np.arange(spacing)[:, None]) % (cells_per_side * spacing) // spacing
    )
    n_ln_n = np.array([n * compute_log(float(max(n, 1))) for n in range(spacing * spacing + 1)])
    counts = scratch((spacing, spacing, cells_per_side, cells_per_side), np.uint8)
    return BlockCounts(
        spacing=spacing,
        margin=margin,
        cell_indices=cell_indices.astype(np.uint32),
        counts=counts,
        n_ln_n=n_ln_n,
    )


@kernel
def compute_block_entropy(block_counts: BlockCounts, grid: Bytes, block_code: int) -> float:
    """Return the mean normalized entropy of the squares of `grid` that equal `block_code`.

    `grid` is 2-D and includes its walls. The result is 0 without blocks, and is exactly 1 only if
    every cell holds one block under every shift.
    """
    counts = block_counts.counts
    cell_indices = block_counts.cell_indices
    margin = block_counts.margin
    block_count = 0
    fill_array(counts, 0)
    for y in range(cell_indices.shape[1]):
        for x in range(cell_indices.shape[1]):
            if grid[y + margin, x + margin] == block_code:
                block_count += 1
                for y_shift in range(block_counts.spacing):
                    for x_shift in range(block_counts.spacing):
                        counts[
                            y_shift, x_shift, cell_indices[y_shift, y], cell_indices[x_shift, x]
                        ] += 1
    if not block_count:
        return 0.0
    n_ln_n_sum = 0.0
    is_perfect = True
    for count in counts.flat:
        n_ln_n_sum += block_counts.n_ln_n[count]
        is_perfect &= count == 1
    if is_perfect:
        return 1.0
    entropy = compute_log(1.0 * block_count) - n_ln_n_sum / (block_count * block_counts.spacing**2)
    return min(max(entropy / compute_log(1.0 * counts[0, 0].size), 0.0), MAX_IMPERFECT_SCORE)
