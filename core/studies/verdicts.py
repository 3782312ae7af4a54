"""The verdict on a claim, from a 95% interval over the runs that it selects."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from antlab.core.base.settings import ValidatedModel
from antlab.core.evaluation.intervals import MeanTerm, ValueRange, estimate_mean, merge_ranges
from antlab.core.jit.arrays import Array
from antlab.core.studies.claims import (
    SOLVE_TIME_METRIC,
    Claim,
)
from antlab.core.studies.formatting import format_metric, format_metric_name, format_metric_value
from antlab.core.studies.metrics import get_metric_unit
from antlab.core.studies.samples import (
    RunSample,
    SamplesByRun,
    find_unit_error,
    resolve_metrics,
    select_runs,
)
from antlab.core.studies.statistics import compute_median_interval, estimate_correlation

SUPPORTED = "supported"
REFUTED = "not reproduced under our reading"
UNDECIDED = "undecided at this number of seeds"
MIN_RUN_COUNT = 6
"""The minimum for a verdict. No smaller sample has a distribution-free 95% interval."""


class Measurement(NamedTuple):
    """The quantity that a claim tests, as text and as a 95% interval."""

    description: str
    low: float
    high: float
    gap: float | None = None
    """The difference between the sides, if it compares two means."""
    unit: str = ""


class Gap(ValidatedModel):
    """A difference between two means, `size`, with its 95% interval."""

    metric: str
    size: float
    low: float
    high: float


class Verdict(ValidatedModel):
    """The outcome of a claim. The field names are keys of `summary.json`."""

    claim: str
    """The claim's text."""
    measured: str
    """The measurement as text, or the reason that there is none."""
    verdict: str
    """`SUPPORTED`, `REFUTED` or `UNDECIDED`."""
    gap: Gap | None = None

    def format_cells(self) -> list[str]:
        """Return the claim, the measurement and the verdict as a table row."""
        return [self.claim, self.measured, self.verdict]


def _filter_by_metric(samples: Sequence[RunSample], metric: str) -> list[RunSample]:
    """Return the `samples` with a value for `metric`, or all for `SOLVE_TIME_METRIC`."""
    return [
        sample
        for sample in samples
        if metric == SOLVE_TIME_METRIC or sample.values.get(metric) is not None
    ]


def _build_term(samples: Collection[RunSample], metric: str, factor: float = 1) -> MeanTerm:
    """Return the values of `metric` in `samples` as a term with the coefficient `factor`."""
    values = np.array([sample.values[metric] for sample in samples], float)
    return MeanTerm(values, merge_ranges(sample.ranges[metric] for sample in samples), factor)


def _build_gap_terms(
    first_runs: SamplesByRun, second_runs: SamplesByRun, first_metric: str, second_metric: str
) -> Iterator[MeanTerm]:
    """Yield independent terms whose sum is the first side's mean minus the second side's.

    A run that is on both sides is paired with itself.
    """
    sides = (first_runs, second_runs, first_metric, 1), (second_runs, first_runs, second_metric, -1)
    for runs, other_runs, metric, sign in sides:
        if exclusive := [sample for run, sample in runs.items() if run not in other_runs]:
            yield _build_term(exclusive, metric, sign * len(exclusive) / len(runs))
    if shared := [sample for run, sample in first_runs.items() if run in second_runs]:
        weights = len(shared) / len(first_runs), len(shared) / len(second_runs)
        if first_metric != second_metric:
            first, second = (
                _build_term(shared, first_metric, weights[0]),
                _build_term(shared, second_metric, -weights[1]),
            )
            yield first.pair_with(second)
        elif weights[0] != weights[1]:
            yield _build_term(shared, first_metric, weights[0] - weights[1])


def _measure_means(
    first_runs: SamplesByRun,
    second_runs: SamplesByRun | None,
    first_metric: str,
    second_metric: str,
) -> Measurement:
    """Return the mean of `first_runs`, or its gap to the mean of `second_runs` if given."""
    first_term = _build_term(first_runs.values(), first_metric)
    mean = float(first_term.values.mean())
    unit = get_metric_unit(first_metric, next(iter(first_runs.values())).unit)
    terms = (
        [first_term]
        if second_runs is None
        else list(_build_gap_terms(first_runs, second_runs, first_metric, second_metric))
    )
    low, high = map(float, estimate_mean(*terms)[1:] if terms else (0, 0))
    text = f"{format_metric(first_metric, unit)} {format_metric_value(mean, unit, high - low)}"
    if second_runs is None:
        return Measurement(text, low, high, unit=unit)
    second_mean = float(_build_term(second_runs.values(), second_metric).values.mean())
    gap = mean - second_mean
    text += f" against {format_metric_value(second_mean, unit, high - low)}"
    text += f", a gap of {format_metric_value(gap, unit, high - low, '+')}"
    return Measurement(text, low, high, gap, unit)


def _measure_median(runs: SamplesByRun, metric: str, level: float) -> Measurement:
    """Return the median of `metric` over `runs`, with a confidence interval at `level`.

    A missing value counts as later than the run's last generation.
    """
    times = np.array([sample.values[metric] for sample in runs.values()], float)
    generation_counts = np.array([sample.values["generations"] for sample in runs.values()], float)
    is_unsolved = np.isnan(times)
    earliest = np.where(is_unsolved, generation_counts + 1, times)
    latest = np.where(is_unsolved, np.inf, times)
    median = np.median(earliest)
    text = f"{median:,g}" if median == np.median(latest) else f"{median:,g} or later"
    count_text = f" ({len(runs) - is_unsolved.sum()} of {len(runs)} got there)" * (
        metric == SOLVE_TIME_METRIC
    )
    return Measurement(text + count_text, *compute_median_interval(earliest, latest, level))


def _measure_medians(
    first_runs: SamplesByRun,
    second_runs: SamplesByRun | None,
    first_metric: str,
    second_metric: str,
) -> Measurement:
    """Return the median of `first_runs`, or its gap to the median of `second_runs` if given.

    Solve times have no mean while any run is unsolved, but they have a median.
    """
    label = f"median {format_metric_name(first_metric)}"
    if second_runs is None:
        first = _measure_median(first_runs, first_metric, 0.95)
        return first._replace(description=f"{label} {first.description}")
    # Two 90% intervals of independent samples are disjoint by chance with probability below 5%.
    level = 0.975 if first_runs.keys() & second_runs.keys() else 0.9
    first = _measure_median(first_runs, first_metric, level)
    second = _measure_median(second_runs, second_metric, level)
    text = f"{label} {first.description} against {second.description}, for the gap"
    return Measurement(text, first.low - second.high, first.high - second.low)


def _measure_correlation(runs: SamplesByRun, *curve_names: str) -> Measurement:
    """Return the correlation of the two curves `curve_names`, each averaged over `runs`."""
    curves: list[Array] = [
        np.array([sample.curves[name] for sample in runs.values()]) for name in curve_names
    ]
    estimate, low, high = estimate_correlation(*curves)
    return Measurement(f"correlation {estimate:.3f}", low, high)


def _format_interval(measurement: Measurement) -> str:
    """Return the interval of `measurement` as text, such as "0.120 to 0.340"."""
    _, low, high, _, unit = measurement
    return " to ".join(
        f"{end:,.0f}"
        if abs(end) > 1 and end.is_integer()
        else format_metric_value(end, unit, high - low)
        for end in (low, high)
    )


def _decide_verdict(claim: Claim, low: float, high: float) -> str:
    """Return the verdict on `claim` for a 95% interval from `low` to `high`."""
    if claim.above is not None:
        is_supported = low > 0
        is_refuted = high < claim.margin
    elif claim.matches is not None:
        is_supported = -claim.margin <= low and high <= claim.margin
        is_refuted = low > claim.margin or high < -claim.margin
    elif claim.at_least is not None:
        is_supported = low >= claim.at_least
        is_refuted = high < claim.at_least
    else:
        assert claim.at_most is not None
        is_supported = high <= claim.at_most
        is_refuted = low > claim.at_most
    return SUPPORTED if is_supported else REFUTED if is_refuted else UNDECIDED


def _apply_threshold(
    samples: Sequence[RunSample], metric: str, threshold: float
) -> tuple[str, list[RunSample]]:
    """Return the name of a 0/1 metric for `metric >= threshold`, and the samples with it."""
    name = f"share reaching {threshold:g} in {metric}"
    return name, [
        sample._replace(
            values={name: float(sample.values[metric] >= threshold)}, ranges={name: ValueRange()}
        )
        for sample in _filter_by_metric(samples, metric)
    ]


def evaluate_claim(claim: Claim, samples: Sequence[RunSample]) -> Verdict:
    """Return the verdict on `claim`, from a 95% interval over the `samples` that it selects.

    It is undecided if a side has fewer than `MIN_RUN_COUNT` runs, or if the metric is undefined.
    """
    if error := find_unit_error(claim, samples):
        return Verdict(claim=claim.text, measured=error, verdict=UNDECIDED)
    metrics = resolve_metrics(claim, samples)
    if claim.reaches is not None:
        name, samples = _apply_threshold(samples, metrics[0], claim.reaches)
        metrics = name, name
    second_selector = claim.second_selector
    if claim.correlates_with:
        first_runs = select_runs(
            [sample for sample in samples if set(metrics) <= set(sample.curves)], claim.of
        )
    else:
        first_runs = select_runs(_filter_by_metric(samples, metrics[0]), claim.of)
    second_runs = (
        None
        if second_selector is None
        else select_runs(_filter_by_metric(samples, metrics[1]), second_selector)
    )
    run_counts = [len(runs) for runs in (first_runs, second_runs) if runs is not None]
    if not min(run_counts):
        return Verdict(
            claim=claim.text, measured="it needs runs that are not there", verdict=UNDECIDED
        )
    if claim.correlates_with:
        measurement = _measure_correlation(first_runs, *metrics)
    else:
        measurement = (_measure_medians if SOLVE_TIME_METRIC in metrics else _measure_means)(
            first_runs, second_runs, *metrics
        )
    text, low, high, gap_size, unit = measurement
    has_same_runs = second_runs is not None and first_runs.keys() == second_runs.keys()
    runs_text = f"the same {run_counts[0]}" if has_same_runs else " and ".join(map(str, run_counts))
    margin_text = "" if second_selector is None else f"margin {claim.margin:g}; "
    measured = f"{text} (95%: {_format_interval(measurement)}; {margin_text}{runs_text} runs)"
    verdict = _decide_verdict(claim, low, high)
    if min(run_counts) < MIN_RUN_COUNT:
        verdict = UNDECIDED
        measured += (
            f"; a verdict needs {MIN_RUN_COUNT} runs{' on each side' * (len(run_counts) > 1)}"
        )
    elif SOLVE_TIME_METRIC not in metrics and math.isinf(high - low):
        verdict = UNDECIDED
        measured += "; the values have no spread"
    gap = None
    if gap_size is not None and math.isfinite(high - low):
        gap = Gap(metric=format_metric(metrics[0], unit), size=gap_size, low=low, high=high)
    return Verdict(claim=claim.text, measured=measured, verdict=verdict, gap=gap)
