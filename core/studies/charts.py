"""Chart data for a study's test scores and mean curves, shared by the window and the report."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from antlab.core.config.labels import get_setting_label
from antlab.core.drawing.chart import Chart, ChartMarker, Series, Shading
from antlab.core.drawing.theme import Theme, compute_band_opacity, with_opacity
from antlab.core.jit.arrays import Array
from antlab.core.studies.claims import SOLVE_TIME_METRIC, Claim, Selector, flatten_selector
from antlab.core.studies.formatting import format_metric, format_metric_name, format_metric_value
from antlab.core.studies.metrics import get_metric_unit
from antlab.core.studies.samples import (
    SamplesByRun,
    find_unit_error,
    resolve_metrics,
    select_runs,
)
from antlab.core.studies.summary import SIGNIFICANCE_LEVEL, ConditionResult, MeanCurve, Summary
from antlab.core.studies.verdicts import MIN_RUN_COUNT
from antlab.core.utils.formatting import format_brief, format_count, join_words

MAX_LINE_COUNT = 8
MARKER_POINT_LIMIT = 20
"""A curve with fewer points than this has a marker on each."""
MAX_CATEGORY_COUNT = 40
MAX_SMALL_MULTIPLES = 36
MIN_SCORE_SPAN = 0.005
"""Smaller values would be invisible on the usual score axis."""
MAX_BACKGROUND_CURVES = 16
"""The number of curves up to which each small multiple shows the others behind its own."""


def build_curve_chart(
    curves: Sequence[MeanCurve], labels: Sequence[str], y_label: str, theme: Theme
) -> Chart:
    """Return a chart with a line and a 95% band for each of `curves`, named by `labels`."""
    parts: list[Series | Shading] = []
    for index, (curve, label) in enumerate(zip(curves, labels, strict=True)):
        x, mean, low, high = map(np.array, (curve.x, curve.mean, curve.low, curve.high))
        colour = theme.get_series_colour(index)
        parts.append(Shading("", x, low, high, colour, compute_band_opacity(len(curves))))
        parts.append(
            Series(
                label,
                x,
                mean,
                colour,
                1.5,
                dash_style=index,
                has_markers=len(x) < MARKER_POINT_LIMIT,
                marker_size=6,
            )
        )
    return Chart(curves[0].axis if curves else "generation", y_label, parts)


def describe_bands(curves: Sequence[MeanCurve]) -> str:
    """Return a sentence that says what the lines and bands of `curves` are."""
    methods = join_words(sorted({curve.method for curve in curves}), "or")
    return f"Lines are means over runs, and bands are 95% intervals ({methods})."


def _compute_axis_limits(values: Iterable[Array]) -> tuple[float, float]:
    """Return round axis limits that contain the finite entries of the arrays `values`.

    Scores and fractions get the whole range from 0 to 1, unless all are high or all are low.
    """
    finite = np.concatenate([np.zeros(0), *values])
    finite = finite[np.isfinite(finite)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0, 1)
    if not 0 <= low <= high <= 1 or 0 < high < MIN_SCORE_SPAN:
        if low == high:
            return min(low, 0), max(high, 0)
        step = 10 ** np.floor(np.log10(high - low)) / 2
        bottom = 0 if 0 < low < high / 2 else np.floor(low / step) * step
        return min(bottom, low), max(np.ceil(high / step) * step, high)
    bottom = min(np.floor(20 * low) / 20, 0.95) if low > 0.5 else 0
    top = 1 if high > 0.3 else np.ceil(20 * high + 0.01) / 20
    return bottom, top


def build_small_multiples(
    curves: Sequence[MeanCurve], y_label: str, theme: Theme
) -> dict[str, Chart]:
    """Return a chart for each of `curves` by title, with the others in grey behind it.

    All charts have the same y range.
    """
    curves = curves[:MAX_SMALL_MULTIPLES]
    limits = _compute_axis_limits(np.array([*curve.low, *curve.high]) for curve in curves)
    grey_series = [
        Series("", np.array(other.x), np.array(other.mean), theme.rule) for other in curves
    ]
    has_many_conditions = len({curve.condition for curve in curves}) > 1
    charts = {}
    for index, curve in enumerate(curves):
        title = ", ".join(
            filter(None, [curve.condition * has_many_conditions, curve.group_and_label[1]])
        )
        background = (
            grey_series[:index] + grey_series[index + 1 :]
            if len(curves) <= MAX_BACKGROUND_CURVES
            else []
        )
        chart = build_curve_chart([curve], [""], y_label, theme)
        charts[title or y_label] = chart._replace(
            items=[*background, *chart.items], value_range=limits
        )
    return charts


def _is_number_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, int | float) for item in value)


def format_factor_value(value: Any) -> str:
    """Return a factor's `value` as an axis label, such as "2", "1 to 3" or "8×8×2"."""
    if _is_number_list(value):
        parts = list(map(format_brief, value))
        return " to ".join(dict.fromkeys(parts)) if len(parts) == 2 else "×".join(parts)
    return format_brief(value)


def _is_numeric_factor(results: Sequence[ConditionResult], factor: str) -> bool:
    """Return whether `factor` is a number or a list of numbers in all `results`."""
    values = (result.factors[factor] for result in results)
    return all(isinstance(value, int | float) or _is_number_list(value) for value in values)


def _format_condition_label(
    result: ConditionResult, labels: dict[str, str], excluded_factor: str | None = None
) -> str:
    """Return `result`'s factors but `excluded_factor` as text, such as "coarse, reach 2"."""
    parts = (
        value if isinstance(value, str) else f"{labels[key].lower()} {format_factor_value(value)}"
        for key, value in result.factors.items()
        if key != excluded_factor
    )
    return ", ".join(filter(None, parts))


def get_factor_labels(summary: Summary) -> dict[str, str]:
    """Return the label of each of `summary`'s factors by key, with the best x axis first."""
    results = summary.results
    if not results:
        return {}

    def rate_as_axis(key: str) -> tuple[bool, int]:
        value_count = len({repr(result.factors[key]) for result in results})
        return _is_numeric_factor(results, key) and len(
            results
        ) <= value_count * MAX_LINE_COUNT, value_count

    keys = sorted(results[0].factors, key=rate_as_axis, reverse=True)
    return {
        key: "Arm" if key == "arm" else get_setting_label(results[0].settings, key) for key in keys
    }


def _build_jittered_points(values: Array, position: float, width: float, colour: str) -> Series:
    """Return `values` as points spread over `width` around x = `position`, to avoid overlap."""
    offsets = (np.arange(len(values)) * 0.618 % 1 - 0.5) * width * (len(values) > 1)
    return Series(
        "",
        position + offsets,
        values,
        with_opacity(colour, 0.45),
        has_markers=True,
        has_line=False,
        marker_size=4.5,
    )


def _format_run_counts(results: Sequence[ConditionResult]) -> str:
    """Return the number of runs in `results` as text, such as "20 runs each"."""
    min_count, max_count = (
        aggregate(result.runs for result in results) for aggregate in (min, max)
    )
    return (
        f"{min_count} to " * (min_count < max_count)
        + format_count(max_count, "run")
        + " each" * (len(results) > 1)
    )


def _transpose_chart(chart: Chart) -> Chart:
    """Return `chart` with x and y swapped, so that its categories are rows."""
    parts = [series._replace(x=series.y, y=series.x) for series in chart.series]
    return chart._replace(x_label=chart.y_label, y_label="", items=parts, is_horizontal=True)


def build_trend_chart(
    summary: Summary,
    factor: str | None,
    theme: Theme,
    results: Sequence[ConditionResult] = (),
    format_tick: Callable[[Any], str] = format_factor_value,
) -> Chart:
    """Return a chart of each run's test score against `factor`, with means and intervals.

    Each combination of the other factors has a colour. Numeric values are joined by lines, and
    other values are rows. `results` restricts the conditions, and `format_tick` formats a value.
    """
    labels = get_factor_labels(summary)
    unit = summary.unit
    scores = defaultdict(list)
    for run in summary.runs:
        scores[run.condition].append(run.get_test_result(unit))
    results = results or summary.results
    is_ordered = factor is not None and _is_numeric_factor(results, factor)
    if factor and is_ordered:
        results = sorted(results, key=lambda member: np.ravel(member.factors[factor]).tolist())
    tick_labels = {
        member.name: format_tick(member.factors[factor]) if factor else "all runs"
        for member in results
    }
    categories = list(dict.fromkeys(tick_labels.values()))[:MAX_CATEGORY_COUNT]
    lines = defaultdict(list)
    for result in (member for member in results if tick_labels[member.name] in categories):
        lines[_format_condition_label(result, labels, excluded_factor=factor)].append(result)
    line_count = min(len(lines), MAX_LINE_COUNT)
    line_spacing = (0.5 if is_ordered else 0.7) / max(line_count, 2)
    point_series, mean_series = [], []
    for index, (name, members) in enumerate(list(lines.items())[:line_count]):
        colour = theme.get_series_colour(index)
        x = np.array(
            [categories.index(tick_labels[member.name]) for member in members]
        ) + line_spacing * (index - (line_count - 1) / 2)
        mean, low, high = np.array([member.get_test_estimate(unit) for member in members]).T
        point_series += [
            _build_jittered_points(
                np.array(scores[member.name], float), position, 0.7 * line_spacing, colour
            )
            for member, position in zip(members, x, strict=True)
        ]
        error_bars = np.column_stack([low, high, np.full(len(x), np.nan)]).ravel()
        error_bars[np.isinf(error_bars)] = np.nan
        mean_series.append(Series("", x.repeat(3), error_bars, colour, 2))
        mean_series.append(
            Series(
                name and f"{name} ({_format_run_counts(members)})",
                x,
                mean,
                colour,
                2,
                has_markers=True,
                has_line=is_ordered,
                marker_size=10,
            )
        )
    limits = _compute_axis_limits(series.y for series in point_series + mean_series)
    if list(lines) == [""]:
        categories = [
            f"{tick_labels[member.name]} ({_format_run_counts([member])})" for member in lines[""]
        ]
    y_label = "test score" + f", in {unit}" * bool(unit)
    chart = Chart(
        labels.get(factor or "", ""),
        y_label,
        point_series + mean_series,
        value_range=limits,
        categories=categories,
    )
    return chart if is_ordered else _transpose_chart(chart)


def _format_side_label(selector: Selector, metric: str, labels: dict[str, str]) -> str:
    """Return the label for one side of a claim: `selector`'s values, then any `metric`."""
    parts = [
        ("" if isinstance(values[0], str) else f"{labels.get(key, key).lower()} ")
        + " or ".join(map(format_factor_value, values))
        for key, values in flatten_selector(selector).items()
    ]
    return format_brief(", ".join([*parts, *filter(None, [format_metric_name(metric)])])) or "all"


def _compute_centre(values: Array, metric: str) -> float:
    """Return the mean of `values` ignoring NaN, or their median for `SOLVE_TIME_METRIC`.

    In the median, NaN is an unsolved run and counts as infinite.
    """
    if np.isnan(values).all():
        return np.nan
    if metric == SOLVE_TIME_METRIC:
        return float(np.median(np.where(np.isnan(values), np.inf, values)))
    return float(np.nanmean(values))


def _build_correlation_chart(
    summary: Summary, runs: SamplesByRun, curve_names: tuple[str, str], theme: Theme
) -> Chart:
    """Return a scatter plot of the two mean curves `curve_names`, in the conditions of `runs`."""
    conditions = {row.condition for row in summary.runs if row.file in runs}
    xs, ys = (
        {curve.condition: np.array(curve.mean) for curve in summary.get_curves(name)}
        for name in curve_names
    )
    pairs = [(xs[name], ys[name]) for name in xs if name in conditions and name in ys]
    parts = [Series("", x, y, theme.accent, has_markers=True, has_line=False) for x, y in pairs]
    return Chart(*curve_names, parts, value_range=_compute_axis_limits(y for _, y in pairs))


def _list_claim_markers(claim: Claim) -> list[ChartMarker]:
    """Return a line at the value that `claim` compares its metric with, if there is one.

    With `reaches`, that is the threshold, since `at_least` or `at_most` then limits a fraction of
    the runs. The axis label names it, because a label at the end of the axis would be clipped.
    """
    if claim.reaches is not None:
        return [ChartMarker(claim.reaches, "")]
    limits = {"at least": claim.at_least, "at most": claim.at_most}
    return [
        ChartMarker(limit, f"claimed: {test_name} {limit:,.12g}")
        for test_name, limit in limits.items()
        if limit is not None
    ]


def build_claim_chart(summary: Summary, claim: Claim, theme: Theme) -> Chart:
    """Return a chart with a row of the runs on each side of `claim`, and their mean or median.

    With `reaches`, it shows the threshold and counts the runs that reach it instead. For a
    correlation it is a scatter plot of the two mean curves. The chart is empty if the claim's
    metric is undefined for its runs.
    """
    samples = summary.list_samples()
    if find_unit_error(claim, samples):
        return Chart("", "")
    first_metric, second_metric = metrics = resolve_metrics(claim, samples)
    first_runs = select_runs(samples, claim.of)
    if claim.correlates_with:
        return _build_correlation_chart(summary, first_runs, metrics, theme)
    sides = [(claim.of, first_metric)]
    sides += [] if claim.second_selector is None else [(claim.second_selector, second_metric)]
    labels = get_factor_labels(summary)
    point_series, centre_series, categories = [], [], []
    for position, (selector, metric) in enumerate(sides):
        all_values = np.array(
            [run.values.get(metric) for run in select_runs(samples, selector).values()], float
        )
        values = all_values[~np.isnan(all_values)]
        colour = theme.get_series_colour(position)
        point_series.append(
            _build_jittered_points(values, position, 0.5, colour)._replace(marker_size=6)
        )
        count_text = format_count(len(values), "run")
        if claim.reaches is not None:
            count_text = f"reached by {(values >= claim.reaches).sum()} of {count_text}"
        elif np.isfinite(centre := _compute_centre(all_values, metric)):
            centre_series.append(
                Series("", position + np.array([-0.3, 0.3]), np.full(2, centre), colour, 3)
            )
        name = _format_side_label(selector, metric * bool(claim.their_metric), labels)
        categories.append(f"{name} ({count_text})")
    markers = _list_claim_markers(claim)
    axis_limits = _compute_axis_limits(
        [*(series.y for series in point_series), np.array([marker.x for marker in markers])]
    )
    unit_name = next((get_metric_unit(first_metric, run.unit) for run in first_runs.values()), "")
    value_label = "value" if claim.their_metric else format_metric(first_metric, unit_name)
    if claim.reaches is not None:
        value_label += f", with a dashed line at the threshold of {claim.reaches:,.12g}"
    else:
        value_label += f", with its {'median' if first_metric == SOLVE_TIME_METRIC else 'mean'}"
    return _transpose_chart(
        Chart("", value_label, point_series + centre_series, markers, axis_limits, categories)
    )


def _describe_pair_tests(summary: Summary, best: ConditionResult) -> str:
    """Return a sentence on the pairwise tests that involve the condition `best`, or ""."""
    pairs = [pair for pair in summary.pairs if best.name in (pair.first, pair.second)]
    if not pairs:
        return ""
    win_count = sum(
        pair.is_significant and (pair.cliffs_delta > 0) == (pair.first == best.name)
        for pair in pairs
    )
    if not win_count and best.runs < MIN_RUN_COUNT:
        return f"With {format_count(best.runs, 'run')} it is too early to tell."
    if len(pairs) == 1:
        (pair,) = pairs
        other = pair.second if pair.first == best.name else pair.first
        adverb = "significantly" if win_count else "not significantly"
        return f"It is {adverb} above {other} (p = {pair.p_holm:.2g})."
    outcome = f"significantly above {win_count}" if win_count else "not significantly above any"
    return (
        f"It is {outcome} of the {len(pairs)} conditions "
        f"tested against it (corrected p < {SIGNIFICANCE_LEVEL})."
    )


def describe_best_condition(summary: Summary) -> str:
    """Return which condition has the highest mean, and what its pairwise tests show.

    The result is empty for a single condition, and for conditions with different units.
    """
    if len(summary.results) < 2 or len({result.unit for result in summary.results}) > 1:
        return ""
    unit = summary.unit
    best = max(summary.results, key=lambda result: result.get_test_estimate(unit)[0])
    mean, low, high = best.get_test_estimate(unit)
    tasks = join_words(
        sorted({result.settings["task"]["kind"] for result in summary.results}), "and"
    )
    name = _format_condition_label(best, get_factor_labels(summary)) or best.name
    score = f"{format_metric_value(mean, unit, high - low)} {unit}".strip()
    tests = _describe_pair_tests(summary, best)
    return f"Highest mean on {tasks}: {name}, with {score}. {tests}".strip()
