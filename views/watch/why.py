"""The Why panel: one timestep's sensor states, reasons, decision stages and effects."""

from collections.abc import Collection
from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QFormLayout,
    QFrame,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from antlab.core.analysis.explanation import Explanation
from antlab.core.base.interface import Interface
from antlab.core.base.task import Task
from antlab.core.drawing.theme import blend_colours
from antlab.core.utils.formatting import join_words
from antlab.views.widgets.common import (
    PAYLOAD_ROLE,
    ComboBox,
    ToolButton,
    format_tooltip,
    make_column,
    make_label,
    make_row,
    set_bold,
    set_colour,
    set_properties,
)
from antlab.views.widgets.style import get_theme, to_qcolor


class _WrappingDelegate(QStyledItemDelegate):
    """Measures an item at the width at which it is painted.

    Qt ignores the list's spacing when it measures, and then elides a line that does not fit.
    """

    def __init__(self, view: QListWidget) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        """Return the size of the item when wrapped to the viewport's width, less the spacing."""
        narrowed_option = QStyleOptionViewItem(option)
        width = self._view.viewport().width() - 2 * self._view.spacing()
        narrowed_option.rect = QRect(0, 0, width, self._view.height())
        return super().sizeHint(narrowed_option, index)


class WhyPanel(QWidget):
    """Editable sensor states, beside the reasons and the other lines of an `Explanation`."""

    units_selected = Signal(list)
    """Emitted with the unit numbers of the line that is clicked."""
    reason_selected = Signal(int)
    """Emitted with the index into `Explanation.reasons` of the reason that is clicked."""
    what_if_requested = Signal(dict)
    """Emitted with {sensor name: state name} for an override, or {} to clear all overrides."""

    def __init__(self) -> None:
        super().__init__()
        self._layout_key: object = None
        self.sensor_combo_boxes: dict[str, ComboBox] = {}
        self._sensor_labels: list[QLabel] = []
        self._sensor_scroll_area = set_properties(
            QScrollArea(), widgetResizable=True, frameShape=QFrame.Shape.NoFrame
        )
        self._sensor_scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.explanation_list = set_properties(
            QListWidget(),
            wordWrap=True,
            frameShape=QFrame.Shape.NoFrame,
            spacing=1,
            minimumHeight=40,
        )
        self.explanation_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.explanation_list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.explanation_list.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.explanation_list.setToolTip(
            "Click a reason to light its sensors, or a line to ring its neurons"
        )
        self.explanation_list.setItemDelegate(_WrappingDelegate(self.explanation_list))
        self.explanation_list.itemClicked.connect(self._on_item_clicked)
        self._reason_count = 0
        self.restore_button = ToolButton(
            "These readings are supposed. Go back",
            "Go back to what the robot really senses",
            lambda: self.what_if_requested.emit({}),
        )
        self.restore_button.hide()
        right_column = make_column(
            self.explanation_list, self.restore_button, expanding=self.explanation_list
        )
        self.setLayout(
            make_row(self._sensor_scroll_area, right_column, expanding=right_column, margin=4)
        )

    def show_explanation(
        self,
        task: Task[Any],
        explanation: Explanation,
        highlighted_sensors: Collection[int],
        is_hypothetical: bool,
    ) -> None:
        """Show `explanation`, and highlight the sensors whose indices are in `highlighted_sensors`.

        `is_hypothetical` means that the user has overridden sensor states, so no result is shown.
        """
        colours = get_theme()
        if self._layout_key != (
            layout_key := (task.interface, colours, self.fontMetrics().height())
        ):
            self._layout_key = layout_key
            self._rebuild_sensor_rows(task.interface)
        for sensor_index, (name, combo_box) in enumerate(self.sensor_combo_boxes.items()):
            combo_box.set_value(explanation.readings.get(name))
            self._sensor_labels[sensor_index].setAutoFillBackground(
                sensor_index in highlighted_sensors
            )
        self.restore_button.setVisible(is_hypothetical)
        requested_text = join_words(explanation.asked, "and")
        reason_texts = [f"It {reason}." for reason in explanation.reasons]
        if explanation.readings and not reason_texts:
            reason_texts = [
                f"It asks for {requested_text}." if requested_text else f"It {task.idle_phrase}."
            ]
        rows: list[tuple[str, str, list[int]]] = [(text, colours.ink, []) for text in reason_texts]
        rows += [(f"Result: {explanation.result}.", colours.ink, [])] * bool(
            explanation.result and not is_hypothetical
        )
        rows += [(line.text, colours.muted, line.units) for line in explanation.lines]
        self._reason_count = len(explanation.reasons)
        self.explanation_list.clearSelection()
        while self.explanation_list.count() < len(rows):
            self.explanation_list.addItem("")
        for index in range(self.explanation_list.count()):
            item = self.explanation_list.item(index)
            item.setHidden(index >= len(rows))
            if index < len(rows):
                text, text_colour, units = rows[index]
                item.setText(text)
                item.setForeground(to_qcolor(text_colour))
                item.setData(PAYLOAD_ROLE, units)
                is_main = index < len(reason_texts) and (
                    not explanation.reasons or explanation.reasons[index].is_outward
                )
                set_bold(item, is_main)

    def _on_item_clicked(self, item: QListWidgetItem) -> None:
        if (index := self.explanation_list.row(item)) < self._reason_count:
            self.reason_selected.emit(index)
        else:
            self.units_selected.emit(item.data(PAYLOAD_ROLE) or [])

    def _rebuild_sensor_rows(self, interface: Interface) -> None:
        self.sensor_combo_boxes = {}
        self._sensor_labels = [make_label(f" {name} ") for name, _ in interface.sensors]
        container = QWidget()
        form = QFormLayout(container, verticalSpacing=0, horizontalSpacing=2)
        form.setContentsMargins(0, 0, 2, 0)
        colours = get_theme()
        for name_label, (name, states) in zip(self._sensor_labels, interface.sensors, strict=True):
            combo_box = self.sensor_combo_boxes[name] = ComboBox(states)
            combo_box.setFixedHeight(self.fontMetrics().height() + 5)
            combo_box.setToolTip(
                format_tooltip("Change a reading to see what the controller would do")
            )
            combo_box.textActivated.connect(
                lambda state, name=name: self.what_if_requested.emit({name: state})
            )
            set_colour(
                name_label,
                blend_colours(colours.panel, colours.firing, 0.4),
                QPalette.ColorRole.Window,
            )
            form.addRow(name_label, combo_box)
        self._sensor_scroll_area.setWidget(container)
        self._sensor_scroll_area.setFixedWidth(
            container.sizeHint().width()
            + self._sensor_scroll_area.verticalScrollBar().sizeHint().width()
        )
