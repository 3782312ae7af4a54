"""Discretizing a real-valued observation into bins. A *cut* is a boundary between two bins."""

from collections.abc import Sequence
from itertools import count, pairwise
from math import ceil, log

import numpy as np

from antlab.core.jit.arrays import Array

MAX_BOUNDED_RANGE = 1e9
"""A space whose bounds are at least this far apart is treated as unbounded."""


def _round_between(low: float, high: float, min_decimals: int) -> float:
    """Return the midpoint, rounded to the fewest decimals that keep it in (`low`, `high`].

    At least `min_decimals` decimals are kept.
    """
    if not low < (middle := (low + high) / 2):
        return high
    rounded = (float(np.round(middle, decimals)) for decimals in count(min_decimals))
    return next(cut for cut in rounded if low < cut <= high)


def _fit_quantile_cuts(samples: Array, bin_count: int) -> Array:
    """Return `bin_count` − 1 cuts at equally spaced quantiles of `samples`.

    If both signs are common, the cut nearest to 0 is moved to 0.
    """
    cuts = np.quantile(samples, np.arange(1, bin_count) / bin_count)
    if 0.1 < (samples < 0).mean() < 0.9:
        cuts[np.abs(cuts).argmin()] = 0
    return cuts


def fit_cuts(samples: Array, low: float, high: float, bin_count: int) -> list[float]:
    """Return up to `bin_count` − 1 rounded, increasing cuts that divide `samples` evenly.

    `samples` has shape (sample_count,). A value that would fill more than one bin gets a separate
    bin. If the samples are constant, the bins span the space's bounds `low` and `high`, or the
    value ±1 if the space is unbounded.
    """
    samples = samples[np.isfinite(samples)]
    values, counts = np.unique(samples, return_counts=True)
    if len(values) < 2:
        is_bounded = high - low < MAX_BOUNDED_RANGE
        samples = np.array([low, high], float) if is_bounded else values.sum() + np.array([-1, 1.0])
    decimals = 2 - ceil(log(samples.std() or 1, 10))
    gaps: list[int] = []  # gap i lies between values[i] and values[i + 1]
    if 2 <= len(values) <= bin_count:
        gaps = list(range(len(values) - 1))
        samples = samples[:0]
    elif len(values) > bin_count:
        frequent_indices = [i for i in np.argsort(-counts) if counts[i] * bin_count > len(samples)]
        adjacent_gaps = dict.fromkeys(
            gap for index in frequent_indices for gap in (index, index - 1)
        )
        gaps = [gap for gap in adjacent_gaps if 0 <= gap < len(values) - 1][: bin_count - 1]
        samples = samples[~np.isin(samples, values[frequent_indices])]
    cuts = [_round_between(values[gap], values[gap + 1], decimals) for gap in gaps]
    if len(samples) and len(cuts) < bin_count - 1:
        if gaps:
            decimals = 2 - ceil(log(samples.std() or 1, 10))
        cuts += _fit_quantile_cuts(samples, bin_count - len(cuts)).round(decimals).tolist()
    return (np.unique(cuts) + 0.0).tolist()


def _format_cut(cut: float) -> str:
    """Return `cut` as text that parses back to the same float, in `g` format if possible."""
    return f"{cut:g}" if float(f"{cut:g}") == cut else repr(cut)


def format_bins(cuts: Sequence[float]) -> tuple[str, ...]:
    """Return the name of each bin, such as "0 to 0.5". `cuts` can be parsed back from them."""
    texts = list(map(_format_cut, cuts))
    inner_names = (f"{low} to {high}" for low, high in pairwise(texts))
    return f"below {texts[0]}", *inner_names, f"from {texts[-1]} up"


def _parse_bins(names: Sequence[str]) -> list[float] | None:
    """Return the cuts for which `format_bins` returned `names`, or None for any other names."""
    if len(names) < 2 or not names[0].startswith("below "):
        return None
    try:
        return [float(name.rpartition(" ")[2]) for name in names[:-1]]
    except ValueError:
        return None


def restore_cuts(
    fitted_cuts: Sequence[Sequence[float]], stored_states: Sequence[Sequence[str]]
) -> Sequence[Sequence[float]]:
    """Return the cuts encoded in `stored_states`, the state names of each stored sensor.

    `fitted_cuts` has the cuts that random episodes give now, and is returned if the number of
    binned sensors differs. Names stored by 0.2.0 have six digits, so a fit that agrees with those
    is kept.
    """
    stored_cuts = [cuts for cuts in map(_parse_bins, stored_states) if cuts]
    if len(stored_cuts) != len(fitted_cuts):
        return fitted_cuts
    return [
        new if [float(f"{cut:g}") for cut in new] == old else old
        for new, old in zip(fitted_cuts, stored_cuts, strict=True)
    ]
