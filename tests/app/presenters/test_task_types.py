"""The Santa Fe trail and Gymnasium environments in the window."""

import pytest

from antlab.core.drawing.sketch import Pixels
from antlab.core.drawing.theme import LIGHT_THEME
from antlab.views.evolve.editors import NumberSpinBox
from antlab.views.inspect.editor import EditorTab
from tests.app.driver import User

pytestmark = pytest.mark.slow


def assert_all_tabs_open_without_error(user: User):
    tabs = user.window.microscope_presenter.tabs
    for index in range(tabs.count()):
        user.open_tab(tabs.widget(index))
        assert user.dialog_message == ""


def test_window_shows_santa_fe_scores_in_pellets_and_opens_all_inspect_tabs(user: User):
    user.window.file_commands.load_preset("santa-fe")
    entry = user.evolve({"evolution.generations": 5})
    assert user.window.curves_presenter.panel.score_plot.axis_titles[1] == "pellets"
    user.context.commands.seek(600)
    user.wait_until_idle()
    pellet_count = entry.run.summary()["test_value"]
    assert (
        user.window.watch_presenter.world_panel.step_caption.text()
        == f"step 600 · pellets: {pellet_count:g}"
    )
    assert_all_tabs_open_without_error(user)


def test_gymnasium_task_shows_rendered_frames_and_rejects_unsupported_edits(user: User):
    """Its board cannot be edited, and the form rejects an environment with continuous actions."""
    user.window.file_commands.load_preset("cartpole")
    user.evolve({"task.steps": 30, "task.held_out": 10, "evolution.generations": 3})
    world = user.window.watch_presenter.world_panel
    for shows_population, image_count in ((True, 6), (False, 1)):
        user.context.selection.run.set_population_shown(shows_population)
        user.wait_until_idle()
        images = [
            shape
            for shape in world.make_export_sketch(LIGHT_THEME).shapes
            if isinstance(shape, Pixels)
        ]
        assert [shape.colours.shape for shape in images] == [(400, 600, 3)] * image_count
    assert_all_tabs_open_without_error(user)
    editor = user.open_tab(user.window.microscope_presenter.get_tab(EditorTab))
    editor.apply_brush(0, 0, False)
    assert not user.context.selection.unsaved_edits
    user.fill_form({"task.env": "Pendulum-v1"})
    assert "continuous" in str(user.window.evolve_presenter.form.error)


def test_form_shows_auto_for_unset_gymnasium_step_limit_and_return_range(user: User):
    form = user.window.evolve_presenter.form
    user.fill_form({"task.kind": "gymnasium", "task.env": "CliffWalking-v1"})

    def count_automatic_boxes():
        return [box.text() for box in form.findChildren(NumberSpinBox)].count("auto")

    user.wait_until(lambda: count_automatic_boxes() == 3)
    form.set_setting("task.returns", [0, 5])
    user.wait_until(lambda: count_automatic_boxes() == 1)
    assert form.experiment.task.settings.returns == (0, 5)
