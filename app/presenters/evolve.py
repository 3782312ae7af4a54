"""The presenter of the settings form and the guide, with the run commands."""

import secrets
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QTabWidget, QWidget

from antlab.app.models.active_run import RATE_LIMITS
from antlab.app.presenters.context import AppContext
from antlab.app.presenters.settings_actions import SettingsActions
from antlab.core.config.guides import load_guides
from antlab.core.config.kinds import resolve_classes, resolve_task_id
from antlab.core.config.presets import DEFAULT_PRESET, create_preset_config
from antlab.core.config.raw_config import RawConfig
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.views.evolve.form import SettingsForm
from antlab.views.evolve.guide import GuidePage
from antlab.views.evolve.rate_limit import RateLimitControl
from antlab.views.widgets.common import ComboBox


def _matches_preset(controller: Controller, preset: RawConfig) -> bool:
    """Return whether `controller` has the same task and controller kind as `preset`."""
    actual, expected = (
        (resolve_task_id(config), resolve_classes(config)[1])
        for config in (controller.settings, preset)
    )
    return actual == expected


class EvolvePresenter(QObject):
    """The presenter that starts runs from the form, and holds the Guide and Curves tabs."""

    def __init__(self, context: AppContext, curves_panel: QWidget) -> None:
        super().__init__(context)
        self._context = context
        self._curves_panel = curves_panel
        self.form = SettingsForm()
        self.settings_actions = SettingsActions(context, self.form, self.load_config)
        self.rate_limit_control = RateLimitControl(RATE_LIMITS, context.active_run.rate_limit)
        self.rate_limit_control.rate_selected.connect(self._set_rate_limit)
        self.guide = GuidePage()
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.guide, "Guide")
        self.tabs.addTab(curves_panel, "Curves")
        self.preset_selector = ComboBox()
        self.preset_selector.set_options(
            {name: guide.title for name, guide in load_guides().items()}
        )
        self.preset_selector.setToolTip(
            "Start the form from a preset, and watch its bundled champion"
        )
        self.preset_selector.setPlaceholderText("own settings")
        self.load_config(create_preset_config(DEFAULT_PRESET), DEFAULT_PRESET)
        context.evolution_worker.failed.connect(self._show_setting_error)
        context.selection.request_changed.connect(self._show_guide)
        context.selection.run.entry_changed.connect(self._on_entry_changed)

    def show_guide_tab(self) -> None:
        """Make Guide the current tab."""
        self.tabs.setCurrentWidget(self.guide)

    def show_curves_tab(self) -> None:
        """Make Curves the current tab."""
        self.tabs.setCurrentWidget(self._curves_panel)

    def load_config(
        self, config: RawConfig, name: str, overrides: Mapping[str, Any] | None = None
    ) -> None:
        """Reset the form to `config` with `overrides`. New run files are named after `name`."""
        self.run_name_stem = name
        self.preset_selector.set_value(name)
        self.form.load_config(config, overrides)
        self._show_guide()

    def start_or_continue_run(self) -> None:
        """Continue the active run if it is paused, else start a run with the form's settings."""
        if self._context.active_run.is_paused:
            self._context.active_run.set_paused(False)
        else:
            self.start_run()

    def start_run(self, is_paused: bool = False) -> None:
        """Start a run with the form's settings, stopping any active run.

        If `is_paused`, the run pauses after one generation.
        """
        with self._context.dialogs.report_errors():
            if not self.form.experiment:
                raise self.form.error or InputError("The form's settings are incomplete.")
            changed_kinds = [
                value for key, value in self.form.changes.items() if key.endswith(".kind")
            ]
            self._context.active_run.start_run(
                self.form.experiment, "-".join([self.run_name_stem[:60], *changed_kinds]), is_paused
            )

    def start_run_with_new_seed(self) -> None:
        """Set a random seed in the form, and start a run."""
        self.form.set_setting("seed", secrets.randbelow(1_000_000))
        self.start_run()

    def step_generation(self) -> None:
        """Evolve one generation of the active run, or of a new run if there is none."""
        if self._context.active_run.is_busy:
            self._context.active_run.step_generation()
        else:
            self.start_run(is_paused=True)

    def _on_entry_changed(self) -> None:
        self.tabs.setCurrentWidget(
            self._curves_panel if self._context.selection.run.entry else self.guide
        )

    def _show_guide(self) -> None:
        """Describe the selected task and controller, with the preset's tips if they apply."""
        controller = self._context.selection.controllers.base
        paragraphs = [
            ("The task", controller.task.about),
            ("The brain", controller.architecture.about),
        ]
        name = self.preset_selector.get_value()
        if name and _matches_preset(controller, create_preset_config(name)):
            paragraphs += [
                ("Notice", load_guides()[name].notice),
                ("Try", load_guides()[name].suggestion),
            ]
        self.guide.show_paragraphs(paragraphs)

    def _set_rate_limit(self, rate_limit: float) -> None:
        """Apply `rate_limit`, in generations per second, and store it in the preferences."""
        self._context.active_run.set_rate_limit(rate_limit)
        self._context.preferences.setValue("pace", str(rate_limit))

    def _show_setting_error(self, error: BaseException) -> None:
        """Show `error` in the form if it names one of the form's keys."""
        if isinstance(error, InputError) and any(
            key in self.form.setting_rows for key in error.keys
        ):
            self.form.show_error(error)
