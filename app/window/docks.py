"""The dock layout of the three workspaces, each stored in the preferences."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise

from PySide6.QtCore import QByteArray, QSettings, Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from antlab.views.widgets.title_bar import TitleBar

HORIZONTAL = Qt.Orientation.Horizontal
VERTICAL = Qt.Orientation.Vertical
SIDEBAR_WIDTH = 19  # in multiples of the font's line height
MIN_TAB_HEIGHT = 130
LAYOUT_VERSION = 1
STORED_NAMES = {"Details": "Why?", "Watch": "Evolve"}  # the names in saved layouts

# Each workspace has a sidebar (percent of height by panel) and rows (percent of width by panel).
WORKSPACES: dict[str, tuple[dict[str, int], list[dict[str, int]]]] = {
    "Watch": (
        {"Settings": 78, "Runs": 22},
        [{"World": 44, "Controller": 56}, {"Evolution": 52, "Details": 48}],
    ),
    "Inspect": (
        {},
        [{"Runs": 17, "World": 39, "Controller": 44}, {"Microscope": 66, "Details": 34}],
    ),
    "Studies": ({"Study": 55, "Settings": 45}, [{"Results": 100}]),
}
TOP_ROW_FRACTIONS = {"Watch": 0.6, "Inspect": 0.55, "Studies": 1.0}


class DockManager:
    """The owner of one dock per panel, which lays the docks out for each workspace."""

    def __init__(
        self, window: QMainWindow, panels: dict[str, QWidget], preferences: QSettings
    ) -> None:
        self._window = window
        self._preferences = preferences
        self.docks: dict[str, QDockWidget] = {}
        self.title_bars: dict[str, TitleBar] = {}
        self.workspace = ""
        self.maximized_panel = ""
        """The name of the panel that fills the window, else empty."""
        self._unmaximized_state = QByteArray()
        window.setDockOptions(
            QMainWindow.DockOption.AllowNestedDocks | QMainWindow.DockOption.AllowTabbedDocks
        )
        for name, panel in panels.items():
            dock = self.docks[name] = QDockWidget(name, window)
            dock.setObjectName(STORED_NAMES.get(name, name))
            dock.setWidget(panel)
            if isinstance(panel, QTabWidget):  # else its tallest tab would shrink other panels
                panel.setMinimumHeight(MIN_TAB_HEIGHT)
            bar = self.title_bars[name] = TitleBar(dock, panel)
            bar.maximize_toggled.connect(partial(self.toggle_maximized, name))
            dock.setTitleBarWidget(bar)
            dock.toggleViewAction().toggled.connect(partial(self._on_dock_toggled, name))
            window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, dock)
            dock.hide()

    def switch_workspace(self, workspace: str) -> None:
        """Save the current layout, and show the stored or default layout of `workspace`."""
        self.restore_panels()
        if workspace == self.workspace:
            return
        self.save_layout()
        self.workspace = workspace
        state = self._preferences.value(self._layout_key)
        if not (isinstance(state, QByteArray) and self._window.restoreState(state, LAYOUT_VERSION)):
            self.reset_layout()

    def save_layout(self) -> None:
        """Store the current workspace's unmaximized layout in the preferences."""
        if self.workspace:
            state = (
                self._unmaximized_state
                if self.maximized_panel
                else self._window.saveState(LAYOUT_VERSION)
            )
            self._preferences.setValue(self._layout_key, state)

    def maximize_panel(self, name: str) -> None:
        """Hide every panel except `name`, until `restore_panels` is called."""
        self.restore_panels()
        self._unmaximized_state = self._window.saveState(LAYOUT_VERSION)
        for dock_name, dock in self.docks.items():
            dock.setVisible(dock_name == name)
        self.docks[name].setFloating(False)
        self.maximized_panel = name
        self.title_bars[name].maximize_button.set_icon_name("shrink")

    def restore_panels(self) -> None:
        """Restore the layout from before `maximize_panel`, if a panel is maximized."""
        if name := self.maximized_panel:
            self.maximized_panel = ""
            self.title_bars[name].maximize_button.set_icon_name("fill")
            self._window.restoreState(self._unmaximized_state, LAYOUT_VERSION)

    def toggle_maximized(self, name: str) -> None:
        """Maximize panel `name`, or restore the layout if it is already maximized."""
        if self.maximized_panel == name:
            self.restore_panels()
        else:
            self.maximize_panel(name)

    @property
    def _layout_key(self) -> str:
        return f"layout/{STORED_NAMES.get(self.workspace, self.workspace)}"

    def _on_dock_toggled(self, name: str, is_open: bool) -> None:
        """Restore the other panels when the maximized panel is closed."""
        if name == self.maximized_panel and not is_open and self.docks[name].isHidden():
            QTimer.singleShot(0, self._window, self.restore_panels)

    def reset_layout(self) -> None:
        """Apply the current workspace's default layout from `WORKSPACES`."""
        self.restore_panels()
        window = self._window
        docks = self.docks
        sidebar, rows = WORKSPACES[self.workspace]

        def get_first_dock(group: dict[str, int]) -> QDockWidget:
            return docks[next(iter(group))]

        def resize_docks(sizes: Mapping[str, float], direction: Qt.Orientation) -> None:
            window.resizeDocks(
                [docks[name] for name in sizes], list(map(round, sizes.values())), direction
            )

        visible_names = [name for group in (sidebar, *rows) for name in group]
        for name, dock in docks.items():
            dock.setFloating(False)
            window.removeDockWidget(dock)
            if name not in visible_names:
                window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
                dock.hide()
        for group in filter(None, (sidebar, rows[0])):
            window.addDockWidget(
                Qt.DockWidgetArea.LeftDockWidgetArea, get_first_dock(group), HORIZONTAL
            )
        for name in visible_names:
            docks[name].show()
        for group in rows[1:]:
            window.splitDockWidget(get_first_dock(rows[0]), get_first_dock(group), VERTICAL)
        for group in (sidebar, *rows):
            for previous_name, name in pairwise(group):
                window.splitDockWidget(
                    docks[previous_name], docks[name], VERTICAL if group is sidebar else HORIZONTAL
                )
        sidebar_width = min(SIDEBAR_WIDTH * window.fontMetrics().height(), 0.27 * window.width())
        width = window.width() - sidebar_width * bool(sidebar)
        height = window.height() - 90
        top_fraction = TOP_ROW_FRACTIONS[self.workspace]
        resize_docks({name: height * percent / 100 for name, percent in sidebar.items()}, VERTICAL)
        resize_docks(
            {
                next(iter(group)): height * fraction
                for group, fraction in zip(rows, (top_fraction, 1 - top_fraction), strict=False)
            },
            VERTICAL,
        )
        for group in rows:
            resize_docks(
                dict.fromkeys(sidebar, sidebar_width)
                | {name: width * percent / 100 for name, percent in group.items()},
                HORIZONTAL,
            )
