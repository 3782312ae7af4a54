"""Confidence intervals agree with `scipy.stats`, and are not degenerate without spread."""

import math

import numpy as np
import pytest
from scipy import stats

from antlab.core.evaluation.intervals import UNBOUNDED, MeanTerm, ValueRange, estimate_mean
from tests.core.evaluation.helpers import FIRST_SAMPLE, make_outcomes

FRACTION_SCALE = ValueRange()
SECOND_SAMPLE = np.random.default_rng(1).normal(0.4, 0.1, 7)


def compute_interval(*terms):
    return tuple(map(float, estimate_mean(*terms)[1:]))


@pytest.mark.parametrize("magnitude", [2e-8, 1, 5e6])
def test_mean_estimate_has_student_t_confidence_interval(magnitude):
    expected = stats.ttest_1samp(FIRST_SAMPLE * magnitude, 0).confidence_interval()
    actual = compute_interval(MeanTerm(FIRST_SAMPLE * magnitude, UNBOUNDED))
    assert actual == pytest.approx(expected, rel=1e-9, abs=0)


def test_difference_of_means_has_welch_interval():
    expected = stats.ttest_ind(FIRST_SAMPLE, SECOND_SAMPLE, equal_var=False).confidence_interval()
    assert compute_interval(
        MeanTerm(FIRST_SAMPLE, FRACTION_SCALE), MeanTerm(SECOND_SAMPLE, FRACTION_SCALE, -1)
    ) == pytest.approx(expected)


def test_paired_difference_has_paired_t_interval():
    expected = stats.ttest_rel(FIRST_SAMPLE[:7], SECOND_SAMPLE).confidence_interval()
    paired = MeanTerm(FIRST_SAMPLE[:7], FRACTION_SCALE).pair_with(
        MeanTerm(SECOND_SAMPLE, FRACTION_SCALE, -1)
    )
    assert compute_interval(paired) == pytest.approx(expected)


def test_confidence_interval_of_mean_is_clamped_to_value_range():
    values = np.array([1, 1, 1, 0.5])
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert high > 1
    assert compute_interval(MeanTerm(values, FRACTION_SCALE)) == pytest.approx((low, 1))


def test_estimate_mean_ignores_nan_values_per_column():
    columns = np.column_stack([FIRST_SAMPLE, [*SECOND_SAMPLE, math.nan, math.nan, math.nan]])
    expected = [
        stats.ttest_1samp(values, 0).confidence_interval()
        for values in (FIRST_SAMPLE, SECOND_SAMPLE)
    ]
    assert np.transpose(estimate_mean(MeanTerm(columns, FRACTION_SCALE))[1:]) == pytest.approx(
        np.array(expected)
    )


@pytest.mark.parametrize("run_count", [1, 4, 20])
def test_proportion_has_exact_binomial_interval(run_count):
    for count in range(run_count + 1):
        expected = stats.binomtest(count, run_count).proportion_ci()
        actual = compute_interval(MeanTerm(make_outcomes(count, run_count), FRACTION_SCALE))
        assert actual == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("run_count", [6, 20])
def test_interval_on_difference_of_proportions_has_at_least_94_percent_coverage(run_count):
    counts, probabilities = np.arange(run_count + 1), np.linspace(0.01, 0.99, 30)
    terms = [MeanTerm(make_outcomes(count, run_count), FRACTION_SCALE) for count in counts]
    bounds = np.array([[compute_interval(a, b._replace(factor=-1)) for b in terms] for a in terms])
    for first in probabilities:
        for second in probabilities:
            covered = (bounds[..., 0] <= first - second) & (first - second <= bounds[..., 1])
            weights = np.outer(*(stats.binom.pmf(counts, run_count, p) for p in (first, second)))
            assert weights[covered].sum() >= 0.94


@pytest.mark.parametrize("noise", [0, 1e-16])
def test_constant_bounded_sample_has_confidence_interval_of_nonzero_width(noise):
    unseen_fraction = stats.binomtest(0, 10).proportion_ci().high
    actual = compute_interval(MeanTerm(0.2 + noise * np.arange(10), FRACTION_SCALE))
    assert actual == pytest.approx((0.2 - 0.2 * unseen_fraction, 0.2 + 0.8 * unseen_fraction))


def test_constant_unbounded_sample_has_infinite_confidence_interval():
    assert compute_interval(MeanTerm(np.full(50, 500.0), UNBOUNDED)) == UNBOUNDED


def test_constant_unbounded_sample_in_difference_uses_other_samples_variance():
    """The confidence interval on a difference of means gives both samples the nonzero variance."""
    expected = stats.ttest_ind_from_stats(
        1, SECOND_SAMPLE.std(ddof=1), 7, SECOND_SAMPLE.mean(), SECOND_SAMPLE.std(ddof=1), 7
    )
    gap = 1 - SECOND_SAMPLE.mean()
    radius = stats.t.ppf(0.975, 12) * gap / expected.statistic
    actual = compute_interval(
        MeanTerm(np.ones(7), UNBOUNDED), MeanTerm(SECOND_SAMPLE, UNBOUNDED, -1)
    )
    assert actual == pytest.approx((gap - radius, gap + radius))


@pytest.mark.parametrize(("run_count", "expected"), [(6, 0.47), (20, 0.88), (60, 0.94)])
def test_interval_coverage_for_rare_outliers_matches_documented_values(run_count, expected):
    """With 10% outliers, the interval of a mean covers 47%, 88% and 94% at 6, 20 and 60 runs."""
    random, shape = np.random.default_rng(0), (run_count, 20_000)
    scores = np.where(random.random(shape) < 0.1, 0.3, 0.9) + random.normal(0, 0.01, shape)
    _, low, high = estimate_mean(MeanTerm(scores, FRACTION_SCALE))
    assert ((low <= 0.84) & (high >= 0.84)).mean() == pytest.approx(expected, abs=0.01)
