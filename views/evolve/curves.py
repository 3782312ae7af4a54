"""The Curves tab: one run's scores over time, with other runs as overlays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from antlab.core.base.score_unit import ScoreUnit
from antlab.core.drawing.chart import Chart, ChartMarker, Series
from antlab.core.drawing.theme import Theme
from antlab.core.evolution.ancestry import Ancestry
from antlab.core.jit.arrays import Ints
from antlab.core.rendering.charts import (
    History,
    build_count_chart,
    build_lineage_series,
    build_score_chart,
    compute_score_floor,
    convert_chart_to_episodes,
    convert_chart_to_unit,
    sample_validations,
)
from antlab.views.widgets.common import (
    ComboBox,
    ToolButton,
    format_tooltip,
    make_column,
    make_label,
    make_row,
)
from antlab.views.widgets.legend import Legend
from antlab.views.widgets.plot import ChartView, make_legend_entries
from antlab.views.widgets.style import get_theme

MAX_CURVE_POINTS = 300
MIN_HEIGHT_FOR_COUNTS = 15  # in lines of text; a shorter panel shows only the scores
OVERLAY_COLOUR_INDICES = (2, 4, 5, 7, 6)
COUNTS_TOOLTIP = (
    "Two individuals count as one behaviour if they score the same on every training board. "
    "The neurons are the best individual's."
)
PLACEHOLDER_TEXT = (
    "Press Evolve to grow a new controller from random genes.\nIts "
    "scores will be drawn here as it learns."
)


class PlottedRun(NamedTuple):
    """The data that is plotted for one run, and its `name` in the legend."""

    name: str
    history: History
    episode_counts: Ints
    """The cumulative number of episodes after each generation, shape (generation,)."""
    fork_marks: Sequence[ChartMarker]
    score_unit: ScoreUnit
    """The unit of the score axis, which must be equal for all runs in one plot."""
    colour_index: int = 0
    """The index into `OVERLAY_COLOUR_INDICES` (modulo its length) when drawn as an overlay."""


def _format_tick_labels(values: Sequence[float], *_: float) -> list[str]:
    """Return x-axis labels for `values`, in millions if the largest is at least a million."""

    def format_tick(value: float) -> str:
        return f"{value / 1e6:g} M" if max(values) >= 1e6 and value else f"{value:,.0f}"

    return list(map(format_tick, values))


class CurvesPanel(QWidget):
    """A plot of counts above a plot of scores, with a draggable cursor on one generation."""

    generation_selected = Signal(int)
    generation_dragged = Signal(int)
    drag_finished = Signal()
    replay_toggled = Signal()
    follow_toggled = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.score_plot = ChartView("", "score")
        self.count_plot = ChartView("", "count")
        self.score_plot.plotItem.getAxis("bottom").tickStrings = _format_tick_labels
        self.count_plot.plotItem.hideAxis("bottom")
        self.legend = Legend()
        self.placeholder_label = make_label(PLACEHOLDER_TEXT, muted=True, wrap=True)
        self.placeholder_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.replay_button = ToolButton(
            "Replay", "Play the run again, at the toolbar's pace", self.replay_toggled.emit, "play"
        )
        self.replay_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.replay_button.setAutoRaise(False)
        self.x_axis_combo_box = ComboBox(["generations", "episodes"])
        self.x_axis_combo_box.setToolTip(
            format_tooltip("Episodes count every individual on every training board")
        )
        self.x_axis_combo_box.currentIndexChanged.connect(self._redraw)
        self.follow_button = ToolButton(
            "Follow newest",
            "Show the newest generation after each episode. Clicking a generation pins it.",
            lambda: self.follow_toggled.emit(self.follow_button.isChecked()),
            checkable=True,
        )
        self._main_run: PlottedRun | None = None
        self._overlays: Sequence[PlottedRun] = ()
        self._lineage: Ancestry | None = None
        self._leap_generations: Sequence[int] = ()
        self._cursor_generation: int | None = None
        self._has_percentage_axis = False
        for plot in (self.score_plot, self.count_plot):
            plot.clicked.connect(lambda x, _: self.generation_selected.emit(self._to_generation(x)))
            plot.dragged.connect(lambda x: self.generation_dragged.emit(self._to_generation(x)))
            plot.drag_finished.connect(self.drag_finished)
        self.score_plot.setToolTip("Click a generation to watch it, or drag along the run")
        self.count_plot.setToolTip(format_tooltip(COUNTS_TOOLTIP))
        self.score_plot.theme_changed.connect(self._redraw)
        self._controls = QWidget()
        self._controls.setLayout(
            make_row(
                self.replay_button, None, self.x_axis_combo_box, None, self.follow_button, margin=2
            )
        )
        widgets = (
            self.placeholder_label,
            self.count_plot,
            self.score_plot,
            self._controls,
            self.legend,
        )
        layout = make_column(*widgets, margin=4)
        layout.setSpacing(0)
        for index, stretch in enumerate((4, 1, 3)):
            layout.setStretch(index, stretch)
        self.setLayout(layout)
        self.count_plot.setMaximumHeight(90)

    def show_runs(
        self,
        main_run: PlottedRun | None,
        overlays: Sequence[PlottedRun],
        lineage: Ancestry | None,
        leap_generations: Sequence[int],
    ) -> None:
        """Plot `main_run` in full, with any `lineage`, and the validation scores of `overlays`."""
        self._main_run = main_run
        self._overlays = overlays
        self._lineage = lineage
        self._leap_generations = leap_generations
        self._redraw()

    def set_cursor_generation(self, generation: int | None) -> None:
        """Move the cursor to `generation`, or hide it if None."""
        self._cursor_generation = x = generation
        if generation and self._main_run and self._is_episode_axis:
            x = int(self._main_run.episode_counts[:generation].max(initial=0))
        for plot in (self.score_plot, self.count_plot):
            plot.set_cursor_x(x)

    def show_playback_state(self, is_replaying: bool, is_following: bool) -> None:
        """Update the Replay button's icon and the checked state of "Follow newest"."""
        self.replay_button.set_icon_name("pause" if is_replaying else "play")
        self.follow_button.setChecked(is_following)

    def make_charts(self, theme: Theme) -> list[Chart]:
        """Return the score chart with its overlays, and then the count chart if it has curves."""
        min_score = compute_score_floor(run.history for run in self._plotted_runs)
        x_title = "episodes" if self._is_episode_axis else "generation"
        scores_chart = Chart(x_title, "score", value_range=(min_score, 1))
        count_charts = []
        if main_run := self._main_run:
            scores_chart = build_score_chart(main_run.history, theme, MAX_CURVE_POINTS, min_score)
            lineage_series = (
                build_lineage_series(self._lineage, self._leap_generations, theme, MAX_CURVE_POINTS)
                if self._lineage
                else []
            )
            scores_chart = self._apply_x_axis(
                scores_chart._replace(
                    items=[*scores_chart.items, *lineage_series], markers=main_run.fork_marks
                ),
                main_run,
            )
            count_charts = [
                self._apply_x_axis(
                    build_count_chart(main_run.history, theme, MAX_CURVE_POINTS), main_run
                )
            ]
        overlays = []
        for run in self._overlays:
            line_colour = theme.get_series_colour(
                OVERLAY_COLOUR_INDICES[run.colour_index % len(OVERLAY_COLOUR_INDICES)]
            )
            curve = Series(
                _truncate_name(run.name),
                *sample_validations(run.history, MAX_CURVE_POINTS),
                line_colour,
                1.5,
                dash_style=1,
            )
            overlays += self._apply_x_axis(Chart("", "", [curve]), run).series
        unit = next((run.score_unit for run in self._plotted_runs), ScoreUnit())
        return [
            convert_chart_to_unit(
                scores_chart._replace(items=[*scores_chart.items, *overlays]), unit
            ),
            *(chart for chart in count_charts if chart.items),
        ]

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Redraw if the height changed, since it decides whether the count plot is shown."""
        if event.size().height() != event.oldSize().height():
            self._redraw()

    def showEvent(self, event: QShowEvent) -> None:
        """Redraw, since updates are skipped while the panel is hidden."""
        self._redraw()

    @property
    def _is_episode_axis(self) -> bool:
        return self.x_axis_combo_box.currentText() == "episodes"

    @property
    def _plotted_runs(self) -> list[PlottedRun]:
        return [*filter(None, [self._main_run]), *self._overlays]

    def _to_generation(self, x: float) -> int:
        """Return the generation nearest to the plot coordinate `x`, on either kind of x-axis."""
        if self._main_run and self._is_episode_axis and len(self._main_run.episode_counts):
            return int(np.abs(self._main_run.episode_counts - x).argmin()) + 1
        return round(x)

    def _apply_x_axis(self, chart: Chart, run: PlottedRun) -> Chart:
        """Return `chart`, plotted against the episodes of `run` if that x-axis is selected."""
        return (
            convert_chart_to_episodes(chart, run.episode_counts) if self._is_episode_axis else chart
        )

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        scores_chart, counts_chart = (*self.make_charts(get_theme()), Chart("", "count"))[:2]
        if self.height() < MIN_HEIGHT_FOR_COUNTS * self.fontMetrics().height():
            counts_chart = Chart("", "count")
        runs = self._plotted_runs
        self.placeholder_label.setVisible(not runs)
        for widget in (self.score_plot, self._controls):
            widget.setVisible(bool(runs))
        self.replay_button.setEnabled(bool(self._main_run))
        self.count_plot.setVisible(bool(counts_chart.items))
        self.score_plot.show_chart(scores_chart._replace(x_label=""))
        self.count_plot.show_chart(counts_chart._replace(x_label=""))
        if self._has_percentage_axis != bool(scores_chart.percent_axis_label):
            self._has_percentage_axis = bool(scores_chart.percent_axis_label)
            self.count_plot.set_right_margin(self._has_percentage_axis)
        x_ends = (
            run.episode_counts.max(initial=0) if self._is_episode_axis else len(run.episode_counts)
            for run in runs
        )
        max_x = max([10, *x_ends])
        for plot in (self.score_plot, self.count_plot):
            plot.plotItem.setXRange(0, max_x, 0.025)
        max_count = 10 * int(
            max([0, *(series.y.max(initial=0) for series in counts_chart.series)]) // 10 + 1
        )
        self.count_plot.plotItem.setYRange(0, max_count, 0.2)
        count_axis = self.count_plot.plotItem.getAxis("left")
        count_axis.setTicks([[(0, "0"), (max_count, str(max_count))]])
        count_axis.setWidth(self.score_plot.plotItem.getAxis("left").fixedWidth)
        legend_entries = make_legend_entries(
            scores_chart._replace(items=[*scores_chart.items, *counts_chart.items])
        )
        self.legend.show_entries(lambda _: legend_entries)
        self.set_cursor_generation(self._cursor_generation)


def _truncate_name(name: str) -> str:
    return name if len(name) < 50 else name[:48] + "…"
