"""Converts a run's history to `Chart`s, for the window and for figures."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import cast

import numpy as np

from antlab.core.analysis.robustness import RobustnessCurve
from antlab.core.base.score_unit import ScoreUnit
from antlab.core.config.labels import diff_configs, format_changes
from antlab.core.drawing.chart import Chart, ChartMarker, Series, Shading
from antlab.core.drawing.theme import Theme
from antlab.core.evolution.ancestry import Ancestry
from antlab.core.evolution.engine import DIVERSITY_COLUMN_NAME
from antlab.core.evolution.history import rescale_scores
from antlab.core.evolution.run import Run
from antlab.core.jit.arrays import Array, Ints

History = Mapping[str, Array]
"""A run's history columns by name, each of shape (generation_count,)."""
SOLVED_LABEL = "perfect boards"
"""The name of the series of the fraction of validation boards that scored 1."""


def downsample_history(history: History, max_points: int) -> History:
    """Return `history` averaged over consecutive generations, with at most `max_points` rows."""
    row_count = len(history["generation"])
    if row_count <= max_points:
        return history
    starts = np.arange(0, row_count, -(-row_count // max_points))
    sizes = np.diff([*starts, row_count])
    return {name: np.add.reduceat(column, starts) / sizes for name, column in history.items()}


def sample_validations(
    history: History, target_points: int, column: str = "validation"
) -> tuple[Array, Array]:
    """Return the generations at which `column` is not NaN, and its values there.

    They are subsampled evenly to fewer than twice `target_points`.
    """
    rows = np.flatnonzero(~np.isnan(history[column]))
    rows = rows[:: max(len(rows) // target_points, 1)]
    return history["generation"][rows], history[column][rows]


def compute_score_floor(histories: Iterable[History]) -> float:
    """Return the lower limit of the score axis for `histories`.

    It is 0, unless mean − spread always exceeds 0.5. It is then the minimum of that, rounded down
    to a multiple of 0.05, and at most 0.95.
    """
    lows = [
        (history["mean"] - history["spread"]).min() for history in histories if len(history["mean"])
    ]
    lowest = min(lows, default=0)
    return min(float(np.floor(20 * lowest)) / 20, 0.95) if lowest > 0.5 else 0


def find_common_unit(runs: Iterable[Run]) -> ScoreUnit:
    """Return the first run's score unit if all `runs` have one of that name, else plain scores."""
    units = [run.score_unit for run in runs]
    return units[0] if len({unit.name for unit in units}) == 1 else ScoreUnit()


def rescale_history(run: Run, unit: ScoreUnit) -> History:
    """Return the history of `run`, with its scores as fractions of the range of `unit`."""
    history = run.history
    if not unit.name or all(segment.score_unit == unit for segment in run.segments):
        return history

    def rescale(scores: Array) -> Array:
        return rescale_scores(run.segments, history["generation"], scores, unit)

    scores = {name: rescale(history[name]) for name in ("best", "mean", "validation")}
    spread = rescale(history["mean"] + history["spread"]) - scores["mean"]
    return history | scores | {"spread": spread}


def convert_chart_to_unit(chart: Chart, unit: ScoreUnit) -> Chart:
    """Return the score `chart` with its y values in `unit`, and its span widened to hold them."""
    if not unit.name or not chart.value_range:
        return chart
    scores = np.concatenate([chart.value_range, *(series.y for series in chart.series)])
    span = np.floor(20 * np.nanmin(scores)) / 20, np.ceil(20 * np.nanmax(scores)) / 20
    low, high = chart.value_range

    def convert_part(part: Series | Shading) -> Series | Shading:
        if isinstance(part, Shading):
            return part._replace(low=unit.to_value(part.low), high=unit.to_value(part.high))
        y = np.interp(part.y, (low, high), span) if part.name == SOLVED_LABEL else part.y
        return part._replace(y=unit.to_value(y))

    parts = [part for part in chart.items if unit.has_goal or part.name != SOLVED_LABEL]
    return chart._replace(
        y_label=unit.name,
        items=list(map(convert_part, parts)),
        value_range=(unit.to_value(span[0]), unit.to_value(span[1])),
        percent_axis_label=SOLVED_LABEL * any(part.name == SOLVED_LABEL for part in parts),
    )


def build_score_chart(history: History, theme: Theme, max_points: int, floor: float = 0) -> Chart:
    """Return a chart of the training and validation scores, with the y axis from `floor` to 1.

    Each series has roughly `max_points` points at most. The fraction of perfect boards is added if
    it differs from the validation score.
    """
    sampled = downsample_history(history, max_points)
    x = sampled["generation"]
    limits = sampled["mean"].min(initial=0), sampled["best"].max(initial=1)
    low, high = ((sampled["mean"] + side * sampled["spread"]).clip(*limits) for side in (-1, 1))
    parts: list[Series | Shading] = [
        Series("best", x, sampled["best"], theme.get_series_colour(0)),
        Series("mean", x, sampled["mean"], theme.muted),
        Shading("spread", x, low, high, theme.faint),
        Series(
            "validation",
            *sample_validations(history, max_points),
            theme.get_series_colour(1),
            width=2,
        ),
    ]
    is_graded = not np.array_equal(
        history["validation"], history["validation_solved"], equal_nan=True
    )
    if is_graded:
        x, solved = sample_validations(history, max_points, "validation_solved")
        parts.append(Series(SOLVED_LABEL, x, floor + (1 - floor) * solved, theme.good, width=2))
    fraction_label = SOLVED_LABEL if is_graded and floor else ""
    return Chart(
        "generation", "score", parts, value_range=(floor, 1), percent_axis_label=fraction_label
    )


def build_count_chart(history: History, theme: Theme, max_points: int) -> Chart:
    """Return a chart of the neuron counts and the diversity, as far as `history` has them."""
    names = [name for name in history if name.endswith("neurons") or name == DIVERSITY_COLUMN_NAME]
    sampled = downsample_history(
        {name: history[name] for name in ("generation", *names)}, max_points
    )
    x = sampled["generation"]
    colours = theme.get_series_colour(6), theme.decision
    parts = [
        Series("different behaviours", x, sampled[name], theme.get_series_colour(3), width=2)
        if name == DIVERSITY_COLUMN_NAME
        else Series(name.replace("_", " "), x, sampled[name], colours[n % 2], dash_style=n)
        for n, name in enumerate(names)
    ]
    return Chart("generation", "count", parts)


def build_lineage_series(
    lineage: Ancestry, leaps: Sequence[int], theme: Theme, max_points: int
) -> list[Series]:
    """Return the series of the ancestors' mean scores, then one of markers for any `leaps`.

    `leaps` are generations. The first series has up to `max_points` evenly spaced points, plus each
    leap and the ancestor before it.
    """
    means = rescale_scores(
        cast(Run, lineage.run).segments, lineage.sampled_generations, lineage.scores.mean(axis=1)
    )
    rows = [lineage.find_nearest_row(generation) for generation in leaps]
    even_rows = np.linspace(0, len(means) - 1, max_points).astype(np.int64)
    sampled_rows = np.unique([*even_rows, *rows, *(max(row - 1, 0) for row in rows)])
    series = [
        Series(
            "line of descent",
            lineage.sampled_generations[sampled_rows],
            means[sampled_rows],
            theme.ink,
            width=2,
        )
    ]
    if rows:
        series.append(
            Series(
                "leap",
                lineage.sampled_generations[rows],
                means[rows],
                theme.ink,
                has_markers=True,
                has_line=False,
            )
        )
    return series


def list_fork_marks(run: Run) -> list[ChartMarker]:
    """Return a labelled mark for each fork of `run` that changed more than when the run ends."""
    return [
        ChartMarker(after.first - 1, f"fork: {format_changes(changes)}")
        for before, after in pairwise(run.segments)
        if not before.can_continue_as(after)
        and (changes := diff_configs(before.settings, after.settings))
    ]


def convert_chart_to_episodes(chart: Chart, episodes: Ints) -> Chart:
    """Return `chart` with its x axis converted from generations to episodes.

    `episodes` is the cumulative episode count after each generation.
    """

    def to_episodes(x: Array | float) -> Array:
        return np.interp(x, np.arange(len(episodes) + 1), np.append(0, episodes))

    parts = [part._replace(x=to_episodes(part.x)) for part in chart.items]
    marks = [mark._replace(x=float(to_episodes(mark.x))) for mark in chart.markers]
    return chart._replace(x_label="episodes", items=parts, markers=marks)


def build_robustness_charts(curve: RobustnessCurve, theme: Theme) -> list[Chart]:
    """Return a chart of the mutation cost Rₚ and, if there are voters, one of their counts.

    The second has a series per behaviour, and their mean.
    """
    x = curve.generations
    charts = [
        Chart("generation", "Rₚ", [Series("", x, curve.r_p, theme.get_series_colour(0), width=2)])
    ]
    if curve.voters.size:
        voter_series = [Series("", x, voters, theme.faint) for voters in curve.voters.T]
        mean = Series("", x, curve.voters.mean(axis=1), theme.get_series_colour(1), width=2)
        charts.append(Chart("generation", "active voters", [*voter_series, mean]))
    return charts
