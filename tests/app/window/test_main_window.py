"""Tests of `antlab.app.window.main_window`."""

import os
import random
import time

import pytest
from PySide6.QtCore import QPointF, Qt, QUrl

import antlab
from antlab.views.inspect.activity import ActivityTab
from antlab.views.inspect.comparison import CompareTab
from antlab.views.inspect.editor import EditorTab
from antlab.views.inspect.gallery import GalleryTab
from antlab.views.inspect.lesions import LesionsTab
from antlab.views.inspect.modules import ModulesTab
from antlab.views.inspect.rules import RulesTab
from antlab.views.inspect.timeline import TimeTab
from antlab.views.widgets.common import CheckBox
from tests.app.driver import User, WindowFactory
from tests.app.screenshots import count_amber_pixels, grab_pixels
from tests.helpers import CONTROLLER_KINDS, make_small_config, run_python


def test_maximizing_panel_preserves_layout(open_window: WindowFactory):
    """The layout returns after a panel has filled the window, also after a restart."""
    user = open_window()
    docks = user.window.dock_manager

    def get_visible_dock_sizes():
        user.qtbot.wait(20)
        return {name: dock.size() for name, dock in docks.docks.items() if dock.isVisible()}

    initial_sizes = get_visible_dock_sizes()
    user.click(docks.title_bars["World"].maximize_button)
    assert {name: size.width() for name, size in get_visible_dock_sizes().items()} == {
        "World": user.window.width()
    }
    user.click(docks.title_bars["World"].maximize_button)
    assert get_visible_dock_sizes() == initial_sizes
    docks.maximize_panel("Controller")
    user.window.close()
    docks = open_window().window.dock_manager
    assert get_visible_dock_sizes().keys() == initial_sizes.keys()


def test_workspaces_fit_small_screens_at_changed_text_sizes(user: User):
    window = user.window
    default_text_height = window.watch_presenter.why_panel.explanation_list.fontMetrics().height()
    for (width, height), size_steps in (((1280, 690), 3), ((960, 510), -5)):
        window.adjust_text_scale(size_steps)
        for workspace in ("Watch", "Inspect", "Studies"):
            window.switch_workspace(workspace)
            user.qtbot.wait(20)
            window.resize(width, height)
            user.qtbot.wait(20)
            assert window.size().toTuple() == (width, height)
            toolbar = window.menus.toolbar
            assert toolbar.widgetForAction(window.menus.workspace_actions["Studies"]).isVisible()
        assert (
            window.watch_presenter.why_panel.explanation_list.fontMetrics().height()
            > default_text_height
        ) == (size_steps > 0)


def test_unchecked_checkbox_is_visible_in_dark_theme(user: User):
    user.window.set_colour_scheme("dark")
    checkbox = user.window.evolve_presenter.form.findChild(
        CheckBox, options=Qt.FindChildOption.FindDirectChildrenOnly
    )
    max_brightness = grab_pixels(checkbox)[:, :15].mean(axis=2).max()
    user.window.set_colour_scheme("light")
    assert (checkbox.isChecked(), max_brightness > 120) == (False, True)


def test_documentation_panel_supports_links_back_button_and_search(user: User):
    manual = user.window.manual
    user.window.show_manual("docs/window.md#keys")
    user.wait_until(lambda: manual.current_path and manual.current_path.name == "window.md")
    assert manual.page_browser.textCursor().block().text() == "Keys"
    manual.page_browser.anchorClicked.emit(QUrl("model.md#ancestry"))
    assert (manual.current_path.name, manual.page_browser.textCursor().block().text()) == (
        "model.md",
        "Ancestry",
    )
    manual.page_browser.anchorClicked.emit(QUrl("../packaging/check"))
    user.click(manual.back_button)
    assert manual.current_path.name == "window.md"
    manual.search_line_edit.setText("PettingZoo")
    manual.search_line_edit.returnPressed.emit()
    assert manual.page_browser.textCursor().selectedText().lower() == "pettingzoo"
    user.window.dock_manager.docks["Manual"].close()
    user.wait_until(user.window.watch_presenter.world_panel.isVisible)


def test_window_starts_with_playback_firing_neurons_explanation_and_guide(user: User):
    user.wait_until(lambda: user.context.playback.position > 2)
    tissue = user.window.watch_presenter.network_panel.tissue_view
    assert tissue.canvas, "these tests need OpenGL"
    assert count_amber_pixels(tissue) > 50
    assert "because" in user.window.watch_presenter.why_panel.explanation_list.item(0).text()
    guide = user.window.evolve_presenter.guide
    assert guide.isVisible()
    assert "cannot see the mines" in guide.toPlainText()


@pytest.mark.slow
def test_gui_process_compiles_no_numba_kernel_during_run_and_inspection():
    source = """
import gc, numba
from antlab.app.window.launch import create_application
application = create_application()
from PySide6.QtCore import QSettings
from antlab.app.window.main_window import MainWindow
window = MainWindow(QSettings("preferences.ini", QSettings.Format.IniFormat))
window.show()
window.evolve_presenter.form.set_setting("evolution.generations", 30)
window.evolve_presenter.start_or_continue_run()
for step in [lambda: window.switch_workspace("Inspect"), *(lambda n=n: window.microscope_presenter.tabs.setCurrentIndex(n) for n in range(10)), lambda: window.watch_presenter.network_panel.unit_selected.emit(window.context.selection.controllers.current.units[0].number), int]:
    while not window.context.is_idle:
        application.processEvents()
    step()
window.close()
print([o.__name__ for o in gc.get_objects() if isinstance(o, numba.core.dispatcher.Dispatcher) and o.overloads])
"""
    assert run_python(source) == "[]\n"


@pytest.mark.slow
def test_random_gui_actions_cause_no_crash_thread_leak_or_corrupt_run_file(
    user: User, qtbot, signs_run
):
    """ANTLAB_SOAK_SECONDS sets the minimum duration, and ANTLAB_SOAK_SEED the random seed."""
    window, context, microscope, rng = (
        user.window,
        user.context,
        user.window.microscope_presenter,
        random.Random(int(os.environ.get("ANTLAB_SOAK_SEED", 1))),
    )
    choose, deadline = (
        rng.choice,
        time.monotonic() + float(os.environ.get("ANTLAB_SOAK_SECONDS", 0)),
    )
    lesions, compare = microscope.get_tab(LesionsTab), microscope.get_tab(CompareTab)
    clickable_widgets = [
        *window.watch_presenter.world_panel.world_views,
        window.watch_presenter.world_panel.timeline_slider,
        window.watch_presenter.network_panel.sketch_view,
        window.watch_presenter.network_panel.tissue_view,
        window.watch_presenter.network_panel.stage_selector,
        window.study_presenter.results.claim_table.viewport(),
        microscope.get_tab(RulesTab).length_slider,
        window.curves_presenter.panel.score_plot.viewport(),
        window.run_list_presenter.panel.run_table.viewport(),
        window.watch_presenter.why_panel.explanation_list.viewport(),
        microscope.get_tab(ActivityTab).raster_view,
        microscope.get_tab(EditorTab).board_view,
        microscope.get_tab(GalleryTab).list_view.viewport(),
        microscope.get_tab(LesionsTab).unit_table.viewport(),
        microscope.get_tab(ModulesTab).module_table.viewport(),
        microscope.get_tab(CompareTab).reading_table.viewport(),
        microscope.get_tab(CompareTab).board_table.viewport(),
        microscope.get_tab(TimeTab).map_plot.viewport(),
        microscope.get_tab(TimeTab).generation_slider,
    ]

    def click_random_widget():
        if visible_widgets := [
            widget for widget in clickable_widgets + lesions.card.sliders[:3] if widget.isVisible()
        ]:
            widget = choose(visible_widgets)
            user.click(
                widget,
                QPointF(rng.random() * widget.width() + 1, rng.random() ** 2 * widget.height() + 1),
            )

    actions = [
        *[click_random_widget] * 8,
        *[
            lambda: user.trigger_run_action(
                choose(["Evolve", "Pause", "Step", "Stop", "Rerun", "New seed"])
            )
        ]
        * 3,
        lambda: user.fill_form(
            make_small_config(
                choose(["tiling", "sign-following"]),
                choose(CONTROLLER_KINDS),
                evolution__generations=choose([3, 3000]),
            )
        ),
        lambda: window.switch_workspace(choose(["Watch", "Inspect", "Inspect", "Studies"])),
        *[lambda: microscope.tabs.setCurrentIndex(rng.randrange(microscope.tabs.count()))] * 2,
        lambda: choose(list(window.dock_manager.docks.values())).setFloating(rng.random() < 0.4),
        lambda: window.file_commands.open_file(signs_run.path),
        lambda: window.file_commands.load_preset(choose(list(antlab.presets()))),
        lambda: choose(
            [
                lesions.card.silence_button,
                lesions.card.force_button,
                lesions.card.undo_button,
                microscope.get_tab(RulesTab).watch_both_button,
                lesions.rank_button,
                lesions.prune_button,
            ]
        ).click(),
        lambda: choose([compare.keep_requested, compare.clear_requested]).emit(),
        lambda: choose(
            [
                window.watch_presenter.world_panel.play_button,
                window.watch_presenter.world_panel.large_world_button,
                window.watch_presenter.network_panel.flat_button,
                window.watch_presenter.network_panel.explain_button,
                choose(list(window.dock_manager.title_bars.values())).maximize_button,
            ]
        ).click(),
        lambda: window.watch_presenter.world_panel.board_step_requested.emit(choose([-1, 1])),
        lambda: choose(
            [
                context.analysis_worker.cancel_all,
                window.undo_edit,
                window.dock_manager.reset_layout,
                window.apply_form_task_settings,
            ]
        )(),
        lambda: window.set_colour_scheme(choose(["light", "dark"])),
    ]
    action_count, crashes = 0, []
    for worker in context.workers:
        worker.failed.connect(
            lambda error: isinstance(error, antlab.InputError) or crashes.append(error)
        )
    while action_count < 400 or time.monotonic() < deadline:
        choose(actions)()
        qtbot.wait(choose([1, 1, 20, 100]))
        if context.dialogs.message_box:
            context.dialogs.message_box.close()
        action_count += 1
    window.set_colour_scheme("light")
    user.trigger_run_action("Rerun")
    window.close()
    assert not crashes
    for path in context.library.directory.glob("[!.]*.antlab"):
        assert antlab.open(path).digest
