"""Message boxes for errors and notices, and file dialogs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from antlab.app.models.run_library import RunLibrary
from antlab.core.errors import InputError, capture_warnings

CONTROLLER_FILE_FILTER = "Controller (*.json)"
CONTROLLER_OR_RUN_FILTER = "Controller or run (*.json *.antlab)"
CONTROLLER_EXPORT_FILTERS = f"{CONTROLLER_FILE_FILTER};;C header (*.h);;MicroPython (*.py)"


class Dialogs:
    """The window's single reusable message box, and its file dialogs."""

    def __init__(self, window: QWidget, library: RunLibrary) -> None:
        self.window = window
        self._library = library
        self.message_box: QMessageBox | None = None

    def show_error(self, error: object) -> None:
        """Show `str(error)` in the message box, with a warning icon."""
        self.show_message(str(error), QMessageBox.Icon.Warning)

    def show_message(
        self, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.Information
    ) -> None:
        """Show `text` without blocking the event loop, replacing any previous message."""
        if self.message_box is None:
            self.message_box = QMessageBox(icon, "antlab", "", parent=self.window)
            self.message_box.setTextFormat(Qt.TextFormat.PlainText)
        self.message_box.setIcon(icon)
        self.message_box.setText(text)
        self.message_box.open()

    @contextmanager
    def report_errors(self) -> Iterator[None]:
        """Catch and show any `InputError` or `OSError` in this context; else show its warnings."""
        notices: list[str] = []
        try:
            with capture_warnings(notices.append):
                yield
        except (InputError, OSError) as error:
            self.show_error(error)
        else:
            if notices:
                self.show_message("\n\n".join(notices))

    def prompt_open_path(self, title: str, name_filters: str) -> Path | None:
        """Show a file dialog, and return the existing file selected, or None if cancelled."""
        name, _ = QFileDialog.getOpenFileName(
            self.window, title, str(self._library.directory), name_filters
        )
        return Path(name) if name else None

    def prompt_save_path(self, title: str, default_name: str, name_filters: str) -> Path | None:
        """Show a save dialog, and return the path, or None if cancelled.

        The dialog asks for confirmation if the file exists.
        """
        directory = self._library.directory if self._library.directory.is_dir() else Path.home()
        dialog = QFileDialog(self.window, title, str(directory / default_name), name_filters)
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(default_name).suffix[1:])
        dialog.filterSelected.connect(
            lambda name_filter: dialog.setDefaultSuffix(name_filter.rpartition("*.")[2][:-1])
        )
        path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
        dialog.deleteLater()
        return path
