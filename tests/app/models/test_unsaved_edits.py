"""Tests of `antlab.app.models.unsaved_edits`."""

import pytest
from PySide6.QtWidgets import QMessageBox

import antlab
from antlab.core.analysis import board_editing
from antlab.views.inspect.editor import EditorTab
from antlab.views.inspect.lesions import LesionsTab
from tests.app.driver import User

Button = QMessageBox.StandardButton


@pytest.fixture
def edits(user: User, champion):
    """An edited board and a lesioned controller, both selected and unsaved."""
    selection = user.context.selection
    board = board_editing.with_empty_grid(champion.task.board(0))
    lesioned = champion.silence(champion.units[0])
    selection.boards.push_edit(board)
    selection.controllers.add_lesion("silenced one", lesioned)
    user.wait_until_idle()
    return board, lesioned


def find_message_box(user: User):
    return next((box for box in user.window.findChildren(QMessageBox) if box.isVisible()), None)


def load_saved_edits(user: User):
    directory = user.context.library.directory
    return (
        *map(antlab.load_board, directory.glob("*.toml")),
        *map(antlab.load_controller, directory.glob("*.json")),
    )


def test_undo_restores_edited_board_after_switching_board(user: User, edits):
    editor = user.open_tab(user.window.microscope_presenter.get_tab(EditorTab))
    user.window.watch_presenter.world_panel.board_step_requested.emit(1)
    user.wait_until_idle()
    assert user.context.playback.episode.board != edits[0]
    user.click(editor.undo_button)
    user.wait_until_idle()
    assert user.context.playback.episode.board == edits[0]
    user.click(editor.undo_button)
    assert (user.context.selection.boards.history, len(user.context.selection.unsaved_edits)) == (
        [1],
        1,
    )


@pytest.mark.slow
def test_unsaved_board_and_lesion_can_be_restored_after_switching_task(user: User, edits):
    selection = user.context.selection
    user.window.file_commands.load_preset("tiling-2x2")
    user.wait_until_idle()
    assert not selection.controllers.lesions
    for unsaved_edit in selection.edit_store.list_unsaved():
        selection.restore_edit(unsaved_edit)
    user.wait_until_idle()
    assert (user.context.playback.episode.board, user.context.playback.request.controller) == edits


@pytest.mark.slow
@pytest.mark.parametrize("button", [Button.Save, Button.Discard, Button.Cancel])
def test_quitting_with_unsaved_edits_prompts_to_save_discard_or_cancel(user: User, edits, button):
    user.window.file_commands.load_preset("tiling-2x2")
    user.window.windowHandle().close()  # equivalent to the title bar's close button
    user.wait_until(lambda: find_message_box(user))
    assert ("Board 1, edited" in find_message_box(user).text(), user.window.isVisible()) == (
        True,
        True,
    )
    user.click(find_message_box(user).button(button))
    assert user.window.isVisible() == (button == Button.Cancel)
    assert load_saved_edits(user) == (edits if button == Button.Save else ())


def test_programmatic_close_saves_edits_without_prompt(user: User, edits):
    """The handler of a termination signal closes the window in this way."""
    user.window.close()
    assert load_saved_edits(user) == edits


def test_quitting_does_not_prompt_for_saved_edits(user: User, edits, monkeypatch, tmp_path):
    monkeypatch.setattr(
        user.context.dialogs, "prompt_save_path", lambda _, name, __: tmp_path / name
    )
    user.window.microscope_presenter.get_tab(EditorTab).save_requested.emit()
    user.window.microscope_presenter.get_tab(LesionsTab).save_requested.emit()
    user.window.file_commands.open_file(
        antlab.export(antlab.load_controller("signs").task.board(9), "9.toml")
    )
    user.window.request_close()
    assert (user.window.isVisible(), load_saved_edits(user)) == (False, ())
