"""Tests of `antlab.app.presenters.curves`."""

import pytest
from PySide6.QtCore import QPointF

from antlab.core.drawing.theme import LIGHT_THEME
from antlab.views.widgets.style import get_theme
from tests.app.driver import User
from tests.helpers import make_small_config


def get_overlay_colours(user: User):
    """Return the colour of each overlay in the curves, by its name in the legend."""
    series = user.window.curves_presenter.panel.make_charts(LIGHT_THEME)[0].series
    return {curve.name: curve.colour for curve in series if curve.name.startswith("seed")}


@pytest.mark.slow
def test_fitness_chart_axis_zooms_to_score_range_of_tiling_run(user: User):
    user.evolve(make_small_config("tiling", "experts"))
    (low, high), chart = (
        user.window.curves_presenter.panel.score_plot.plotItem.viewRange()[1],
        user.window.curves_presenter.panel.make_charts(get_theme())[0],
    )
    assert 0.5 < low < chart.shadings[0].low.min() < 1 < high
    assert chart.percent_axis_label == "perfect boards"


@pytest.mark.slow
def test_earlier_runs_become_selectable_overlays_labelled_by_changed_setting(user: User):
    """Rerun keeps the seed, New seed changes it, and selecting a run leaves the form alone."""
    first, curves = user.evolve(), user.window.curves_presenter.panel
    second = user.evolve({"controller.regulation": "binary"})
    assert [trace.name for trace in curves._overlays] == ["regulation coarse"]
    assert second.run.settings["seed"] == first.run.settings["seed"]
    user.trigger_run_action("New seed")
    user.wait_until_idle()
    assert user.context.selection.run.entry.run.settings["seed"] != first.run.settings["seed"]
    user.click_row(user.window.run_list_presenter.panel.run_table, 2)
    assert user.context.selection.run.entry is first
    assert user.window.evolve_presenter.form.changes["controller.regulation"] == "binary"


def test_clicking_fitness_chart_selects_generation_and_its_controller(user: User):
    entry, plot = user.evolve(), user.window.curves_presenter.panel.score_plot
    user.click(plot.viewport(), plot.plotItem.vb.mapViewToScene(QPointF(4, 0.5)))
    user.wait_until_idle()
    assert (user.context.selection.run.generation, user.context.selection.run.is_following) == (
        4,
        False,
    )
    assert user.context.playback.request.controller == entry.run.controller(4)


def test_overlaid_curve_colours_are_stable_when_runs_are_added_or_hidden(user: User):
    entries = [user.evolve(make_small_config() | {"seed": seed}) for seed in (1, 2, 3)]
    expected = get_overlay_colours(user)
    assert len(set(expected.values())) == 2
    user.evolve(make_small_config() | {"seed": 4})
    colours = get_overlay_colours(user)
    assert len(set(colours.values())) == 3
    assert expected.items() <= colours.items()
    user.window.run_list_presenter.panel.overlay_toggled.emit(entries[1].path, False)
    user.window.run_list_presenter.panel.run_selected.emit(entries[0].path)
    assert get_overlay_colours(user)["seed 3"] == colours["seed 3"]
