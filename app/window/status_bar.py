"""The status bar: the run's status, a compilation notice, and an analysis's progress."""

from pathlib import Path

from PySide6.QtWidgets import QProgressBar, QStatusBar

from antlab.app.jobs.client import JobProgress
from antlab.app.models.run_library import get_latest_validation_score
from antlab.app.presenters.context import AppContext
from antlab.views.widgets.common import Caption, ToolButton, make_label, set_properties

COMPILING_MESSAGE = "Compiling kernels for this machine. It takes some seconds, and happens once."
STATUS_LABELS = {
    "solved": "Reached its goal at",
    "stalled": "Reached a plateau at",
    "finished": "Finished at",
    "stopped": "Stopped at",
    "unfinished": "Unfinished, at",
}


class StatusBar(QStatusBar):
    """The status bar, which shows the active or selected run and the workers' progress."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(sizeGripEnabled=False)
        self._context = context
        self.run_label = Caption()
        self.compiling_label = make_label(COMPILING_MESSAGE, bold=True)
        self.progress_bar = set_properties(QProgressBar(), maximumWidth=260, maximumHeight=18)
        self.progress_label = make_label()
        self.cancel_button = ToolButton("Cancel", "Stop this analysis", self._cancel_analyses)
        self.cancel_button.setMaximumHeight(20)
        self.setMinimumHeight(24)
        self.setContentsMargins(6, 0, 6, 0)
        self.addWidget(self.run_label, 1)
        for widget in (
            self.compiling_label,
            self.progress_label,
            self.progress_bar,
            self.cancel_button,
        ):
            self.addPermanentWidget(widget)
            widget.hide()
        for worker in context.workers:
            worker.changed.connect(self._show_job_progress)
        for signal in (
            context.active_run.changed,
            context.selection.run.changed,
            context.library.run_extended,
        ):
            signal.connect(self._show_run_status)
        self._show_run_status()

    def show_saved_path(self, path: Path) -> None:
        """Show for five seconds that `path` was saved."""
        self.showMessage(f"Saved {path}", 5000)

    def _cancel_analyses(self) -> None:
        """Cancel any population replay, and every job of the analysis worker."""
        self._context.population_loader.cancel_replay()
        self._context.analysis_worker.cancel_all()

    def _show_job_progress(self) -> None:
        self.compiling_label.setVisible(
            any(worker.is_compiling for worker in self._context.workers)
        )
        # Most replays in the evolution worker are brief, so show one only once it reports progress.
        replay_progress = self._context.evolution_worker.progress
        fallback = replay_progress if replay_progress and replay_progress.total else JobProgress("")
        text, done, total = self._context.analysis_worker.progress or fallback
        self.progress_label.setText(text)
        self.progress_bar.setRange(0, max(total, 1))
        self.progress_bar.setValue(done)
        for widget in (self.progress_label, self.progress_bar, self.cancel_button):
            widget.setVisible(bool(text))

    def _show_run_status(self) -> None:
        """Show the generation, rate and score of the active run, or else of the selected run."""
        active_run = self._context.active_run
        entry = active_run.entry or self._context.selection.run.entry
        if not entry or (active_run.is_busy and not active_run.entry):
            self.run_label.setText(
                "Getting ready…"
                if active_run.is_busy
                else f"Runs are saved in the folder {self._context.library.directory.name}"
            )
            return
        metadata = entry.run.metadata
        validation_score = get_latest_validation_score(entry.run)
        unit = entry.run.score_unit
        parts = [
            entry.path.stem,
            f"{'Paused at' if active_run.is_paused else 'At'} generation {entry.run.generations:,}",
        ]
        if not entry.is_live:
            parts[1] = (
                f"{STATUS_LABELS[metadata.status]} generation "
                f"{entry.run.generations:,}, after {metadata.seconds:.1f} s"
            )
        elif active_run.measured_rate and not active_run.is_paused:
            parts.append(f"{active_run.measured_rate:,.0f} generations/s")
        if metadata.test and not entry.is_live:
            score, solved_fraction = metadata.test
            solved_text = f", {solved_fraction:.1%} of boards solved" if unit.has_goal else ""
            parts.append(f"champion's test score {unit.format_score(score)}{solved_text}")
        elif validation_score is not None:
            parts.append(f"validation {unit.format_score(validation_score)}")
        self.run_label.setText(
            " · ".join([*parts, "saving as it goes" if entry.is_live else "saved"])
        )
