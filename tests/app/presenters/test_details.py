"""Tests of `antlab.app.presenters.details`."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

import antlab
from antlab.views.watch.card import NeuronCard
from tests.app.driver import User
from tests.app.mouse import drag_mouse
from tests.app.presenters.helpers import locate_generation, open_details_tab, open_run
from tests.helpers import make_small_config


def test_neuron_card_widgets_edit_controller_and_show_old_and_new_score(
    user: User, qtbot, champion
):
    user.context.commands.seek(2)
    unit = next(cost.unit for cost in antlab.rank_lesions(champion, 200) if cost.unit.gates)
    user.window.watch_presenter.network_panel.unit_selected.emit(unit.number)
    user.window.dock_manager.maximize_panel("Details")
    user.wait_until_idle()
    card = user.window.details_presenter.tabs.findChild(NeuronCard)
    assert card.firing_label.text().startswith("It fires on")
    bar = next(bar for bar in card.sliders if bar.label_text == "Sign: none")
    drag_mouse(qtbot, bar, QPoint(int(bar.value_to_x(128)), 5), QPoint(bar.width(), 5))
    user.wait_until_idle()
    weights = champion.gene(unit)["weights"]
    weights[champion.interface.input_names.index("Sign: none")] = 255
    edited = champion.edit(unit, weights=weights)
    assert [controller for _, controller in user.context.selection.controllers.lesions] == [edited]
    original_score, edited_score = (
        controller.scores(2000).mean() for controller in (champion, edited)
    )
    assert (
        card.score_caption.text()
        == f"Score on 2,000 boards: {original_score:.3f} before, {edited_score:.3f} now"
    )
    card.choice_editors[0].set_value("mound")
    card.choice_editors[0].activated.emit(0)
    assert user.context.selection.controllers.current == edited.edit(unit, shape="mound")


@pytest.mark.slow
def test_selecting_individual_in_population_tab_updates_playback_and_network(
    user: User, default_run, qtbot
):
    open_run(user, default_run)
    user.click(*locate_generation(user, 40))
    view = open_details_tab(user, user.window.details_presenter.population_tab).population_view
    user.wait_until(lambda: view.population and view.population.generation == 40)
    population, picture = default_run.population(40), view.population
    assert np.array_equal(picture.child_counts, population.children[picture.individual_indices])
    assert np.array_equal(
        picture.scores.sum(axis=1), population.scores.sum(axis=1)[picture.individual_indices]
    )
    assert (
        user.context.selection.controllers.current
        == population[picture.individual_indices[0]]
        == default_run.controller(40)
    )
    user.click(view, view.get_column_rect(100).center())
    qtbot.keyClick(view, Qt.Key.Key_Right)
    user.wait_until_idle()
    individual, playback = population[picture.individual_indices[101]], user.context.playback
    assert playback.request.controller == individual
    assert np.array_equal(
        user.window.watch_presenter.network_panel.snapshot.genome, individual.genome
    )
    assert np.array_equal(playback.episode.population_rollout.robots[:, 0], playback.clip.robots)
    user.click(user.window.watch_presenter.world_panel.population_button)
    user.wait_until_idle()
    assert (playback.episode.population_rollout, playback.request.controller) == (None, individual)


@pytest.mark.slow
def test_ancestry_tab_steps_through_lineage_and_compares_leap_with_parent(user: User, default_run):
    """Clicking a leap, a jump in score, plays child and parent and selects the causing neuron."""
    open_run(user, default_run)
    tab, context = open_details_tab(user, user.window.details_presenter.ancestry_tab), user.context
    lineage, leaps = default_run.ancestry(), antlab.find_leaps(default_run)
    assert tab.leap_table.topLevelItemCount() == len(leaps)
    assert "line of descent" in [
        name for _, name in user.window.curves_presenter.panel.legend.entries
    ]
    user.click(*locate_generation(user, 20))
    user.click(tab.child_button)
    assert context.selection.controllers.current == lineage[20].controller
    assert "Ancestor 21" in tab.position_caption.text()
    row, leap = next(
        (index, candidate) for index, candidate in enumerate(leaps) if len(candidate.causes) == 1
    )
    user.click_row(tab.leap_table, row)
    user.wait_until_idle()
    request = context.playback.request
    assert (request.controller, request.second_controller, request.board) == (
        leap.child,
        leap.parent,
        leap.won[0],
    )
    assert context.playback.episode.divergence[1:] == (1, 0)
    assert context.selection.units.selected_number == leap.causes[0].unit
    assert leap.text in tab.cause_caption.text()
    user.click(tab.parent_button)
    assert (context.selection.controllers.current, context.selection.request.second_controller) == (
        leap.parent,
        None,
    )


@pytest.mark.slow
def test_esp_tiling_run_shows_six_worlds_and_explains_missing_ancestry(user: User):
    """The window plays six individuals; with ESP they have no child counts and no single parent."""
    user.evolve(make_small_config("tiling", "esp"))
    details = user.window.details_presenter
    assert user.context.playback.episode.population_rollout.grids.shape[1] == 6
    assert details.population_tab.population_view.population.child_counts is None
    assert "single parent" in open_details_tab(user, details.ancestry_tab).notice_label.text()


@pytest.mark.slow
def test_released_run_shows_diversity_or_notice_that_it_cannot_be_replayed(user: User, released):
    """Run files of an earlier release: one shows its diversity curve, a NEAT run shows a notice."""
    entry = open_run(user, antlab.open(released / "run.antlab"))
    tab = open_details_tab(user, user.window.details_presenter.population_tab)
    history = user.window.curves_presenter.panel._main_run.history
    assert np.array_equal(history["diversity"], entry.run.diversity())
    user.window.file_commands.open_file(released / "more/neat.antlab")
    user.wait_until_idle()
    assert "cannot be replayed" in tab.notice_label.text()
    assert not user.dialog_message


@pytest.mark.slow
def test_ancestry_tracing_shows_progress_and_can_be_cancelled(user: User):
    run = antlab.evolve(
        make_small_config(evolution__generations=10_000, evolution__validate_every=10_000)
    )
    user.window.file_commands.open_file(run.path)
    tab = user.window.details_presenter.ancestry_tab
    user.window.details_presenter.tabs.setCurrentWidget(tab)
    user.wait_until(lambda: user.window.status_bar.progress_bar.maximum() == 10_000)
    user.window.status_bar.cancel_button.click()
    user.wait_until_idle()
    assert "Cancelled" in tab.notice_label.text()


@pytest.mark.slow
def test_window_loads_earlier_populations_and_lineage_of_paused_run(user: User):
    context, details = user.context, user.window.details_presenter
    user.fill_form(make_small_config(evolution__generations=100))
    for generation in range(1, 7):
        user.trigger_run_action("Step")
        user.wait_until(
            lambda expected=generation: (
                context.selection.run.generation
                == expected
                == context.selection.run.entry.saved_generation_count
            )
        )
    context.generation_commands.play_generation(3)
    user.wait_until(
        lambda: context.selection.run.generation == 3 and context.selection.run.population
    )
    for select_latest_generation in (
        lambda: context.commands.set_following(True),
        lambda: context.commands.play_run(context.active_run.entry),
    ):
        select_latest_generation()
        assert context.selection.run.generation == context.selection.run.population.generation == 6
    details.tabs.setCurrentWidget(details.ancestry_tab)
    user.wait_until(lambda: context.lineage.ancestry)
    assert len(context.lineage.ancestry) == 5
    user.trigger_run_action("Stop")
    user.wait_until_idle()
    assert len(context.lineage.ancestry) == context.selection.run.entry.run.champion_generation
