"""Tests of `antlab.views.widgets.visibility`."""

from PySide6.QtWidgets import QTabWidget, QWidget

from antlab.views.widgets.visibility import VisibilityWatcher


def test_visibility_watcher_emits_widget_visibility_on_tab_switch(qtbot):
    tabs, first, second, states = QTabWidget(), QWidget(), QWidget(), []
    qtbot.addWidget(tabs)
    tabs.addTab(first, "first")
    tabs.addTab(second, "second")
    VisibilityWatcher(second, tabs).changed.connect(
        lambda is_visible: states.append((is_visible, second.isVisible()))
    )
    tabs.show()
    tabs.setCurrentWidget(second)
    tabs.setCurrentWidget(first)
    assert states == [(True, True), (False, False)]
