"""The figures of docs/papers.md, each laid out as in its paper."""

from collections.abc import Callable, Mapping
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import antlab
from antlab.core.drawing.figure import create_figure
from antlab.core.drawing.theme import LIGHT_THEME
from antlab.core.evaluation.intervals import MeanTerm, ValueRange, estimate_mean
from antlab.core.studies.plots import add_verdict_legend, draw_curves, draw_gaps, draw_trend
from antlab.core.studies.summary import MeanCurve, Summary

WIDTH = 8.5
BEST_CURVE = "best training score"


def get_curve(summary: Summary, name: str, condition: str = "base") -> MeanCurve:
    """Return the mean curve `name` of `condition`."""
    return next(
        curve for curve in summary.curves if (curve.name, curve.condition) == (name, condition)
    )


def get_run_values(summary: Summary, metric: str, condition: str) -> Any:
    """Return `metric` for each run of `condition`, shape (run_count,)."""
    return np.array([run.values[metric] for run in summary.runs if run.condition == condition])


def draw_best(axes: Axes, summary: Summary, labels: Mapping[str, str], title: str) -> None:
    """Draw the best training score by generation, for each condition that is a key of `labels`."""
    curves = [get_curve(summary, BEST_CURVE, condition) for condition in labels]
    draw_curves(axes, curves, list(labels.values()), "best score in the population")
    axes.set_title(title, fontsize=9)


def draw_means(axes: Axes, samples: Mapping[str, Any], axis_label: str) -> None:
    """Draw a bar with a 95% interval for the mean of each of `samples`."""
    mean, low, high = np.array(
        [estimate_mean(MeanTerm(values, ValueRange())) for values in samples.values()]
    ).T
    bars = {"ecolor": LIGHT_THEME.ink, "elinewidth": 0.8}
    axes.bar(
        list(samples),
        mean,
        0.55,
        yerr=(mean - low, high - mean),
        error_kw=bars,
        color=LIGHT_THEME.accent,
    )
    axes.set_ylabel(axis_label, fontsize=9)


def plot_ant_fig7(summary: Summary, directory: Path) -> Figure:
    """Plot each controller's mean curve, and the test score of each of its runs."""
    labels = {
        "tissue": "tissue",
        "unregulated": "tissue, no regulation",
        "neat": "NEAT, tuned",
        "h-esp": "H-ESP, tuned",
        "recurrent-untuned": "recurrent, untuned",
        "recurrent-tuned": "recurrent, tuned",
    }
    figure, (left, right) = create_figure(3.6, 1, 2, WIDTH, sharey=True, width_ratios=(3, 2))
    draw_best(left, summary, labels, "Means over the runs, with 95% intervals")
    left.get_legend().remove()
    for index, result in enumerate(summary.results):
        scores = get_run_values(summary, "test_score", result.name)
        x = index + np.linspace(-0.3, 0.3, len(scores))
        right.plot(x, scores, ".", color=LIGHT_THEME.get_series_colour(index), markersize=4)
        right.text(index, 1.04, f"{result.success_rate:.0%}", ha="center", fontsize=8)
    right.set_xticks([])
    right.set_ylim(0, 1.1)
    right.set_title("Each run's test score, and the share that solve it", fontsize=9)
    figure.legend(loc="outside lower center", ncols=6, frameon=False, fontsize=8)
    return figure


def plot_ant_fig9(summary: Summary, directory: Path) -> Figure:
    """Plot a panel for each path. Means hide the leaps, so the first run is drawn too."""
    run = antlab.open(directory / summary.runs[0].file)
    paths = run.metadata.measures["l-paths"]["curves"]
    is_validated = ~np.isnan(run.history["validation"])
    overall = run.history["generation"][is_validated], run.history["validation"][is_validated]
    figure, panels = create_figure(5, 3, 3, WIDTH, sharex=True, sharey=True)
    for axes, (name, run_curve) in zip(
        panels, [*paths.items(), ("validation score", overall)], strict=True
    ):
        mean = get_curve(summary, name)
        axes.plot(*run_curve, color=LIGHT_THEME.accent, linewidth=1, label="the first run")
        axes.plot(
            mean.x, mean.mean, "--", color=LIGHT_THEME.muted, linewidth=1, label="mean of all runs"
        )
        axes.set_title(name.partition(": ")[2] or "the whole task", fontsize=9)
    panels[3].set_ylabel("score of the generation's best", fontsize=9)
    panels[7].set_xlabel("generation", fontsize=9)
    panels[8].legend(frameon=False, fontsize=7)
    return figure


def plot_score_by_field_width(summary: Summary, directory: Path) -> Figure:
    """Plot the test score against the width of the decision neurons' fields."""
    figure, (axes,) = create_figure(3.2, width=6)
    draw_trend(axes, summary, "controller.reach", lambda reach: str(2 * reach[0] + 1))
    axes.set_xlabel("width of a field, in sites", fontsize=9)
    return figure


def plot_ant_fig15(summary: Summary, directory: Path) -> Figure:
    """Plot the test score against the initial number of cells."""
    figure, (axes,) = create_figure(3.2, width=6)
    draw_trend(axes, summary, "controller.start", lambda start: str(prod(start)))
    axes.set_xlabel("cells in a first tissue", fontsize=9)
    return figure


def plot_ant_fig16(summary: Summary, directory: Path) -> Figure:
    """Plot the mean voter count and the score lost to mutation, by generation."""
    figure, panels = create_figure(3, 1, 2, WIDTH)
    names = {"voters": "awake voters for each behaviour", "r_p": "share of score lost to mutation"}
    for axes, (name, label) in zip(panels, names.items(), strict=True):
        draw_curves(axes, [get_curve(summary, name)], ["mean"], label)
        axes.get_legend().remove()
    return figure


def plot_ant_choices(summary: Summary, directory: Path) -> Figure:
    """Plot the effect of regulation under each reading of the paper."""
    arms = list(dict.fromkeys(result.factors["arm"] for result in summary.results))
    figure, (left, right) = create_figure(3.6, 1, 2, WIDTH, sharey=True)
    draw_gaps(left, summary.verdicts, arms)
    left.set_title("Regulation on, minus off", fontsize=9)
    for row, arm in enumerate(arms):
        on, off = (
            get_run_values(summary, "success", f"{arm}, {mode}") for mode in ("coarse", "off")
        )
        gap, low, high = estimate_mean(MeanTerm(on, ValueRange()), MeanTerm(off, ValueRange(), -1))
        right.plot([low, high], [row, row], color=LIGHT_THEME.accent, linewidth=1.6)
        right.plot(gap, row, "D", color=LIGHT_THEME.accent, markersize=4)
    right.axvline(0, color=LIGHT_THEME.faint, linewidth=1, zorder=0)
    right.set_xlabel("gap in the share of runs that solve the task", fontsize=9)
    right.set_title("The same runs", fontsize=9)
    add_verdict_legend(figure)
    return figure


def plot_etdn_fig5(summary: Summary, directory: Path) -> Figure:
    """Plot the thirteen architectures' mean curves on each lattice, in three groups."""
    groups = {
        "main four": {
            "lookup": "table",
            "one-modular": "one network",
            "etdn-modular": "2 experts",
            "brl-16": "16 experts",
        },
        "other neurons, and ESP": {
            "one-sigmoid": "one network, sigmoid",
            "etdn-sigmoid": "2 experts, sigmoid",
            "one-threshold": "one network, threshold",
            "etdn-threshold": "2 experts, threshold",
            "esp": "ESP",
        },
        "other gates": {
            "brl-4": "4 experts",
            "brl-8": "8 experts",
            "brl-32": "32 experts",
            "bdt-4": "4 experts, tree",
        },
    }
    figure, all_axes = create_figure(5.2, 2, 3, WIDTH, sharex=True, sharey="row")
    panels = [(spacing, *group) for spacing in (2, 3) for group in groups.items()]
    for axes, (spacing, title, arms) in zip(all_axes, panels, strict=True):
        labels = {f"{arm}, spacing {spacing}": label for arm, label in arms.items()}
        draw_best(axes, summary, labels, f"{spacing}×{spacing}: {title}")
        axes.label_outer()
    return figure


def plot_etdn_fig6(summary: Summary, directory: Path) -> Figure:
    """Plot the scores of two experts alone and together, and the usage of sixteen."""
    figure, (left, right) = create_figure(3, 1, 2, WIDTH)
    metrics = {"the better expert alone": "best_alone", "both together": "together"}
    draw_means(
        left,
        {label: get_run_values(summary, name, "etdn") for label, name in metrics.items()},
        "score",
    )
    left.set_title("2 experts", fontsize=9)
    use = get_curve(summary, "share of use", "brl-16")
    right.bar(use.x, use.mean, color=LIGHT_THEME.accent)
    right.set_xticks(use.x)
    right.set_xlabel("expert, from the most used", fontsize=9)
    right.set_ylabel("share of timesteps", fontsize=9)
    right.set_title("16 experts", fontsize=9)
    return figure


def plot_etdn_table1(summary: Summary, directory: Path) -> Figure:
    """Plot the fraction of large boards that end perfect, beside the paper's."""
    arms = {
        "one-sigmoid": ("one network, sigmoid", 0.0),
        "one-modular": ("one network", 0.27),
        "etdn": ("2 experts", 0.445),
        "brl-16": ("16 experts", 0.702),
    }
    figure, (axes,) = create_figure(3, width=6)
    samples = {
        label: get_run_values(summary, "large_perfect", arm) for arm, (label, _) in arms.items()
    }
    draw_means(axes, samples, "share of 100×100 boards that end perfect")
    published = [share for _, share in arms.values()]
    axes.plot(
        list(samples),
        published,
        "D",
        color=LIGHT_THEME.get_series_colour(1),
        clip_on=False,
        label="the paper",
    )
    axes.legend(frameon=False, fontsize=8)
    return figure


def plot_etdn_choices(summary: Summary, directory: Path) -> Figure:
    """Plot the two gaps of the central comparison under each reading of the paper."""
    choices = list(dict.fromkeys(result.name.partition(":")[0] for result in summary.results))
    figure, panels = create_figure(2.8, 1, 2, WIDTH, sharey=True, sharex=True)
    titles = "One network, minus the table", "16 experts, minus one network"
    for index, (axes, title) in enumerate(zip(panels, titles, strict=True)):
        draw_gaps(axes, summary.verdicts[index::2], choices)
        axes.set_title(title, fontsize=9)
    add_verdict_legend(figure)
    return figure


NEEDS_RUNS = {"ant-fig9"}
"""The figures that read run files as well as the summary."""
FIGURES: dict[str, Callable[[Summary, Path], Figure]] = {
    "ant-fig7": plot_ant_fig7,
    "ant-fig9": plot_ant_fig9,
    "ant-fig12": plot_score_by_field_width,
    "ant-fig13": plot_score_by_field_width,
    "ant-fig15": plot_ant_fig15,
    "ant-fig16": plot_ant_fig16,
    "ant-choices": plot_ant_choices,
    "etdn-fig5": plot_etdn_fig5,
    "etdn-fig6": plot_etdn_fig6,
    "etdn-table1": plot_etdn_table1,
    "etdn-choices": plot_etdn_choices,
}
