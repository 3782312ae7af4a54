"""The Time tab, a heat map of each generation's best score on each board."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider, QWidget

from antlab.core.analysis.timeline import BoardMap
from antlab.core.drawing.theme import blend_colours, to_rgb
from antlab.views.widgets.common import (
    make_button,
    make_column,
    make_label,
    make_row,
    set_properties,
)
from antlab.views.widgets.plot import ChartView
from antlab.views.widgets.style import get_theme

NO_RUN_TEXT = "This needs a run. Evolve one, or choose one in the list."


class TimeTab(QWidget):
    """A generation slider above a heat map of scores by generation and board."""

    generation_selected = Signal(int)
    board_selected = Signal(int)
    fork_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.generation_slider = set_properties(QSlider(Qt.Orientation.Horizontal), minimum=1)
        self.generation_label = make_label()
        self.generation_slider.setToolTip(
            "Scrub through the generations and watch the controller grow"
        )
        self.generation_slider.actionTriggered.connect(
            lambda: self.generation_selected.emit(self.generation_slider.sliderPosition())
        )
        self.map_plot = ChartView("generation", "boards")
        self.summary_label = make_label(muted=True, wrap=True)
        self.map_plot.clicked.connect(self._on_plot_clicked)
        self.map_plot.theme_changed.connect(lambda: self.show_board_map(self._board_map))
        self._image_item = pg.ImageItem()
        self.map_plot.plotItem.addItem(self._image_item)
        self._board_map: BoardMap | None = None
        self.fork_button = make_button(
            "Fork here…",
            "Start a new run from this generation, with changed settings",
            self.fork_requested.emit,
        )
        self.setLayout(
            make_column(
                make_row(
                    self.generation_slider,
                    self.generation_label,
                    self.fork_button,
                    expanding=self.generation_slider,
                ),
                self.map_plot,
                self.summary_label,
                expanding=self.map_plot,
                margin=4,
            )
        )

    def show_generation(
        self, generation: int | None, last_generation: int, replay_warning: str
    ) -> None:
        """Move the slider and the cursor to `generation`, which is None if no run is selected.

        A non-empty `replay_warning` is shown as the reason why the run cannot be replayed exactly.
        """
        for control in (self.generation_slider, self.fork_button):
            control.setEnabled(generation is not None)
        if not self.generation_slider.isSliderDown():
            self.generation_slider.setMaximum(max(last_generation, 1))
            self.generation_slider.setValue(generation or 1)
        self.generation_label.setText(
            f"generation {generation:,} of {last_generation:,}" if generation else ""
        )
        self.map_plot.set_cursor_x(generation)
        help_text = (
            "Each row is an inspection board, filled where that "
            "generation's best scores well. Click to watch."
        )
        self.summary_label.setText(
            NO_RUN_TEXT
            if generation is None
            else f"This run cannot be replayed exactly: {replay_warning}."
            if replay_warning
            else help_text
        )

    def show_board_map(self, board_map: BoardMap | None) -> None:
        """Draw `board_map` as a heat map, or hide the heat map if None."""
        self._board_map = board_map
        self._image_item.setVisible(board_map is not None)
        if board_map:
            colour_table = np.array(
                [
                    to_rgb(blend_colours(get_theme().paper, get_theme().accent, level / 31))
                    for level in range(32)
                ],
                np.uint8,
            )
            self._image_item.setImage(
                board_map.scores,
                levels=(min(board_map.scores.min(), 0.999), 1),
                lut=colour_table,
                axisOrder="col-major",
            )
            self._image_item.setRect(0, 0, board_map.generations[-1], len(board_map.boards))
            self.map_plot.plotItem.setRange(
                xRange=(0, board_map.generations[-1]), yRange=(0, len(board_map.boards)), padding=0
            )

    def _on_plot_clicked(self, x: float, y: float) -> None:
        if self._board_map and 0 <= y < len(self._board_map.boards):
            self.board_selected.emit(int(self._board_map.boards[int(y)]))
            self.generation_selected.emit(round(x))
