"""The presenter of the Studies workspace."""

import glob
import hashlib
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices

from antlab.app.jobs import analyses
from antlab.app.presenters.context import AppContext
from antlab.core.errors import InputError, capture_warnings
from antlab.core.studies.aggregation import summarise_study
from antlab.core.studies.claims import Claim
from antlab.core.studies.directory import contains_study, load_stored_study
from antlab.core.studies.plan import Study, bundled_studies, get_bundled_study_path, load_study
from antlab.core.studies.runner import StudyEstimate, StudyProgress, estimate_study
from antlab.core.studies.summary import Summary, bundled_summary
from antlab.core.utils.formatting import format_count
from antlab.views.evolve.form import SettingsForm
from antlab.views.studies.builder import FORM_SOURCE, StudyBuilder
from antlab.views.studies.results import StudyResults
from antlab.views.widgets.visibility import VisibilityWatcher

CHANNEL = "study"
MAX_RECENT_STUDIES = 8


class StudyPresenter(QObject):
    """The presenter that plans and runs the selected study, and shows its results."""

    open_run_requested = Signal(object)
    """Emitted with the path of a study's run that the user wants to open."""
    open_requested = Signal()
    saved = Signal(object)

    def __init__(self, context: AppContext, form: SettingsForm) -> None:
        super().__init__(context)
        self._context = context
        self._form = form
        self.builder = StudyBuilder(bundled_studies())
        self.results = StudyResults()
        self.plan: Study | None = None
        self.directory: Path | None = None
        """The directory of the study whose results are shown, if it has one."""
        self._opened_studies: dict[str, tuple[Study, Path | None]] = {}
        self._recent_paths: list[str] = []
        self._file_seed_count: int | None = None
        self._custom_seed_count = self.builder.seed_spin_box.value()
        self._claims: list[Claim] = []
        self._replan_timer = QTimer(self, singleShot=True, interval=200)
        self._replan_timer.timeout.connect(self.update_plan)
        self.builder.source_combo_box.activated.connect(self.show_selected_study)
        self.builder.run_requested.connect(self._start_study)
        self.builder.stop_requested.connect(partial(context.study_worker.cancel, CHANNEL))
        self.builder.estimate_requested.connect(self._request_estimate)
        self.builder.open_requested.connect(self.open_requested)
        for signal in (self.builder.changed, form.changed):
            signal.connect(self._replan_timer.start)
        self.results.run_selected.connect(
            lambda file: self.directory and self.open_run_requested.emit(self.directory / file)
        )
        self.results.report_requested.connect(self._write_report)
        VisibilityWatcher(self.builder, self).changed.connect(self._update_form_enabled)
        self.show_selected_study()

    def _update_form_enabled(self) -> None:
        """Disable the form while the builder shows a study that has its own settings."""
        self._form.setEnabled(
            not self.builder.isVisible() or self.builder.source_combo_box.get_value() == FORM_SOURCE
        )

    @property
    def _is_running(self) -> bool:
        return self._context.study_worker.is_busy(CHANNEL)

    @property
    def recent_paths(self) -> list[str]:
        """The files and directories of recently opened or run studies, oldest first."""
        return self._recent_paths[-MAX_RECENT_STUDIES:]

    def open_study(self, path: Path) -> None:
        """Select the study file or directory `path`. Raise `InputError` if one is running."""
        if self._is_running:
            raise InputError(f"Cannot open {path} while a study is running. Stop that study first.")
        name = str(path.resolve())
        self._read_study(name, path)
        self._add_recent_path(name)
        self.builder.source_combo_box.set_value(name)
        self.show_selected_study()

    def restore_recent_studies(self, paths: list[str], selected: str) -> None:
        """List the existing `paths` without reading them, and select the study `selected`."""
        for name in paths:
            if Path(name).exists():
                self._add_recent_path(name)
        if selected in self._recent_paths:
            self.open_study(Path(selected))
        elif selected in bundled_studies():
            self.builder.source_combo_box.set_value(selected)
            self.show_selected_study()

    def show_selected_study(self) -> None:
        """Show the existing results and the plan of the study selected in the builder."""
        builder = self.builder
        if self._file_seed_count is None:
            self._custom_seed_count = builder.seed_spin_box.value()
        name = builder.source_combo_box.get_value()
        if name in self._recent_paths and name not in self._opened_studies:
            with self._context.dialogs.report_errors():
                builder.source_combo_box.set_value(FORM_SOURCE)  # the fallback if reading fails
                self._read_study(name, Path(name))
                builder.source_combo_box.set_value(name)
            name = builder.source_combo_box.get_value()
        self.directory = self._opened_studies[name][1] if name in self._opened_studies else None
        table = None if name == FORM_SOURCE else self._load_selected_study()[0].table
        self._file_seed_count = table.seeds if table else None
        self._claims = table.claims if table else []
        builder.seed_spin_box.setValue(self._file_seed_count or self._custom_seed_count)
        summary = bundled_summary(name) if name in bundled_studies() else None
        title = (
            f"{summary.title}: our {format_count(summary.finished_count, 'run')}, "
            "bundled with antlab"
            if summary
            else "Results appear here as runs finish"
        )
        self._update_form_enabled()
        self._context.analysis_worker.cancel(CHANNEL)
        self.results.show_summary(summary, title, False, self._claims)
        if self.directory:
            job = analyses.call_without_progress, summarise_study, self.directory
            self._context.analysis_worker.submit_job(
                CHANNEL, *job, on_result=self._on_study_update, progress_label="Reading the study"
            )
        self.update_plan()

    def _read_study(self, name: str, path: Path) -> None:
        """Read the study file or directory at `path`, and cache it under `name`."""
        directory = path if path.is_dir() else None
        with capture_warnings(lambda _: None):  # `update_plan` shows the warnings
            self._opened_studies[name] = (
                load_stored_study(path) if directory else load_study(path),
                directory,
            )

    def _add_recent_path(self, path: str) -> None:
        """Make `path` the most recent study, and update the builder's list."""
        self._recent_paths = [
            *(recent_path for recent_path in self._recent_paths if recent_path != path),
            path,
        ]
        labels = {
            recent_path: f"{Path(recent_path).name}, in {Path(recent_path).parent}"
            for recent_path in self._recent_paths
        }
        self.builder.source_combo_box.set_options(
            {FORM_SOURCE: FORM_SOURCE, **bundled_studies(), **labels}
        )

    def update_plan(self, notice: str = "") -> None:
        """Rebuild `plan` from the builder, and show its size followed by `notice`, or its error."""
        self.builder.set_available_settings(
            {
                key: field.description
                for key, field in self._form.setting_rows.items()
                if key != "seed"
            }
        )
        seed_count = self.builder.seed_spin_box.value()
        try:
            # An explicit count also overrides the arms' counts, so pass None if it is unchanged.
            self.plan, notices = self._load_selected_study(
                None if seed_count == self._file_seed_count else seed_count
            )
            if any(condition.seed_count != seed_count for condition in self.plan.conditions):
                notices.insert(0, "Some arms have a number of seeds of their own.")
            size = (
                format_count(len(self.plan.conditions), "condition"),
                format_count(self.plan.run_count, "run"),
            )
            text = f"To run it: {', '.join(size)}. {notice}"
            text = "\n\n".join([text, " ".join(notices)]).strip()
        except InputError as error:
            self.plan = None
            text = str(error)
        name = self.builder.source_combo_box.get_value()
        description = self.plan.table.title if self.plan else ""
        description += f" ({name})" * (name in bundled_studies())
        if self.plan and name != FORM_SOURCE:
            description = f"{description}. It has its own settings, not the form's.".removeprefix(
                ". "
            )
        self.builder.show_plan(
            description or "Every combination is run with each seed.",
            text,
            bool(self.plan),
            self._is_running,
        )

    def _load_selected_study(self, seed_count: int | None = None) -> tuple[Study, list[str]]:
        """Return the selected study and its warnings. `seed_count` overrides its seeds."""
        name = self.builder.source_combo_box.get_value()
        notices = list[str]()
        source: Any
        if name == FORM_SOURCE:
            source = self._form.config | {"study": {"vary": self.builder.vary_table}}
        else:
            source = (
                self._opened_studies[name][0]
                if name in self._opened_studies
                else get_bundled_study_path(name)
            )
        with capture_warnings(notices.append):
            return load_study(source, seed_count), notices

    def _resolve_directory(self, plan: Study) -> Path:
        """Return the output directory for `plan`, which does not depend on its number of seeds."""
        name = self.builder.source_combo_box.get_value()
        if name in self._opened_studies and (directory := self._opened_studies[name][1]):
            return directory
        content = repr(
            [(condition.name, condition.experiment.to_dict()) for condition in plan.conditions]
        )
        stem = "study" if name == FORM_SOURCE else Path(name).stem
        runs_directory = self._context.library.directory
        # A setting added in a later version changes the hash, so compare contents first.
        matches = (
            candidate
            for candidate in sorted(runs_directory.glob(f"{glob.escape(stem)}-*"))
            if contains_study(candidate, plan)
        )
        return next(
            matches, runs_directory / f"{stem}-{hashlib.sha256(content.encode()).hexdigest()[:6]}"
        )

    def _start_study(self) -> None:
        self.update_plan()
        if not self.plan:
            return
        self.directory = self._resolve_directory(self.plan)
        self._claims = self.plan.table.claims
        self._add_recent_path(str(self.directory.resolve()))
        self.results.show_summary(None, str(self.directory), True)
        self.results.show_progress(StudyProgress(0, 0, self.plan.run_count, None))
        job = (
            analyses.stream_study,
            self.plan,
            self.directory,
            self._context.active_run.thread_count,
        )
        self._context.study_worker.submit_stream(
            CHANNEL, *job, on_update=self._on_study_update, on_end=self._on_study_ended
        )
        self.update_plan()

    def _request_estimate(self) -> None:
        """Estimate the study's duration and disk use from a pilot run in a worker."""
        self.update_plan()
        if self.plan:
            job = (
                analyses.call_without_progress,
                estimate_study,
                self.plan,
                self._resolve_directory(self.plan),
            )
            self._context.analysis_worker.submit_job(
                CHANNEL, *job, on_result=self._on_estimate_received, progress_label="Timing a pilot"
            )

    def _on_estimate_received(self, estimate: StudyEstimate) -> None:
        self.update_plan(estimate.description)

    def _on_study_update(self, message: StudyProgress | Summary) -> None:
        if isinstance(message, StudyProgress):
            self.results.show_progress(message)
        elif self.directory:
            self.results.show_summary(
                message,
                f"{message.title}: {message.finished_count:,} of {message.planned:,} runs, "
                f"in {self.directory}",
                True,
                self._claims,
            )

    def _on_study_ended(self) -> None:
        self.results.show_progress(None)
        self.update_plan()

    def _write_report(self) -> None:
        """Write the study's report in a worker, and open it in the browser."""

        def open_report(path: Path) -> None:
            # Some systems report success even though they have no browser.
            self.results.show_notice(
                f"The report is {path}. If no browser opens, open that yourself."
            )
            self.saved.emit(path)
            QDesktopServices.openUrl(QUrl.fromLocalFile(path))

        job = analyses.write_study_report, self.directory
        self._context.analysis_worker.submit_job(
            "report", *job, on_result=open_report, progress_label="Writing the report"
        )
