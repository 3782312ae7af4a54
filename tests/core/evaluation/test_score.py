"""`Score`: the mean over boards, with its confidence interval."""

import numpy as np
import pytest
from scipy import stats

from antlab.core.base.score_unit import ScoreUnit
from antlab.core.evaluation.score import Score
from tests.core.evaluation.helpers import FIRST_SAMPLE, make_outcomes

RETURN_UNIT = ScoreUnit("return", 10, 20, has_goal=False, is_bounded=False)


def test_continuous_board_scores_have_student_t_interval():
    expected = stats.ttest_1samp(FIRST_SAMPLE, 0).confidence_interval()
    assert Score.from_scores(FIRST_SAMPLE).interval == pytest.approx(expected)


def test_binary_board_scores_have_exact_binomial_interval():
    expected = stats.binomtest(1986, 2000).proportion_ci()
    assert Score.from_scores(make_outcomes(1986, 2000)).interval == pytest.approx(expected)


def test_five_equal_board_scores_have_wide_confidence_interval():
    assert Score.from_scores(np.full(5, 0.5)).interval == pytest.approx((0.24, 0.76), abs=0.02)


def test_score_interval_of_episode_returns_is_not_clamped_to_nominal_range():
    score = Score.from_scores(FIRST_SAMPLE + 3, RETURN_UNIT)
    expected = stats.ttest_1samp(10 + 10 * (FIRST_SAMPLE + 3), 0).confidence_interval()
    assert score.value_interval == pytest.approx(expected)


def test_score_without_goal_has_no_solved_fraction():
    assert Score.from_scores(FIRST_SAMPLE + 3, RETURN_UNIT).solved is None


def test_score_of_equal_unbounded_episode_returns_has_no_confidence_interval():
    score = Score.from_scores(np.full(5, 2.0), RETURN_UNIT)
    assert (score.value, score.value_interval) == (30, None)
