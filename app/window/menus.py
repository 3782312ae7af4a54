"""The menus, the toolbar and their shortcuts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from antlab.app.presenters.context import AppContext
from antlab.app.presenters.evolve import EvolvePresenter
from antlab.app.presenters.fork_dialog import open_fork_dialog
from antlab.app.window.docks import WORKSPACES, DockManager
from antlab.app.window.documents import FileCommands
from antlab.app.window.exports import EXPORT_KINDS, ExportCommands
from antlab.app.window.toolbar import RunToolbar
from antlab.core.jit.thread_pool import count_available_cpus
from antlab.core.utils.formatting import format_brief
from antlab.core.utils.version import VERSION
from antlab.views.widgets.common import set_bold
from antlab.views.widgets.style import make_icon

RUN_ACTION_ICONS = {
    "Evolve": "play",
    "Pause": "pause",
    "Step": "step",
    "Stop": "stop",
    "Rerun": "rerun",
    "New seed": "seed",
}
ABOUT_TEXT = f"""antlab {VERSION}

A laboratory for evolving robot controllers and seeing how they think.

It implements two papers by J. Thangavelautham and G. M. T. D'Eleuterio: the Artificial Neural \
Tissue, on sign following, and Emergent Task Decomposition Networks, on tiling."""


def _add_action(
    menu: QMenu, title: str, callback: Callable[[], object], shortcut: str = "", tooltip: str = ""
) -> QAction:
    """Add an action that calls `callback` without arguments to `menu`, and return it."""
    action = menu.addAction(title)
    action.triggered.connect(lambda: callback())
    action.setShortcut(QKeySequence(shortcut))
    action.setToolTip(f"{tooltip or title} ({shortcut})" if shortcut else tooltip)
    return action


def _add_exclusive_actions(
    menu: QMenu, callbacks: dict[str, Callable[[], object]], checked_title: str
) -> dict[str, QAction]:
    """Add a mutually exclusive action for each of `callbacks`, and return them by title."""
    group = QActionGroup(menu)
    actions = {title: _add_action(menu, title, callback) for title, callback in callbacks.items()}
    for title, action in actions.items():
        action.setCheckable(True)
        action.setChecked(title == checked_title)
        group.addAction(action)
    return actions


class WindowCommands(NamedTuple):
    """The `MainWindow` methods that the menus call."""

    switch_workspace: Callable[[str], None]
    set_colour_scheme: Callable[[str], None]
    adjust_text_scale: Callable[[int | None], None]
    show_manual: Callable[[str], None]
    apply_form_task_settings: Callable[[], None]
    undo_edit: Callable[[], None]
    request_close: Callable[[], None]


class Menus:
    """The builder and owner of a window's menus and toolbar."""

    def __init__(
        self,
        window: QMainWindow,
        commands: WindowCommands,
        context: AppContext,
        evolve_presenter: EvolvePresenter,
        file_commands: FileCommands,
        export_commands: ExportCommands,
        dock_manager: DockManager,
    ) -> None:
        self._commands = commands
        self._context = context
        self._evolve_presenter = evolve_presenter
        self._file_commands = file_commands
        self._export_commands = export_commands
        self._dock_manager = dock_manager
        menu_bar = window.menuBar()
        self._populate_file_menu(menu_bar.addMenu("&File"))
        self.run_actions = self._populate_run_menu(menu_bar.addMenu("&Run"))
        self._populate_episode_menu(menu_bar.addMenu("&Episode"))
        self.workspace_actions = self._populate_view_menu(menu_bar.addMenu("&View"))
        self._populate_help_menu(menu_bar.addMenu("&Help"))
        toolbar_actions = [self.run_actions[title] for title in RUN_ACTION_ICONS]
        self.toolbar = RunToolbar(
            evolve_presenter.preset_selector,
            evolve_presenter.rate_limit_control,
            toolbar_actions,
            self.workspace_actions.values(),
        )
        window.addToolBar(self.toolbar)
        context.active_run.changed.connect(self._update_run_actions)
        self._update_run_actions()
        self.update_icons()

    def update_icons(self) -> None:
        """Redraw the run actions' icons in the current palette."""
        for title, glyph in RUN_ACTION_ICONS.items():
            self.run_actions[title].setIcon(make_icon(glyph))

    def _update_run_actions(self) -> None:
        """Enable Evolve, Pause and Stop according to the active run's state."""
        active_run = self._context.active_run
        is_running = active_run.is_busy and not active_run.is_paused
        for title, is_enabled in (
            ("Evolve", not is_running),
            ("Pause", is_running),
            ("Stop", active_run.is_busy),
        ):
            self.run_actions[title].setEnabled(is_enabled)

    def _populate_file_menu(self, menu: QMenu) -> None:
        file_commands = self._file_commands
        _add_action(menu, "&Open…", file_commands.prompt_open_file, "Ctrl+O")
        recent_menu = menu.addMenu("Open &recent")
        _add_action(menu, "Load &task file…", file_commands.prompt_load_task)
        menu.addSeparator()
        _add_action(menu, "&Save settings…", file_commands.save_settings, "Ctrl+S")
        _add_action(menu, "Save a &copy of the run…", file_commands.save_run_copy, "Ctrl+Shift+S")
        export_menu = menu.addMenu("&Export")
        screenshot_menu = menu.addMenu("Save a &panel as PNG")
        for kind, (title, *_) in EXPORT_KINDS.items():
            _add_action(export_menu, title, partial(self._export_commands.export_file, kind))
        menu.addSeparator()
        _add_action(menu, "Choose the runs' &folder…", file_commands.prompt_runs_directory)
        _add_action(menu, "&Quit", self._commands.request_close, "Ctrl+Q")

        def update_submenus() -> None:
            recent_menu.clear()
            screenshot_menu.clear()
            for name in file_commands.recent_paths:
                _add_action(
                    recent_menu,
                    name.replace("&", "&&"),
                    partial(file_commands.open_file, Path(name)),
                )
            recent_menu.setEnabled(not recent_menu.isEmpty())
            for name, dock in self._dock_manager.docks.items():
                if dock.isVisible():
                    _add_action(
                        screenshot_menu,
                        f"{name}…",
                        partial(self._export_commands.save_screenshot, dock.widget(), name),
                    )

        menu.aboutToShow.connect(update_submenus)

    def _populate_run_menu(self, menu: QMenu) -> dict[str, QAction]:
        """Add the run actions and the Threads submenu to `menu`; return the actions by title."""
        presenter = self._evolve_presenter
        active_run = self._context.active_run
        entries: tuple[tuple[str, Callable[[], object], str, str], ...] = (
            (
                "Evolve",
                presenter.start_or_continue_run,
                "F5",
                "Evolve with the settings in the form, or go on after a pause",
            ),
            ("Pause", lambda: active_run.set_paused(True), "F6", "Pause the run"),
            ("Step", presenter.step_generation, "F7", "Evolve one generation"),
            ("Stop", active_run.stop_run, "F8", "Stop the run. It is saved, and can be resumed"),
            (
                "Rerun",
                presenter.start_run,
                "Ctrl+R",
                "Start again with the settings in the form, and the same seed",
            ),
            (
                "New seed",
                presenter.start_run_with_new_seed,
                "Ctrl+Shift+R",
                "Start again with a new seed",
            ),
            (
                "Start from the controller in view",
                presenter.settings_actions.start_from_selected,
                "",
                "",
            ),
            ("Start from a file…", presenter.settings_actions.start_from_file, "", ""),
            ("Fork at this generation…", partial(open_fork_dialog, self._context), "", ""),
        )
        actions = {entry[0]: _add_action(menu, *entry) for entry in entries}
        menu.aboutToShow.connect(
            lambda: actions[entries[-1][0]].setEnabled(bool(self._context.selection.run.generation))
        )
        core_count = count_available_cpus()
        thread_counts = sorted({1, max(core_count // 2, 1), max(core_count - 1, 1), core_count})
        _add_exclusive_actions(
            menu.addMenu("Threads"),
            {
                str(count): partial(setattr, active_run, "thread_count", count)
                for count in thread_counts
            },
            str(core_count),
        )
        return actions

    def _populate_episode_menu(self, menu: QMenu) -> None:
        commands = self._context.commands
        _add_action(menu, "Play or pause", commands.toggle_playback, "Space")
        _add_action(menu, "Step back", partial(commands.seek_by, -1), ",")
        _add_action(menu, "Step on", partial(commands.seek_by, 1), ".")
        _add_action(menu, "Next stage of the step", commands.advance_stage, "/")
        _add_action(menu, "To the start", partial(commands.seek, 0), "Home")
        _add_action(
            menu, "To the end", lambda: commands.seek(self._context.playback.step_count), "End"
        )
        _add_action(menu, "Previous board", partial(commands.step_board, -1), "PgUp")
        _add_action(menu, "Next board", partial(commands.step_board, 1), "PgDown")
        menu.addSeparator()
        _add_action(
            menu, "Watch it under the form's task settings", self._commands.apply_form_task_settings
        )
        _add_action(
            menu,
            "Watch it under its own task settings",
            lambda: self._context.selection.set_task_overrides({}),
        )
        _add_action(menu, "Undo the last lesion or board edit", self._commands.undo_edit, "Ctrl+Z")
        unsaved_menu = menu.addMenu("Go back to an unsaved edit")
        selection = self._context.selection

        def update_unsaved_menu() -> None:
            unsaved_menu.clear()
            for edit in selection.edit_store.list_unsaved():
                _add_action(
                    unsaved_menu,
                    format_brief(edit.title).replace("&", "&&"),
                    partial(selection.restore_edit, edit),
                )
            unsaved_menu.setEnabled(not unsaved_menu.isEmpty())

        menu.aboutToShow.connect(update_unsaved_menu)

    def _populate_view_menu(self, menu: QMenu) -> dict[str, QAction]:
        """Add the View actions to `menu`, and return the workspace actions by name."""
        actions = _add_exclusive_actions(
            menu,
            {name: partial(self._commands.switch_workspace, name) for name in WORKSPACES},
            "Watch",
        )
        for number, action in enumerate(actions.values(), 1):
            action.setShortcut(QKeySequence(f"Ctrl+{number}"))
            action.toggled.connect(partial(set_bold, action))
            set_bold(action, action.isChecked())
            action.setToolTip(f"The {action.text()} workspace (Ctrl+{number})")
        menu.addSeparator()
        menu.addMenu("Panels").addActions(
            [dock.toggleViewAction() for dock in self._dock_manager.docks.values()]
        )
        _add_action(menu, "Reset the layout", self._dock_manager.reset_layout)
        _add_action(menu, "Show every panel again", self._dock_manager.restore_panels, "Esc")
        menu.addSeparator()
        enlarge_action = _add_action(
            menu, "Larger text", partial(self._commands.adjust_text_scale, 1)
        )
        enlarge_action.setShortcuts([QKeySequence("Ctrl++"), QKeySequence("Ctrl+=")])
        _add_action(menu, "Smaller text", partial(self._commands.adjust_text_scale, -1), "Ctrl+-")
        _add_action(menu, "Usual text", partial(self._commands.adjust_text_scale, None), "Ctrl+0")
        schemes: dict[str, Callable[[], object]] = {
            name.capitalize(): partial(self._commands.set_colour_scheme, name)
            for name in ("system", "light", "dark")
        }
        _add_exclusive_actions(
            menu.addMenu("Colours"),
            schemes,
            str(self._context.preferences.value("scheme")).capitalize(),
        )
        return actions

    def _populate_help_menu(self, menu: QMenu) -> None:
        show_manual = self._commands.show_manual
        _add_action(menu, "Manual", partial(show_manual, ""), "F1")
        _add_action(menu, "A ten-minute tour", partial(show_manual, "docs/tour.md"))
        _add_action(menu, "Keys", partial(show_manual, "docs/window.md#keys"))
        _add_action(menu, "About antlab", lambda: self._context.dialogs.show_message(ABOUT_TEXT))
