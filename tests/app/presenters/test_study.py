"""Tests of `antlab.app.presenters.study`."""

from unittest.mock import ANY

import pytest
from PySide6.QtGui import QDesktopServices

from tests.app.driver import User
from tests.helpers import make_small_config


def test_bundled_study_filters_chart_by_claim_and_preserves_seed_count(user: User):
    """Clicking a claim plots only its conditions; the user's seed count survives the visit."""
    presenter = user.window.study_presenter
    builder, results = presenter.builder, presenter.results
    user.window.switch_workspace("Studies")
    builder.seed_spin_box.setValue(7)
    presenter.update_plan()
    assert "1 condition, 7 runs" in builder.plan_label.text()
    builder.source_combo_box.set_value("etdn-table1")
    presenter.show_selected_study()
    user.click_row(results.claim_table, 4)
    assert results.figures.score_chart.categories == ["brl-16 (40 runs)", "one-modular (40 runs)"]
    user.click(results.figures.show_all_button)
    assert len(results.figures.score_chart.categories) == 4
    builder.source_combo_box.setCurrentIndex(0)
    presenter.show_selected_study()
    assert builder.seed_spin_box.value() == 7


@pytest.mark.slow
def test_studies_workspace_runs_study_writes_report_and_opens_one_run(user: User, monkeypatch):
    """Views a bundled study, then builds one from the form and runs it."""
    presenter = user.window.study_presenter
    builder, results = presenter.builder, presenter.results
    user.window.switch_workspace("Studies")
    builder.source_combo_box.set_value("etdn-fig5")
    presenter.show_selected_study()
    assert results.claim_table.topLevelItemCount() == 9
    assert presenter.plan.run_count == results.summary.finished_count, (
        "the plan must match the results"
    )
    builder.seed_spin_box.setValue(3)
    presenter.update_plan()
    assert {condition.seed_count for condition in presenter.plan.conditions} == {3}
    builder.source_combo_box.setCurrentIndex(0)
    user.fill_form(make_small_config())
    presenter.show_selected_study()
    factor_selector, _ = builder.factor_editors[0]
    factor_selector.set_value("controller.voters")
    factor_selector.activated.emit(factor_selector.currentIndex())
    builder.seed_spin_box.setValue(2)
    user.click(builder.run_button)
    user.wait_until_idle()
    assert [(result.name, result.runs) for result in results.summary.results] == [
        ("all", 2),
        ("top", 2),
    ]
    assert (results.figures.score_chart.categories, results.figures.score_chart.value_range) == (
        ["all (2 runs)", "top (2 runs)"],
        (0, ANY),
    )
    assert results.figures.score_chart.value_range[1] <= 1
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: False)
    user.click(results.report_button)
    user.wait_until_idle()
    assert str(presenter.directory / "report.html") in results.notice_label.text()
    condition = results.condition_table.topLevelItem(1)
    condition.setExpanded(True)
    results.condition_table.itemDoubleClicked.emit(condition.child(0), 0)
    assert user.context.selection.run.entry.run.digest == results.summary.runs[2].digest
    user.context.commands.select_generation(6)
    assert (user.context.selection.run.generation, user.dialog_message) == (5, "")
