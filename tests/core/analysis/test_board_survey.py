"""Tests of `antlab.core.analysis.board_survey`."""

import antlab


def test_board_survey_sorts_failed_episodes_first_grouped_by_outcome(signs_run):
    controller = signs_run.champion
    results = antlab.survey(controller, 300)
    outcomes = [result.outcome for result in results]
    assert outcomes == sorted(outcomes, key=lambda outcome: (outcome == "solved", outcome))
    assert {"mine", "solved"} < set(outcomes)
    assert [result.score for result in sorted(results)] == controller.scores(300).tolist()
    assert all((result.outcome == "mine") == result.robots[0, 5] for result in results)
