"""The list of saved runs. Checked runs are plotted as overlays."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt, Signal, SignalInstance
from PySide6.QtWidgets import QMenu, QTreeWidgetItem, QWidget

from antlab.core.utils.files import format_file_size
from antlab.views.widgets.common import (
    Caption,
    CheckBoxDelegate,
    PayloadTable,
    ToolButton,
    format_tooltip,
    make_column,
    make_row,
)


class RunListEntry(NamedTuple):
    """The data for one row of the run list."""

    path: Path
    score_text: str
    byte_count: int
    tooltip: str
    is_overlaid: bool


class RunList(QWidget):
    """A table of runs, with a menu of actions on the selected one.

    Every signal except `directory_requested` carries the run's path.
    """

    run_selected = Signal(object)
    overlay_toggled = Signal(object, bool)
    resume_requested = Signal(object)
    copy_settings_requested = Signal(object)
    rename_requested = Signal(object)
    edit_note_requested = Signal(object)
    trash_requested = Signal(object)
    directory_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.run_table = PayloadTable(["Run", "Score", "Disk"])
        self.run_table.setItemDelegateForColumn(0, CheckBoxDelegate(self))
        self.footer_caption = Caption()
        self.run_table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.run_table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.run_table.customContextMenuRequested.connect(self._open_context_menu)
        self.run_table.row_selected.connect(self._on_row_selected)
        self.run_table.itemChanged.connect(self._on_check_changed)
        self.context_menu = QMenu(self)
        for title, signal in (
            ("Resume…", self.resume_requested),
            ("Copy its settings to the form", self.copy_settings_requested),
            ("Rename…", self.rename_requested),
            ("Edit note…", self.edit_note_requested),
            ("Move to trash", self.trash_requested),
        ):
            self.context_menu.addAction(title, partial(self._emit_for_current_run, signal))
        self.menu_button = ToolButton(
            "⋯",
            "Resume, rename, annotate or remove the selected run",
            lambda: self.context_menu.popup(self.menu_button.mapToGlobal(QPoint())),
        )
        directory_button = ToolButton(
            "Folder", "Show the folder that runs are saved in", self.directory_requested.emit
        )
        self._paths: list[Path] = []
        self._skip_next_selection = False
        self.setLayout(
            make_column(
                self.run_table,
                make_row(
                    self.footer_caption,
                    directory_button,
                    self.menu_button,
                    expanding=self.footer_caption,
                ),
                margin=4,
            )
        )

    def show_runs(self, entries: Sequence[RunListEntry], selected_path: Path | None) -> None:
        """Show `entries` and select `selected_path`. Rows are reused if the paths are unchanged."""
        if self._paths != [entry.path for entry in entries]:
            self._paths = [entry.path for entry in entries]
            self.run_table.set_rows(([entry.path.stem], entry.path) for entry in entries)
        self.run_table.blockSignals(True)
        self.run_table.setCurrentIndex(self.run_table.rootIndex())
        for index, entry in enumerate(entries):
            item = self.run_table.topLevelItem(index)
            assert item
            item.setText(1, entry.score_text)
            item.setText(2, format_file_size(entry.byte_count))
            item.setToolTip(0, format_tooltip(entry.tooltip))
            item.setCheckState(
                0, Qt.CheckState.Checked if entry.is_overlaid else Qt.CheckState.Unchecked
            )
            if entry.path == selected_path:
                self.run_table.setCurrentItem(item)
        self.run_table.blockSignals(False)
        self.menu_button.setEnabled(selected_path is not None)
        total_size = format_file_size(sum(entry.byte_count for entry in entries))
        self.footer_caption.setText(
            f"{len(entries)} saved, {total_size}" if entries else "No runs yet"
        )

    def _on_check_changed(self, item: QTreeWidgetItem) -> None:
        self._skip_next_selection = True  # the same click must not also select the run
        self.overlay_toggled.emit(
            self.run_table.get_payload(item), item.checkState(0) == Qt.CheckState.Checked
        )

    def _on_row_selected(self, path: Path) -> None:
        if not self._skip_next_selection:
            self.run_selected.emit(path)
        self._skip_next_selection = False

    def _emit_for_current_run(self, signal: SignalInstance) -> None:
        if item := self.run_table.currentItem():
            signal.emit(self.run_table.get_payload(item))

    def _open_context_menu(self, point: QPoint) -> None:
        if self.run_table.itemAt(point):
            self.context_menu.popup(self.run_table.viewport().mapToGlobal(point))
