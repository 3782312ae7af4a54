"""Tests of `antlab.core.analysis.robustness`."""

import antlab


def test_r_p_grows_with_mutation_rate(champion):
    """`r_p` is the mean fraction of the score that point mutations cost."""
    assert antlab.r_p(champion, 0) == 0
    assert 0 < antlab.r_p(champion) < antlab.r_p(champion, 0.05) <= 1


def test_active_voters_of_signs_champion_exceeds_0_3_for_forward_behaviour(champion):
    assert antlab.active_voters(champion)[1] > 0.3


def test_robustness_over_returns_voters_array_of_generations_by_behaviours(signs_run):
    curve = antlab.robustness_over(signs_run, 3)
    assert curve.voters.shape == (3, 12)
