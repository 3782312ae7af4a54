"""Fixtures that open the main window."""

import threading
from collections.abc import Iterator

import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QApplication

from antlab.app.window.main_window import MainWindow
from antlab.views.widgets.style import apply_text_size
from tests.app.driver import User, WindowFactory

QApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)


@pytest.fixture
def open_window(qtbot, tmp_path) -> Iterator[WindowFactory]:
    """A function that opens a window and returns its driver. The windows share their preferences.

    Evolution runs at full speed unless `is_rate_limited`. Teardown fails if a thread has leaked.
    """
    windows: list[MainWindow] = []
    initial_threads = set(threading.enumerate())

    def create_window(is_rate_limited=False, **options) -> User:
        preferences = QSettings(str(tmp_path / "preferences.ini"), QSettings.Format.IniFormat)
        if not is_rate_limited:
            preferences.setValue("pace", "inf")
        windows.append(MainWindow(preferences, **options))
        windows[-1].resize(1366, 768)
        with qtbot.waitExposed(windows[-1]):
            windows[-1].show()
        return User(qtbot, windows[-1])

    yield create_window
    for window in windows:
        window.close()
        window.deleteLater()
    apply_text_size(1)
    qtbot.wait(10)
    assert set(threading.enumerate()) <= initial_threads, "a thread has leaked"


@pytest.fixture
def user(open_window: WindowFactory) -> User:
    """The driver of a new window, which shows the bundled `signs` champion."""
    return open_window()
