"""The panel that selects a study: a bundled one, a file, or the form's settings with variations."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QScrollArea, QSpinBox, QWidget

from antlab.core.base.settings import SettingDescription
from antlab.core.config.reading import parse_value
from antlab.core.studies.combinations import MAX_RUNS
from antlab.views.widgets.common import (
    ComboBox,
    format_tooltip,
    make_button,
    make_column,
    make_label,
    make_row,
    set_colour,
    set_properties,
)
from antlab.views.widgets.style import get_theme

FORM_SOURCE = "From the settings form"
"""The entry of the source list that builds a study from the settings form."""
NO_FACTOR = "(nothing)"
MAX_FACTOR_COUNT = 3


class StudyBuilder(QWidget):
    """Controls for a study's source, seed count and varied settings, and buttons that run it."""

    changed = Signal()
    run_requested = Signal()
    stop_requested = Signal()
    estimate_requested = Signal()
    open_requested = Signal()

    def __init__(self, bundled_titles: Mapping[str, str]) -> None:
        super().__init__()
        self.source_combo_box = ComboBox(min_characters=12)
        self.source_combo_box.set_options({FORM_SOURCE: FORM_SOURCE, **bundled_titles})
        self.description_label = make_label(muted=True, wrap=True)
        self.plan_label = make_label(wrap=True)
        self.seed_spin_box = QSpinBox(minimum=1, maximum=MAX_RUNS, value=10)
        self.factor_editors = [
            (ComboBox(min_characters=12), QLineEdit(placeholderText="values, such as 0.004, 0.012"))
            for _ in range(MAX_FACTOR_COUNT)
        ]
        """For each varied setting, a combo box for its key and a line edit for its values."""
        self._descriptions: Mapping[str, SettingDescription] = {}
        self._factor_container = QWidget()
        self._factor_container.setLayout(
            make_column(
                make_label("Vary", bold=True),
                *(widget for pair in self.factor_editors for widget in pair),
            )
        )
        for key_box, values_edit in self.factor_editors:
            key_box.activated.connect(
                lambda _, key_box=key_box, values_edit=values_edit: self._prefill_values(
                    key_box.get_value(), values_edit
                )
            )
            values_edit.textEdited.connect(self.changed)
        self.seed_spin_box.valueChanged.connect(self.changed)
        self.run_button = make_button(
            "Run study",
            "Run it on this machine's cores. Finished runs are kept and never repeated.",
            self.run_requested.emit,
        )
        self.stop_button = make_button(
            "Stop", "Stop. Running the study again continues it.", self.stop_requested.emit
        )
        self.estimate_button = make_button(
            "Estimate",
            "Time a short pilot, and predict the whole time and disk",
            self.estimate_requested.emit,
        )
        self.open_button = make_button(
            "Open…",
            "Open a study file, or the study.json in a study's folder",
            self.open_requested.emit,
        )
        page = QWidget()
        seed_row = make_row(make_label("Seeds"), self.seed_spin_box, expanding=self.seed_spin_box)
        page.setLayout(
            make_column(
                self.description_label, self._factor_container, seed_row, self.plan_label, None
            )
        )
        scroll_area = set_properties(
            QScrollArea(), widgetResizable=True, frameShape=QFrame.Shape.NoFrame, widget=page
        )
        scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        button_rows = (
            make_row(self.run_button, self.stop_button),
            make_row(self.estimate_button, self.open_button),
        )
        self.setLayout(
            make_column(
                self.source_combo_box, scroll_area, *button_rows, expanding=scroll_area, margin=4
            )
        )

    @property
    def vary_table(self) -> dict[str, Any]:
        """The study's `vary` table as entered: a list of values for each setting key."""
        entered = (
            (key_box.get_value(), values_edit.text())
            for key_box, values_edit in self.factor_editors
        )
        return {
            key: _parse_value_list(text) for key, text in entered if key not in (NO_FACTOR, None)
        }

    def set_available_settings(self, descriptions: Mapping[str, SettingDescription]) -> None:
        """Fill the factor combo boxes with the settings in `descriptions`, by dotted key."""
        self._descriptions = descriptions
        labels = {
            key: f"{description.label} ({key.partition('.')[0]})"
            for key, description in descriptions.items()
        }
        for key_box, _ in self.factor_editors:
            key_box.set_options({NO_FACTOR: NO_FACTOR} | labels)

    def show_plan(self, description: str, plan_text: str, is_valid: bool, is_running: bool) -> None:
        """Show the study's `description` and `plan_text`, and enable the buttons that apply.

        `plan_text` gives the study's size if `is_valid`, and otherwise the error.
        """
        self._factor_container.setVisible(self.source_combo_box.get_value() == FORM_SOURCE)
        for key_box, values_edit in self.factor_editors:
            values_edit.setVisible(key_box.get_value() != NO_FACTOR)
        self.description_label.setText(description)
        self.plan_label.setText(plan_text)
        set_colour(self.plan_label, get_theme().ink if is_valid else get_theme().bad)
        self.source_combo_box.setEnabled(not is_running)
        self.run_button.setEnabled(is_valid and not is_running)
        self.estimate_button.setEnabled(is_valid and not is_running)
        self.open_button.setEnabled(not is_running)
        self.stop_button.setEnabled(is_running)

    def _prefill_values(self, key: str, values_edit: QLineEdit) -> None:
        """Fill `values_edit` with the choices of the setting `key`, or clear it if it has none."""
        description = self._descriptions.get(key)
        values_edit.setText(", ".join(description.choices) if description else "")
        values_edit.setToolTip(
            format_tooltip(f"Each {description.allowed_text}") if description else ""
        )
        self.changed.emit()


def _parse_value_list(text: str) -> list[Any]:
    """Return the comma-separated values in `text`, which may be lists or unquoted strings."""
    parsed = parse_value(f"[{text}]")
    return parsed if isinstance(parsed, list) else [parse_value(part) for part in text.split(",")]
