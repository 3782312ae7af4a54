"""Means and other statistics of score arrays, independent of the order of the boards."""

import math

import numpy as np

from antlab.core.jit.arrays import Floats
from antlab.core.jit.compile import kernel

FIXED_POINT_SCALE = 2.0**40
MAX_FIXED_SCORE = 2.0**22
"""A larger score would overflow in fixed point, and is summed as a float."""


@kernel
def compute_row_means(scores: Floats, means: Floats) -> None:
    """Write the mean of each row of `scores` into `means`.

    The sum is in fixed point, so that it does not depend on the order of the columns.
    """
    for row in range(len(scores)):
        high = low = 0  # two 32-bit halves, since one int64 sum of large scores would overflow
        large_sum = 0.0
        for column in range(scores.shape[1]):
            if abs(scores[row, column]) > MAX_FIXED_SCORE:
                large_sum += scores[row, column]
                continue
            fixed = int(scores[row, column] * FIXED_POINT_SCALE)
            high += fixed >> 32
            low += fixed & 0xFFFFFFFF
        means[row] = (high * 2.0**32 + low + large_sum * FIXED_POINT_SCALE) / (
            scores.shape[1] * FIXED_POINT_SCALE
        )


@kernel
def summarise_scores(scores: Floats, means: Floats) -> tuple[int, float, float, float, float]:
    """Write each genome's mean of `scores` (genome_count, board_count) into `means`.

    Returns:
        The index of the best genome (the last of equals), its mean score, the mean and the standard
        deviation of `means`, and the fraction of the best genome's scores that are at least 1.
    """
    compute_row_means(scores, means)
    best_index = 0
    total = 0.0
    squared_deviations = 0.0
    solved_count = 0
    for index in range(len(means)):
        best_index = index if means[index] >= means[best_index] else best_index
        total += means[index]
    mean = total / len(means)
    for value in means:
        squared_deviations += (value - mean) * (value - mean)
    for score in scores[best_index]:
        solved_count += score >= 1
    return (
        best_index,
        means[best_index],
        mean,
        math.sqrt(squared_deviations / len(means)),
        solved_count / scores.shape[1],
    )


def compute_mean_and_solved(scores: Floats) -> tuple[float, float]:
    """Return the mean of `scores`, shape (board_count,), and the fraction that are at least 1."""
    _, mean, _, _, solved_fraction = summarise_scores(scores[None], np.empty(1))
    return mean, solved_fraction
