"""95% confidence intervals: Student's and Welch's for means, Clopper-Pearson for proportions.

The quantiles come from `scipy.special`, which imports in a quarter of the time of `scipy.stats`.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from antlab.core.jit.arrays import Array

TAIL_PROBABILITY = 0.025
"""The probability in each tail of a 95% interval."""
SPREAD_TOLERANCE = 1e-10
"""Values whose range is below this fraction of their magnitude differ only by rounding."""


class ValueRange(NamedTuple):
    """The lower and upper bounds that a quantity has by definition."""

    low: float = 0.0
    high: float = 1.0

    @property
    def is_finite(self) -> bool:
        """Whether both bounds are finite."""
        return math.isfinite(self.high - self.low)


UNBOUNDED = ValueRange(-math.inf, math.inf)


def merge_ranges(ranges: Iterable[ValueRange]) -> ValueRange:
    """Return the smallest range that contains all of `ranges`."""
    lows, highs = zip(*ranges, strict=True)
    return ValueRange(min(lows), max(highs))


class MeanTerm(NamedTuple):
    """A sample whose mean, times `factor`, is one term in a sum of independent terms."""

    values: Array
    """The sample, shape (sample_size, ...). NaN is a missing value."""
    value_range: ValueRange
    factor: float = 1.0

    @property
    def limits(self) -> list[float]:
        """The minimum and maximum that the term can add to the sum."""
        return sorted(self.factor * bound for bound in self.value_range)

    @property
    def sample_size(self) -> Array:
        """The number of values that are not missing."""
        return np.asarray((~np.isnan(self.values)).sum(axis=0))

    @property
    def is_binary(self) -> bool:
        """Whether every value is at a bound of a finite range, so the mean is a proportion."""
        is_at_bound = np.isin(self.values, self.value_range) | np.isnan(self.values)
        return (
            self.value_range.is_finite
            and self.value_range.low < self.value_range.high
            and bool(is_at_bound.all())
        )

    @property
    def variance(self) -> Array:
        """The sample variance; exactly 0 for a single value, or for values without spread."""
        low, high = np.fmin.reduce(self.values), np.fmax.reduce(self.values)
        has_spread = high - low > SPREAD_TOLERANCE * np.maximum(abs(low), abs(high))
        sum_of_squares = np.nansum((self.values - compute_mean(self.values)) ** 2, axis=0)
        return np.where(has_spread, sum_of_squares / np.maximum(self.sample_size - 1, 1), 0)

    def pair_with(self, other: MeanTerm) -> MeanTerm:
        """Return the run-by-run sum of this term and `other`, measured on the same runs."""
        value_range = ValueRange(*np.add(self.limits, other.limits).tolist())
        return MeanTerm(self.factor * self.values + other.factor * other.values, value_range)


def compute_mean(values: Array) -> Array:
    """Return the mean over the first axis, ignoring NaN."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0))


def _compute_welch_radius(terms: Sequence[MeanTerm]) -> Array:
    """Return the half-width of Welch's interval, which for one term is Student's.

    A term without spread takes the largest variance of the others. If none has spread, the
    result is infinite.
    """
    from scipy.special import stdtrit

    variances = np.array([term.variance for term in terms])
    variances = np.where(variances > 0, variances, variances.max(axis=0))
    sample_sizes = np.array([term.sample_size for term in terms])
    squared_errors = variances * [term.factor**2 / term.sample_size for term in terms]
    total_variance = squared_errors.sum(axis=0)
    degrees_of_freedom = 1 / (
        (squared_errors / total_variance) ** 2 / np.maximum(sample_sizes - 1, 1)
    ).sum(axis=0)
    return np.where(
        total_variance > 0,
        stdtrit(degrees_of_freedom, 1 - TAIL_PROBABILITY) * np.sqrt(total_variance),
        np.inf,
    )


def _compute_radii(term: MeanTerm) -> Array:
    """Return the distances from `term`'s scaled mean to the two ends of its interval."""
    from scipy.special import betaincinv

    mean, size, (low, high) = compute_mean(term.values), term.sample_size, term.value_range
    if term.is_binary:
        success_count = (term.values == high).sum(axis=0)
        lower = np.where(
            success_count > 0,
            betaincinv(success_count, size - success_count + 1, TAIL_PROBABILITY),
            0,
        )
        upper = np.where(
            success_count < size,
            betaincinv(success_count + 1, size - success_count, 1 - TAIL_PROBABILITY),
            1,
        )
        radii = (high - low) * np.array(
            [success_count / size - lower, upper - success_count / size]
        )
    else:
        # With no spread, the exact binomial interval bounds the fraction that could differ.
        differing_fraction = 1 - TAIL_PROBABILITY ** (1 / size)
        radii = np.where(
            term.variance > 0,
            _compute_welch_radius([term._replace(factor=1)]),
            differing_fraction * np.array([mean - low, high - mean]),
        )
    return np.asarray(abs(term.factor) * (radii if term.factor > 0 else radii[::-1]))


def estimate_mean(*terms: MeanTerm) -> tuple[Array, Array, Array]:
    """Return (estimate, low, high): the sum of the scaled means, and its 95% interval.

    The interval is clipped to the range that the sum of `terms` can have. Welch's interval does not
    apply to proportions, nor to a bounded sample without spread. The terms' individual intervals
    are then combined by Newcombe's square-and-add method.
    """
    mean = np.sum([term.factor * compute_mean(term.values) for term in terms], axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        if all(term.is_binary for term in terms) or any(
            term.value_range.is_finite and not term.variance.all() for term in terms
        ):
            lower_radius, upper_radius = np.sqrt(
                np.sum([_compute_radii(term) ** 2 for term in terms], axis=0)
            )
        else:
            lower_radius = upper_radius = _compute_welch_radius(terms)
    limits = np.sum([term.limits for term in terms], axis=0)
    low, high = np.clip([mean - lower_radius, mean + upper_radius], *limits)
    return mean, np.minimum(low, mean), np.maximum(high, mean)
