"""The driver through which tests operate the main window."""

from collections.abc import Callable
from typing import Any, Protocol

from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QTreeWidget, QWidget
from pytestqt.qtbot import QtBot

from antlab.app.models.run_library import RunEntry
from antlab.app.presenters.context import AppContext
from antlab.app.window.main_window import MainWindow
from tests.helpers import make_small_config

WAIT_TIMEOUT_MS = 240_000  # a worker may have to compile first


class User:
    """Operates a `MainWindow` as a user would, and waits for its workers."""

    def __init__(self, qtbot: QtBot, window: MainWindow) -> None:
        self.qtbot: QtBot = qtbot
        self.window: MainWindow = window
        self.context: AppContext = window.context

    def wait_until(self, condition: Callable[[], object]) -> None:
        """Process events until `condition()` is true; fail after `WAIT_TIMEOUT_MS`."""
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=WAIT_TIMEOUT_MS)

    def wait_until_idle(self) -> None:
        """Process events until no worker has a job."""
        self.wait_until(lambda: self.context.is_idle)

    def trigger_run_action(self, name: str) -> None:
        """Trigger the action `name` of the Run menu."""
        self.window.menus.run_actions[name].trigger()

    def fill_form(self, settings: dict[str, Any]) -> None:
        """Enter `settings` in the settings form, clearing it first if they include `task.kind`."""
        if "task.kind" in settings:
            self.window.evolve_presenter.load_config({}, "run")
        for key, value in settings.items():
            self.window.evolve_presenter.form.set_setting(key, value)

    def evolve(self, settings: dict[str, Any] | None = None) -> RunEntry:
        """Run `settings` (default: a short experiment) to the end, and return the run's entry."""
        self.fill_form(settings or make_small_config())
        self.trigger_run_action("Rerun")
        self.wait_until_idle()
        return self.context.selection.run.entry

    def click(self, widget: QWidget, point: QPointF | None = None) -> None:
        """Left-click `widget` at `point`, or at its centre."""
        self.qtbot.mouseClick(
            widget, Qt.MouseButton.LeftButton, **({"pos": point.toPoint()} if point else {})
        )

    def click_row(self, table: QTreeWidget, row: int) -> None:
        """Left-click the top-level item at index `row` of `table`."""
        self.qtbot.mouseClick(
            table.viewport(),
            Qt.MouseButton.LeftButton,
            pos=table.visualItemRect(table.topLevelItem(row)).center(),
        )

    def open_tab[Tab: QWidget](self, tab: Tab) -> Tab:
        """Show `tab` in the Inspect workspace at timestep 0, wait for its analysis, and return it."""
        self.window.switch_workspace("Inspect")
        self.context.commands.seek(0)
        self.window.microscope_presenter.tabs.setCurrentWidget(tab)
        self.wait_until_idle()
        return tab

    @property
    def dialog_message(self) -> str:
        """The text of the visible message box, or "" if there is none."""
        box = self.context.dialogs.message_box
        return box.text() if box and box.isVisible() else ""


class WindowFactory(Protocol):
    """The type of the `open_window` fixture."""

    def __call__(self, is_rate_limited: bool = False, **options: Any) -> User: ...
