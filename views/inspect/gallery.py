"""The Boards tab: thumbnails of the inspection boards, failures first."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QItemSelection,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QListView, QWidget

from antlab.core.analysis.board_survey import BoardResult
from antlab.core.base.task import Task
from antlab.core.rendering.world import WorldSnapshot, build_world_sketch
from antlab.views.widgets.common import make_column, make_label
from antlab.views.widgets.painting import paint_sketch
from antlab.views.widgets.style import get_theme, to_qcolor

THUMBNAIL_PIXELS = 92
ModelIndex = QModelIndex | QPersistentModelIndex


class _BoardResultModel(QAbstractListModel):
    """A list model that renders and caches a board's thumbnail when it is first requested."""

    def __init__(self, view: QListView) -> None:
        super().__init__(view)
        self._view = view
        self.results: Sequence[BoardResult] = ()
        self._thumbnail_cache: dict[object, QPixmap] = {}

    def set_results(self, task: Task[Any], results: Sequence[BoardResult]) -> None:
        self.beginResetModel()
        self._task = task
        self.results = results
        self._thumbnail_cache = {}
        self.endResetModel()

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.results)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        result = self.results[index.row()]
        cache_key = (index.row(), get_theme())
        unit = self._task.score_unit
        if role == Qt.ItemDataRole.DisplayRole:
            is_binary = result.score in (0, 1) and not unit.name
            return (
                f"{result.number} · "
                f"{result.outcome if is_binary else unit.format_number(result.score)}"
            )
        if role == Qt.ItemDataRole.ToolTipRole:
            return (
                f"Board {result.number}: {result.outcome}, score {unit.format_score(result.score)}"
            )
        if role == Qt.ItemDataRole.ForegroundRole and unit.has_goal:
            return to_qcolor(get_theme().good if result.score >= 1 else get_theme().bad)
        if role != Qt.ItemDataRole.DecorationRole:
            return None
        if cache_key not in self._thumbnail_cache:
            pixel_ratio = self._view.devicePixelRatioF()
            thumbnail = self._thumbnail_cache[cache_key] = QPixmap(
                QSize(THUMBNAIL_PIXELS, THUMBNAIL_PIXELS) * pixel_ratio
            )
            thumbnail.setDevicePixelRatio(pixel_ratio)
            thumbnail.fill(to_qcolor(get_theme().paper))
            sketch = build_world_sketch(
                self._task,
                WorldSnapshot(
                    grid=result.grid,
                    robots=result.robots,
                    notes=result.board.notes,
                    watched=0,
                    trail=result.trail,
                ),
                get_theme(),
            )
            with QPainter(thumbnail) as painter:
                paint_sketch(painter, sketch, QRectF(0, 0, THUMBNAIL_PIXELS, THUMBNAIL_PIXELS))
        return self._thumbnail_cache[cache_key]


class GalleryTab(QWidget):
    """A grid of thumbnails of each episode's final state."""

    board_selected = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.summary_label = make_label(muted=True, wrap=True)
        self.list_view = QListView(
            viewMode=QListView.ViewMode.IconMode,
            resizeMode=QListView.ResizeMode.Adjust,
            movement=QListView.Movement.Static,
            uniformItemSizes=True,
            gridSize=QSize(THUMBNAIL_PIXELS + 20, THUMBNAIL_PIXELS + 24),
        )
        self.result_model = _BoardResultModel(self.list_view)
        self.list_view.setModel(self.result_model)
        # Not currentChanged, which is also emitted when the list merely gains focus.
        self.list_view.selectionModel().selectionChanged.connect(self._on_selection_changed)
        self.setLayout(make_column(self.summary_label, self.list_view, margin=4))

    def show_results(self, task: Task[Any], results: Sequence[BoardResult]) -> None:
        """Show a thumbnail for each of `results`, in order, and the count of each outcome."""
        counts_text = ", ".join(
            f"{count} {outcome}"
            for outcome, count in Counter(result.outcome for result in results).items()
        )
        self.summary_label.setText(
            f"Of {len(results)} inspection boards: {counts_text}. Click one to watch it."
        )
        self.result_model.set_results(task, results)

    def _on_selection_changed(self, selected: QItemSelection) -> None:
        for index in selected.indexes():
            self.board_selected.emit(self.result_model.results[index.row()].number)
