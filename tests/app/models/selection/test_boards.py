"""Tests of `antlab.app.models.selection.boards`."""

import antlab
from antlab.core.analysis import board_editing


def test_undo_restores_stashed_board_then_steps_through_its_history(selection, champion):
    """After a board switch, one undo selects the edited board and a second reverts the edit."""
    boards, edited = selection.boards, board_editing.with_empty_grid(champion.task.board(1))
    boards.push_edit(edited)
    boards.select(2)
    boards.undo_edit()
    assert boards.history == [1, edited]
    boards.undo_edit()
    assert boards.history == [1]


def test_restoring_edited_board_after_task_switch_also_restores_its_controller(
    selection, restarts, champion
):
    edited = board_editing.with_empty_grid(champion.task.board(1))
    selection.boards.push_edit(edited)
    selection.select_controller(antlab.load_controller("tiling-2x2"), "tiling")
    assert (selection.request.board, selection.boards.stashed_edit) == (0, None)
    selection.restore_edit(*selection.unsaved_edits)
    assert (selection.request.board, selection.request.controller) == (edited, champion)
    assert restarts == [True, True, True]


def test_hiding_selected_board_does_not_request_new_episode(selection, restarts):
    selection.boards.set_hidden(True)
    assert (selection.boards.is_hidden, restarts) == (True, [])
