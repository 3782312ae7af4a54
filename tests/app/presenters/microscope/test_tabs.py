"""The tabs of the Inspect workspace."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QDialog

import antlab
from antlab.core.drawing.lattice.snapshot import SILENCED
from antlab.core.evolution.loading import load_bundled_champion
from antlab.views.evolve.form import SettingsForm
from antlab.views.inspect.activity import ActivityTab
from antlab.views.inspect.comparison import CompareTab
from antlab.views.inspect.drive import DriveTab
from antlab.views.inspect.editor import EditorTab
from antlab.views.inspect.gallery import GalleryTab
from antlab.views.inspect.lesions import LesionsTab
from antlab.views.inspect.modules import ModulesTab
from antlab.views.inspect.robustness import RobustnessTab
from antlab.views.inspect.rules import RulesTab
from antlab.views.inspect.timeline import TimeTab
from tests.app.driver import User


@pytest.mark.slow
def test_lesions_tab_ranks_silences_restores_edits_and_prunes_neurons(user: User, champion):
    tab, world = (
        user.open_tab(user.window.microscope_presenter.get_tab(LesionsTab)),
        user.window.watch_presenter.world_panel,
    )
    user.click(tab.rank_button)
    user.wait_until_idle()
    top_lesion = antlab.rank_lesions(champion)[0]
    assert (
        user.window.watch_presenter.network_panel.snapshot.costs[top_lesion.unit.number]
        == top_lesion.cost
    )
    user.open_tab(user.window.microscope_presenter.get_tab(DriveTab))
    assert user.window.watch_presenter.network_panel.snapshot.costs is None
    user.click_row(user.open_tab(tab).unit_table, 0)
    user.click(tab.card.silence_button)
    user.wait_until_idle()
    diagram = user.window.watch_presenter.network_panel.tissue_view.diagram
    assert diagram.sites[diagram.states == SILENCED].tolist() == [top_lesion.unit.number]
    assert tab.card.name_caption.text() == f"{top_lesion.unit.name}: silenced"
    assert user.context.selection.controllers.current == champion.silence(top_lesion.unit)
    assert world.second_world_container.isVisible()
    assert (
        "part at step "
        f"{antlab.diverge(champion, champion.silence(top_lesion.unit), user.context.selection.boards.current).step}"
        in world.status_caption.text()
    )
    user.click(tab.card.undo_button)
    user.wait_until_idle()
    assert not world.second_world_container.isVisible()
    tab.card.parameter_edited.emit(("thresholds", 1), 999)
    assert "thresholds" in tab.card.score_caption.text()
    tab.card.parameter_edited.emit(("thresholds", 1), 2)
    user.click(tab.prune_button)
    user.wait_until_idle()
    assert [name.split()[0] for name, _ in user.context.selection.controllers.lesions] == [
        "edited",
        "pruned",
    ]


@pytest.mark.slow
def test_clicking_raster_or_module_selects_timestep_and_units(user: User, champion):
    """Clicking the activity raster seeks and selects a neuron; a module row marks its neurons."""
    raster = user.open_tab(user.window.microscope_presenter.get_tab(ActivityTab)).raster_view
    assert [band.title for band in raster.bands] == ["Neurons", "Sensors", "Memory", "Behaviours"]
    user.click(raster, QPointF(raster.width() - 10, 18))
    assert user.context.playback.position > 5
    assert user.context.selection.units.selected_number == raster.bands[0].units[0]
    user.click_row(
        user.open_tab(user.window.microscope_presenter.get_tab(ModulesTab)).module_table, 0
    )
    assert user.context.selection.units.marked_numbers == [
        unit.number for unit in antlab.find_modules(champion)[0].units
    ]


@pytest.mark.slow
def test_inspect_tabs_select_failed_board_edit_board_and_drive_robot(user: User, qtbot, champion):
    """Uses the Gallery tab, the board editor and keyboard control of the robot, in that order."""
    gallery, playback = (
        user.open_tab(user.window.microscope_presenter.get_tab(GalleryTab)),
        user.context.playback,
    )
    user.click(
        gallery.list_view.viewport(),
        QPointF(gallery.list_view.visualRect(gallery.result_model.index(0)).center()),
    )
    user.wait_until_idle()
    assert playback.episode.outcome == gallery.result_model.results[0].outcome != "solved"
    user.context.commands.play_board(0)
    editor, board = (
        user.open_tab(user.window.microscope_presenter.get_tab(EditorTab)),
        champion.task.board(0),
    )
    assert "The reference solver solves" in editor.status_label.text()
    x, y = board.robots[0, :2] + 0.5
    user.click(editor.board_view, editor.board_view.map_to_widget(x, y))
    assert "stands on a block" in editor.status_label.text()
    editor.brush_list.setCurrentRow(2)
    user.click(editor.board_view, editor.board_view.map_to_widget(*board.notes[1:3] + 0.5))
    user.wait_until_idle()
    assert playback.episode.outcome != "solved"
    assert "cannot solve" in editor.status_label.text()
    user.click(editor.undo_button)
    drive = user.open_tab(user.window.microscope_presenter.get_tab(DriveTab))
    assert playback.episode.board == board
    for key in (Qt.Key.Key_Right, Qt.Key.Key_1):
        qtbot.keyClick(drive, key)
    user.wait_until_idle()
    assert drive._task_and_snapshot[1].robots[0, [2, 4]].tolist() == [
        (board.robots[0, 2] + 1) % 4,
        1,
    ]
    assert "Memory 1: set" in drive.status_label.text()
    world = user.window.watch_presenter.world_panel.world_views[0]
    drive.sensed_only_check_box.click()
    assert (world.sketch.spots, drive.world_view.sketch.height < 10) == ({}, True)
    user.open_tab(editor)
    assert world.sketch.spots


@pytest.mark.slow
def test_generation_selected_in_time_tab_is_compared_and_forked(user: User, signs_run):
    """The Robustness tab also plots its 20 sampled generations of the run."""
    microscope = user.window.microscope_presenter
    user.window.file_commands.open_file(signs_run.path)
    compare = user.open_tab(microscope.get_tab(CompareTab))
    compare.keep_requested.emit()
    time_tab = user.open_tab(microscope.get_tab(TimeTab))
    user.click(
        time_tab.map_plot.viewport(),
        time_tab.map_plot.plotItem.vb.mapViewToScene(QPointF(40, 10.5)),
    )
    assert user.context.selection.run.generation == 40
    user.open_tab(compare)
    assert (
        f"A scores {signs_run.controller(40).scores(2000).mean():.3f}"
        in compare.summary_label.text()
    )
    assert len(user.open_tab(microscope.get_tab(RobustnessTab))._curve.r_p) == 20
    user.click(user.open_tab(time_tab).fork_button)
    dialog = next(
        child for child in user.window.findChildren(QDialog) if child.findChild(SettingsForm)
    )
    dialog.findChild(SettingsForm).set_setting("evolution.mutation", 0.02)
    dialog.accept()
    user.wait_until_idle()
    assert (
        user.context.selection.run.entry.run.digest
        == antlab.fork(signs_run, 40, settings={"evolution.mutation": 0.02}).digest
    )


@pytest.mark.slow
def test_rules_tab_highlights_active_rule_exports_and_replays_rule_list(
    user: User, champion, monkeypatch, tmp_path
):
    """The if-then rules play beside the controller until the user leaves the tab."""
    tab, rules = (
        user.open_tab(user.window.microscope_presenter.get_tab(RulesTab)),
        antlab.find_rules(champion),
    )
    assert tab.summary_label.text().startswith(rules.summary)
    assert tab.rule_table.topLevelItemCount() == len(rules)
    user.context.commands.seek(5)
    assert rules[tab.highlighted_index].when == {"Sign": ["south"], "Heading": ["west"]}
    tab.length_slider.setValue(2)
    monkeypatch.setattr(
        user.context.dialogs, "prompt_save_path", lambda title, name, _: tmp_path / name
    )
    user.click(tab.export_button)
    assert (tmp_path / "rules.txt").read_text("utf-8") == f"{antlab.find_rules(champion, 3)}\n"
    user.click(tab.watch_both_button)
    user.wait_until_idle()
    assert user.context.playback.request.second_controller == tab.selected_rules.controller
    tab.length_slider.setValue(4)
    assert user.context.selection.comparison.current == ("5 rules", tab.selected_rules.controller)
    user.open_tab(user.window.microscope_presenter.get_tab(EditorTab))
    assert not user.context.selection.comparison.current and not tab.watch_both_button.isChecked()
    user.context.selection.select_controller(load_bundled_champion("tiling-2x2"), "tiling champion")
    tab.watch_both_button.click()  # the tab still holds the previous controller's rules
    assert not user.context.selection.comparison.current


@pytest.mark.slow
def test_moving_goal_sign_in_board_editor_keeps_one_goal_and_board_solved(user: User, champion):
    """A square from which the robot cannot read the sign is rejected with a message."""
    board = champion.task.board(1)
    user.context.commands.play_board(1)
    editor = user.open_tab(user.window.microscope_presenter.get_tab(EditorTab))
    (y, x), brushes = np.argwhere(board.grid == champion.task.goal_square)[0], editor.brush_list
    assert not brushes.findItems("stopping place", Qt.MatchFlag.MatchExactly)
    brushes.setCurrentItem(brushes.findItems("goal sign", Qt.MatchFlag.MatchExactly)[0])
    editor.apply_brush(0, 19, False)
    user.wait_until_idle()
    assert "A sign is read only on V2 or V3" in editor.status_label.text()
    for column in (x + 1, x):
        editor.apply_brush(column, y, False)
        user.wait_until_idle()
        edited = user.context.playback.episode.board
        assert (edited.grid == champion.task.goal_square).sum() == 1
        assert (edited.notes.tolist(), user.context.playback.episode.outcome) == (
            board.notes.tolist(),
            "solved",
        )
    assert len(user.context.selection.boards.history) == 4
