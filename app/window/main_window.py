"""The main window."""

from functools import partial

from PySide6.QtCore import QByteArray, QEvent, QSettings, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QApplication, QMainWindow, QMessageBox, QWidget

from antlab.app.jobs import episodes
from antlab.app.models.unsaved_edits import UnsavedEdit
from antlab.app.presenters.context import AppContext
from antlab.app.presenters.curves import CurvesPresenter
from antlab.app.presenters.details import DetailsPresenter
from antlab.app.presenters.evolve import EvolvePresenter
from antlab.app.presenters.microscope import MicroscopePresenter
from antlab.app.presenters.neuron import NeuronPresenter
from antlab.app.presenters.run_list import RunListPresenter
from antlab.app.presenters.study import StudyPresenter
from antlab.app.presenters.watch import WatchPresenter
from antlab.app.window.docks import DockManager
from antlab.app.window.documents import FileCommands
from antlab.app.window.exports import ExportCommands
from antlab.app.window.menus import Menus, WindowCommands
from antlab.app.window.status_bar import StatusBar
from antlab.app.window.window_state import restore_window_state, save_window_state
from antlab.core.config.experiment import build_experiment
from antlab.core.utils.formatting import format_brief
from antlab.resources import MANUAL_DIRECTORY, RESOURCE_DIRECTORY
from antlab.views.inspect.editor import EditorTab
from antlab.views.inspect.lesions import LesionsTab
from antlab.views.manual import ManualPanel
from antlab.views.widgets.common import set_properties
from antlab.views.widgets.style import apply_scheme, apply_text_size

MAX_LISTED_EDITS = 8
SMALL_SCREEN_HEIGHT = 620  # logical pixels; 1080p at scale 2 is below this
TEXT_SCALES = (0.75, 0.85, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)


class MainWindow(QMainWindow):
    """The top-level window, which creates the context, presenters, docks and menus."""

    def __init__(self, preferences: QSettings, use_opengl: bool = True) -> None:
        super().__init__()
        set_properties(self, windowTitle="antlab")
        self.setWindowIcon(QIcon(str(RESOURCE_DIRECTORY / "icons" / "antlab.svg")))
        self._should_confirm_close = True
        self._shows_population = {"Watch": True}
        """Whether the World panel shows the whole population, by workspace."""
        self.context = context = AppContext(self, preferences)
        self.set_colour_scheme(str(preferences.value("scheme", "system")))
        apply_text_size(self._get_text_scale())
        self.watch_presenter = WatchPresenter(context, use_opengl)
        self.curves_presenter = CurvesPresenter(context)
        self.evolve_presenter = EvolvePresenter(context, self.curves_presenter.panel)
        self.run_list_presenter = RunListPresenter(context, self.evolve_presenter.load_config)
        self.details_presenter = DetailsPresenter(
            context,
            self.watch_presenter.why_panel,
            NeuronPresenter(context, self.watch_presenter).card,
        )
        self.microscope_presenter = MicroscopePresenter(
            context, NeuronPresenter(context, self.watch_presenter).card
        )
        self.study_presenter = StudyPresenter(context, self.evolve_presenter.form)
        self.file_commands = FileCommands(context, self.evolve_presenter, self.study_presenter)
        self.export_commands = ExportCommands(context, self.watch_presenter, self.curves_presenter)
        self.manual = ManualPanel(MANUAL_DIRECTORY)
        self.status_bar = StatusBar(context)
        self.panels: dict[str, QWidget] = {
            "Settings": self.evolve_presenter.form,
            "Runs": self.run_list_presenter.panel,
            "World": self.watch_presenter.world_panel,
            "Controller": self.watch_presenter.network_panel,
            "Evolution": self.evolve_presenter.tabs,
            "Details": self.details_presenter.tabs,
            "Microscope": self.microscope_presenter.tabs,
            "Study": self.study_presenter.builder,
            "Results": self.study_presenter.results,
            "Manual": self.manual,
        }
        self.dock_manager = DockManager(self, self.panels, preferences)
        commands = WindowCommands(
            switch_workspace=self.switch_workspace,
            set_colour_scheme=self.set_colour_scheme,
            adjust_text_scale=self.adjust_text_scale,
            show_manual=self.show_manual,
            apply_form_task_settings=self.apply_form_task_settings,
            undo_edit=self.undo_edit,
            request_close=self.request_close,
        )
        self.menus = Menus(
            window=self,
            commands=commands,
            context=context,
            evolve_presenter=self.evolve_presenter,
            file_commands=self.file_commands,
            export_commands=self.export_commands,
            dock_manager=self.dock_manager,
        )
        self.setStatusBar(self.status_bar)
        self.file_commands.workspace_requested.connect(self.switch_workspace)
        for emitter in (self.file_commands, self.export_commands, self.study_presenter):
            emitter.saved.connect(self.status_bar.show_saved_path)
        self.watch_presenter.network_panel.unit_selected.connect(self._on_unit_picked)
        self.run_list_presenter.panel.overlay_toggled.connect(self.evolve_presenter.show_curves_tab)
        QApplication.styleHints().colorSchemeChanged.connect(self._on_system_scheme_changed)
        geometry = preferences.value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            screen_size = self.screen().availableSize()
            self.resize(min(screen_size.width(), 1500), min(screen_size.height(), 900))
        self.switch_workspace(
            restore_window_state(context, self.evolve_presenter, self.study_presenter) or "Watch"
        )
        QTimer.singleShot(0, self, self._precompile_kernels)

    def switch_workspace(self, workspace: str) -> None:
        """Show `workspace`. Any workspace except Watch pins the selection."""
        if workspace != self.dock_manager.workspace:
            self._shows_population[self.dock_manager.workspace] = (
                self.context.selection.run.shows_population
            )
            self.context.selection.run.set_population_shown(
                self._shows_population.get(workspace, False)
            )
            if workspace == "Inspect":
                self.details_presenter.show_why_tab()
        self.dock_manager.switch_workspace(workspace)
        self.menus.workspace_actions[workspace].setChecked(True)
        if workspace != "Watch":
            self.context.selection.pin()

    def set_colour_scheme(self, scheme: str) -> None:
        """Apply `scheme` ("system", "light" or "dark"), and store it in the preferences."""
        self.colour_scheme = scheme
        self.context.preferences.setValue("scheme", scheme)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        apply_scheme(application, scheme)

    def adjust_text_scale(self, offset: int | None) -> None:
        """Move the text scale `offset` entries in `TEXT_SCALES` and store it. None resets it."""
        preferences = self.context.preferences
        index = TEXT_SCALES.index(self._get_text_scale()) + (offset or 0)
        preferences.setValue("text", str(TEXT_SCALES[min(max(index, 0), len(TEXT_SCALES) - 1)]))
        if offset is None:
            preferences.remove("text")
        apply_text_size(self._get_text_scale())

    def show_manual(self, page: str) -> None:
        """Maximize the manual at `page`, or at its last position if `page` is empty."""
        self.dock_manager.maximize_panel("Manual")
        # Deferred until after layout.
        QTimer.singleShot(0, self, partial(self.manual.open_page, page))

    def apply_form_task_settings(self) -> None:
        """Play the selected controller under the form's task settings."""
        with self.context.dialogs.report_errors():
            task = build_experiment(self.evolve_presenter.form.config).to_dict()["task"]
            self.context.selection.set_task_overrides({"task": task})

    def undo_edit(self) -> None:
        """Undo the last lesion, or a board edit if the Editor is visible or there is no lesion."""
        selection = self.context.selection
        if (
            self.microscope_presenter.get_tab(EditorTab).isVisible()
            or not selection.controllers.lesions
        ):
            selection.boards.undo_edit()
        else:
            selection.controllers.undo_lesion()

    def changeEvent(self, event: QEvent) -> None:
        """Redraw the icons and panels when the palette or font changes."""
        style_events = QEvent.Type.PaletteChange, QEvent.Type.FontChange
        if event.type() in style_events and "menus" in vars(self):
            self.menus.update_icons()
            self.context.playback.episode_changed.emit()
            self.context.playback.frame_changed.emit()
        super().changeEvent(event)

    def close(self) -> bool:
        """Close without prompting, as on a signal. Unsaved edits go to the runs directory."""
        if self._should_confirm_close:
            self.file_commands.save_unsaved_edits()
        return self._close_without_prompt()

    def request_close(self) -> None:
        """Close as the title bar's button does, prompting first if there are unsaved edits."""
        super().close()

    def _close_without_prompt(self) -> bool:
        self._should_confirm_close = False
        return super().close()

    def _prompt_save_edits(self, edits: list[UnsavedEdit]) -> None:
        """Offer to save or discard `edits`, then close unless cancelled or saving fails."""
        titles = [f"• {format_brief(edit.title)}" for edit in edits[:MAX_LISTED_EDITS]]
        titles += [f"and {len(edits) - MAX_LISTED_EDITS} more"] * (len(edits) > MAX_LISTED_EDITS)
        buttons = QMessageBox.StandardButton
        file_commands = self.file_commands
        message_box = QMessageBox(
            QMessageBox.Icon.Question,
            "Save before quitting?",
            "\n".join(
                [
                    "These edits are not saved:",
                    *titles,
                    "",
                    f"Save them in {self.context.library.directory}?",
                ]
            ),
            buttons.Save | buttons.Discard | buttons.Cancel,
            self,
        )
        message_box.setTextFormat(Qt.TextFormat.PlainText)
        message_box.setDefaultButton(buttons.Save)

        def on_finished(button: int) -> None:
            message_box.deleteLater()
            if button == buttons.Discard or (
                button == buttons.Save and file_commands.save_unsaved_edits()
            ):
                self._close_without_prompt()

        message_box.finished.connect(on_finished)
        message_box.open()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Prompt about unsaved edits, or else save the window's state and stop the workers."""
        if self._should_confirm_close and (edits := self.context.selection.unsaved_edits):
            event.ignore()
            self._prompt_save_edits(edits)
            return
        self.dock_manager.save_layout()
        save_window_state(
            self.context, self.evolve_presenter, self.study_presenter, self.dock_manager.workspace
        )
        self.context.preferences.setValue("geometry", self.saveGeometry())
        self.hide()
        self.context.close()
        super().closeEvent(event)

    def _get_text_scale(self) -> float:
        """Return the stored text scale; by default 1.0, or the smallest scale on a small screen."""
        stored_scale = {str(scale): scale for scale in TEXT_SCALES}.get(
            str(self.context.preferences.value("text"))
        )
        return stored_scale or (
            1.0 if self.screen().availableSize().height() >= SMALL_SCREEN_HEIGHT else TEXT_SCALES[0]
        )

    def _on_unit_picked(self, unit: int | None) -> None:
        """Show the Neuron tab, unless the Lesions tab is visible with its own card."""
        if unit is not None and not self.microscope_presenter.get_tab(LesionsTab).isVisible():
            self.details_presenter.show_neuron_tab()

    def _on_system_scheme_changed(self) -> None:
        self.set_colour_scheme(self.colour_scheme)

    def _precompile_kernels(self) -> None:
        """Compile the kernels for episodes, then those for the form's experiment.

        Episodes are needed sooner, and evolution then finds the shared kernels in the cache.
        """

        def precompile_experiment(_: object) -> None:
            if self.evolve_presenter.form.experiment:
                self.context.active_run.precompile_experiment(self.evolve_presenter.form.experiment)

        request = self.context.selection.request
        self.context.episode_worker.submit_job(
            "precompile", episodes.record_episode, request, on_result=precompile_experiment
        )
