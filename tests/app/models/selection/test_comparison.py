"""Tests of `antlab.app.models.selection.comparison`."""

import antlab


def test_comparison_takes_precedence_over_original_of_lesioned_controller(selection, champion):
    """A controller selected for comparison replaces the unlesioned one in the side-by-side view."""
    selection.controllers.add_lesion("silenced one", champion.silence(champion.units[0]))
    assert selection.request.titles == ("Changed: silenced one", "Original")
    selection.comparison.select(("other", other := champion.silence(champion.units[1])))
    assert selection.request.titles == ("A: changed champion", "B: other")
    assert selection.request.second_controller == other


def test_selecting_controller_of_another_task_clears_comparison_controller(selection, champion):
    selection.comparison.select(("other", champion))
    selection.select_controller(antlab.load_controller("tiling-2x2"), "tiling")
    assert (selection.comparison.current, selection.request.second_controller) == (None, None)
