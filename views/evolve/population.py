"""The Population tab: a heat map of scores by individual and board, below bars of child counts."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from antlab.core.base.score_unit import ScoreUnit
from antlab.core.drawing.theme import to_rgb
from antlab.core.jit.arrays import Array, Floats, Ints
from antlab.core.utils.formatting import format_count
from antlab.views.widgets.common import Caption, make_column, make_label
from antlab.views.widgets.painting import to_qimage
from antlab.views.widgets.style import get_theme, to_qcolor

BAR_HEIGHT_FRACTION = 0.25
Align = Qt.AlignmentFlag


class PopulationViewData(NamedTuple):
    """One generation's individuals in rank order, best first. Arrays are indexed by rank."""

    generation: int
    population_size: int
    """The size of the whole population, of which the arrays may hold only the best."""
    individual_indices: Ints
    """Each individual's index in the unsorted population."""
    mean_scores: Floats
    scores: Array
    """The scores, shape (rank, board)."""
    child_counts: Ints | None
    """The number of children of each, or None if the search has no parent-child relation."""
    score_unit: ScoreUnit

    def describe_individual(self, rank: int) -> str:
        """Return the index, rank, score and child count of the individual at zero-based `rank`."""
        score = self.score_unit.format_score(self.mean_scores[rank], ".2f")
        text = f"Individual {self.individual_indices[rank]}: rank {rank + 1}, score {score}"
        if self.child_counts is None:
            return text
        child_count = int(self.child_counts[rank])
        return f"{text}, {child_count or 'no'} child{'ren' * (child_count != 1)}"


class PopulationView(QWidget):
    """A heat map with one column per individual, selectable by mouse or arrow keys."""

    rank_selected = Signal(int)

    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName("Population")
        self.population: PopulationViewData | None = None
        self.selected_rank: int | None = None

    def get_column_rect(self, rank: int) -> QRectF:
        """Return the rectangle of the column for `rank`, in widget coordinates."""
        assert self.population
        area = self._get_plot_rect()
        width = area.width() / len(self.population.individual_indices)
        return QRectF(area.x() + rank * width, area.y(), width, area.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the child bars, the heat map, the labels, and an outline on the selected column."""
        colours, population = get_theme(), self.population
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), to_qcolor(colours.paper))
            if not population:
                return
            area = self._get_plot_rect()
            bar_area = QRectF(area)
            bar_area.setHeight(
                0 if population.child_counts is None else round(BAR_HEIGHT_FRACTION * area.height())
            )
            heat_map_area = area.adjusted(0, bar_area.height() + 3, 0, 0)
            low, high = self._get_score_range()
            fractions = (population.scores.T[::-1, :, None].astype(float) - low) / (high - low)
            low_rgb, high_rgb = (
                np.array(to_rgb(hex_colour)) for hex_colour in (colours.panel, colours.accent)
            )
            painter.drawImage(
                heat_map_area,
                to_qimage((low_rgb + fractions * (high_rgb - low_rgb)).astype(np.uint8)),
            )
            if population.child_counts is not None:
                self._paint_bars(painter, bar_area, population.child_counts)
            self._paint_labels(painter, bar_area, heat_map_area)
            if self.selected_rank is not None:
                outline = self.get_column_rect(self.selected_rank)
                outline.setTop(heat_map_area.top())
                painter.setPen(QPen(to_qcolor(colours.ink), 1))
                painter.drawRect(outline.adjusted(-1, -1, 0, 0))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Emit `rank_selected` for the column under the pointer."""
        if (rank := self._find_rank_at(event)) is not None:
            self.rank_selected.emit(rank)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Show a tooltip for the individual under the pointer."""
        if self.population and (rank := self._find_rank_at(event)) is not None:
            QToolTip.showText(
                event.globalPosition().toPoint(), self.population.describe_individual(rank), self
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Select the adjacent rank on Left or Right."""
        step = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key()))
        if self.population and step:
            self.rank_selected.emit(
                min(
                    max((self.selected_rank or 0) + step, 0),
                    len(self.population.individual_indices) - 1,
                )
            )
        else:
            super().keyPressEvent(event)

    def _get_score_range(self) -> tuple[float, float]:
        """Return the scores at the ends of the colour scale: their range, or (0, 1) if equal.

        A fixed scale would hide the differences between graded scores that are close together.
        """
        assert self.population
        low, high = float(self.population.scores.min()), float(self.population.scores.max())
        return (low, high) if low < high else (0.0, 1.0)

    def _paint_bars(self, painter: QPainter, bar_area: QRectF, child_counts: Ints) -> None:
        max_count = max(int(child_counts.max()), 1)
        for rank in np.flatnonzero(child_counts).tolist():
            column_rect = self.get_column_rect(rank)
            height = max(bar_area.height() * child_counts[rank] / max_count, 2)
            bar = QRectF(
                column_rect.x(), bar_area.bottom() - height, max(column_rect.width(), 1), height
            )
            painter.fillRect(bar, to_qcolor(get_theme().get_series_colour(1)))

    def _paint_labels(self, painter: QPainter, bar_area: QRectF, heat_map_area: QRectF) -> None:
        assert self.population
        population = self.population
        font = painter.font()
        font.setPointSizeF(font.pointSizeF() * 0.9)
        painter.setFont(font)
        painter.setPen(to_qcolor(get_theme().muted))
        board_count = population.scores.shape[1]
        rows_text = format_count(board_count, "board") + ",\nhardest\non top" * (board_count > 1)
        left_area = QRectF(0, heat_map_area.y(), heat_map_area.x() - 6, heat_map_area.height())
        painter.drawText(left_area, Align.AlignRight | Align.AlignVCenter, rows_text)
        if population.child_counts is not None:
            left_area = QRectF(0, bar_area.y(), left_area.width(), bar_area.height())
            text = f"children\n(most: {population.child_counts.max():,})"
            painter.drawText(left_area, Align.AlignRight | Align.AlignBottom, text)
        bottom_area = QRectF(
            heat_map_area.x(),
            heat_map_area.bottom() + 3,
            heat_map_area.width(),
            self.fontMetrics().height(),
        )
        shown_count = len(population.individual_indices)
        is_complete = shown_count == population.population_size
        low, high = self._get_score_range()
        is_binary = population.score_unit.has_goal and np.isin(population.scores, (0, 1)).all()
        range_text = (
            f"pale {population.score_unit.format_number(low, '.2f')}, blue "
            f"{population.score_unit.format_score(high, '.2f')}"
        )
        legend_text = "blue is solved" if is_binary else range_text
        count_text = (
            format_count(shown_count, "individual")
            if is_complete
            else f"{shown_count:,} of {population.population_size:,}"
        )
        painter.drawText(bottom_area, Align.AlignLeft, "best")
        painter.drawText(bottom_area, Align.AlignHCenter, f"{count_text}; {legend_text}")
        painter.drawText(bottom_area, Align.AlignRight, "worst" if is_complete else "")

    def _get_plot_rect(self) -> QRectF:
        metrics = self.fontMetrics()
        left = metrics.horizontalAdvance("(most: 200)") + 4
        return QRectF(self.rect()).adjusted(left, 6, -8, -metrics.height() - 4)

    def _find_rank_at(self, event: QMouseEvent) -> int | None:
        """Return the rank of the column under the pointer, or None if it is outside the plot."""
        area = self._get_plot_rect()
        if not self.population or not area.adjusted(-4, -4, 4, 4).contains(event.position()):
            return None
        count = len(self.population.individual_indices)
        return min(max(int((event.position().x() - area.x()) / area.width() * count), 0), count - 1)


class PopulationTab(QWidget):
    """A `PopulationView` below a summary line, or a notice if there is no population to show."""

    rank_selected = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.population_view = PopulationView()
        self.summary_caption = Caption()
        self.notice_label = make_label(muted=True, wrap=True)
        self.notice_label.setAlignment(Align.AlignCenter)
        self.population_view.rank_selected.connect(self.rank_selected)
        layout = make_column(
            self.summary_caption,
            self.population_view,
            self.notice_label,
            expanding=self.population_view,
            margin=4,
        )
        layout.setStretchFactor(self.notice_label, 1)
        self.setLayout(layout)

    def show_notice(self, text: str) -> None:
        """Hide the population, and show `text` instead."""
        self.population_view.population = None
        self.notice_label.setText(text)
        self._update_visibility()

    def show_population(self, population: PopulationViewData, selected_rank: int | None) -> None:
        """Draw `population`, with the individual at `selected_rank` outlined, if any."""
        self.population_view.population = population
        self.population_view.selected_rank = selected_rank
        self.population_view.update()
        summary = f"Generation {population.generation:,}"
        if selected_rank:
            summary += f". {population.describe_individual(selected_rank)}"
        else:
            if population.child_counts is not None:
                summary += f": {np.count_nonzero(population.child_counts):,} become parents"
            summary += ". Click a column to watch it."
        self.summary_caption.setText(summary)
        self._update_visibility()

    def _update_visibility(self) -> None:
        has_population = self.population_view.population is not None
        self.notice_label.setVisible(not has_population)
        for widget in (self.summary_caption, self.population_view):
            widget.setVisible(has_population)
