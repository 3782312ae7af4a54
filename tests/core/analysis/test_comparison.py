"""Tests of `antlab.core.analysis.comparison`."""

import numpy as np

import antlab


def test_diverge_returns_first_differing_step_and_final_scores(champion):
    lesioned = champion.silence(antlab.rank_lesions(champion, 100)[0].unit)
    step, original_score, lesioned_score = antlab.diverge(champion, lesioned, 0)
    first, second = (antlab.Replay(controller, 0).clip() for controller in (champion, lesioned))
    assert np.array_equal(first.robots[:step], second.robots[:step])
    assert not np.array_equal(first.robots[step], second.robots[step])
    assert (original_score, lesioned_score) == (first.scores[-1], second.scores[-1])
    assert antlab.diverge(champion, champion).step is None


def test_compare_lists_boards_and_readings_on_which_two_controllers_differ(champion, signs_run):
    comparison, second = antlab.compare(champion, signs_run.champion, 200), signs_run.champion
    assert (
        comparison.only_first.tolist()
        == np.flatnonzero(champion.scores(200) > second.scores(200)).tolist()
    )
    assert (champion.compute_answers(comparison.readings) == comparison.first_answers).all()
    assert (comparison.first_answers != comparison.second_answers).all()
    assert (comparison.compared_count, comparison.frequencies[0]) == (
        62_208,
        comparison.frequencies.max(),
    )
