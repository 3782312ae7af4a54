"""A study's charts show exactly its data."""

import re

import numpy as np
import pytest

import antlab
from antlab.core.base.score_unit import UNITLESS
from antlab.core.drawing.multiples import sketch_small_multiples
from antlab.core.drawing.theme import LIGHT_THEME
from antlab.core.studies.charts import (
    build_claim_chart,
    build_small_multiples,
    build_trend_chart,
    describe_best_condition,
    get_factor_labels,
)
from antlab.core.studies.claims import Claim
from tests.study_helpers import make_summary

STUDIES_WITH_RESULTS = [name for name in antlab.bundled_studies() if antlab.bundled_summary(name)]


def get_run_points(chart):
    """Return the plotted values of individual runs, as one array per condition."""
    point_series = [
        series for series in chart.series if series.has_markers and series.marker_size < 9
    ]
    return [series.x if chart.is_horizontal else series.y for series in point_series]


@pytest.fixture
def varied_summary():
    """The summary of a study with 13 arms and one varied setting, `task.spacing`."""
    return antlab.bundled_summary("etdn-fig5")


@pytest.mark.parametrize("name", STUDIES_WITH_RESULTS)
def test_study_trend_chart_plots_test_score_of_every_run(name):
    summary = antlab.bundled_summary(name)
    chart = build_trend_chart(summary, next(iter(get_factor_labels(summary)), None), LIGHT_THEME)
    assert sorted(np.concatenate(get_run_points(chart))) == sorted(
        run.values["test_value" if summary.unit else "test_score"] for run in summary.runs
    )


@pytest.mark.parametrize("name", STUDIES_WITH_RESULTS)
def test_study_claim_chart_matches_run_counts_and_means_in_verdict(name):
    summary = antlab.bundled_summary(name)
    for claim, verdict in zip(antlab.load_study(name).table.claims, summary.verdicts, strict=True):
        chart = build_claim_chart(summary, claim, LIGHT_THEME)
        if claim.correlates_with or claim.metric == "solved_at":
            assert chart.items
            continue
        counts = re.search(r"(\d+)(?: and (\d+))? runs\)$", verdict.measured).groups()
        assert {len(points) for points in get_run_points(chart)} == {
            int(count) for count in counts if count
        }
        for points in get_run_points(chart):
            measured_values = points if claim.reaches is None else points >= claim.reaches
            assert f" {measured_values.mean():.3f}" in verdict.measured


@pytest.mark.parametrize(
    ("test_keys", "categories"),
    [
        ({"at_least": 0.1}, ["a (reached by 2 of 4 runs)"]),
        ({"at_most": 0.1}, ["a (reached by 2 of 4 runs)"]),
        ({"above": {"arm": "b"}}, ["a (reached by 2 of 4 runs)", "b (reached by 0 of 2 runs)"]),
    ],
)
def test_threshold_claim_chart_marks_threshold_and_counts_runs_at_or_above_it(
    test_keys, categories
):
    summary = make_summary({"a": (UNITLESS, [0.6, 0.93, 0.94, 1]), "b": (UNITLESS, [0.7, 0.8])})
    claim = Claim.parse({"text": "It holds", "of": {"arm": "a"}, "reaches": 0.94} | test_keys)
    chart = build_claim_chart(summary, claim, LIGHT_THEME)
    assert [marker.x for marker in chart.markers] == [0.94]
    assert chart.x_label == "test score, with a dashed line at the threshold of 0.94"
    assert chart.categories == categories
    assert len(chart.series) == len(get_run_points(chart))  # the mean is not what is tested


def test_threshold_claim_chart_axis_includes_threshold_above_all_scores():
    summary = make_summary({"a": (UNITLESS, [0.1, 0.2])})
    claim = Claim.parse({"text": "It holds", "reaches": 0.94, "at_most": 0.1})
    assert build_claim_chart(summary, claim, LIGHT_THEME).value_range == (0, 1)


@pytest.mark.parametrize("name", STUDIES_WITH_RESULTS)
def test_study_small_multiples_have_one_chart_per_condition_curve(name):
    summary = antlab.bundled_summary(name)
    for curve in summary.curve_names:
        charts = build_small_multiples(summary.get_curves(curve), curve, LIGHT_THEME)
        assert len(charts) == len(summary.get_curves(curve))
        assert sketch_small_multiples(charts, (70, 25), LIGHT_THEME).shapes


def test_default_trend_chart_plots_varied_setting_with_one_line_per_arm(varied_summary):
    summary = varied_summary
    summary.runs[0].values["test_score"] = 0.1  # a low score selects the full axis range
    summary.results = [
        result
        for result in summary.results
        if result.factors["arm"] in ("lookup", "esp", "one-modular", "brl-4")
    ]
    chart = build_trend_chart(summary, next(iter(get_factor_labels(summary))), LIGHT_THEME)
    assert (chart.x_label, chart.categories, chart.value_range) == (
        "Lattice spacing",
        ["2", "3"],
        (0, 1),
    )
    lines = {series.name: series.y.tolist() for series in chart.series if series.name}
    assert list(lines) == [
        f"{arm} ({run_count} runs each)"
        for arm, run_count in (("lookup", 60), ("esp", 20), ("one-modular", 40), ("brl-4", 20))
    ]
    assert lines["esp (20 runs each)"] == [
        result.test_score[0] for result in summary.results if result.factors["arm"] == "esp"
    ]


def test_study_trend_chart_category_order_is_independent_of_result_order(varied_summary):
    chart = build_trend_chart(varied_summary, "task.spacing", LIGHT_THEME)
    reversed_chart = build_trend_chart(
        varied_summary, "task.spacing", LIGHT_THEME, varied_summary.results[::-1]
    )
    assert reversed_chart.categories == chart.categories


def test_study_headline_names_best_condition_and_its_score(varied_summary):
    best = max(varied_summary.results, key=lambda result: result.test_score)
    assert f"{best.factors['arm']}, lattice spacing" in describe_best_condition(varied_summary)
    assert f"{best.test_score[0]:.3f}" in describe_best_condition(varied_summary)


def test_study_curve_chart_axis_range_contains_confidence_band():
    curve = antlab.bundled_summary("etdn-fig5").curves[0]
    wide = curve.model_copy(update={"high": [500.0] * len(curve.x)})
    (chart,) = build_small_multiples([wide], "score", LIGHT_THEME).values()
    assert chart.value_range[0] <= min(curve.low)
    assert chart.value_range[1] == 500


def test_study_trend_chart_axis_range_contains_confidence_intervals():
    summary = antlab.bundled_summary("tartarus")
    summary.results[0].test_value = (5, 0.5, 9.5)
    assert build_trend_chart(summary, "arm", LIGHT_THEME).value_range == (0, 9.5)


def test_study_headline_counts_conditions_significantly_below_best():
    noise = np.linspace(-0.05, 0.05, 10)
    means = {"best": 0.9, "close": 0.895, "closer": 0.899, "low": 0.5, "lower": 0.3, "lowest": 0.1}
    summary = make_summary({arm: (UNITLESS, mean + noise) for arm, mean in means.items()})
    pairs = [pair for pair in summary.pairs if pair.first == "best"]
    count = sum(pair.p_holm < 0.05 for pair in pairs)
    assert 0 < count < len(pairs) == 5
    assert f"significantly above {count} of the 5 conditions" in describe_best_condition(summary)
