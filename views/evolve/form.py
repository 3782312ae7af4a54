"""The settings form, generated from the settings' descriptions. It edits a config, not a run."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QFrame, QGridLayout, QScrollArea, QSizePolicy, QWidget

from antlab.core.base.registry import Registry
from antlab.core.base.settings import SettingDescription
from antlab.core.config.experiment import Experiment, build_experiment
from antlab.core.config.inheritance import expand_preset
from antlab.core.config.kinds import list_setting_keys, resolve_classes, resolve_section_models
from antlab.core.config.merging import apply_overrides
from antlab.core.config.raw_config import SECTIONS, RawConfig, flatten_config
from antlab.core.config.validation import SeedSettings
from antlab.core.controllers.registry import CONTROLLERS
from antlab.core.errors import InputError
from antlab.core.tasks.registry import TASKS
from antlab.views.evolve.banner import Banner
from antlab.views.evolve.editors import create_editor
from antlab.views.widgets.common import (
    CheckBox,
    ToolButton,
    format_tooltip,
    make_column,
    make_label,
    make_row,
    set_bold,
    set_colour,
    set_properties,
)
from antlab.views.widgets.style import get_theme

KIND_LABELS = {"task": "Problem", "controller": "Brain"}
KIND_HELP = {
    "task": "The problem that the robots face.",
    "controller": "The kind of brain that is evolved.",
}


class SettingRow:
    """The widgets of one setting: its label, editor, revert button, and error or notice."""

    def __init__(self, form: SettingsForm, key: str, description: SettingDescription) -> None:
        self.key = key
        self.description = description
        self.name_label = make_label(description.label)
        self.error_label = make_label(wrap=True)
        self.revert_button = ToolButton(
            "↺",
            "Changed. Click to go back to the preset's value.",
            lambda: form.revert_setting(key),
        )
        self.revert_button.setAutoRaise(True)
        self.revert_button.setFixedWidth(20)
        self.revert_button.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Ignored)
        self.editor = create_editor(description)
        self.editor.edited.connect(lambda value: form.set_setting(key, value))
        self.name_label.setBuddy(self.editor)
        for widget in (self.name_label, self.editor):
            widget.setToolTip(
                format_tooltip(f"{description.help}\n\n{key}: {description.allowed_text}.")
            )


class SettingsForm(QWidget):
    """A form that holds a `base` config and the user's `changes`, validated on every edit."""

    changed = Signal()

    def __init__(
        self, validate_changes: Callable[[dict[str, Any]], object] = lambda changes: None
    ) -> None:
        """Create an empty form. `validate_changes` may raise `InputError` to reject an edit."""
        super().__init__()
        self._validate_changes = validate_changes
        self.base: RawConfig = {}
        self.changes: dict[str, Any] = {}
        """The user's edits, by dotted key such as `task.size`."""
        self.experiment: Experiment | None = None
        """The resolved experiment, or None while the form has an error."""
        self.error: InputError | None = None
        self.setting_rows: dict[str, SettingRow] = {}
        self._layout_key: object = None
        """The kinds and task names that the rows were built for. A change rebuilds them."""
        self._scroll_area = set_properties(
            QScrollArea(), widgetResizable=True, frameShape=QFrame.Shape.NoFrame
        )
        self._scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.show_all_check_box = CheckBox("Show all settings")
        self.show_all_check_box.toggled.connect(self._refresh)
        self.general_error_label = make_label(wrap=True)
        self.start_banner = Banner(
            "Use random genes", "Start the next run from random genes instead"
        )
        self.fork_banner = Banner(
            "Go on with the change", "Stop the run here, and go on as a new one"
        )
        widgets = (
            self.start_banner,
            self._scroll_area,
            self.general_error_label,
            self.fork_banner,
            self.show_all_check_box,
        )
        self.setLayout(make_column(*widgets, expanding=self._scroll_area, margin=4))

    @property
    def config(self) -> RawConfig:
        """The `base` config with `changes` merged in."""
        return apply_overrides(self.base, self.changes)

    def load_config(self, base: RawConfig, changes: Mapping[str, Any] | None = None) -> None:
        """Replace the base config by `base`, and the user's edits by `changes` or by none."""
        self.base = base
        self.changes = dict(changes or {})
        self._layout_key = None
        self._refresh()

    def replace_base(self, base: RawConfig, replaced_sections: Collection[str] = ()) -> None:
        """Replace the base config, keeping the edits that are outside `replaced_sections`."""
        self.base = base
        self.changes = {
            key: value
            for key, value in self.changes.items()
            if key.partition(".")[0] not in replaced_sections
        }
        self._remove_unknown_changes()
        self._refresh()

    def set_setting(self, key: str, value: Any) -> None:
        """Set the dotted `key`, such as `task.size`, to `value`, and revalidate."""
        self.changes[key] = value
        if key.endswith(".kind"):
            self._remove_unknown_changes()
        self._refresh()

    def revert_setting(self, key: str) -> None:
        """Discard the user's edit of `key`, restoring the base value."""
        self.changes.pop(key, None)
        if key.endswith(".kind"):
            self._remove_unknown_changes()
        self._refresh()

    def show_error(self, error: InputError) -> None:
        """Show `error` below the setting that it names and scroll to it, or else below the form."""
        setting_row = next(
            (self.setting_rows[key] for key in error.keys if key in self.setting_rows), None
        )
        error_label = setting_row.error_label if setting_row else self.general_error_label
        error_label.setText(str(error).removeprefix(f"{', '.join(error.keys)}: "))
        set_colour(error_label, get_theme().bad)
        error_label.show()
        if setting_row:
            for widget in (setting_row.name_label, setting_row.editor):
                widget.show()
            self._scroll_area.ensureWidgetVisible(setting_row.editor)

    def _remove_unknown_changes(self) -> None:
        """Remove the edits of settings that the selected task and controller kinds do not have."""
        keys = list_setting_keys(self.config)
        self.changes = {key: value for key, value in self.changes.items() if key in keys}

    def _rebuild_rows(self) -> None:
        """Replace all rows by those of the selected task and controller kinds."""
        container = QWidget()
        self.setting_rows = {}
        grid = set_properties(QGridLayout(container), verticalSpacing=2, horizontalSpacing=4)
        grid.setContentsMargins(0, 0, 2, 0)
        grid.setColumnStretch(1, 1)
        registries: dict[str, Registry[Any]] = {"task": TASKS, "controller": CONTROLLERS}
        for section, model in zip(SECTIONS, resolve_section_models(self.config), strict=True):
            heading = make_label(section.capitalize(), bold=True)
            heading.setContentsMargins(0, 0 if section == "task" else 6, 0, 0)
            grid.addWidget(heading, grid.rowCount(), 0, 1, 2)
            descriptions = {
                f"{section}.{description.name}": description
                for description in sorted(
                    model.describe_fields(), key=lambda description: not description.is_basic
                )
            }
            if section in registries:
                names = tuple(registries[section].list_names())
                descriptions = {
                    f"{section}.kind": SettingDescription(
                        name="kind",
                        help=KIND_HELP[section],
                        allowed_text=f"one of {', '.join(names)}",
                        choices=names,
                        is_basic=True,
                        label=KIND_LABELS[section],
                        choice_labels=registries[section].get_titles(),
                    ),
                    **descriptions,
                }
            else:
                descriptions = {"seed": SeedSettings.describe_fields()[0], **descriptions}
            for key, description in descriptions.items():
                setting_row = SettingRow(self, key, description)
                row_index = grid.rowCount()
                self.setting_rows[key] = setting_row
                grid.addWidget(setting_row.name_label, row_index, 0)
                grid.addLayout(
                    make_row(
                        setting_row.editor, setting_row.revert_button, expanding=setting_row.editor
                    ),
                    row_index,
                    1,
                )
                grid.addWidget(setting_row.error_label, row_index + 1, 0, 1, 2)
        grid.setRowStretch(grid.rowCount(), 1)
        # Defer deletion: an old editor may be emitting the signal that caused this call.
        if old_container := self._scroll_area.takeWidget():
            old_container.deleteLater()
        self._scroll_area.setWidget(container)

    def _resolve_values(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Return every setting's value, by dotted key, for the base config with `changes`.

        If that config is invalid, return its unvalidated values over the defaults.
        """
        with suppress(InputError):
            return flatten_config(build_experiment(apply_overrides(self.base, changes)).to_dict())
        config = apply_overrides(self.base, changes)
        defaults = {
            section: model().to_dict()
            for section, model in zip(SECTIONS, resolve_section_models(config), strict=True)
        }
        return (
            flatten_config(defaults)
            | SeedSettings().to_dict()
            | flatten_config(expand_preset(config))
        )

    def _refresh(self) -> None:
        """Validate the config, update every row's value and notices, and emit `changed`."""
        config = self.config
        if self._layout_key != (layout_key := (resolve_classes(config), TASKS.list_names())):
            self._layout_key = layout_key
            self._rebuild_rows()
        try:
            self.experiment = build_experiment(config)
            self.error = None
            self._validate_changes(self.changes)
        except InputError as error:
            self.experiment = None
            self.error = error
        kind_changes = {key: value for key, value in self.changes.items() if key.endswith(".kind")}
        base_values = self._resolve_values(kind_changes) | {
            key: value for key, value in self._resolve_values({}).items() if key.endswith(".kind")
        }
        values = (
            flatten_config(self.experiment.to_dict())
            if self.experiment
            else base_values | self.changes
        )
        inactive_reasons = self.experiment.find_inactive_settings() if self.experiment else {}
        for key, setting_row in self.setting_rows.items():
            is_changed = key in self.changes and values.get(key) != base_values.get(key)
            is_visible = (
                setting_row.description.is_basic
                or is_changed
                or self.show_all_check_box.isChecked()
                or setting_row.editor.isAncestorOf(QApplication.focusWidget() or self)
            )
            setting_row.editor.show_value(self.changes.get(key, values.get(key, "")))
            set_bold(setting_row.name_label, is_changed)
            for widget in (setting_row.name_label, setting_row.editor):
                widget.setVisible(is_visible)
                widget.setEnabled(is_changed or key not in inactive_reasons)
            setting_row.revert_button.setVisible(is_changed)
            setting_row.error_label.setVisible(is_changed and key in inactive_reasons)
            if is_changed and key in inactive_reasons:
                setting_row.error_label.setText(f"No effect {inactive_reasons[key]}.")
                set_colour(setting_row.error_label, get_theme().muted)
        self.general_error_label.hide()
        if self.error:
            self.show_error(self.error)
        self.changed.emit()
