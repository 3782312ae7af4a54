"""The results panel of a study: its plots, verdicts, conditions, runs and pairwise tests."""

from collections.abc import Sequence
from itertools import chain, repeat

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QHeaderView,
    QProgressBar,
    QSplitter,
    QTabWidget,
    QTreeWidgetItem,
    QWidget,
)

from antlab.core.studies.claims import Claim
from antlab.core.studies.formatting import format_metric_value, format_percentage
from antlab.core.studies.runner import StudyProgress
from antlab.core.studies.summary import (
    PAIR_HEADINGS,
    RESULT_HEADINGS,
    SIGNIFICANCE_LEVEL,
    PairwiseTest,
    Summary,
)
from antlab.core.studies.verdicts import REFUTED, SUPPORTED
from antlab.views.studies.figures import StudyFigures
from antlab.views.widgets.common import (
    Caption,
    PayloadTable,
    make_button,
    make_column,
    make_label,
    make_row,
    set_properties,
)
from antlab.views.widgets.style import get_theme, to_qcolor

CLAIM_NOTE = (
    "Click a claim to see its runs. A gap is supported if its interval is above 0, and not "
    "reproduced if that is below the margin."
)
PAIR_NOTE = (
    f"Mann–Whitney rank tests with Holm's correction, bold if p < {SIGNIFICANCE_LEVEL}. "
    "The intervals are on the means. Click a pair to plot it."
)


def _add_caption(table: PayloadTable, text: str) -> QWidget:
    """Return a page with `table` above one line of `text`."""
    caption = Caption()
    caption.setText(text)
    page = QWidget()
    page.setLayout(make_column(table, caption, expanding=table))
    return page


class StudyResults(QWidget):
    """A study's plots, above tabs for its claims, conditions and pairwise tests."""

    run_selected = Signal(str)
    """Emitted with the file name of the run that is double-clicked."""
    report_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.summary: Summary | None = None
        self.title_caption = Caption(bold=True)
        self.progress_bar = set_properties(QProgressBar(), visible=False)
        self.figures = StudyFigures()
        self.notice_label = set_properties(
            make_label(wrap=True),
            visible=False,
            textInteractionFlags=Qt.TextInteractionFlag.TextSelectableByMouse,
        )
        self.report_button = make_button(
            "Write report",
            "Write report.html, with figures and tables, and open it",
            self.report_requested.emit,
        )
        self.condition_table = PayloadTable(RESULT_HEADINGS)
        self.claim_table = PayloadTable(["Claim, and what was measured", "Verdict"])
        self.condition_table.setRootIsDecorated(True)
        self.condition_table.setSelectionMode(PayloadTable.SelectionMode.ExtendedSelection)
        self.condition_table.setToolTip(
            "Select conditions to plot them. Open one, and double-click a run to watch it."
        )
        self.condition_table.itemSelectionChanged.connect(self._plot_selected_conditions)
        self.condition_table.itemExpanded.connect(self._add_run_rows)
        self.condition_table.itemDoubleClicked.connect(self._on_item_double_clicked)
        self.claim_table.setUniformRowHeights(False)
        self.claim_table.setAlternatingRowColors(True)
        self.claim_table.row_selected.connect(self.figures.show_claim)
        self.figures.show_all_button.clicked.connect(self.claim_table.clearSelection)
        self.pair_table = PayloadTable(PAIR_HEADINGS)
        self.pair_table.header().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.pair_table.row_selected.connect(self._select_pair)
        self.tab_widget = QTabWidget()
        self.tab_widget.addTab(_add_caption(self.claim_table, CLAIM_NOTE), "Claims")
        self.tab_widget.addTab(self.condition_table, "Conditions")
        self._pair_tab_index = self.tab_widget.addTab(
            _add_caption(self.pair_table, PAIR_NOTE), "Pairwise tests"
        )
        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(self.figures)
        splitter.addWidget(self.tab_widget)
        splitter.setSizes([400, 200])
        top_row = make_row(self.title_caption, self.report_button, expanding=self.title_caption)
        self.setLayout(
            make_column(
                top_row,
                self.notice_label,
                self.progress_bar,
                splitter,
                expanding=splitter,
                margin=4,
            )
        )

    def show_notice(self, text: str) -> None:
        """Show `text` above the plots until the next `show_summary`. An empty `text` hides it."""
        self.notice_label.setText(text)
        self.notice_label.setVisible(bool(text))

    def show_progress(self, progress: StudyProgress | None) -> None:
        """Update the progress bar from `progress`, or hide it if None."""
        self.progress_bar.setVisible(progress is not None)
        if progress:
            self.progress_bar.setRange(0, progress.total)
            self.progress_bar.setValue(progress.done)
            self.progress_bar.setFormat(f"%v of %m runs · {progress.status_text}")

    def show_summary(
        self, summary: Summary | None, title: str, has_files: bool, claims: Sequence[Claim] = ()
    ) -> None:
        """Fill the tables and plots from `summary`, keeping the selected and expanded conditions.

        None clears them. Runs can be listed, and a report written, only if `has_files`. `claims`
        are in the order of `summary.verdicts`, and are plotted when their row is clicked.
        """
        self.summary = summary
        colours = get_theme()
        results, verdicts = (summary.results, summary.verdicts) if summary else ([], [])
        items = [
            self.condition_table.topLevelItem(index)
            for index in range(self.condition_table.topLevelItemCount())
        ]
        previous_states = {
            item.text(0): (item.isSelected(), item.isExpanded()) for item in items if item
        }
        self.title_caption.setText(title)
        self.report_button.setEnabled(has_files and bool(results))
        self.show_notice("")
        self.condition_table.set_rows((result.format_cells(), result.name) for result in results)
        for index, result in enumerate(results):
            item = self.condition_table.topLevelItem(index)
            assert item
            if has_files:
                item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            if any(state := previous_states.get(result.name, (False, False))):
                item.setSelected(state[0])
                item.setExpanded(state[1])
        self.claim_table.set_rows(
            (
                [f"{verdict.claim}\n    {verdict.measured}", verdict.verdict],
                claim if claim and claim.text == verdict.claim else None,
            )
            for verdict, claim in zip(verdicts, chain(claims, repeat(None)), strict=False)
        )
        for index, verdict in enumerate(verdicts):
            if item := self.claim_table.topLevelItem(index):
                item.setForeground(
                    1,
                    to_qcolor(
                        {SUPPORTED: colours.good, REFUTED: colours.bad}.get(
                            verdict.verdict, colours.muted
                        )
                    ),
                )
        self._show_pairs(summary.pairs if summary else [])
        if self.tab_widget.isTabVisible(0) != bool(verdicts):
            self.tab_widget.setTabVisible(0, bool(verdicts))
            self.tab_widget.setCurrentIndex(not verdicts)
        self.figures.show_summary(summary)
        self._plot_selected_conditions()

    def _show_pairs(self, pairs: Sequence[PairwiseTest]) -> None:
        """List `pairs`, the smallest p-value first."""
        pairs = sorted(pairs, key=lambda pair: pair.p)
        self.pair_table.set_rows((pair.format_cells(), pair) for pair in pairs)
        bold_font = self.pair_table.font()
        bold_font.setBold(True)
        for index, pair in enumerate(pairs):
            if pair.is_significant and (item := self.pair_table.topLevelItem(index)):
                item.setFont(len(PAIR_HEADINGS) - 1, bold_font)
        self.tab_widget.setTabVisible(self._pair_tab_index, bool(pairs))

    def _select_pair(self, pair: PairwiseTest) -> None:
        """Select the two conditions of `pair` in the condition table, which plots them."""
        for index in range(self.condition_table.topLevelItemCount()):
            if item := self.condition_table.topLevelItem(index):
                item.setSelected(item.text(0) in (pair.first, pair.second))

    def _on_item_double_clicked(self, item: QTreeWidgetItem) -> None:
        if item.parent():
            self.run_selected.emit(self.condition_table.get_payload(item))

    def _add_run_rows(self, item: QTreeWidgetItem) -> None:
        """Add a child row for each run of the condition `item`, unless it already has children."""
        if not self.summary or item.childCount():
            return
        result = next(result for result in self.summary.results if result.name == item.text(0))
        _, low, high = result.get_test_estimate(result.unit)
        for run in self.summary.runs:
            if run.condition == result.name:
                cells = [
                    f"seed {run.seed}",
                    "",
                    format_metric_value(run.get_test_result(result.unit), result.unit, high - low),
                    format_percentage(run.values["test_solved"], 1),
                ]
                item.addChild(self.condition_table.make_item(cells, run.file))

    def _plot_selected_conditions(self) -> None:
        names = {(item.parent() or item).text(0) for item in self.condition_table.selectedItems()}
        self.figures.show_conditions(names)
