"""Tests of `antlab.app.presenters.microscope.presenter`."""

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QApplication

from antlab.views.inspect.gallery import GalleryTab
from antlab.views.inspect.lesions import LesionsTab
from antlab.views.inspect.robustness import RobustnessTab
from tests.app.driver import User


@pytest.mark.slow
def test_cancelling_lesion_ranking_hides_progress_bar_without_error(user: User):
    user.context.selection.set_task_overrides({"task.steps": 10_000, "task.sensor_noise": 0.01})
    tab = user.open_tab(user.window.microscope_presenter.get_tab(LesionsTab))
    user.click(tab.rank_button)
    assert user.window.status_bar.progress_bar.isVisible()
    user.click(user.window.status_bar.cancel_button)
    user.wait_until_idle()
    assert (
        user.window.status_bar.progress_bar.isVisible(),
        tab.colour_check_box.isEnabled(),
        user.dialog_message,
    ) == (
        False,
        False,
        "",
    )


@pytest.mark.slow
def test_switching_inspect_tabs_shows_progress_text_and_keeps_selected_board(user: User, signs_run):
    user.window.file_commands.open_file(signs_run.path)
    microscope = user.window.microscope_presenter
    gallery = user.open_tab(microscope.get_tab(GalleryTab))
    board = user.context.selection.boards.current
    microscope.tabs.setCurrentWidget(microscope.get_tab(RobustnessTab))
    assert microscope.get_tab(RobustnessTab).summary_label.text().startswith("Mutating")
    user.open_tab(gallery)
    focus = QFocusEvent(QEvent.Type.FocusIn, Qt.FocusReason.TabFocusReason)
    QApplication.sendEvent(gallery.list_view, focus)
    assert (user.context.selection.boards.current, user.context.playback.is_playing) == (
        board,
        False,
    )
