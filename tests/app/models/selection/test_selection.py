"""Tests of `antlab.app.models.selection`."""

import pytest

import antlab
from antlab.app.models.run_library import RunEntry
from antlab.core.analysis import board_editing
from antlab.views.inspect.editor import EditorTab
from tests.app.driver import User


@pytest.mark.slow
def test_starting_run_deselects_edited_board_and_undo_restores_it(user: User):
    selection, world = user.context.selection, user.window.watch_presenter.world_panel
    user.window.file_commands.load_preset("santa-fe")
    editor = user.open_tab(user.window.microscope_presenter.get_tab(EditorTab))
    edited_board = board_editing.with_empty_grid(selection.controllers.current.task.board(0))
    editor.board_edited.emit(board_editing.with_square(edited_board, 9, 9, 1))
    user.wait_until_idle()
    edited_board = user.context.playback.episode.board
    entry = user.evolve({"evolution.generations": 3})
    assert user.context.playback.episode.board == selection.controllers.current.task.board(0)
    assert user.context.playback.clip.scores[-1] == pytest.approx(entry.run.metadata.test[0])
    assert "Undo brings back" in editor.status_label.text()
    user.click(editor.undo_button)
    user.wait_until_idle()
    assert user.context.playback.episode.board == edited_board
    assert world.title_captions[0].text().startswith("Your board")


def test_selected_neuron_persists_across_generations_of_same_run_only(user: User, champion):
    selection = user.context.selection
    selection.units.select(champion.units[0].number)
    entry = user.evolve()
    assert selection.units.selected_number is None
    unit_number = selection.controllers.current.units[0].number
    selection.units.select(unit_number)
    selection.run.select_generation(1)
    selection.select_run(entry)
    assert selection.units.selected_number == unit_number
    selection.select_controller(champion, "champion")
    assert selection.units.selected_number is None


def test_selecting_another_controller_resets_selected_robot_index(selection):
    controller = antlab.load_controller("tiling-2x2")
    selection.select_controller(controller, "first")
    selection.select_robot(3)
    selection.select_controller(controller.mutated(1), "second")
    assert selection.request.robot_index == 0


def test_each_selection_change_requests_exactly_one_episode_restart(
    selection, restarts, signs_run, champion
):
    """Covers selecting a run, generation, individual or controller, and advancing the episode."""
    for change in (
        lambda: selection.select_run(RunEntry(signs_run.path)),
        selection.advance_episode,
        lambda: selection.run.select_generation(3),
        lambda: selection.run.select_individual(3, 0, champion, champion),
        lambda: selection.select_controller(champion, "champion"),
        selection.advance_episode,
    ):
        restarts.clear()
        change()
        assert restarts == [True]


def test_nested_selection_batches_request_one_episode_even_after_exception(selection, restarts):
    with pytest.raises(ZeroDivisionError), selection.batch_changes():
        with selection.batch_changes():
            selection.boards.select(5)
        selection.select_robot(1)
        assert restarts == []
        raise ZeroDivisionError
    assert (restarts, selection.request.board, selection.request.robot_index) == ([True], 5, 1)
    selection.select_robot(0)
    assert restarts == [True, False]
