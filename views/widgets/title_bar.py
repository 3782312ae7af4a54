"""A dock's title bar. It also holds the panel's tabs, which saves a row on a small screen."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QDockWidget, QSizePolicy, QTabBar, QTabWidget, QWidget

from antlab.views.widgets.common import ToolButton, make_label, make_row, set_properties
from antlab.views.widgets.style import get_theme, to_qcolor


class _CompactTabBar(QTabBar):
    """A tab bar with less padding than the style's own."""

    def tabSizeHint(self, index: int) -> QSize:
        metrics = self.fontMetrics()
        return QSize(
            metrics.horizontalAdvance(self.tabText(index)) + metrics.height(), metrics.height() + 9
        )

    minimumTabSizeHint = tabSizeHint

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw each tab's text, and underline the current tab."""
        colours = get_theme()
        with QPainter(self) as painter:
            for index in range(self.count()):
                area, is_current = self.tabRect(index), index == self.currentIndex()
                if is_current:
                    painter.fillRect(area, to_qcolor(colours.paper))
                    thickness = 4 if self.hasFocus() else 2
                    painter.fillRect(
                        area.adjusted(0, area.height() - thickness, 0, 0), to_qcolor(colours.accent)
                    )
                painter.setPen(to_qcolor(colours.accent if is_current else colours.ink))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self.tabText(index))


class TitleBar(QWidget):
    """The title bar of `dock`. Dragging it moves the dock, and a double click floats it."""

    maximize_toggled = Signal()

    def __init__(self, dock: QDockWidget, panel: QWidget) -> None:
        super().__init__()
        self.maximize_button = ToolButton(
            "Fill the window",
            "Fill the window, or go back (Esc)",
            self.maximize_toggled.emit,
            "fill",
        )
        close_button = ToolButton(
            "Close", "Close this panel. View ▸ Panels brings it back.", dock.close, "close"
        )
        title_label = make_label(f"{dock.windowTitle()} ", bold=True)
        layout = make_row(title_label, None, self.maximize_button, close_button)
        if isinstance(panel, QTabWidget):
            layout.insertWidget(1, self._create_tab_bar(panel))
        for tool_button in (self.maximize_button, close_button):
            tool_button.setFixedSize(20, 18)
        layout.setContentsMargins(4, 1, 2, 0)
        self.setLayout(layout)

    @staticmethod
    def _create_tab_bar(panel: QTabWidget) -> QTabBar:
        """Hide the tab bar of `panel`, and return a compact one that is kept in sync with it."""
        tab_bar = set_properties(
            _CompactTabBar(), drawBase=False, expanding=False, focusPolicy=Qt.FocusPolicy.TabFocus
        )
        tab_bar.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        for index in range(panel.count()):
            tab_bar.addTab(panel.tabText(index))
        panel.tabBar().hide()
        tab_bar.currentChanged.connect(panel.setCurrentIndex)
        panel.currentChanged.connect(tab_bar.setCurrentIndex)
        return tab_bar
