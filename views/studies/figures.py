"""A study's plots: the final scores or one claim's comparison, and the curves."""

from collections.abc import Collection

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from antlab.core.drawing.chart import Chart
from antlab.core.drawing.multiples import sketch_small_multiples
from antlab.core.studies.charts import (
    MAX_CATEGORY_COUNT,
    MAX_LINE_COUNT,
    MAX_SMALL_MULTIPLES,
    build_claim_chart,
    build_small_multiples,
    build_trend_chart,
    describe_bands,
    describe_best_condition,
    get_factor_labels,
)
from antlab.core.studies.claims import Claim
from antlab.core.studies.summary import Summary
from antlab.views.widgets.common import (
    Caption,
    ComboBox,
    ToolButton,
    make_column,
    make_label,
    make_row,
    set_properties,
)
from antlab.views.widgets.legend import Legend
from antlab.views.widgets.plot import ChartView, make_legend_entries
from antlab.views.widgets.sketch import SketchView
from antlab.views.widgets.style import get_theme

MARKER_HELP = "A small dot is a run, and a large one a mean, on its 95% interval."
TRUNCATED_NOTICE = "Not all fit here: select conditions in the table to plot those."


class StudyFigures(QWidget):
    """Two pages of plots: final scores against a varied setting, and curves per condition."""

    def __init__(self) -> None:
        super().__init__()
        self._summary: Summary | None = None
        self._condition_names: Collection[str] = ()
        self._claim: Claim | None = None
        self.score_chart = Chart("", "")
        self.tab_bar = set_properties(QTabBar(), drawBase=False)
        self.factor_combo_box = ComboBox()
        self.curve_combo_box = ComboBox()
        self.unit_combo_box = ComboBox()
        self.headline_caption = Caption(line_count=2)
        self.score_plot = ChartView("", "test score")
        self.legend = Legend()
        self.curves_view = SketchView()
        self.show_all_button = ToolButton(
            "Show all conditions", "Leave this claim's comparison", lambda: self.show_claim(None)
        )
        self._factor_label = make_label("against", muted=True)
        score_page = QWidget()
        score_page.setLayout(make_column(self.score_plot, self.legend, expanding=self.score_plot))
        self._page_stack = QStackedWidget()
        for title, page in (("Final scores", score_page), ("Curves", self.curves_view)):
            self.tab_bar.addTab(title)
            self._page_stack.addWidget(page)
        for signal in (
            self.tab_bar.currentChanged,
            self.factor_combo_box.activated,
            self.curve_combo_box.activated,
            self.unit_combo_box.activated,
            self.score_plot.theme_changed,
        ):
            signal.connect(self._redraw)
        top_row = make_row(
            self.tab_bar,
            self._factor_label,
            self.factor_combo_box,
            self.unit_combo_box,
            self.curve_combo_box,
            self.show_all_button,
            None,
        )
        self.setLayout(
            make_column(
                top_row, self.headline_caption, self._page_stack, expanding=self._page_stack
            )
        )

    def show_summary(self, summary: Summary | None) -> None:
        """Plot `summary`, or nothing if None. Only a different study resets the selections."""
        labels = get_factor_labels(summary) if summary else {}
        is_new_study = not (summary and self._summary and summary.text == self._summary.text)
        self._summary = summary
        self.factor_combo_box.set_options(labels)
        units = [result.unit for result in summary.results] if summary else []
        self.unit_combo_box.set_options(
            {unit: f"in {unit}" if unit else "without a unit" for unit in units}
        )
        self.curve_combo_box.set_items(summary.curve_names if summary else [])
        if is_new_study or self.factor_combo_box.currentIndex() < 0:
            self._claim = None
            self.factor_combo_box.setCurrentIndex(0)
            self.unit_combo_box.setCurrentIndex(0)
            self.tab_bar.setCurrentIndex(0)
        self._redraw()

    def show_conditions(self, names: Collection[str]) -> None:
        """Restrict the plots to the conditions in `names`, or show all if it is empty.

        A restriction clears the selected claim, and may change the selected unit.
        """
        self._condition_names = names
        self._claim = None if names else self._claim
        results = self._summary.results if self._summary else []
        units = [result.unit for result in results if result.name in names]
        if units and self.unit_combo_box.get_value() not in units:
            self.unit_combo_box.set_value(units[0])
        self._redraw()

    def show_claim(self, claim: Claim | None) -> None:
        """Plot only the conditions that `claim` compares, or leave that plot if None."""
        self._claim = claim
        self.tab_bar.setCurrentIndex(0)
        self._redraw()

    def _redraw(self) -> None:
        summary, is_curve_page = self._summary, self.tab_bar.currentIndex() == 1
        has_results = bool(summary and summary.results)
        has_factors = (
            has_results
            and not is_curve_page
            and not self._claim
            and self.factor_combo_box.count() > 1
        )
        self._page_stack.setCurrentIndex(is_curve_page)
        self._factor_label.setVisible(has_factors)
        self.factor_combo_box.setVisible(has_factors)
        self.unit_combo_box.setVisible(
            self.unit_combo_box.count() > 1 and not is_curve_page and not self._claim
        )
        self.curve_combo_box.setVisible(has_results and is_curve_page)
        self.show_all_button.setVisible(bool(self._claim) and not is_curve_page)
        if summary and is_curve_page:
            self._draw_curves(summary)
        else:
            self.curves_view.show_sketch(None)
            self._draw_scores(summary if has_results else None)

    def _make_trend_chart(self, summary: Summary) -> tuple[Chart, str]:
        """Return the chart of the selected conditions, or of all, and its headline."""
        selected = [result for result in summary.results if result.name in self._condition_names]
        results = selected or summary.results
        chart = build_trend_chart(summary, self.factor_combo_box.get_value(), get_theme(), results)
        is_truncated = (
            len(chart.categories) == MAX_CATEGORY_COUNT
            or len(results) > len(chart.categories) * MAX_LINE_COUNT
        )
        return (
            chart,
            (
                f"{describe_best_condition(summary)} "
                f"{TRUNCATED_NOTICE if is_truncated else MARKER_HELP}"
            ).strip(),
        )

    def _draw_scores(self, summary: Summary | None) -> None:
        """Plot the selected claim's comparison, or else the final scores against the factor."""
        headline = ""
        self.score_chart = Chart("", "test score", value_range=(0, 1))
        verdicts = {entry.claim: entry for entry in summary.verdicts} if summary else {}
        if summary:
            self.score_chart, headline = self._make_trend_chart(
                summary.split_by_unit()[self.unit_combo_box.get_value()]
            )
        if summary and (claim := self._claim) and (verdict := verdicts.get(claim.text)):
            chart = build_claim_chart(summary, claim, get_theme())
            self.score_chart = chart if chart.items else self.score_chart
            headline = f"“{claim.text}” is {verdict.verdict}: {verdict.measured}."
        legend_entries = make_legend_entries(self.score_chart)
        self.headline_caption.setText(headline)
        self.score_plot.show_chart(self.score_chart)
        if not self.score_chart.categories:  # The previous chart may have fixed the range.
            self.score_plot.plotItem.enableAutoRange(axis="x")
        self.legend.show_entries(lambda _: legend_entries)

    def _draw_curves(self, summary: Summary) -> None:
        """Draw the selected curve as one small chart for each selected condition, or for all."""
        name, view = self.curve_combo_box.currentText(), self.curves_view
        all_curves = summary.get_curves(name)
        curves = [
            curve for curve in all_curves if curve.condition in self._condition_names
        ] or all_curves
        note = (
            TRUNCATED_NOTICE
            if len(curves) > MAX_SMALL_MULTIPLES
            else describe_bands(curves) * bool(curves)
        )
        self.headline_caption.setText(f"{describe_best_condition(summary)} {note}".strip())
        view.show_sketch(
            lambda theme: sketch_small_multiples(
                build_small_multiples(curves, name, theme),
                view.compute_size_in_text_heights((60, 22)),
                theme,
            )
        )
