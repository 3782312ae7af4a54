"""The Rules tab: the selected controller as if-then rules."""

from antlab.app.presenters.context import AppContext
from antlab.app.presenters.dialogs import CONTROLLER_EXPORT_FILTERS
from antlab.app.presenters.microscope.presenter import TabPresenter
from antlab.core.analysis.rules import find_rules_by_length
from antlab.core.evaluation.controller import Controller
from antlab.core.export.dispatch import export
from antlab.core.utils.formatting import format_count
from antlab.views.inspect.rules import RulesTab

RULE_FILE_FILTERS = f"Text (*.txt);;{CONTROLLER_EXPORT_FILTERS}"


class RulesPresenter(TabPresenter[RulesTab]):
    """The presenter that extracts rules, and highlights the one for the current reading."""

    title = "Rules"

    def __init__(self, context: AppContext) -> None:
        super().__init__(context, RulesTab())
        self._comparison: tuple[str, Controller] | None = None
        self.view.comparison_changed.connect(self._update_comparison)
        self.view.watch_both_button.clicked.connect(self._on_watch_clicked)
        self.view.export_requested.connect(self._prompt_export_rules)

    def update_view(self) -> None:
        """Clear the list, and find rules in a worker, under the controller's own task settings."""
        view = self.view
        view.watch_both_button.setChecked(False)
        view.show_rule_lists((), 0)
        view.summary_label.setText("Looking for rules that do as it does…")
        self.submit_analysis(
            "Finding rules",
            find_rules_by_length,
            self.context.selection.controllers.exportable,
            on_result=lambda result: view.show_rule_lists(*result),
            status_label=view.summary_label,
        )

    def refresh(self) -> None:
        """Highlight the rule that matches the current or hypothetical reading."""
        super().refresh()
        playback = self.context.playback
        recorded_reading = playback.clip.readings[playback.frame_index, playback.clip.watched]
        reading = playback.hypothetical.reading if playback.hypothetical else int(recorded_reading)
        self.view.highlight_matching_rule(reading if playback.is_current else -1)

    def on_visibility_changed(self) -> None:
        """Turn off "Watch both", which applies only while this tab is visible."""
        self.view.watch_both_button.setChecked(False)
        self._update_comparison()

    def _update_comparison(self) -> None:
        """Show the rules' controller beside the selected one while "Watch both" is checked."""
        selection, rules = self.context.selection, self.view.selected_rules
        if rules and self.is_current and self.view.watch_both_button.isChecked():
            self._comparison = format_count(len(rules), "rule"), rules.controller
            selection.comparison.select(self._comparison)
        elif self._comparison and selection.comparison.current is self._comparison:
            selection.comparison.select(None)

    def _on_watch_clicked(self, is_checked: bool) -> None:
        if is_checked:
            self.context.playback.play_from_start()

    def _prompt_export_rules(self) -> None:
        dialogs, rules = self.context.dialogs, self.view.selected_rules
        if rules and (
            path := dialogs.prompt_save_path("Export the rules", "rules.txt", RULE_FILE_FILTERS)
        ):
            with dialogs.report_errors():
                export(rules, path, force=True)
