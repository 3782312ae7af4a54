"""The card of one neuron: its purpose, when it fires, and an editor for each parameter."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QBoxLayout, QFrame, QGridLayout, QLineEdit, QScrollArea, QWidget

from antlab.core.base.card import Card, ChoiceField
from antlab.core.config.reading import parse_value
from antlab.core.utils.formatting import format_value
from antlab.views.watch.card_controls import BarSlider, LevelGauge
from antlab.views.widgets.common import (
    Caption,
    ComboBox,
    ToolButton,
    format_tooltip,
    make_column,
    make_label,
    make_row,
    set_colour,
    set_properties,
)
from antlab.views.widgets.style import get_theme, scale_font

PLACEHOLDER_TEXT = "Click a neuron to see what it does, and to edit it."
WEIGHTS_HEADING = "Weights, to drag or type. Tinted inputs are on."
TWO_COLUMN_WIDTH = 40  # in text heights; above it, the weights get their own column


class NeuronCard(QWidget):
    """A widget that shows and edits a `Card`. Its editors are rebuilt only if the fields change."""

    parameter_edited = Signal(object, object)
    """Emitted with the parameter's address in the gene, and its new value."""
    silence_requested = Signal()
    force_requested = Signal()
    undo_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.name_caption = Caption(bold=True)
        self.score_caption = Caption()
        self.purpose_label = make_label(PLACEHOLDER_TEXT, wrap=True)
        self.firing_label = make_label(wrap=True)
        self.level_gauge = LevelGauge()
        self.silence_button = ToolButton(
            "Silence", "Take this neuron out", self.silence_requested.emit
        )
        self.force_button = ToolButton(
            "Force",
            "Make this neuron fire whenever it is asked, or this expert always answer",
            self.force_requested.emit,
        )
        self.undo_button = ToolButton("Undo", "Take back the last change", self.undo_requested.emit)
        self.choice_editors: list[ComboBox | QLineEdit] = []
        self.sliders: list[BarSlider] = []
        self._weights_label = make_label(WEIGHTS_HEADING, muted=True, wrap=True)
        self._grid_layouts = [
            set_properties(QGridLayout(), verticalSpacing=gap, horizontalSpacing=10)
            for gap in (2, 0)
        ]
        self._grid_widgets: tuple[list[QWidget], list[QWidget]] = [], []
        """The widgets of the two grids: the other parameters, and the weights."""
        self._layout_key: object = None
        self._unit_name = ""
        page = QWidget()
        self._page_layout = make_row(
            make_column(
                self.purpose_label, self.firing_label, self.level_gauge, self._grid_layouts[0], None
            ),
            make_column(self._weights_label, self._grid_layouts[1], None),
        )
        self._page_layout.setSpacing(10)
        page.setLayout(self._page_layout)
        self._scroll_area = set_properties(
            QScrollArea(), widgetResizable=True, frameShape=QFrame.Shape.NoFrame, widget=page
        )
        self._scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll_area.viewport().installEventFilter(self)
        top_row = make_row(
            self.name_caption,
            self.silence_button,
            self.force_button,
            self.undo_button,
            expanding=self.name_caption,
        )
        self.setLayout(
            make_column(
                top_row,
                self.score_caption,
                self._scroll_area,
                expanding=self._scroll_area,
                margin=4,
            )
        )
        self.show_card("", "", None)

    def show_card(self, name: str, state: str, card: Card | None) -> None:
        """Show `card` for the unit `name`, whose `state` is a description of its current activity.

        If `card` is None, the unit is shown as silenced, or as not selected if `name` is empty.
        """
        self.name_caption.setText(f"{name}: {state}" if name else "No neuron is selected")
        for tool_button in (self.silence_button, self.force_button):
            tool_button.setEnabled(card is not None)
        self.firing_label.setVisible(card is not None)
        card = card or Card(
            purpose="It takes no part now. Undo brings it back." if name else PLACEHOLDER_TEXT
        )
        self.purpose_label.setText(f"{card.purpose} {card.firing_condition}".strip())
        self.level_gauge.show_card(card, name != self._unit_name)
        if name != self._unit_name:
            for slider in self.sliders:
                slider.number_editor.hide()  # a half-typed value belongs to the previous unit
        self._unit_name = name
        fields = [*card.numeric_fields, *card.weights]
        layout_key = (
            [choice[:2] for choice in card.choice_fields],
            [(field[:2], field.group) for field in fields],
        )
        if layout_key != self._layout_key:
            self._layout_key = layout_key
            self._rebuild_editors(card)
        for slider, field in zip(self.sliders, fields, strict=True):
            slider.show_field(field)
        for editor, choice in zip(self.choice_editors, card.choice_fields, strict=True):
            if isinstance(editor, ComboBox):
                editor.set_value(choice.value)
            elif not editor.hasFocus():
                editor.setText(format_value(choice.value))

    def show_score(self, text: str, is_error: bool = False) -> None:
        """Show `text`, the controller's score or, if `is_error`, why an edit was rejected."""
        self.score_caption.setText(text)
        set_colour(self.score_caption, get_theme().bad if is_error else get_theme().ink)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Lay out the editors again when the viewport's size or font changes."""
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange):
            self._lay_out_editors()
        return False

    def _create_choice_editor(self, menu: ChoiceField) -> QWidget:
        """Return a labelled combo box for `menu`, or a line edit if it has no options.

        The editor is also appended to `choice_editors`.
        """
        emit_edit = partial(self.parameter_edited.emit, menu.path)
        if menu.options:
            combo_box = ComboBox(min_characters=6)
            combo_box.set_options({value: text for text, value in menu.options.items()})
            combo_box.activated.connect(lambda: emit_edit(combo_box.get_value()))
            self.choice_editors.append(combo_box)
        else:
            line_edit = QLineEdit()
            line_edit.returnPressed.connect(lambda: emit_edit(parse_value(line_edit.text())))
            self.choice_editors.append(line_edit)
        container = set_properties(QWidget(), toolTip=format_tooltip(menu.name))
        container.setLayout(
            make_row(
                make_label(menu.name), self.choice_editors[-1], expanding=self.choice_editors[-1]
            )
        )
        return container

    def _rebuild_editors(self, card: Card) -> None:
        for widget in (*self._grid_widgets[0], *self._grid_widgets[1]):
            widget.hide()
            widget.deleteLater()  # it may be emitting the signal that caused this call
        self.choice_editors = []
        parameter_sliders = [BarSlider(field, False) for field in card.numeric_fields]
        weight_sliders = [BarSlider(field, True) for field in card.weights]
        self.sliders = parameter_sliders + weight_sliders
        for slider in self.sliders:
            slider.value_edited.connect(self.parameter_edited)
        self._grid_widgets = (
            [*map(self._create_choice_editor, card.choice_fields), *parameter_sliders],
            list(weight_sliders),
        )
        self._weights_label.setVisible(any(field.input_value < 1 for field in card.weights))
        self._lay_out_editors()

    def _lay_out_editors(self) -> None:
        """Distribute the editors of both grids over as many columns as fit the current width."""
        metrics = QFontMetrics(scale_font(self.font()))
        width = self._scroll_area.viewport().width()
        is_wide = width > TWO_COLUMN_WIDTH * metrics.height()
        directions = QBoxLayout.Direction
        self._page_layout.setDirection(
            directions.LeftToRight if is_wide else directions.TopToBottom
        )
        stretches = (4, 5) if is_wide else (0, 1)
        for grid_index, (grid, widgets) in enumerate(
            zip(self._grid_layouts, self._grid_widgets, strict=True)
        ):
            self._page_layout.setStretch(grid_index, stretches[grid_index])
            grid_width = width * stretches[grid_index] // sum(stretches) if is_wide else width
            while grid.count():
                grid.takeAt(0)
            sliders = [widget for widget in widgets if isinstance(widget, BarSlider)]
            label_width = max(
                (metrics.horizontalAdvance(slider.label_text) for slider in sliders), default=0
            )
            for slider in sliders:
                slider.label_width = label_width
            min_column_width = (
                label_width + 5 * metrics.height()
                if grid is self._grid_layouts[1]
                else 14 * metrics.height()
            )
            column_count = max(min(grid_width // min_column_width, len(widgets)), 1)
            row_count = -(-len(widgets) // column_count)
            for index in range(max(grid.columnCount(), column_count)):
                grid.setColumnStretch(index, index < column_count)
            for index, widget in enumerate(widgets):
                grid.addWidget(widget, index % row_count, index // row_count)
