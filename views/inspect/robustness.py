"""The Robustness tab, which plots the score lost to mutation against the generation."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from antlab.core.analysis.robustness import RobustnessCurve
from antlab.core.drawing.chart import Chart
from antlab.core.rendering.charts import build_robustness_charts
from antlab.views.widgets.common import (
    make_column,
    make_label,
    make_row,
)
from antlab.views.widgets.plot import ChartView
from antlab.views.widgets.style import get_theme

CHART_DESCRIPTIONS = (
    "Rp is the share of its score that the best loses when each "
    "parameter mutates with chance 0.004.",
    "On the right: active voters for each behaviour, and their mean.",
)


class RobustnessTab(QWidget):
    """Plots of R_p and of the number of active voters against the generation."""

    generation_selected = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.loss_plot = ChartView("generation", "Rₚ")
        self.voter_plot = ChartView("generation", "")
        self.summary_label = make_label(muted=True, wrap=True)
        self._curve: RobustnessCurve | None = None
        for plot in (self.loss_plot, self.voter_plot):
            plot.clicked.connect(lambda x, _: self.generation_selected.emit(round(x)))
        self.loss_plot.theme_changed.connect(lambda: self.show_curve(self._curve))
        plots = make_row(self.loss_plot, self.voter_plot)
        self.setLayout(make_column(plots, self.summary_label, expanding=plots, margin=4))

    def show_curve(self, curve: RobustnessCurve | None) -> None:
        """Plot `curve`, or clear the plots if None. The voter plot is hidden if it has no data."""
        self._curve = curve
        charts = (
            build_robustness_charts(curve, get_theme())
            if curve
            else [Chart(*self.loss_plot.axis_titles)]
        )
        for plot, chart in zip((self.loss_plot, self.voter_plot), charts, strict=False):
            plot.show_chart(chart)
        self.voter_plot.setVisible(len(charts) > 1)
        if curve:
            self.summary_label.setText(" ".join(CHART_DESCRIPTIONS[: len(charts)]))
