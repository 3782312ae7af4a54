"""Tests of `antlab.core.analysis.timeline`."""

import antlab


def test_board_map_returns_per_board_scores_of_sampled_generations(signs_run):
    generations, boards, scores = antlab.board_map(signs_run, 50, 12)
    assert (generations[0], generations[-1]) == (1, 110)
    assert (
        scores[5].tolist() == signs_run.controller(int(generations[5])).scores(50)[boards].tolist()
    )
