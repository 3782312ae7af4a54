"""The presenter of the Runs panel, with the commands for a stored run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QInputDialog

from antlab.app.models.run_library import RunEntry, get_latest_validation_score
from antlab.app.presenters.context import AppContext
from antlab.core.config.raw_config import RawConfig
from antlab.core.errors import InputError
from antlab.views.evolve.runs import RunList, RunListEntry


def _require_not_live(entry: RunEntry) -> None:
    """Raise `InputError` if this window is evolving `entry`."""
    if entry.is_live:
        raise InputError(f"The run {entry.path.stem} is still evolving. Stop it first.")


def _build_row(entry: RunEntry) -> RunListEntry:
    """Return the list's row for `entry`, without loading its run."""
    score, unit = entry.listed_score, entry.listed_unit
    tooltip_lines = [str(entry.path)]
    if entry.is_loaded:
        run = entry.run
        test = None if entry.is_live else run.metadata.test
        score = test[0] if test else get_latest_validation_score(run)
        unit = run.score_unit
        unit_text = f", in {unit.name}" if unit.name else ""
        tooltip_lines += [
            f"{run.generations:,} generations; its {'test' if test else 'validation'} "
            f"score is shown{unit_text}",
            run.metadata.note,
        ]
    return RunListEntry(
        path=entry.path,
        score_text="" if score is None else unit.format_number(score),
        byte_count=entry.file_size,
        tooltip="\n".join(filter(None, tooltip_lines)),
        is_overlaid=entry.is_overlaid,
    )


class RunListPresenter(QObject):
    """The presenter that lists the library's runs, and selects, resumes, renames or trashes one."""

    def __init__(self, context: AppContext, load_config: Callable[[RawConfig, str], None]) -> None:
        """`load_config(config, name)` must put a run's settings in the form."""
        super().__init__(context)
        self._context = context
        self._load_config = load_config
        self.panel = panel = RunList()
        panel.run_selected.connect(self._on_run_selected)
        panel.overlay_toggled.connect(self._set_overlaid)
        panel.directory_requested.connect(self._open_runs_directory)
        for signal, command in (
            (panel.resume_requested, self._prompt_resume),
            (panel.copy_settings_requested, self._copy_settings_to_form),
            (panel.rename_requested, self._prompt_rename),
            (panel.edit_note_requested, self._prompt_note),
            (panel.trash_requested, self._trash_run),
        ):
            signal.connect(partial(self._apply_to_run, command))
        for signal in (context.library.changed, context.selection.run.entry_changed):
            signal.connect(self._show_runs)
        self._show_runs()

    def _show_runs(self) -> None:
        selected = self._context.selection.run.entry
        rows = [_build_row(entry) for entry in self._context.library.entries]
        self.panel.show_runs(rows, selected.path if selected else None)

    def _on_run_selected(self, path: Path) -> None:
        with self._context.dialogs.report_errors():
            self._context.commands.play_run(self._context.library.open_run(path))

    def _set_overlaid(self, path: Path, is_overlaid: bool) -> None:
        """Add the run at `path` to the curves' overlays, or remove it."""
        with self._context.dialogs.report_errors():
            self._context.library.open_run(path).is_overlaid = is_overlaid
        self._context.library.changed.emit()

    def _open_runs_directory(self) -> None:
        """Open the runs directory in the system's file manager, creating it if needed."""
        with self._context.dialogs.report_errors():
            self._context.library.directory.mkdir(parents=True, exist_ok=True)
            QDesktopServices.openUrl(QUrl.fromLocalFile(self._context.library.directory))

    def _apply_to_run(self, command: Callable[[RunEntry], None], path: Path) -> None:
        """Call `command` with the entry for `path`, report any error, and refresh the list."""
        if entry := self._context.library.find_entry(path):
            with self._context.dialogs.report_errors():
                command(entry)
            self._show_runs()

    def _copy_settings_to_form(self, entry: RunEntry) -> None:
        name = entry.path.stem.rstrip("-0123456789") or "run"
        self._load_config(entry.run.experiment.to_dict(), name)

    def _prompt_resume(self, entry: RunEntry) -> None:
        """Prompt for a total number of generations, and resume `entry`."""
        _require_not_live(entry)
        generation_count = entry.run.generations
        total = entry.run.settings["evolution"]["generations"]
        total, is_accepted = QInputDialog.getInt(
            self._context.dialogs.window,
            "Resume",
            f"It has {generation_count:,} generations. Go on to:",
            total if generation_count < total else 2 * total,
            generation_count + 1,
            10_000_000,
        )
        if is_accepted:
            self._context.active_run.resume_run(entry, total)

    def _prompt_rename(self, entry: RunEntry) -> None:
        """Prompt for a name, and rename the file of `entry`."""
        _require_not_live(entry)
        name, is_accepted = QInputDialog.getText(
            self._context.dialogs.window, "Rename", "Name:", text=entry.path.stem
        )
        if is_accepted:
            self._context.library.rename_run(entry, name)

    def _prompt_note(self, entry: RunEntry) -> None:
        """Prompt for a note, and store it in the file of `entry`."""
        note, is_accepted = QInputDialog.getMultiLineText(
            self._context.dialogs.window, "Note", "Kept in the run's file:", entry.run.metadata.note
        )
        if is_accepted:
            entry.run.set_note(note)

    def _trash_run(self, entry: RunEntry) -> None:
        """Move the file of `entry` to the trash. If selected, its controller stays selected."""
        _require_not_live(entry)
        selection = self._context.selection
        self._context.library.trash_run(entry)
        if selection.run.entry is entry:
            selection.select_controller(selection.controllers.base, selection.controllers.title)
