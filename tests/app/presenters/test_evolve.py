"""Tests of `antlab.app.presenters.evolve`."""

import math
import os

import numpy as np
import pytest

import antlab
from tests.app.driver import User, WindowFactory
from tests.app.screenshots import grab_pixels
from tests.helpers import for_each_controller, make_small_config


@pytest.mark.slow
@for_each_controller
def test_window_run_matches_headless_run_and_draws_network(user: User, controller):
    for task in ("sign-following", "tiling"):
        entry = user.evolve(make_small_config(task, controller))
        assert entry.run.digest == antlab.evolve(make_small_config(task, controller)).digest
        assert user.context.playback.request.controller == entry.run.champion
        assert (
            len(
                np.unique(
                    grab_pixels(user.window.watch_presenter.network_panel).reshape(-1, 3), axis=0
                )
            )
            > 50
        )
        assert not user.dialog_message


def test_stepped_paused_and_resumed_window_run_has_uninterrupted_run_digest(user: User):
    user.fill_form(make_small_config(evolution__generations=100_000))
    user.trigger_run_action("Step")
    user.wait_until(lambda: user.context.selection.run.generation == 1)
    entry = user.context.selection.run.entry
    user.trigger_run_action("Step")
    user.wait_until(lambda: user.context.selection.run.generation == 2)
    assert antlab.open(entry.path).generations == 2
    user.trigger_run_action("Evolve")
    user.wait_until(lambda: entry.run.generations > 50)
    user.trigger_run_action("Pause")
    user.trigger_run_action("Stop")
    user.wait_until_idle()
    assert entry.run.metadata.status == "stopped"
    generation_count = entry.run.generations + 10
    user.context.active_run.resume_run(entry, generation_count)
    user.wait_until_idle()
    assert (
        entry.run.digest
        == antlab.evolve(make_small_config(evolution__generations=generation_count)).digest
    )


def test_closing_window_saves_active_run_without_temporary_files(user: User):
    user.fill_form(make_small_config(evolution__generations=10_000_000))
    user.trigger_run_action("Evolve")
    user.wait_until(lambda: user.context.selection.run.generation)
    entry = user.context.selection.run.entry
    displayed_generation_count = entry.run.generations
    user.window.close()
    assert antlab.open(entry.path).generations >= displayed_generation_count
    assert os.listdir(entry.path.parent) == [entry.path.name]


def test_settings_form_highlights_validates_and_reverts_edited_field(user: User, qtbot):
    """An invalid value shows an inline error and blocks Evolve; Show all reveals other fields."""
    form = user.window.evolve_presenter.form
    field = form.setting_rows["evolution.mutation"]
    (box,) = field.editor.child_widgets
    box.selectAll()
    qtbot.keyClicks(box, "0.0005")
    assert (
        form.experiment.evolution.mutation,
        field.revert_button.isVisible(),
        field.name_label.font().bold(),
    ) == (0.0005, True, True)
    box.selectAll()
    qtbot.keyClicks(box, "7")
    assert "from 0 to 1" in field.error_label.text()
    user.trigger_run_action("Evolve")
    assert "evolution.mutation" in user.dialog_message
    user.click(field.revert_button)
    assert (box.text(), field.error_label.isVisible()) == ("0.008", False)
    assert not form.setting_rows["controller.window"].editor.isVisible()
    form.show_all_check_box.click()
    assert all(field.editor.isVisible() for field in form.setting_rows.values())
    assert not form.setting_rows["evolution.tournament"].editor.isEnabled()


@pytest.mark.slow
def test_worker_crash_is_reported_and_next_run_finishes(user: User):
    user.fill_form(make_small_config(evolution__generations=10_000_000))
    user.trigger_run_action("Evolve")
    user.wait_until(lambda: user.context.selection.run.generation)
    user.context.evolution_worker._worker._process._process.kill()
    user.wait_until(lambda: "worker process ended" in user.dialog_message)
    assert user.evolve().run.metadata.status == "finished"


@pytest.mark.slow
def test_generation_rate_limit_changed_during_run_persists_and_keeps_digest(
    open_window: WindowFactory,
):
    """While the rate is limited, the window shows each whole population on one board."""
    user = open_window(is_rate_limited=True)
    slider, selection = (
        user.window.evolve_presenter.rate_limit_control.slider,
        user.context.selection,
    )
    assert user.context.active_run.rate_limit == 3
    settings = make_small_config(evolution__generations=2000, evolution__boards=4)
    user.fill_form(settings)
    user.trigger_run_action("Evolve")
    # The world view shows each new generation's whole population on the same board.
    user.wait_until(lambda: selection.run.generation)
    board = selection.boards.current
    user.wait_until(lambda: selection.run.generation > 2 and user.context.playback.is_current)
    entry, episode = selection.run.entry, user.context.playback.episode
    assert (
        episode.population_rollout.robots.shape[1],
        selection.boards.current,
        entry.is_live,
    ) == (24, board, True)
    assert (
        user.window.details_presenter.population_tab.population_view.population.generation
        == selection.run.generation
    )
    slider.setValue(slider.maximum())
    user.wait_until_idle()
    assert entry.run.digest == antlab.evolve(settings).digest
    user.window.close()
    assert open_window(is_rate_limited=True).context.active_run.rate_limit == math.inf
