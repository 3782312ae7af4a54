"""The Rules tab: a rule list that approximates the controller, with a slider for its length."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QBrush
from PySide6.QtWidgets import QHeaderView, QSlider, QWidget

from antlab.core.analysis.rules import LearnedRules
from antlab.core.drawing.theme import with_opacity
from antlab.views.widgets.common import (
    PayloadTable,
    ToolButton,
    format_tooltip,
    make_column,
    make_label,
    make_row,
    set_properties,
)
from antlab.views.widgets.style import get_theme, to_qcolor


class RulesTab(QWidget):
    """A table of one rule list out of several, highlighting the rule for the current reading."""

    comparison_changed = Signal()
    """Emitted when "Watch both" is toggled, or another rule list is shown."""
    export_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._rule_lists: Sequence[LearnedRules] = ()
        self._reading = -1
        self.highlighted_index: int | None = None
        self.summary_label = make_label(wrap=True)
        self.rule_table = PayloadTable(["", "If", "Then"], stretch_column=1)
        self.rule_table.setSelectionMode(PayloadTable.SelectionMode.NoSelection)
        self.rule_table.header().setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
        self.length_slider = set_properties(
            QSlider(Qt.Orientation.Horizontal),
            pageStep=1,
            accessibleName="Number of rules",
            toolTip=format_tooltip(
                "Fewer rules are easier to read, and more are truer to the controller"
            ),
        )
        self.length_slider.valueChanged.connect(self._show_selected_rules)
        self.watch_both_button = ToolButton(
            "Watch both",
            "Let the rules drive a robot beside the controller's",
            self.comparison_changed.emit,
            checkable=True,
        )
        self.export_button = ToolButton(
            "Export…", "Write the rules as text, or as a controller", self.export_requested.emit
        )
        end_labels = make_label("Fewer", muted=True), make_label("more rules ", muted=True)
        controls = make_row(
            end_labels[0],
            self.length_slider,
            end_labels[1],
            self.watch_both_button,
            self.export_button,
            expanding=self.length_slider,
        )
        self.setLayout(
            make_column(
                self.summary_label, self.rule_table, controls, expanding=self.rule_table, margin=4
            )
        )

    @property
    def selected_rules(self) -> LearnedRules | None:
        """The rule list at the slider's position, or None if there are no lists."""
        return self._rule_lists[self.length_slider.value()] if self._rule_lists else None

    def show_rule_lists(self, rule_lists: Sequence[LearnedRules], default_index: int) -> None:
        """Put `rule_lists`, shortest first, on the slider, and show the one at `default_index`."""
        self._rule_lists = ()
        self.length_slider.setRange(0, max(len(rule_lists) - 1, 0))
        self.length_slider.setValue(default_index)
        self._rule_lists = rule_lists
        for control in (self.length_slider, self.watch_both_button, self.export_button):
            control.setEnabled(bool(rule_lists))
        self._show_selected_rules()

    def highlight_matching_rule(self, reading: int) -> None:
        """Highlight and scroll to the first rule that matches `reading`, or none if it is −1."""
        self._reading = reading
        matching_index = (
            self.selected_rules.find_rule_index(reading)
            if self.selected_rules and reading >= 0
            else None
        )
        if matching_index == self.highlighted_index:
            return
        for index in (self.highlighted_index, matching_index):
            if index is not None and (item := self.rule_table.topLevelItem(index)):
                brush = (
                    QBrush(to_qcolor(with_opacity(get_theme().firing, 0.35)))
                    if index == matching_index
                    else QBrush()
                )
                for column_index in range(self.rule_table.columnCount()):
                    item.setBackground(column_index, brush)
                self.rule_table.scrollToItem(item)
        self.highlighted_index = matching_index

    def _show_selected_rules(self) -> None:
        rules = self.selected_rules
        self.highlighted_index = None
        self.rule_table.set_rows(
            (
                [
                    f"{number}",
                    rule.condition or ("anything else" if number > 1 else "anything"),
                    rule.action,
                ],
                None,
            )
            for number, rule in enumerate(rules or (), 1)
        )
        if rules:
            self.summary_label.setText(f"{rules.summary} {rules.usage_text}")
        self.highlight_matching_rule(self._reading)
        self.comparison_changed.emit()
