"""The settings form's editor widgets, one class per type of setting.

An editor accepts out-of-range input, so that the form can report what is wrong with it.
"""

from collections.abc import Mapping
from math import floor, inf, log10
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QLineEdit,
    QMenu,
    QSizePolicy,
    QToolButton,
    QWidget,
    QWidgetAction,
)

from antlab.core.base.settings import SettingDescription
from antlab.core.config.reading import parse_value
from antlab.core.drawing.sketch import SQUARE_OUTLINE, Polygons, Sketch, Text, repeat_outline
from antlab.core.drawing.theme import Theme, with_opacity
from antlab.core.rendering.world import BODY
from antlab.core.utils.formatting import format_count, format_value
from antlab.views.widgets.common import (
    CheckBox,
    ComboBox,
    make_column,
    make_label,
    make_row,
    set_properties,
)
from antlab.views.widgets.sketch import SketchView

Schema = Mapping[str, Any]
SEPARATORS = {"range": "to", "sides": "×"}
AUTO_TEXT = "auto"
"""The text shown for 0 in a setting where 0 selects an automatic value."""


def _format_editor_text(value: Any) -> str:
    return value if isinstance(value, str) else format_value(value)


def _is_number(schema: Schema) -> bool:
    return schema.get("type") in ("integer", "number")


class NumberSpinBox(QAbstractSpinBox):
    """A spin box for the JSON `schema` of a number. Only stepping is limited to its range."""

    edited = Signal(object)

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        self._is_integer = schema["type"] == "integer"
        self._limits = schema.get("minimum", -inf), schema.get("maximum", inf)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.lineEdit().textEdited.connect(lambda: self.edited.emit(self.value))

    @property
    def value(self) -> Any:
        """The text as `parse_value` parses it, which may not be a number, or 0 for "auto"."""
        return 0 if self.text() == AUTO_TEXT else parse_value(self.text())

    def show_value(self, value: Any) -> None:
        """Set the text to `value`, unless the current text already parses to it."""
        if self.value != value or self.text() == AUTO_TEXT:
            self.lineEdit().setText(_format_editor_text(value))
            self.lineEdit().setCursorPosition(0)

    def stepEnabled(self) -> QAbstractSpinBox.StepEnabledFlag:
        """Return both directions, since `stepBy` clamps to the limits."""
        return self.StepEnabledFlag.StepUpEnabled | self.StepEnabledFlag.StepDownEnabled

    def stepBy(self, steps: int) -> None:
        """Step an integer by 1 and a float by one unit of its leading digit, within the limits."""
        value = self.value if isinstance(self.value, int | float) and abs(self.value) < inf else 0
        magnitude = abs(value) * (0.99 if steps < 0 else 1)
        step = 1 if self._is_integer else 10.0 ** floor(log10(magnitude or 0.001))
        self.show_value(min(max(round(value + steps * step, 12), self._limits[0]), self._limits[1]))
        self.edited.emit(self.value)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel, so that the enclosing area scrolls."""
        event.ignore()


class SettingEditor(QWidget):
    """The editor of one setting. The base class is a text field; subclasses handle other types."""

    edited = Signal(object)

    def __init__(self, description: SettingDescription) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.child_widgets = self.create_widgets(description)
        layout = make_row(*self.child_widgets)
        layout.setSpacing(2)
        for widget in self.child_widgets:
            layout.setStretchFactor(
                widget, widget.sizePolicy().horizontalPolicy() == QSizePolicy.Policy.Ignored
            )
        self.setLayout(layout)
        self.setFocusProxy(self.child_widgets[0])

    def create_widgets(self, description: SettingDescription) -> list[QWidget]:
        """Return the child widgets, from left to right, connected so that they emit `edited`."""
        self._line_edit = QLineEdit()
        self._parse_text = str if description.schema.get("type") == "string" else parse_value
        self._line_edit.textEdited.connect(lambda text: self.edited.emit(self._parse_text(text)))
        return [self._line_edit]

    def show_value(self, value: Any) -> None:
        """Display `value`, which may be invalid, without emitting `edited`."""
        if self._parse_text(self._line_edit.text()) != value:
            self._line_edit.setText(_format_editor_text(value))


class _ChoiceEditor(SettingEditor):
    """A combo box for a setting with a fixed list of choices."""

    def create_widgets(self, description: SettingDescription) -> list[QWidget]:
        self._combo_box = ComboBox(min_characters=5)
        self._combo_box.set_options(
            {name: description.choice_labels.get(name, str(name)) for name in description.choices}
        )
        self._combo_box.activated.connect(lambda: self.edited.emit(self._combo_box.get_value()))
        return [self._combo_box]

    def show_value(self, value: Any) -> None:
        self._combo_box.set_value(value)


class _BooleanEditor(SettingEditor):
    def create_widgets(self, description: SettingDescription) -> list[QWidget]:
        self._check_box = CheckBox()
        self._check_box.clicked.connect(lambda: self.edited.emit(self._check_box.isChecked()))
        return [self._check_box]

    def show_value(self, value: Any) -> None:
        self._check_box.setChecked(bool(value))


class _NumberListEditor(SettingEditor):
    """Spin boxes for one number or a fixed-length list, with separators such as "to" or "×"."""

    def create_widgets(self, description: SettingDescription) -> list[QWidget]:
        self._is_list = "prefixItems" in description.schema
        self._is_zero_automatic = description.schema.get("zero_is_automatic", False)
        self._spin_boxes = [
            NumberSpinBox(item_schema)
            for item_schema in description.schema.get("prefixItems", [description.schema])
        ]
        widgets: list[QWidget] = []
        for spin_box in self._spin_boxes:
            spin_box.edited.connect(self._on_spin_box_edited)
            if len(self._spin_boxes) > 2:
                spin_box.setButtonSymbols(NumberSpinBox.ButtonSymbols.NoButtons)
            widgets += [
                spin_box,
                make_label(SEPARATORS.get(description.schema.get("form", ""), ""), muted=True),
            ]
        return widgets[:-1]

    def show_value(self, value: Any) -> None:
        numbers = value if self._is_list else [value]
        is_automatic = self._is_zero_automatic and not any(numbers)
        for spin_box, number in zip(self._spin_boxes, numbers, strict=False):
            spin_box.show_value(AUTO_TEXT if is_automatic and not spin_box.hasFocus() else number)

    def _on_spin_box_edited(self, value: Any) -> None:
        self.edited.emit(
            [spin_box.value for spin_box in self._spin_boxes] if self._is_list else value
        )


class _OptionalNumberEditor(SettingEditor):
    """A check box and a spin box. When unchecked, the value is the schema's constant keyword."""

    def create_widgets(self, description: SettingDescription) -> list[QWidget]:
        number_schema, keyword_schema = description.schema["anyOf"]
        self._off_value = keyword_schema["const"]
        self._last_number = min(100, number_schema["maximum"])
        self._check_box = CheckBox()
        self._spin_box = NumberSpinBox(number_schema)
        self._check_box.clicked.connect(
            lambda is_checked: self.edited.emit(
                self._last_number if is_checked else self._off_value
            )
        )
        self._spin_box.edited.connect(self.edited)
        return [self._check_box, self._spin_box]

    def show_value(self, value: Any) -> None:
        is_on = value != self._off_value
        self._last_number = value if is_on else self._last_number
        self._check_box.setChecked(is_on)
        self._spin_box.setEnabled(is_on)
        self._spin_box.show_value(value)


class _SquareListEditor(SettingEditor):
    """A pop-up grid for selecting squares around a robot, each as an [ahead, right] offset."""

    def create_widgets(self, description: SettingDescription) -> list[QWidget]:
        self._max_offset = description.schema["items"]["prefixItems"][0]["maximum"]
        self._squares: list[list[int]] = []
        self.grid_view = SketchView()
        self.grid_view.setMinimumSize(QSize(20, 20) * (2 * self._max_offset + 1))
        self.grid_view.square_pressed.connect(self._toggle_square)
        page = QWidget()
        page.setLayout(
            make_column(
                make_label("Click a square to add it or take it away."), self.grid_view, margin=4
            )
        )
        menu = QMenu(self)
        menu.addAction(set_properties(QWidgetAction(menu), defaultWidget=page))
        self._button = set_properties(
            QToolButton(), popupMode=QToolButton.ToolButtonPopupMode.InstantPopup, menu=menu
        )
        self._button.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        return [self._button]

    def show_value(self, value: Any) -> None:
        self._squares = [list(square) for square in value]
        self._button.setText(format_count(len(value), "square"))
        self.grid_view.show_sketch(self._make_sketch)

    def _make_sketch(self, theme: Theme) -> Sketch:
        """Return the grid, with the robot at its centre and the selected squares numbered."""
        offsets = range(-self._max_offset, self._max_offset + 1)
        sketch = Sketch(offsets[0], offsets[0], len(offsets), len(offsets))
        all_centres = [(x + 0.5, y + 0.5) for x in offsets for y in offsets]
        selected_centres = [(right + 0.5, 0.5 - ahead) for ahead, right in self._squares]
        sketch.add(
            Polygons(repeat_outline(SQUARE_OUTLINE, all_centres, 0.5), theme.floor, theme.rule),
            Polygons(
                repeat_outline(SQUARE_OUTLINE, selected_centres, 0.5),
                with_opacity(theme.firing, 0.4),
                theme.firing,
            ),
            Polygons(repeat_outline(BODY, (0.5, 0.5)), theme.accent),
            *(
                Text(x, y, str(number), 0.65, theme.ink)
                for number, (x, y) in enumerate(selected_centres, 1)
            ),
        )
        return sketch

    def _toggle_square(self, x: int, y: int, is_drag: bool) -> None:
        """Emit the list with the square at (`x`, `y`) added or removed. Drags are ignored."""
        square = [-y, x]
        if not is_drag and 0 < max(abs(x), abs(y)) <= self._max_offset:
            other_squares = [selected for selected in self._squares if selected != square]
            self.edited.emit(other_squares if square in self._squares else [*other_squares, square])


def create_editor(description: SettingDescription) -> SettingEditor:
    """Return the editor widget that matches the type of the setting in `description`."""
    schema = description.schema
    alternatives = schema.get("anyOf", ())
    if description.choices:
        return _ChoiceEditor(description)
    if schema.get("type") == "boolean":
        return _BooleanEditor(description)
    if schema.get("form") == "squares":
        return _SquareListEditor(description)
    if all(map(_is_number, schema.get("prefixItems", [schema]))):
        return _NumberListEditor(description)
    if len(alternatives) == 2 and "maximum" in alternatives[0] and "const" in alternatives[1]:
        return _OptionalNumberEditor(description)
    return SettingEditor(description)
