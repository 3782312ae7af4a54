"""The Microscope panel: the tabs of the Inspect workspace.

Each tab is a widget from `views.inspect`, updated by a `TabPresenter` subclass in the module of
the same name here. `MicroscopePresenter` forwards model changes to the visible tab only, and that
tab repeats its analysis only when its inputs have changed.
"""

from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QTabWidget, QWidget

from antlab.app.presenters.context import AppContext
from antlab.app.presenters.microscope import (
    activity,
    comparison,
    drive,
    editor,
    gallery,
    lesions,
    modules,
    robustness,
    rules,
    timeline,
)
from antlab.app.presenters.microscope.presenter import TabPresenter
from antlab.views.widgets.visibility import VisibilityWatcher


class MicroscopePresenter(QObject):
    """The presenter that holds the tabs, and refreshes the visible one when the models change."""

    def __init__(self, context: AppContext, neuron_card: QWidget) -> None:
        super().__init__(context)
        modules_presenter = modules.ModulesPresenter(context)
        self._presenters: list[TabPresenter[Any]] = [
            activity.ActivityPresenter(context, modules_presenter),
            rules.RulesPresenter(context),
            modules_presenter,
            lesions.LesionsPresenter(context, neuron_card),
            gallery.GalleryPresenter(context),
            editor.EditorPresenter(context),
            drive.DrivePresenter(context),
            timeline.TimePresenter(context),
            comparison.ComparePresenter(context),
            robustness.RobustnessPresenter(context),
        ]
        self.tabs = QTabWidget(documentMode=True)
        for presenter in self._presenters:
            self.tabs.addTab(presenter.view, presenter.title)
        for signal in (
            context.playback.frame_changed,
            context.playback.hypothetical_changed,
            context.selection.run.changed,
            context.active_run.run_ended,
        ):
            signal.connect(self._refresh_visible_tab)
        self.tabs.currentChanged.connect(self._on_tab_changed)
        VisibilityWatcher(self.tabs, self).changed.connect(self._refresh_visible_tab)

    def get_tab[View: QWidget](self, tab_class: type[View]) -> View:
        """Return the tab widget that is an instance of `tab_class`."""
        return next(
            presenter.view
            for presenter in self._presenters
            if isinstance(presenter.view, tab_class)
        )

    def _on_tab_changed(self, index: int) -> None:
        self._presenters[index].invalidate_if_cancelled()
        self._refresh_visible_tab()

    def _refresh_visible_tab(self) -> None:
        if self.tabs.isVisible():
            self._presenters[self.tabs.currentIndex()].refresh()
