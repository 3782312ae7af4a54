"""Tests of `antlab.app.presenters.generation_commands`."""

import math

import pytest
from PySide6.QtCore import Qt

from tests.app.driver import User
from tests.app.presenters.helpers import locate_generation, open_details_tab, open_run


@pytest.mark.slow
def test_fitness_chart_scrubs_and_replays_generations_of_stored_run(user: User, default_run, qtbot):
    """Dragging, Replay, and a click on the episodes axis each select a generation."""
    open_run(user, default_run)
    curves, context = user.window.curves_presenter.panel, user.context
    viewport, start = locate_generation(user, 10)
    qtbot.mousePress(viewport, Qt.MouseButton.LeftButton, pos=start.toPoint())
    for generation in (20, 30):
        qtbot.mouseMove(viewport, end := locate_generation(user, generation)[1].toPoint())
    user.wait_until(
        lambda: (
            context.selection.run.generation == 30
            and context.is_idle
            and context.playback.episode.population_rollout
        )
    )
    assert context.playback.position == context.playback.episode.end_step
    qtbot.mouseRelease(viewport, Qt.MouseButton.LeftButton, pos=end)
    assert (context.playback.position, context.playback.is_playing) == (0, True)
    context.active_run.set_rate_limit(1)
    user.click(curves.replay_button)
    user.wait_until(
        lambda: context.selection.run.generation > 30 and context.selection.run.population
    )
    assert context.cursor.is_playing
    context.active_run.set_rate_limit(math.inf)
    user.wait_until(lambda: context.selection.run.generation == default_run.generations)
    assert not context.cursor.is_playing
    curves.x_axis_combo_box.setCurrentText("episodes")
    user.click(*locate_generation(user, 25 * 250 * 50))
    user.wait_until(lambda: context.selection.run.generation == 25)


@pytest.mark.slow
def test_generation_replay_stops_on_lesion_seek_or_workspace_switch(user: User, default_run):
    open_run(user, default_run)
    context, selection = user.context, user.context.selection
    context.active_run.set_rate_limit(1)
    open_details_tab(user, user.window.details_presenter.ancestry_tab)
    for action in (
        lambda: selection.controllers.add_lesion(
            "one", selection.controllers.base.silence(selection.controllers.base.units[0])
        ),
        lambda: context.commands.seek_by(1),
        lambda: user.window.switch_workspace("Studies"),
    ):
        context.generation_commands.toggle_replay()
        assert (context.cursor.is_playing, context.playback.starts_at_end) == (True, True)
        action()
        assert (context.cursor.is_playing, context.playback.starts_at_end) == (False, False)


def test_selecting_controller_stops_replay_after_failed_generation_change(
    user: User, qtbot, monkeypatch, champion
):
    """Generation playback still stops on a new selection after `select_generation` has raised."""
    context = user.context
    with monkeypatch.context() as patch, qtbot.captureExceptions() as exceptions:
        patch.setattr(context.selection.run, "select_generation", lambda _: 1 / 0)
        context.population_loader.generation_ready.emit(1)
    assert [error_type for error_type, *_ in exceptions] == [ZeroDivisionError]
    context.cursor.start(1, 100, max_rate=1)
    context.selection.select_controller(champion.silence(champion.units[0]), "other")
    assert not context.cursor.is_playing
