"""Tests of `antlab.app.presenters.watch`."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt

import antlab
from antlab.app.jobs.opening_episode import OPENING_BOARD_INDEX
from antlab.core.drawing.sketch import Text
from antlab.views.watch.tissue import TissueView
from tests.app.driver import User
from tests.app.mouse import LEFT_BUTTON, drag_mouse, scroll_wheel
from tests.app.screenshots import count_amber_pixels, grab_pixels


def list_texts(view):
    return [shape.text for shape in view.sketch.shapes if isinstance(shape, Text)]


def test_why_and_network_panels_show_selected_timestep_and_what_if_reading(user: User, champion):
    presenter, clip = (
        user.window.watch_presenter,
        antlab.Replay(champion, OPENING_BOARD_INDEX).clip(),
    )
    user.click(
        presenter.world_panel.timeline_slider,
        QPointF(5 + (presenter.world_panel.timeline_slider.width() - 10) * 0.03, 10),
    )
    presenter.world_panel.step_requested.emit(1)
    assert (user.context.playback.position, user.context.playback.is_playing) == (4, False)
    explanation = antlab.explain(champion, clip, 4)
    assert {
        name: choice.currentText()
        for name, choice in presenter.why_panel.sensor_combo_boxes.items()
    } == explanation.readings
    assert presenter.why_panel.explanation_list.item(0).text() == f"It {explanation.reasons[0]}."
    assert np.array_equal(presenter.network_panel.snapshot.activity, clip.activity[4])
    presenter.why_panel.sensor_combo_boxes["Sign"].textActivated.emit("goal")
    user.wait_until_idle()
    hypothetical = antlab.what_if(champion, explanation.readings | {"Sign": "goal"})
    first_line = presenter.why_panel.explanation_list.item(len(hypothetical.reasons))
    assert (first_line.text(), presenter.why_panel.restore_button.isVisible()) == (
        hypothetical.lines[0].text,
        True,
    )
    presenter.why_panel.explanation_list.itemClicked.emit(first_line)
    assert presenter.network_panel.snapshot.marked == hypothetical.lines[0].units


@pytest.mark.slow
def test_large_world_view_seeks_timestep_and_selects_clicked_robot(user: User):
    """The enlarged world affects only the display, not the controller that would be saved."""
    playback, world = user.context.playback, user.window.watch_presenter.world_panel
    user.window.file_commands.load_preset("tiling-3x3")
    user.wait_until_idle()
    user.click(world.large_world_button)
    user.wait_until(lambda: playback.step_count == 1_000_000 and playback.position > 500)
    user.context.commands.seek(654_321)
    user.wait_until_idle()
    user.click(
        world.world_views[0],
        world.world_views[0].map_to_widget(*world.world_views[0].sketch.spots[40]),
    )
    user.wait_until_idle()
    expected = antlab.Replay(playback.request.controller, playback.request.board).clip(
        654_321, 654_321, robot=40
    )
    assert np.array_equal(playback.clip.grids[playback.frame_index], expected.grids[0])
    assert np.array_equal(
        user.window.watch_presenter.network_panel.snapshot.activity, expected.activity[0]
    )
    assert len(playback.clip) < 200
    assert user.context.selection.controllers.exportable == antlab.load_controller("tiling-3x3")
    user.window.file_commands.load_preset("tiling-3x3")
    assert user.context.selection.controllers.current.task.size == 16


def test_tissue_view_supports_picking_camera_undocking_and_layer_toggles(
    user: User, qtbot, champion
):
    """In the 3D network view, a click selects a neuron and Reset view restores the camera."""
    user.context.commands.seek(2)
    panel, unit = user.window.watch_presenter.network_panel, champion.units[40]
    tissue = panel.tissue_view

    def get_unit_position():
        return tissue.map_to_widget(*tissue.sketch.spots[unit.number])

    user.click(tissue, get_unit_position())
    assert user.context.selection.units.selected_number == unit.number
    assert (
        user.window.details_presenter.tabs.currentWidget().name_caption.text().startswith(unit.name)
    )
    initial_position = get_unit_position()
    for change_view in (
        lambda: drag_mouse(qtbot, tissue, QPoint(200, 100), QPoint(260, 110)),
        lambda: panel.spread_slider.setValue(20),
        lambda: scroll_wheel(tissue, QPointF(50, 50), 2),
    ):
        change_view()
        assert get_unit_position() != initial_position
        panel.reset_view_action.trigger()
        assert (get_unit_position(), panel.spread_slider.value()) == (initial_position, 10)
    user.window.dock_manager.docks["Controller"].setFloating(True)
    qtbot.wait(50)
    assert count_amber_pixels(tissue) > 50
    for action in panel.layer_menu.actions():
        action.trigger()
    assert count_amber_pixels(tissue) == 0


def test_opengl_and_software_tissue_views_render_nearly_identical_pixels(user: User, qtbot):
    user.context.commands.seek(2)
    tissue, software_view = (
        user.window.watch_presenter.network_panel.tissue_view,
        TissueView(use_opengl=False),
    )
    qtbot.addWidget(software_view)
    software_view.resize(tissue.size())
    software_view.show_diagram(tissue.diagram)
    assert count_amber_pixels(software_view) > 50
    assert (
        np.abs(grab_pixels(tissue) - grab_pixels(software_view)).max(axis=2) > 60
    ).mean() < 0.002


@pytest.mark.slow
def test_cancelled_explanation_job_is_resubmitted(user: User, champion):
    context, lesioned = user.context, champion.silence(champion.units[0])
    context.playback.episode_changed.connect(
        context.episode_worker.cancel_all, Qt.ConnectionType.SingleShotConnection
    )
    context.selection.select_controller(lesioned, "other")
    user.wait_until_idle()
    context.commands.seek(5)
    context.commands.toggle_playback()
    user.wait_until_idle()
    assert context.explanations.get_reasons(0, int(lesioned.compute_answers(np.array([0]))[0]))


def test_world_view_shows_reason_caption_and_supports_zoom_and_pan(user: User, qtbot):
    """The caption names the sensor values behind the action; a double click resets the view."""
    presenter = user.window.watch_presenter
    world = presenter.world_panel.world_views[0]
    user.context.commands.seek(5)
    assert (
        presenter.why_panel.explanation_list.item(0).text()
        == "It turns left because the sign says south and it heads west."
    )
    assert list_texts(world) == [
        "It senses",
        "V1",
        "V2",
        "V3",
        "V4",
        "Reason: Sign = south, Heading = west",
    ]
    assert (
        presenter.world_panel.status_caption.text(),
        presenter.world_panel.step_caption.text(),
    ) == (
        "In the end: solved",
        "step 5",
    )
    robot_position = world.map_to_widget(*world.sketch.spots[0])
    scroll_wheel(world, robot_position, 5)
    assert world.zoom > 2
    assert (world.map_to_widget(*world.sketch.spots[0]) - robot_position).manhattanLength() < 1
    drag_mouse(qtbot, world, QPoint(100, 100), QPoint(130, 120))
    assert (
        world.map_to_widget(*world.sketch.spots[0]) - robot_position - QPointF(30, 20)
    ).manhattanLength() < 1
    qtbot.mouseDClick(world, LEFT_BUTTON)
    assert world.map_to_widget(*world.sketch.spots[0]) == robot_position
