"""Tests of `antlab.core.studies.verdicts`."""

import numpy as np
import pytest

from antlab.core.evaluation.intervals import UNBOUNDED, ValueRange
from antlab.core.studies.claims import Claim
from antlab.core.studies.samples import RunSample
from antlab.core.studies.verdicts import REFUTED, SUPPORTED, UNDECIDED, evaluate_claim

FRACTION_SCALE = ValueRange()


def make_samples(arm, scale=FRACTION_SCALE, **columns):
    return [
        RunSample(
            f"{arm}{index}",
            {"arm": arm},
            dict(zip(columns, row, strict=True)),
            dict.fromkeys(columns, scale),
            {},
        )
        for index, row in enumerate(zip(*columns.values(), strict=True))
    ]


def judge_claim(runs, **claim):
    return evaluate_claim(Claim.parse({"text": "It holds", "of": {"arm": "a"}} | claim), runs)


def make_values_near(centre, run_count=20):
    return centre + np.linspace(-0.01, 0.01, run_count)


@pytest.mark.parametrize(
    ("scores", "criterion", "expected"),
    [
        (make_values_near(0.9), {"above": {"arm": "b"}}, SUPPORTED),
        (make_values_near(0.1), {"above": {"arm": "b"}}, REFUTED),
        ([0.1, 0.9, 0.95] * 2, {"above": {"arm": "b"}}, UNDECIDED),
        (make_values_near(0.9, 3), {"above": {"arm": "b"}}, UNDECIDED),
        (make_values_near(0.9, 5), {"above": {"arm": "b"}}, UNDECIDED),
        (make_values_near(0.9, 6), {"above": {"arm": "b"}}, SUPPORTED),
        (make_values_near(0.53, 10), {"above": {"arm": "b"}}, SUPPORTED),
        ([0.53] * 10, {"above": {"arm": "b"}}, UNDECIDED),
        ([0.5] * 10, {"matches": {"arm": "b"}}, UNDECIDED),
        ([0.9] * 10, {"at_least": 0.8}, UNDECIDED),
        (make_values_near(0.5), {"matches": {"arm": "b"}}, SUPPORTED),
        (make_values_near(0.9), {"matches": {"arm": "b"}}, REFUTED),
        (make_values_near(0.9), {"at_least": 0.8}, SUPPORTED),
        (make_values_near(0.9), {"at_most": 0.8}, REFUTED),
        ([0.0] * 4, {"at_most": 0.05}, UNDECIDED),
        ([0.0] * 80, {"at_most": 0.05}, SUPPORTED),
        (make_values_near(0.9), {"above": {"arm": {"any": ["b", "absent"]}}}, UNDECIDED),
    ],
)
def test_claim_verdict_depends_on_effect_size_variance_and_run_count(scores, criterion, expected):
    runs = make_samples("a", test_score=scores) + make_samples(
        "b", test_score=make_values_near(0.5)
    )
    assert judge_claim(runs, **criterion).verdict == expected


def test_threshold_claim_measures_fraction_of_runs_at_or_above_threshold():
    runs = make_samples("a", final_best=[0.93] * 5 + [0.94] * 10 + [1.0] * 5)
    result = judge_claim(runs, metric="final_best", reaches=0.94, at_least=0.5)
    assert result.measured.startswith("share reaching 0.94 in final best 0.750 (95%: 0.509 to")
    assert result.verdict == SUPPORTED


def test_threshold_claim_applies_threshold_to_both_compared_arms():
    runs = make_samples("a", test_score=make_values_near(0.92)) + make_samples(
        "b", test_score=make_values_near(0.88)
    )
    assert judge_claim(runs, reaches=0.9, above={"arm": "b"}).gap.size == 1


def test_verdict_on_too_few_runs_states_minimum_run_count():
    result = judge_claim(make_samples("a", test_score=make_values_near(0.9, 5)), at_least=0.1)
    assert result.measured.endswith("5 runs); a verdict needs 6 runs")


def test_claim_on_constant_unbounded_values_is_undecided():
    runs = make_samples("a", UNBOUNDED, seconds=[9.0] * 30) + make_samples(
        "b", UNBOUNDED, seconds=[2.0] * 30
    )
    result = judge_claim(runs, metric="seconds", above={"arm": "b"})
    assert (result.verdict, result.gap) == (UNDECIDED, None)
    assert "no spread" in result.measured


def test_claim_on_two_metrics_of_same_runs_uses_paired_comparison():
    early = np.linspace(0.2, 0.8, 20)
    late = early + np.random.default_rng(0).normal(0.02, 0.005, 20)
    claim = {"metric": "late", "their_metric": "early"}
    paired = judge_claim(make_samples("a", early=early, late=late), above={"arm": "a"}, **claim)
    unpaired = judge_claim(
        make_samples("a", late=late) + make_samples("b", early=early), above={"arm": "b"}, **claim
    )
    assert (paired.verdict, unpaired.verdict) == (SUPPORTED, UNDECIDED)
    assert "the same 20 runs" in paired.measured


def test_run_selected_by_both_sides_of_claim_counts_once():
    runs = make_samples("a", test_score=make_values_near(0.9)) + make_samples(
        "b", test_score=make_values_near(0.5)
    )
    assert "a gap of +0.200 (95%: 0.198 to 0.202" in judge_claim(runs, above={}).measured
    assert judge_claim(runs, above={"arm": "a"}).verdict == REFUTED


@pytest.mark.parametrize(
    ("solved_count", "expected"), [(0, REFUTED), (7, REFUTED), (22, UNDECIDED), (38, SUPPORTED)]
)
def test_claim_on_solve_time_treats_unsolved_runs_as_right_censored(solved_count, expected):
    def make_arm(name, solved_count):
        return make_samples(
            name,
            solved_at=[20] * solved_count + [None] * (40 - solved_count),
            generations=[40] * 40,
        )

    result = judge_claim(make_arm("a", solved_count), metric="solved_at", at_most=40)
    assert (result.verdict, f"{solved_count} of 40 got there" in result.measured) == (
        expected,
        True,
    )
    slower = judge_claim(
        make_arm("a", solved_count) + make_arm("b", 40), metric="solved_at", above={"arm": "b"}
    )
    assert (slower.verdict == SUPPORTED) == (solved_count <= 7)
