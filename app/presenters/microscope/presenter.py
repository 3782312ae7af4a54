"""The base classes of the Microscope's tab presenters."""

from collections.abc import Callable
from operator import is_
from typing import Any, ClassVar

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QLabel, QWidget

from antlab.app.jobs import analyses
from antlab.app.presenters.context import AppContext
from antlab.views.widgets.visibility import VisibilityWatcher


class TabPresenter[Tab: QWidget](QObject):
    """The presenter of one tab. A subclass defines `title` and `update_view`."""

    title: ClassVar[str]

    def __init__(self, context: AppContext, view: Tab) -> None:
        super().__init__(context)
        self.context = context
        self.view = view
        self._displayed_inputs: tuple[object, ...] | None = None
        self._is_cancelled = False
        self.is_visible = False
        VisibilityWatcher(view, self).changed.connect(self._set_visible)

    def _set_visible(self, is_visible: bool) -> None:
        self.is_visible = is_visible
        self.on_visibility_changed()

    def on_visibility_changed(self) -> None:
        """Handle a change of `is_visible`. Override it if the tab affects other panels."""

    def get_inputs(self) -> tuple[object, ...]:
        """Return the objects that the tab depends on, by default the selected controller.

        They are compared by identity.
        """
        return (self.context.selection.controllers.current,)

    @property
    def is_current(self) -> bool:
        """Whether the tab displays its current inputs. A hidden tab is not updated."""
        return self._displayed_inputs is not None and all(
            map(is_, self._displayed_inputs, self.get_inputs(), strict=False)
        )

    def update_view(self) -> None:
        """Fill the tab for new inputs."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Call `update_view` if the inputs have changed. Called for each frame while visible."""
        if not self.is_current:
            self._displayed_inputs = self.get_inputs()
            self.update_view()

    def invalidate_if_cancelled(self) -> None:
        """Make the next `refresh` restart a cancelled analysis. Called when the tab is selected."""
        if self._is_cancelled:
            self._displayed_inputs = None

    def submit_analysis(
        self,
        progress_label: str,
        analysis: Callable[..., Any],
        *arguments: Any,
        on_result: Callable[[Any], object],
        status_label: QLabel,
    ) -> None:
        """Run `analysis(*arguments, progress=…)` in a worker, cancelling any tab's analysis.

        The result is passed to `on_result`. An error or cancellation is shown in `status_label`.
        """

        def on_cancel() -> None:
            self._is_cancelled = True
            status_label.setText("Cancelled. Come back to this tab to start again.")

        text = status_label.text()
        self.context.analysis_worker.submit_job(
            "microscope",
            analyses.call_with_progress,
            analysis,
            *arguments,
            on_result=on_result,
            on_error=lambda error: status_label.setText(str(error)),
            on_cancel=on_cancel,
            progress_label=progress_label,
        )
        # Submitting may have cancelled this tab's previous analysis; undo that callback.
        self._is_cancelled = False
        status_label.setText(text)


class RunTabPresenter[Tab: QWidget](TabPresenter[Tab]):
    """The base of presenters whose input is the selected run, not one controller."""

    def get_inputs(self) -> tuple[object, ...]:
        """Return the entry and its run. A growing run is analysed once, and again when it ends."""
        entry = self.context.selection.run.entry
        with self.context.dialogs.report_errors():
            if entry:
                return entry, entry.run.generations > 0 if entry.is_growing else entry.run
        return None, None

    def submit_run_analysis(
        self,
        progress_label: str,
        analysis: Callable[..., Any],
        on_result: Callable[[Any], None],
        status_label: QLabel,
    ) -> None:
        """Call `on_result(None)` to clear the tab, then run `analysis` on the run's path."""
        entry = self.context.selection.run.entry
        on_result(None)
        if entry and entry.is_loaded and entry.run.generations:
            self.submit_analysis(
                progress_label, analysis, entry.path, on_result=on_result, status_label=status_label
            )
