"""The File menu's commands for opening and saving files."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog

from antlab.app.jobs.opening_episode import format_champion_title
from antlab.app.models.unsaved_edits import LesionEdit
from antlab.app.presenters.context import AppContext
from antlab.app.presenters.evolve import EvolvePresenter
from antlab.app.presenters.study import StudyPresenter
from antlab.core.base.settings import normalize_config
from antlab.core.config.experiment import build_experiment
from antlab.core.config.presets import create_preset_config, load_preset, presets
from antlab.core.errors import InputError, prefix_errors
from antlab.core.evolution.loading import load_bundled_champion, load_config, load_controller
from antlab.core.export.dispatch import export
from antlab.core.storage.board_file import read_board
from antlab.core.storage.experiment_file import format_experiment
from antlab.core.storage.run_copy import copy_run
from antlab.core.studies.manifest import MANIFEST_FILE_NAME
from antlab.core.tasks.custom.loading import load_task_sections
from antlab.core.utils.files import is_run_file, read_toml, write_text

MAX_RECENT_FILES = 8


class FileCommands(QObject):
    """The commands of the File menu."""

    workspace_requested = Signal(str)
    saved = Signal(object)

    def __init__(
        self,
        context: AppContext,
        evolve_presenter: EvolvePresenter,
        study_presenter: StudyPresenter,
    ) -> None:
        super().__init__(context)
        self._context = context
        self._evolve_presenter = evolve_presenter
        self._study_presenter = study_presenter
        evolve_presenter.preset_selector.activated.connect(
            lambda: self.load_preset(evolve_presenter.preset_selector.get_value())
        )
        study_presenter.open_run_requested.connect(self.open_file)
        study_presenter.open_requested.connect(self.prompt_open_file)

    @property
    def recent_paths(self) -> list[str]:
        """The recently opened files, newest first."""
        return list(self._context.preferences.value("recent", [], list) or [])  # type: ignore[call-overload]

    def load_preset(self, name: str) -> None:
        """Fill the form from preset `name`, and play its bundled champion."""
        self._evolve_presenter.load_config(create_preset_config(name), name)
        with self._context.dialogs.report_errors():  # the task may need an optional dependency
            self._play_bundled_champion(name)
        self._evolve_presenter.show_guide_tab()

    def prompt_open_file(self) -> None:
        """Prompt for a run, study, experiment, controller or board file, and open it."""
        if path := self._context.dialogs.prompt_open_path(
            "Open", "antlab files (*.antlab *.toml *.json);;All files (*)"
        ):
            self.open_file(path)

    def open_file(self, path: Path) -> None:
        """Open the run, study, experiment, controller or board at `path`, in its workspace."""
        with self._context.dialogs.report_errors():
            self.workspace_requested.emit(
                self._load_file(path.parent if path.name == MANIFEST_FILE_NAME else path)
            )
            other_paths = [name for name in self.recent_paths if name != str(path.resolve())]
            self._context.preferences.setValue(
                "recent", [str(path.resolve()), *other_paths][:MAX_RECENT_FILES]
            )

    def prompt_load_task(self) -> None:
        """Prompt for a task file, execute it, and put its first task in the form."""
        if path := self._context.dialogs.prompt_open_path(
            "Run a task file (it is a program: open only one that you trust)", "Python (*.py)"
        ):
            with self._context.dialogs.report_errors():
                name, section = next(iter(load_task_sections(path).items()))
                self._evolve_presenter.load_config({"task": section}, name)

    def prompt_runs_directory(self) -> None:
        """Prompt for the runs directory, use it, and store it in the preferences."""
        if name := QFileDialog.getExistingDirectory(
            self._context.dialogs.window, "Save runs in", str(self._context.library.directory)
        ):
            self._context.preferences.setValue("folder", name)
            self._context.library.set_directory(Path(name))

    def save_settings(self) -> None:
        """Prompt for a path, and save the form's settings as an experiment file."""
        with self._context.dialogs.report_errors():
            experiment = build_experiment(self._evolve_presenter.form.config)
            if path := self._context.dialogs.prompt_save_path(
                "Save the settings", "experiment.toml", "Experiment (*.toml)"
            ):
                write_text(path, format_experiment(experiment), force=True)
                self.saved.emit(path)

    def save_run_copy(self) -> None:
        """Prompt for a path, and copy the selected run there, even while it evolves."""
        with self._context.dialogs.report_errors():
            source = self._context.selection.run.require_entry().path
            if (
                path := self._context.dialogs.prompt_save_path(
                    "Save a copy of the run", source.name, "Run (*.antlab)"
                )
            ) and path.resolve() != source:
                copy_run(source, None, path, force=True)
                self.saved.emit(path)

    def save_unsaved_edits(self) -> bool:
        """Write every unsaved edit to the runs directory, and return whether all were saved."""
        context = self._context
        with context.dialogs.report_errors():
            for edit in context.selection.unsaved_edits:
                stem_and_suffix = (
                    ("lesioned", ".json") if isinstance(edit, LesionEdit) else ("board", ".toml")
                )
                export(edit.content, context.library.reserve_path(*stem_and_suffix))
                context.selection.edit_store.mark_saved(edit.content)
        return not context.selection.unsaved_edits

    def _play_bundled_champion(self, preset: str) -> None:
        self._context.selection.select_controller(
            load_bundled_champion(preset), format_champion_title(preset)
        )
        self._context.selection.run.set_following(True)
        self._context.playback.set_playing(True)

    def _load_file(self, path: Path) -> str:
        """Load `path` according to its type, and return the name of the workspace that shows it."""
        context = self._context
        selection = self._context.selection
        if is_run_file(path):
            selection.select_run(context.library.open_run(path))
        elif path.suffix.lower() == ".json":
            selection.select_controller(load_controller(path), path.name)
        elif path.suffix.lower() == ".py":
            raise InputError(
                f"{path} is a Python file, which Open does not execute. "
                "To run it as a task, use File ▸ Load task file."
            )
        else:
            with prefix_errors(path):
                keys = {"study": None} if path.is_dir() else normalize_config(read_toml(path))
            if "study" in keys:
                self._study_presenter.open_study(path)
                return "Studies"
            if "grid" in keys:
                self._open_board(path)
                return "Inspect"
            config = load_config(path)
            with prefix_errors(path):
                build_experiment(config)
            self._evolve_presenter.load_config(config, path.stem)
        context.playback.set_playing(True)
        return "Watch"

    def _open_board(self, path: Path) -> None:
        """Play the board at `path` with the selected controller, or else a bundled champion.

        The first controller whose task accepts the board is used. Raise `InputError` if none does.
        """
        selection = self._context.selection
        board = read_board(path)
        errors = []
        matching_presets = (
            name for name in presets() if load_preset(name)["task"]["kind"] == board.task
        )
        for name in ("", *matching_presets):
            try:
                (
                    load_bundled_champion(name) if name else selection.controllers.current
                ).task.check_board(board)
            except InputError as error:
                errors.append(error)
                continue
            with selection.batch_changes():
                if name:
                    self._play_bundled_champion(name)
                selection.boards.select_saved(board)
            self._context.playback.set_playing(True)
            return
        raise InputError(f"{path}: {errors[min(1, len(errors) - 1)]}")
