"""Tests of `antlab.views.studies.results`."""

import numpy as np
import pytest

from antlab.core.base.score_unit import UNITLESS, ScoreUnit
from antlab.views.studies.results import StudyResults
from tests.study_helpers import make_summary

NOISE = np.linspace(-0.02, 0.02, 10)
ARMS = {
    "a": (UNITLESS, 0.08 + NOISE),
    "b": (UNITLESS, 0.081 + NOISE),
    "c": (UNITLESS, 0.52 + NOISE),
}
RETURN = ScoreUnit("<b>return</b>", 0, 1, has_goal=False, is_bounded=False)


@pytest.fixture
def show_results(qtbot):
    panel = StudyResults()
    qtbot.addWidget(panel)

    def show_arms(arms):
        panel.show_summary(make_summary(arms), "", has_files=True)
        return panel

    return show_arms


def test_study_results_headline_counts_conditions_significantly_below_best(show_results):
    assert "significantly above 2 of the 2" in show_results(ARMS).figures.headline_caption.text()


def test_study_results_list_significant_pairwise_comparisons_first_in_bold(show_results):
    table = show_results(ARMS).pair_table
    rows = [table.topLevelItem(index) for index in range(3)]
    assert [(row.text(1), row.font(5).bold()) for row in rows] == [
        ("c", True),
        ("c", True),
        ("b", False),
    ]
    assert rows[0].text(2) == "-0.440 (-0.453 to -0.427)"


def test_clicking_pairwise_comparison_row_plots_its_two_study_conditions(show_results):
    panel = show_results(ARMS)
    panel.pair_table.itemClicked.emit(panel.pair_table.topLevelItem(0), 0)
    assert panel.figures.score_chart.categories == ["a (10 runs)", "c (10 runs)"]


def test_selecting_study_condition_switches_plot_to_its_score_unit(show_results):
    panel = show_results(ARMS | {"d": (RETURN, 90 + NOISE)})
    assert len(panel.figures.score_chart.categories) == 3
    panel.condition_table.topLevelItem(3).setSelected(True)
    assert panel.figures.score_chart.categories == ["d (10 runs)"]
    assert (
        panel.figures.score_plot.getAxis("bottom").label.toPlainText().strip().endswith(RETURN.name)
    )


def test_study_results_show_dash_as_solved_fraction_for_task_without_goal(show_results):
    condition = show_results({"d": (RETURN, [5e6, 6e6])}).condition_table.topLevelItem(0)
    condition.treeWidget().itemExpanded.emit(condition)
    assert [condition.child(0).text(column) for column in (2, 3)] == ["5,000,000", "–"]


def test_study_plot_tick_labels_distinguish_close_large_values(show_results):
    axis = show_results(ARMS).figures.score_plot.getAxis("left")
    assert axis.tickStrings([5e6, 5e6 + 2], 1, 2) == ["5,000,000", "5,000,002"]
