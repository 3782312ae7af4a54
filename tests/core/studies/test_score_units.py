"""Studies of tasks whose scores have a unit, no bounds or no goal."""

import csv

import gymnasium
import numpy as np
import pytest
from scipy import stats

import antlab
from antlab.core.base.score_unit import UNITLESS, ScoreUnit
from antlab.core.drawing.theme import LIGHT_THEME
from antlab.core.studies.charts import (
    build_claim_chart,
    build_small_multiples,
    build_trend_chart,
    describe_best_condition,
)
from antlab.core.studies.claims import Claim
from antlab.core.studies.formatting import format_estimate
from antlab.core.studies.tables import format_csv_tables
from antlab.core.studies.verdicts import REFUTED, SUPPORTED, UNDECIDED
from tests.study_helpers import make_summary

RETURN_UNIT = ScoreUnit("return", 25, 45, has_goal=False, is_bounded=False)
PELLET_UNIT = ScoreUnit("pellets", 0, 100)
NOISE = np.linspace(-1, 1, 10)
ABOVE_CLAIM = {"text": "a is above b", "of": {"arm": "a"}, "above": {"arm": "b"}}
MATCHES_CLAIM = {"text": "a matches b", "of": {"arm": "a"}, "matches": {"arm": "b"}}


def summarise_returns(*claims):
    return make_summary({"a": (RETURN_UNIT, 96 + NOISE), "b": (RETURN_UNIT, 63 + NOISE)}, claims)


class RewardEnv(gymnasium.Env):
    observation_space, action_space = gymnasium.spaces.Discrete(2), gymnasium.spaces.Discrete(2)

    def __init__(self, magnitude):
        self.magnitude = magnitude

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 0, self.magnitude * (1 + self.np_random.random()), True, False, {}


class RewardTask(antlab.GymTask):
    kind = "reward-magnitude"

    class Settings(antlab.GymSettings):
        exponent: int = antlab.setting(0, "Base-10 exponent of the reward.", -9, 9)

    def make_env(self, render_mode):
        return gymnasium.wrappers.TimeLimit(RewardEnv(10.0**self.settings.exponent), 2)


def test_study_claims_on_unbounded_task_compare_episode_returns_by_default():
    above, matches = summarise_returns(ABOVE_CLAIM, MATCHES_CLAIM).verdicts
    assert (above.verdict, matches.verdict) == (SUPPORTED, REFUTED)
    assert above.measured.startswith("test return 96 against 63, a gap of +33 ")


@pytest.mark.slow
def test_gymnasium_study_reports_very_large_and_very_small_returns():
    arms = {"a": {"task.exponent": 6}, "b": {"task.exponent": -8}}
    study = {"task.kind": RewardTask.kind, "task.held_out": 2, "controller.kind": "lookup"}
    study["evolution"] = {"population": 4, "boards": 1, "generations": 1}
    study["study"] = {"seeds": 6, "arms": arms, "claims": [ABOVE_CLAIM]}
    antlab.run_study(study, "study", workers=1)
    summary = antlab.summarise_study("study")
    for result, magnitude in zip(summary.results, (1e6, 1e-8), strict=True):
        assert magnitude < result.test_value[0] < 2 * magnitude
        assert result.success_rate is None
    assert summary.verdicts[0].measured.startswith("test reward 1,")
    assert "e-08 reward" in antlab.write_report("study").read_text("utf-8")


def test_claim_chart_of_unbounded_task_plots_test_return():
    chart = build_claim_chart(summarise_returns(ABOVE_CLAIM), Claim.parse(ABOVE_CLAIM), LIGHT_THEME)
    assert chart.x_label == "test return, with its mean"
    assert chart.series[0].x == pytest.approx(96 + NOISE)


def test_study_summary_of_unbounded_task_uses_episode_return_as_unit():
    """Covers condition means, pairwise differences, curves and the area under the curve."""
    summary = summarise_returns()
    expected = stats.ttest_1samp(96 + NOISE, 0).confidence_interval()
    assert summary.results[0].test_value == pytest.approx((96, *expected))
    assert (summary.pairs[0].difference, summary.pairs[0].unit) == (pytest.approx(33), "return")
    assert (summary.curves[0].low[-1], summary.curves[0].high[-1]) == pytest.approx(expected)
    assert summary.runs[0].values["area"] == pytest.approx(95)


def test_study_headline_states_best_episode_return_and_its_significance():
    assert "a, with 96 return. It is significantly above b" in describe_best_condition(
        summarise_returns()
    )


@pytest.mark.parametrize(
    ("metric", "reason"),
    [
        ("test_score", "clips the return"),
        ("success", "no goal"),
        ("test_solved", "no goal"),
        ("solved_at", "no goal"),
    ],
)
def test_study_claim_on_metric_that_task_lacks_is_undecided_with_reason(metric, reason):
    (verdict,) = summarise_returns(MATCHES_CLAIM | {"metric": metric}).verdicts
    assert verdict.verdict == UNDECIDED
    assert reason in verdict.measured


def test_study_of_task_without_goal_reports_no_success_metrics():
    summary = summarise_returns()
    assert summary.results[0].format_cells()[3:] == ["–"] * 3
    assert not any("solved" in name for name in summary.curve_names)
    row = next(csv.DictReader(format_csv_tables(summary)["runs"].splitlines()))
    assert [row[name] for name in ("test_solved", "success", "solved_at")] == [""] * 3


def test_study_with_identical_returns_shows_no_confidence_interval():
    summary = make_summary({"a": (RETURN_UNIT, [95] * 10)})
    assert summary.results[0].format_cells()[2] == "95 return (no spread)"
    assert build_trend_chart(summary, "arm", LIGHT_THEME).value_range == (0, 95)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [({}, "test score 0.600"), ({"metric": "test_value"}, "test pellets 60 ")],
)
def test_study_claim_on_bounded_task_uses_normalized_score_by_default(metric, expected):
    """With `metric = "test_value"` it uses the task's score unit, here pellets."""
    arms = {"a": (PELLET_UNIT, 60 + NOISE), "b": (PELLET_UNIT, 40 + NOISE)}
    assert make_summary(arms, [ABOVE_CLAIM | metric]).verdicts[0].measured.startswith(expected)


def test_study_arms_with_same_score_unit_but_different_ranges_use_raw_scores():
    arms = {"a": (PELLET_UNIT._replace(high=200), 60 + NOISE), "b": (PELLET_UNIT, 40 + NOISE)}
    summary = make_summary(arms, [ABOVE_CLAIM])
    assert (summary.verdicts[0].verdict, summary.pairs[0].cliffs_delta) == (SUPPORTED, 1)


@pytest.mark.parametrize("other_unit", [UNITLESS, ScoreUnit("points", 0, 10)])
def test_study_arms_with_different_score_units_are_not_compared(other_unit):
    """The claim is undecided, there are no pairwise tests, and each unit gets its own axes."""
    arms = {"a": (PELLET_UNIT, 60 + NOISE), "b": (other_unit, 0.2 + NOISE / 10)}
    summary = make_summary(arms, [ABOVE_CLAIM])
    assert summary.verdicts[0].verdict == UNDECIDED
    assert "different units" in summary.verdicts[0].measured
    assert (summary.pairs, describe_best_condition(summary)) == ([], "")
    assert len(antlab.plot_study_scores(summary).axes) == 2


def test_study_curves_are_plotted_in_score_unit_by_default():
    summary = make_summary({"a": (PELLET_UNIT._replace(name="gain: net"), 60 + NOISE)})
    figure = antlab.plot_study_curves(summary)
    assert figure.get_supylabel() == "validation score, in gain: net"


@pytest.mark.parametrize(("centre", "spread"), [(2e-8, 1e-9), (5e6, 10), (-200, 5)])
def test_study_curve_axis_range_fits_episode_returns_of_any_magnitude(centre, spread):
    unit = RETURN_UNIT._replace(low=centre - spread, high=centre + spread)
    summary = make_summary({"a": (unit, centre + spread * NOISE)})
    (chart,) = build_small_multiples(summary.curves[:1], "return", LIGHT_THEME).values()
    _, low, high = summary.results[0].test_value
    assert (
        centre - spread
        < chart.value_range[0]
        <= low
        < high
        <= chart.value_range[1]
        < centre + spread
    )


@pytest.mark.parametrize(
    ("estimate", "expected"),
    [
        ((2e-8, 1.5e-8, 2.5e-8), "2e-08 return (1.5e-08 to 2.5e-08)"),
        ((5e6, 4.5e6, 5.5e6), "5,000,000 return (4,500,000 to 5,500,000)"),
        ((5e6, 5e6 - 0.25, 5e6 + 0.25), "5,000,000 return (4,999,999.75 to 5,000,000.25)"),
        ((-83.456, -90.123, -76.789), "-83.46 return (-90.12 to -76.79)"),
    ],
)
def test_format_estimate_prints_enough_digits_to_distinguish_bounds(estimate, expected):
    assert format_estimate(*estimate, "return") == expected
