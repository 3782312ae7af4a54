"""The settings form's banners: starting from a controller, and forking the active run."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QObject

from antlab.app.presenters.context import AppContext
from antlab.app.presenters.dialogs import CONTROLLER_OR_RUN_FILTER
from antlab.core.base.settings import START_FROM_KEY
from antlab.core.config.experiment import build_architecture, build_task
from antlab.core.config.kinds import resolve_classes
from antlab.core.config.labels import diff_configs, format_changes
from antlab.core.config.merging import apply_overrides
from antlab.core.config.raw_config import RawConfig
from antlab.core.config.start_controller import StartingController
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.evolution.forking import build_fork_experiment
from antlab.core.evolution.loading import load_controller, serialize_start_controller
from antlab.views.evolve.form import SettingsForm


def _accepts_start_controller(config: RawConfig) -> bool:
    """Return whether the task and architecture of `config` accept its starting controller.

    Errors in other sections of `config` are ignored.
    """
    with suppress(InputError):
        architecture = build_architecture(config, build_task(config))
        StartingController.parse(config[START_FROM_KEY]).convert_genome(architecture)
        return True
    return False


class SettingsActions(QObject):
    """The presenter that connects the form's two banners to the active run and the selection."""

    def __init__(
        self, context: AppContext, form: SettingsForm, load_config: Callable[[RawConfig, str], None]
    ) -> None:
        super().__init__(context)
        self._context = context
        self._form = form
        self._load_config = load_config
        self._submitted_config: RawConfig | None = None
        """The form's settings at the time the active run was submitted."""
        form.start_banner.accepted.connect(self._clear_start_controller)
        form.fork_banner.accepted.connect(self._fork_active_run)
        form.changed.connect(self._update_start_banner)
        context.active_run.run_submitted.connect(self._on_run_submitted)
        for signal in (form.changed, context.active_run.run_extended, context.active_run.run_ended):
            signal.connect(self._update_fork_banner)

    def start_from_selected(self) -> None:
        """Make the selected controller, with its lesions, the next run's starting controller."""
        controllers = self._context.selection.controllers
        title = controllers.title + ", changed" * bool(controllers.lesions)
        self._set_start_controller(controllers.exportable, title)

    def start_from_file(self) -> None:
        """Prompt for a controller or run file to use as the next run's starting controller."""
        dialogs = self._context.dialogs
        if path := dialogs.prompt_open_path("Start from", CONTROLLER_OR_RUN_FILTER):
            with dialogs.report_errors():
                self._set_start_controller(load_controller(path), path.name)

    def _set_start_controller(self, controller: Controller, title: str) -> None:
        """Start the next run from `controller`, keeping the form's compatible settings."""
        form = self._form
        controller_config = controller.settings
        start = {START_FROM_KEY: serialize_start_controller(controller, title)}
        if resolve_classes(form.config)[0].kind != controller.task.kind:
            self._load_config(controller_config | start, controller.task.kind)
            return
        candidates: list[RawConfig] = [{}, {"controller": controller_config["controller"]}]
        overrides = next(
            (
                candidate
                for candidate in candidates
                if _accepts_start_controller(apply_overrides(form.config, candidate | start))
            ),
            controller_config,
        )
        form.replace_base(
            apply_overrides(form.base, overrides | start), replaced_sections=overrides
        )

    def _clear_start_controller(self) -> None:
        self._form.replace_base(apply_overrides(self._form.base, {START_FROM_KEY: None}))

    def _update_start_banner(self) -> None:
        start = self._form.base.get(START_FROM_KEY)
        self._form.start_banner.show_text(f"Starts from {start['title']}." if start else "")

    def _on_run_submitted(self) -> None:
        """Record the form's settings, so that later edits can be detected."""
        experiment = self._form.experiment
        self._submitted_config = experiment.to_dict() if experiment else None
        self._update_fork_banner()

    def _find_edited_settings(self) -> dict[str, Any]:
        """Return the settings edited since the run was submitted that differ from the run's."""
        entry, experiment = self._context.active_run.entry, self._form.experiment
        if not (entry and experiment):
            return {}
        current_config = experiment.to_dict()
        edited = diff_configs(self._submitted_config or entry.run.settings, current_config)
        return {
            key: value
            for key, value in diff_configs(entry.run.settings, current_config).items()
            if key in edited
        }

    def _update_fork_banner(self) -> None:
        """Offer to fork the active run with the edited settings, or say why that is impossible."""
        entry, edits = self._context.active_run.entry, self._find_edited_settings()
        if not (entry and edits):
            self._form.fork_banner.show_text("")
            return
        try:
            build_fork_experiment(entry.run, entry.run.generations, edits)
        except InputError as error:
            self._form.fork_banner.show_text(f"This needs a new run. {error}", can_accept=False)
        else:
            text = (
                f"Go on from here with {format_changes(edits)}? {entry.path.stem} is kept as it is."
            )
            self._form.fork_banner.show_text(text)

    def _fork_active_run(self) -> None:
        """Fork the active run at its last generation, with the edited settings."""
        if entry := self._context.active_run.entry:
            with self._context.dialogs.report_errors():
                self._context.active_run.fork_run(entry, None, self._find_edited_settings())
