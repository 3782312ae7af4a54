"""The World panel: one episode or two side by side, with playback and board controls."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractSlider, QSizePolicy, QSpinBox, QWidget

from antlab.core.base.grid_task import GridTask
from antlab.core.base.task import Task
from antlab.core.drawing.sketch import Sketch, Text, with_footer
from antlab.core.drawing.theme import Theme, with_opacity
from antlab.core.jit.arrays import Array
from antlab.core.rendering.annotations import add_reason_caption, add_sensor_key
from antlab.core.rendering.thumbnails import build_thumbnail_grid
from antlab.core.rendering.world import WorldSnapshot, build_world_sketch
from antlab.core.rendering.world_legend import build_world_legend
from antlab.views.widgets.common import (
    Caption,
    ComboBox,
    ToolButton,
    format_tooltip,
    make_column,
    make_row,
    set_colour,
    set_properties,
)
from antlab.views.widgets.legend import Legend
from antlab.views.widgets.sketch import ZOOM_TOOLTIP, SketchView
from antlab.views.widgets.style import get_theme, to_qcolor


def _format_step_text(task: Task[Any], step: int, score: float) -> str:
    """Return the text for `step`, with `score` unless the task scores only on reaching a goal."""
    if isinstance(task, GridTask) and task.has_goal:
        return f"step {step:,}"
    unit = task.score_unit
    score_label = f"{unit.name}:" if unit.name else "now"
    return f"step {step:,} · {score_label} {unit.format_number(score)}"


class TimelineSlider(QAbstractSlider):
    """A slider over an episode's steps that also plots the score."""

    scrubbed = Signal(int)
    """Emitted with the step that the user moves the slider to."""

    def __init__(self) -> None:
        super().__init__()
        set_properties(
            self,
            orientation=Qt.Orientation.Horizontal,
            toolTip=format_tooltip("Drag to scrub. The line is the score over time."),
        )
        self.setFixedHeight(26)
        self.setMinimumWidth(60)
        self.setAccessibleName("Timestep")
        self._steps = np.zeros(0)
        self._scores = np.zeros(0)
        self._divergence_step: int | None = None
        self.actionTriggered.connect(lambda: self.scrubbed.emit(self.sliderPosition()))

    def show_scores(self, steps: Array, scores: Array, divergence_step: int | None) -> None:
        """Plot `scores` against `steps`, and mark any `divergence_step` of two episodes."""
        stride = max(len(steps) // 200, 1)
        self._steps = steps[::stride]
        self._scores = scores[::stride]
        self._divergence_step = divergence_step
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the track, the score curve, the divergence mark and the cursor."""
        colours = get_theme()
        area = QRectF(self.rect()).adjusted(5, 3, -5, -3)
        scale = area.width() / max(self.maximum(), 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(to_qcolor(colours.rule))
            painter.setBrush(to_qcolor(colours.paper))
            painter.drawRoundedRect(area, 3, 3)
            painter.fillRect(
                QRectF(area.x(), area.y(), self.value() * scale, area.height()),
                to_qcolor(with_opacity(colours.accent, 0.13)),
            )
            if len(self._scores):
                min_score = min(self._scores.min(), 0.999)
                fractions = (self._scores - min_score) / (max(self._scores.max(), 1) - min_score)
                y_values = area.bottom() - 3 - fractions * (area.height() - 6)
                painter.setPen(QPen(to_qcolor(colours.good), 1))
                painter.drawPolyline(
                    [
                        QPointF(x, y)
                        for x, y in zip(
                            (area.x() + self._steps * scale).tolist(),
                            y_values.tolist(),
                            strict=True,
                        )
                    ]
                )
            for step, pen in (
                (self._divergence_step, QPen(to_qcolor(colours.bad), 1.5, Qt.PenStyle.DotLine)),
                (self.value(), QPen(to_qcolor(colours.accent), 3)),
            ):
                if step is not None:
                    painter.setPen(pen)
                    painter.drawLine(
                        QPointF(area.x() + step * scale, 2),
                        QPointF(area.x() + step * scale, self.height() - 2),
                    )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Emit `scrubbed` with the step under the pointer."""
        fraction = (event.position().x() - 5) / max(self.width() - 10, 1)
        self.scrubbed.emit(round(min(max(fraction, 0), 1) * self.maximum()))

    mouseMoveEvent = mousePressEvent


class WorldPanel(QWidget):
    """One or two views of a world, with controls for playback, speed and the board."""

    play_toggled = Signal()
    step_requested = Signal(int)
    """Emitted with −1 for the previous timestep, or 1 for the next."""
    board_step_requested = Signal(int)
    """Emitted with −1 for the previous board, or 1 for the next."""
    board_selected = Signal(int)
    speed_selected = Signal(int)
    """Emitted with the speed in timesteps per second."""
    large_world_toggled = Signal(bool)
    population_toggled = Signal(bool)

    def __init__(self, speeds: Sequence[int]) -> None:
        super().__init__()
        self._speeds = speeds
        self._task_kind_and_size: object = None
        self.world_views = (SketchView(zoomable=True), SketchView(zoomable=True))
        for view in self.world_views:
            view.setToolTip(ZOOM_TOOLTIP)
        self.title_captions = (Caption(bold=True), Caption(bold=True))
        self.legend = Legend(is_vertical=True)
        self.timeline_slider = TimelineSlider()
        self.play_button = ToolButton(
            "Play", "Play or pause (Space)", self.play_toggled.emit, "pause"
        )
        self.step_caption = Caption(alignment=Qt.AlignmentFlag.AlignRight)
        self.status_caption = Caption()
        self.speed_combo_box = ComboBox(f"{speed:,}/s" for speed in speeds)
        self.speed_combo_box.setToolTip("Timesteps a second")
        self.speed_combo_box.activated.connect(
            lambda index: self.speed_selected.emit(speeds[index])
        )
        self.board_spin_box = set_properties(
            QSpinBox(),
            prefix="board ",
            minimum=-1,
            maximum=99_999,
            keyboardTracking=False,
            specialValueText="own board",
        )
        self.board_spin_box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.board_spin_box.setToolTip(
            format_tooltip("An inspection board: one that is neither trained nor tested on")
        )
        self.board_spin_box.valueChanged.connect(
            lambda board_index: self.board_selected.emit(max(board_index, 0))
        )
        self.large_world_button = ToolButton(
            "Large world",
            "76 robots in the paper's large world, for a million steps",
            lambda: self.large_world_toggled.emit(self.large_world_button.isChecked()),
            checkable=True,
        )
        self.population_button = ToolButton(
            "Everyone",
            "Show the whole generation on this board; of teams of robots, the best side by side",
            lambda: self.population_toggled.emit(self.population_button.isChecked()),
            checkable=True,
        )
        self.legend_container = QWidget()
        self.legend_container.setLayout(
            make_column(
                self.population_button, self.large_world_button, self.legend, expanding=self.legend
            )
        )
        self.second_world_container = QWidget(visible=False)
        self.second_world_container.setLayout(
            make_column(self.title_captions[1], self.world_views[1], expanding=self.world_views[1])
        )
        world_row = make_row(
            make_column(self.title_captions[0], self.world_views[0], expanding=self.world_views[0]),
            self.second_world_container,
            self.legend_container,
        )
        for index in range(2):
            world_row.setStretch(index, 1)
        playback_row = make_row(
            ToolButton("Back", "One step back (,)", lambda: self.step_requested.emit(-1), "back"),
            self.play_button,
            ToolButton("Step", "One step on (.)", lambda: self.step_requested.emit(1), "step"),
            self.timeline_slider,
            self.speed_combo_box,
            expanding=self.timeline_slider,
        )
        board_row = make_row(
            ToolButton(
                "Previous board",
                "Previous board (Page Up)",
                lambda: self.board_step_requested.emit(-1),
                "previous",
            ),
            self.board_spin_box,
            ToolButton(
                "Next board",
                "Next board (Page Down)",
                lambda: self.board_step_requested.emit(1),
                "next",
            ),
            self.status_caption,
            self.step_caption,
            expanding=self.status_caption,
        )
        self.setLayout(
            make_column(world_row, playback_row, board_row, expanding=world_row, margin=4)
        )

    def show_episode(
        self,
        task: Task[Any],
        board_index: int | None,
        titles: Sequence[str],
        status_text: str,
        is_success: bool | None,
    ) -> None:
        """Set up the controls and captions for a new episode of `task`.

        Args:
            task: Gives the step count. Another kind or size of task resets the zoom.
            board_index: The index of the inspection board, or None for the user's own board.
            titles: One title, or two for worlds side by side.
            status_text: The text beside the board selector.
            is_success: Colours `status_text` as a success or a failure, or neutrally if None.
        """
        step_count = task.settings.steps
        if self._task_kind_and_size != (kind_and_size := (task.kind, task.board_layout.size)):
            self._task_kind_and_size = kind_and_size
            for view in self.world_views:
                view.reset_view()
        self.timeline_slider.setMaximum(step_count)
        self.step_caption.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        sample_texts = (_format_step_text(task, step_count, score) for score in (0, 0.8887, 1))
        self.step_caption.setFixedWidth(
            max(map(self.fontMetrics().horizontalAdvance, sample_texts)) + 6
        )
        self.board_spin_box.blockSignals(True)
        self.board_spin_box.setValue(-1 if board_index is None else board_index)
        self.board_spin_box.blockSignals(False)
        self.large_world_button.setVisible(bool(task.get_large_world_settings()))
        self.second_world_container.setVisible(len(titles) > 1)
        self.legend_container.setVisible(len(titles) == 1)
        for caption, title in zip(self.title_captions, titles, strict=False):
            caption.setText(title)
        self.status_caption.setText(status_text)
        set_colour(
            self.status_caption,
            get_theme().muted
            if is_success is None
            else get_theme().good
            if is_success
            else get_theme().bad,
        )

    def show_legend(self, task: Task[Any], has_population: bool) -> None:
        """Show the legend for `task`, with an entry for overlaid robots if `has_population`."""
        self.legend.show_entries(lambda theme: build_world_legend(task, theme, has_population))

    def show_snapshots(self, task: Task[Any], snapshots: Sequence[WorldSnapshot]) -> None:
        """Draw one or two `snapshots` of `task`, one in each world view."""

        def draw_world(snapshot: WorldSnapshot, theme: Theme) -> Sketch:
            sketch = build_world_sketch(task, snapshot, theme)
            if len(snapshots) == 1:  # two worlds leave no width for the key
                add_sensor_key(sketch, task, snapshot, theme)
            return (
                add_reason_caption(sketch, snapshot.caption, theme)
                if isinstance(task, GridTask)
                else sketch
            )

        for view, snapshot in zip(self.world_views, snapshots, strict=False):
            view.show_sketch(partial(draw_world, snapshot))

    def show_world_grid(self, task: Task[Any], worlds: Sequence[tuple[WorldSnapshot, str]]) -> None:
        """Draw the (snapshot, title) pairs in `worlds` as small worlds in the first view."""
        self.world_views[0].show_sketch(lambda theme: build_thumbnail_grid(task, worlds, theme))

    def make_export_sketch(self, theme: Theme) -> Sketch:
        """Return the visible part of the worlds in the colours of `theme`, above the legend."""
        sketch, *other_sketches = (
            view.make_visible_sketch(theme)
            for view in self.world_views[: 1 + (not self.second_world_container.isHidden())]
        )
        for other_sketch in other_sketches:
            scale = sketch.height / other_sketch.height
            sketch.add_sketch(
                other_sketch,
                sketch.left + 1.04 * sketch.width - other_sketch.left * scale,
                sketch.top - other_sketch.top * scale,
                scale,
            )
            sketch.width = 1.04 * sketch.width + other_sketch.width * scale
        titles = [caption.text() for caption in self.title_captions[: 2 * len(other_sketches)]]
        return with_footer(
            sketch,
            "  |  ".join(titles),
            self.legend.make_entries(theme),
            theme,
            relative_width=42 + 30 * len(other_sketches),
        )

    def show_placeholder(self, text: str) -> None:
        """Draw `text` in the world views instead of a world."""
        for view in self.world_views:
            view.show_sketch(
                lambda theme: Sketch(0, 0, 30, 10, [Text(15, 5, text, 1.3, theme.muted)])
            )

    def show_step(self, task: Task[Any], step: int, score: float) -> None:
        """Move the timeline slider to `step`, and show the step and `score` in the caption."""
        self.timeline_slider.setValue(step)
        self.step_caption.setText(_format_step_text(task, step, score))

    def show_playback_state(self, is_playing: bool, speed: int) -> None:
        """Update the play button's icon, and select `speed`, in timesteps per second."""
        self.play_button.set_icon_name("pause" if is_playing else "play")
        self.speed_combo_box.setCurrentIndex(self._speeds.index(speed))
