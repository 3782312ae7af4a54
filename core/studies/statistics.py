"""Rank tests, and confidence intervals of medians and correlations.

The intervals of means are in `core.evaluation.intervals`.
"""

import math
from collections.abc import Sequence

import numpy as np

from antlab.core.evaluation.intervals import compute_mean
from antlab.core.jit.arrays import Array, Floats

MAX_EXACT_SAMPLE_SIZE = 100
"""The combined sample size above which a rank test uses the normal approximation."""


def compute_rank_test(first: Sequence[float], second: Sequence[float]) -> tuple[float, float]:
    """Return the two-sided Mann-Whitney p-value and Cliff's delta of two samples.

    Delta is from -1 to 1, and is positive if `first` tends to be higher than `second`.
    """
    from scipy.stats import mannwhitneyu, rankdata

    # Doubling makes tied ranks integers. SciPy's exact test does not account for ties.
    ranks = (2 * rankdata([*first, *second])).astype(np.int64)
    first_count = len(first)
    total_count = len(ranks)
    rank_sum_excess = int(ranks[:first_count].sum()) - first_count * (total_count + 1)
    if total_count <= MAX_EXACT_SAMPLE_SIZE:
        subset_size = min(first_count, total_count - first_count)
        subset_counts = _count_rank_sums(np.sort(ranks), subset_size)
        p = float(
            subset_counts[
                np.abs(np.arange(len(subset_counts)) - subset_size * (total_count + 1))
                >= abs(rank_sum_excess)
            ].sum()
            / subset_counts.sum()
        )
    else:
        p = mannwhitneyu(first, second, method="asymptotic").pvalue if rank_sum_excess else 1
    return min(float(p), 1.0), rank_sum_excess / (first_count * (total_count - first_count))


def _count_rank_sums(ranks: Array, subset_size: int) -> Floats:
    """Return, indexed by sum, how many subsets of `subset_size` of the sorted `ranks` have it."""
    counts = np.zeros((subset_size + 1, int(ranks[-subset_size:].sum()) + 1))
    counts[0, 0] = 1
    for rank in ranks.tolist():
        sum_limit = min(subset_size * rank + 1, counts.shape[1])
        counts[1:, rank:sum_limit] += counts[:-1, : sum_limit - rank]
    return counts[subset_size]


def apply_holm_correction(p_values: Sequence[float]) -> Floats:
    """Return `p_values` with Holm's correction for multiple comparisons, in the same order."""
    order = np.argsort(p_values)
    corrected = np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(
        np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    )
    return corrected.clip(0, 1)


def compute_median_interval(
    earliest: Array, latest: Array, level: float = 0.95
) -> tuple[float, float]:
    """Return the exact confidence interval of the median of censored times, at `level`.

    Each run's time lies between its entries in `earliest` and `latest`. With too few runs, the
    result is (0, inf).
    """
    from scipy.stats import quantile_test

    low = quantile_test(earliest).confidence_interval(level).low
    high = quantile_test(latest).confidence_interval(level).high
    return (0.0, math.inf) if np.isnan(low) else (float(low), float(high))


def estimate_correlation(first: Array, second: Array) -> tuple[float, float, float]:
    """Return (correlation, low, high) of two mean curves, with a 95% jackknife interval.

    `first` and `second` have shape (run_count, point_count), and are averaged over runs. The
    interval is computed on Fisher's z scale. Noise in the means biases the correlation towards 0,
    so the interval covers the estimate both with and without the bias correction.
    """
    from scipy.stats import t

    def compute_fisher_z(run_mask: Array) -> float:
        """Return Fisher's z of the mean curves of the runs in `run_mask`, or NaN."""
        first_mean, second_mean = compute_mean(first[run_mask]), compute_mean(second[run_mask])
        is_valid = ~np.isnan(first_mean + second_mean)
        if is_valid.sum() < 3 or not (first_mean[is_valid].std() and second_mean[is_valid].std()):
            return math.nan
        return math.atanh(
            np.corrcoef(first_mean[is_valid], second_mean[is_valid])[0, 1].clip(-0.999999, 0.999999)
        )

    group_count = min(len(first), 100)  # 100 groups are as accurate, and bound the cost
    run_groups = np.arange(len(first)) % group_count
    full_z = compute_fisher_z(run_groups >= 0)
    jackknife_z = np.array([compute_fisher_z(run_groups != group) for group in range(group_count)])
    if np.isnan([full_z, *jackknife_z]).any():
        return math.tanh(np.nan_to_num(full_z)), -1.0, 1.0
    corrected_z = full_z + (group_count - 1) * (full_z - jackknife_z.mean())
    radius = t.ppf(0.975, group_count - 1) * math.sqrt((group_count - 1) * jackknife_z.var())
    low, high = min(full_z, corrected_z) - radius, max(full_z, corrected_z) + radius
    return math.tanh(full_z), math.tanh(low), math.tanh(high)
