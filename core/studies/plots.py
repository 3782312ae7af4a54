"""The matplotlib figures of a study's report."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from antlab.core.drawing.figure import create_figure, disable_mathtext, draw_chart
from antlab.core.drawing.theme import LIGHT_THEME
from antlab.core.errors import InputError, format_suggestion
from antlab.core.studies.charts import (
    build_curve_chart,
    build_small_multiples,
    build_trend_chart,
    describe_bands,
    format_factor_value,
)
from antlab.core.studies.summary import MeanCurve, Summary
from antlab.core.studies.verdicts import REFUTED, SUPPORTED, UNDECIDED, Verdict
from antlab.core.utils.formatting import format_brief, truncate_text

MAX_GAP_ROWS = 60
MAX_SCORE_ROWS = 200
VERDICT_STYLES = {
    SUPPORTED: (LIGHT_THEME.good, "o"),
    REFUTED: (LIGHT_THEME.bad, "X"),
    UNDECIDED: (LIGHT_THEME.muted, "s"),
}
"""The (colour, marker) of each verdict."""


def draw_curves(axes: Axes, curves: list[MeanCurve], labels: list[str], y_label: str) -> None:
    """Draw `curves` on `axes` with their confidence bands, and a legend of `labels`."""
    handles = draw_chart(axes, build_curve_chart(curves, labels, y_label, LIGHT_THEME))
    if curves[0].axis == "steps":
        axes.set_xscale("log")
    axes.legend(handles=handles, frameon=False, fontsize=7)


@disable_mathtext
def plot_study_curves(summary: Summary, name: str | None = None) -> Figure:
    """Return a figure with a panel for each condition's mean curve and its 95% interval.

    The other conditions are drawn in grey. `name` is one of `summary.curve_names`; by default the
    first, which is the validation score.
    """
    name = next(iter(summary.curve_names), "") if name is None else name
    charts = build_small_multiples(summary.get_curves(name), name, LIGHT_THEME)
    if not charts:
        raise InputError(
            f"The study has no curve {format_brief(name)}. "
            f"{format_suggestion(name, summary.curve_names)}"
        )
    column_count = min(ceil(len(charts) ** 0.5), 4)
    row_count = ceil(len(charts) / column_count)
    height = 3.1 if row_count == 1 else 0.5 + 1.6 * row_count
    figure, panels = create_figure(height, row_count, column_count, 7.5, sharex=True, sharey=True)
    for axes, (title, chart) in zip(panels, charts.items(), strict=False):
        draw_chart(axes, chart._replace(x_label="", y_label=""))
        axes.set_title(truncate_text(title, 120 // column_count), fontsize=8)
        if chart.x_label == "steps":
            axes.set_xscale("log")
    figure.supxlabel(f"{chart.x_label}\n{describe_bands(summary.get_curves(name))}", fontsize=9)
    figure.supylabel(name, fontsize=9)
    for axes in panels[len(charts) :]:
        axes.set_axis_off()
    return figure


def _draw_scores(axes: Axes, summary: Summary) -> None:
    """Draw a row for each condition: its runs' test scores, and their mean and interval."""
    results = summary.results[:MAX_SCORE_ROWS]
    for row, result in enumerate(results):
        scores = [
            run.get_test_result(summary.unit)
            for run in summary.runs
            if run.condition == result.name
        ]
        axes.plot(
            np.array(scores, float),
            np.linspace(-0.2, 0.2, len(scores) + 2)[1:-1] + row,
            ".",
            color=LIGHT_THEME.faint,
            markersize=5,
        )
        axes.plot(
            result.get_test_estimate(summary.unit)[1:],
            [row, row],
            color=LIGHT_THEME.accent,
            linewidth=2,
        )
        axes.plot(
            result.get_test_estimate(summary.unit)[0],
            row,
            "D",
            color=LIGHT_THEME.accent,
            markersize=4,
        )
    axes.set_yticks(range(len(results)), [format_brief(result.name) for result in results])
    unit = f", in {summary.unit}" * bool(summary.unit)
    axes.set(xlabel=f"test score of the champion{unit}", ylim=(len(results) - 0.5, -0.5))


@disable_mathtext
def plot_study_scores(summary: Summary) -> Figure:
    """Return a figure of each run's test score, with each condition's mean and 95% interval.

    It has a panel for each unit in `summary`.
    """
    unit_summaries = list(summary.split_by_unit().values()) or [summary]
    heights = [
        0.8 + 0.26 * min(len(unit_summary.results), MAX_SCORE_ROWS)
        for unit_summary in unit_summaries
    ]
    figure, panels = create_figure(
        sum(heights), len(unit_summaries), width=7.5, height_ratios=heights
    )
    for axes, unit_summary in zip(panels, unit_summaries, strict=True):
        _draw_scores(axes, unit_summary)
    return figure


def draw_trend(
    axes: Axes,
    summary: Summary,
    setting: str,
    format_tick: Callable[[Any], str] = format_factor_value,
) -> None:
    """Draw the test scores against the varied `setting` on `axes`.

    Each combination of the other factors has a line. `format_tick` formats a value of `setting`.
    """
    if handles := draw_chart(
        axes, build_trend_chart(summary, setting, LIGHT_THEME, format_tick=format_tick)
    ):
        axes.legend(
            handles=handles, frameon=False, fontsize=7, loc="upper left", bbox_to_anchor=(1, 1)
        )


@disable_mathtext
def plot_study_trend(summary: Summary, setting: str) -> Figure:
    """Return a figure of test scores against the varied `setting`, with a panel for each unit."""
    unit_summaries = list(summary.split_by_unit().values()) or [summary]
    figure, panels = create_figure(3.1 * len(unit_summaries), len(unit_summaries), width=7.5)
    for axes, unit_summary in zip(panels, unit_summaries, strict=True):
        draw_trend(axes, unit_summary, setting)
    return figure


def draw_gaps(axes: Axes, verdicts: Sequence[Verdict], labels: Sequence[str]) -> None:
    """Draw each verdict's gap and its interval on `axes`, in rows named by `labels`.

    All `verdicts` must have a gap, in the same metric.
    """
    for row, verdict in enumerate(verdicts):
        assert verdict.gap
        colour, marker = VERDICT_STYLES[verdict.verdict]
        axes.plot([verdict.gap.low, verdict.gap.high], [row, row], color=colour, linewidth=1.6)
        axes.plot(verdict.gap.size, row, marker, color=colour, markersize=5, label=verdict.verdict)
        axes.set_xlabel(f"gap in {verdict.gap.metric}, with its 95% interval", fontsize=9)
    axes.axvline(0, color=LIGHT_THEME.faint, linewidth=1, zorder=0)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)


def add_verdict_legend(figure: Figure) -> None:
    """Add a legend below `figure` for the verdicts that `draw_gaps` has drawn in it."""
    handles_by_label = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    labels = [verdict for verdict in VERDICT_STYLES if verdict in handles_by_label]
    handles = [handles_by_label[verdict] for verdict in labels]
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False, fontsize=8)


@disable_mathtext
def plot_study_gaps(summary: Summary) -> Figure:
    """Return a figure of the gaps that the claims test, with a panel for each metric."""
    verdicts_by_metric = defaultdict(list)
    for verdict in summary.verdicts[:MAX_GAP_ROWS]:
        if verdict.gap:
            verdicts_by_metric[verdict.gap.metric].append(verdict)
    row_counts = [len(verdicts) for verdicts in verdicts_by_metric.values()]
    height = 0.4 + 0.6 * len(row_counts) + 0.36 * sum(row_counts)
    figure, panels = create_figure(height, len(row_counts), width=7.5, height_ratios=row_counts)
    for axes, verdicts in zip(panels, verdicts_by_metric.values(), strict=True):
        labels = [textwrap.fill(verdict.claim, 55, max_lines=2) for verdict in verdicts]
        draw_gaps(axes, verdicts, labels)
    add_verdict_legend(figure)
    return figure


def plot_report_figures(summary: Summary) -> Iterator[tuple[str, Figure]]:
    """Yield (caption, figure) for each figure in the report of `summary`."""
    if any(verdict.gap for verdict in summary.verdicts[:MAX_GAP_ROWS]):
        yield "gaps", plot_study_gaps(summary)
    yield "test scores", plot_study_scores(summary)
    for setting, value in summary.results[0].factors.items():
        if not isinstance(value, str) and setting != "seed":
            yield f"test score by {setting}", plot_study_trend(summary, setting)
    for name in summary.curve_names:
        yield name, plot_study_curves(summary, name)
