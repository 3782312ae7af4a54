"""A generation's population in the compact form that workers send to the window."""

from compression import zstd
from dataclasses import dataclass

import numpy as np

from antlab.core.base.score_statistics import compute_row_means
from antlab.core.jit.arrays import Array, Bytes, Floats, Ints

MAX_INDIVIDUAL_COUNT = 1000
MAX_BOARD_COUNT = 500
MAX_GENOME_BYTES = 32 << 20


@dataclass(frozen=True, eq=False)
class RankedPopulation:
    """A population sorted by descending mean score, and truncated if it is very large."""

    generation: int
    size: int
    """The number of individuals before truncation."""
    indices: Ints
    """Each individual's index in the unsorted population, shape (rank_count,)."""
    mean_scores: Floats
    """Each individual's mean score, shape (rank_count,)."""
    child_counts: Ints
    """Each individual's number of children, shape (rank_count,)."""
    scores: Array
    """The scores, shape (rank_count, board_count), with the easiest boards first."""
    compressed_genomes: bytes
    """The genomes, compressed so that sending them through a pipe does not stall the run."""

    @classmethod
    def from_arrays(
        cls, generation: int, genomes: Bytes, scores: Floats, child_counts: Ints
    ) -> RankedPopulation:
        """Return a generation's population, ranked and truncated to this module's limits.

        Args:
            genomes: Shape (population_size, genome_size), uint8.
            scores: Shape (population_size, board_count).
            child_counts: Shape (population_size,).
        """
        mean_scores = np.zeros(len(scores))
        compute_row_means(scores, mean_scores)
        max_count = max(min(MAX_INDIVIDUAL_COUNT, MAX_GENOME_BYTES // genomes.shape[1]), 1)
        # Of equal scores, the higher index ranks first.
        indices = np.argsort(mean_scores, kind="stable")[::-1][:max_count]
        ranked_scores = scores[indices, :MAX_BOARD_COUNT]
        board_order = np.argsort(-ranked_scores.sum(axis=0), kind="stable")
        return cls(
            generation=generation,
            size=len(genomes),
            indices=indices,
            mean_scores=mean_scores[indices],
            child_counts=child_counts[indices],
            scores=ranked_scores[:, board_order].astype(np.float32),
            compressed_genomes=zstd.compress(genomes[indices].data, 1),
        )

    def decompress_genomes(self) -> Bytes:
        """Return the genomes in rank order, shape (rank_count, genome_size), uint8."""
        data = bytearray(zstd.decompress(self.compressed_genomes))
        return np.frombuffer(data, np.uint8).reshape(len(self.indices), -1)
