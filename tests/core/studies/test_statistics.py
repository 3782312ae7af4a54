"""Rank tests, Holm's correction, and intervals on medians and correlations."""

import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from antlab.core.studies import statistics
from antlab.core.studies.statistics import (
    apply_holm_correction,
    compute_median_interval,
    compute_rank_test,
    estimate_correlation,
)


def enumerate_p_value(first, second):
    """Return the two-sided p-value of the rank sum, by enumerating every assignment of ranks."""
    ranks = stats.rankdata([*first, *second])
    expected_sum = len(first) * (len(ranks) + 1) / 2
    observed_deviation = abs(ranks[: len(first)].sum() - expected_sum)
    return np.mean(
        [
            abs(sum(subset) - expected_sum) >= observed_deviation
            for subset in combinations(ranks, len(first))
        ]
    )


@given(*[st.lists(st.integers(0, 4), min_size=1, max_size=6)] * 2)
def test_rank_test_matches_exhaustive_enumeration_with_ties(first, second):
    delta = np.sign(np.subtract.outer(first, second)).mean()
    assert compute_rank_test(first, second) == pytest.approx(
        (enumerate_p_value(first, second), delta)
    )


@pytest.mark.parametrize("level_count", [2, 5, 1000])
def test_rank_test_of_large_tied_samples_matches_scipy(level_count):
    random = np.random.default_rng(level_count)
    first, second = ((random.random(55) ** power * level_count).astype(int) for power in (1, 1.6))
    expected = stats.mannwhitneyu(first, second, method="asymptotic").pvalue
    assert compute_rank_test(first, second)[0] == pytest.approx(expected)


def test_approximate_rank_test_is_close_to_exact_with_uneven_ties(monkeypatch):
    random = np.random.default_rng(0)
    first, second = (np.maximum(random.random(55) + shift, 0.8) for shift in (0, 0.2))
    approximate = compute_rank_test(first, second)[0]
    monkeypatch.setattr(statistics, "MAX_EXACT_SAMPLE_SIZE", 200)
    assert approximate == pytest.approx(compute_rank_test(first, second)[0], rel=0.25)


def test_holm_correction_matches_known_values():
    assert apply_holm_correction([0.01, 0.04, 0.03, 0.005]) == pytest.approx(
        [0.03, 0.06, 0.06, 0.02]
    )


def test_rank_test_matches_known_values_for_disjoint_and_equal_samples():
    assert (
        compute_rank_test([1, 1, 1], [0, 0, 0])
        == compute_rank_test([4, 5, 6], [1, 2, 3])
        == (0.1, 1)
    )
    assert compute_rank_test([1, 1], [1, 1]) == compute_rank_test([1] * 60, [1] * 60) == (1, 0)


def test_median_interval_matches_known_order_statistics():
    times = np.arange(1, 21)
    assert (
        compute_median_interval(times, times),
        compute_median_interval(times[:5], times[:5]),
    ) == (
        (6, 15),
        (0, math.inf),
    )


@pytest.mark.parametrize("run_count", [5, 20])
def test_correlation_interval_has_at_least_93_percent_coverage(run_count):
    random, x = np.random.default_rng(run_count), np.linspace(0, 1, 20)
    means = x, np.cos(5 * x) - x
    true_correlation, covered_count = np.corrcoef(*means)[0, 1], 0
    for _ in range(300):
        noise = (random.normal(0, 0.25, (run_count, 20)).cumsum(axis=1) for _ in means)
        _, low, high = estimate_correlation(
            *(mean + random_walk for mean, random_walk in zip(means, noise, strict=True))
        )
        covered_count += low <= true_correlation <= high
    assert covered_count >= 0.93 * 300
