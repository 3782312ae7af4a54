"""Small widgets and layout helpers that many panels use."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import Any

from PySide6.QtCore import (
    QEvent,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QIcon, QPainter, QPaintEvent, QPalette, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionButton,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from antlab.views.widgets.style import get_theme, make_icon, scale_font, to_qcolor

PAYLOAD_ROLE = Qt.ItemDataRole.UserRole
LayoutItem = QWidget | QLayout | None
"""An item of a row or column layout, where None is a stretch."""


def set_properties[Configurable: QObject](
    target: Configurable, **properties: object
) -> Configurable:
    """Call the Qt setter for each of `properties` on `target`, and return `target`.

    PySide's constructors accept the same keywords, but their type stubs do not declare them.
    """
    for name, value in properties.items():
        getattr(target, f"set{name[0].upper()}{name[1:]}")(value)
    return target


def _populate_layout(
    layout: QBoxLayout, items: Iterable[LayoutItem], expanding: LayoutItem, margin: int
) -> QBoxLayout:
    layout.setContentsMargins(*[margin] * 4)
    layout.setSpacing(4)
    for item in items:
        if item is None:
            layout.addStretch()
        elif isinstance(item, QWidget):
            layout.addWidget(item, item is expanding)
        else:
            layout.addLayout(item, item is expanding)
    return layout


def make_row(*items: LayoutItem, expanding: LayoutItem = None, margin: int = 0) -> QBoxLayout:
    """Return a horizontal layout of `items`, in which `expanding` takes the spare width.

    None adds a stretch. `margin` is in pixels.
    """
    return _populate_layout(QHBoxLayout(), items, expanding, margin)


def make_column(*items: LayoutItem, expanding: LayoutItem = None, margin: int = 0) -> QBoxLayout:
    """Return a vertical layout of `items`, in which `expanding` takes the spare height.

    None adds a stretch. `margin` is in pixels.
    """
    return _populate_layout(QVBoxLayout(), items, expanding, margin)


def format_tooltip(text: str) -> str:
    """Return `text` as HTML-escaped rich text, so that Qt wraps it and ignores its markup."""
    return f"<qt>{escape(text)}</qt>".replace("\n", "<br>")


def set_colour(
    widget: QWidget, hex_colour: str, role: QPalette.ColorRole = QPalette.ColorRole.WindowText
) -> None:
    """Set the palette `role` of `widget`, by default its text, to `hex_colour`."""
    palette = widget.palette()
    if palette.color(role) != to_qcolor(hex_colour):
        palette.setColor(role, to_qcolor(hex_colour))
        widget.setPalette(palette)


def set_bold(widget: Any, is_bold: bool = True) -> None:
    """Make the font of `widget`, which may also be a list item, bold or regular."""
    font = widget.font()
    font.setBold(is_bold)
    widget.setFont(font)


def make_label(
    text: str = "", *, muted: bool = False, wrap: bool = False, bold: bool = False
) -> QLabel:
    """Return a label that shows `text` as plain text, never as markup."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if muted:
        widget.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    if bold:
        set_bold(widget)
    return widget


def make_button(
    text: str, tooltip: str, on_click: Callable[[], object], checkable: bool = False
) -> QPushButton:
    """Return a push button that calls `on_click()`, without arguments, when clicked."""
    widget = set_properties(QPushButton(text), toolTip=format_tooltip(tooltip), checkable=checkable)
    widget.clicked.connect(lambda: on_click())
    return widget


class Caption(QWidget):
    """A label with a fixed number of lines, whose text never changes the layout.

    A single line is elided to fit. Multiple lines wrap, and shrink their font if necessary.
    """

    def __init__(
        self,
        bold: bool = False,
        line_count: int = 1,
        alignment: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
    ) -> None:
        super().__init__()
        self._text = ""
        self._alignment = alignment | Qt.AlignmentFlag.AlignVCenter
        self._line_count = line_count
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        set_bold(self, bold)

    def text(self) -> str:
        """Return the full text, even if it is elided on screen."""
        return self._text

    def setText(self, text: str) -> None:
        """Show `text`, and set it as the tooltip too."""
        if text != self._text:
            self._text = text
            self.setToolTip(format_tooltip(text))
            self.update()

    def sizeHint(self) -> QSize:
        """Return the height of the fixed number of lines, whatever the text."""
        return QSize(40, self._line_count * self.fontMetrics().height() + 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the text: elided if it has one line, or else in the largest font that fits."""
        with QPainter(self) as painter:
            if self._line_count == 1:
                elided_text = self.fontMetrics().elidedText(
                    self._text, Qt.TextElideMode.ElideRight, self.width()
                )
                painter.drawText(self.rect(), self._alignment, elided_text)
                return
            flags = self._alignment | Qt.TextFlag.TextWordWrap
            for font_scale in (1, 0.9, 0.8, 0.66):
                painter.setFont(scale_font(self.font(), font_scale))
                if painter.boundingRect(self.rect(), flags, self._text).height() <= self.height():
                    break
            painter.drawText(self.rect(), flags, self._text)


class ToolButton(QToolButton):
    """A tool button that calls `on_click()`. It is flat with an icon, or else shows its `text`."""

    def __init__(
        self,
        text: str,
        tooltip: str,
        on_click: Callable[[], object],
        icon_name: str = "",
        checkable: bool = False,
    ) -> None:
        super().__init__()
        set_properties(
            self,
            autoRaise=bool(icon_name),
            toolTip=format_tooltip(tooltip),
            text=text,
            checkable=checkable,
        )
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(lambda: on_click())
        self.set_icon_name(icon_name)

    def set_icon_name(self, icon_name: str) -> None:
        """Show the icon `icon_name` from `ICON_POLYGONS`, or the button's text if it is empty."""
        if (icon_name, get_theme()) != vars(self).get("_icon_key"):
            self._icon_key = icon_name, get_theme()
            self.setIcon(make_icon(icon_name) if icon_name else QIcon())

    def changeEvent(self, event: QEvent) -> None:
        """Recreate the icon when the palette changes."""
        if event.type() == QEvent.Type.PaletteChange:
            self.set_icon_name(vars(self).get("_icon_key", [""])[0])
        super().changeEvent(event)


def _outline_check_box(painter: QPainter, box: QRect) -> None:
    """Outline `box`, since the Fusion style's own border is invisible in the dark theme."""
    painter.setPen(to_qcolor(get_theme().muted))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(box.adjusted(0, 0, -1, -1))


class CheckBox(QCheckBox):
    """A check box whose border is visible in both themes."""

    def paintEvent(self, event: QPaintEvent) -> None:
        """Draw the check box, and outline its indicator if enabled."""
        super().paintEvent(event)
        option = QStyleOptionButton()
        self.initStyleOption(option)
        box = self.style().subElementRect(QStyle.SubElement.SE_CheckBoxIndicator, option, self)
        if self.isEnabled():
            with QPainter(self) as painter:
                _outline_check_box(painter, box)


class CheckBoxDelegate(QStyledItemDelegate):
    """An item delegate whose check boxes have a border that is visible in both themes."""

    def paint(
        self, painter: QPainter, option: Any, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        """Draw the item, and outline its check indicator."""
        super().paint(painter, option, index)
        self.initStyleOption(option, index)
        element = QStyle.SubElement.SE_ItemViewItemCheckIndicator
        _outline_check_box(
            painter, option.widget.style().subElementRect(element, option, option.widget)
        )


class ComboBox(QComboBox):
    """A combo box that maps labels to values, and ignores the mouse wheel.

    A non-zero `min_characters` sets its width; otherwise it fits its contents.
    """

    def __init__(self, items: Iterable[str] = (), min_characters: int = 0) -> None:
        super().__init__()
        self._options: dict[Any, str] = {}
        self.set_items(items)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        policies = QComboBox.SizeAdjustPolicy
        self.setSizeAdjustPolicy(
            policies.AdjustToMinimumContentsLengthWithIcon
            if min_characters
            else policies.AdjustToContents
        )
        self.setMinimumContentsLength(min_characters)

    def set_options(self, options: Mapping[Any, str]) -> None:
        """Replace the items by `options`, {value: label}, keeping the selection if possible."""
        selected_value = self.get_value()
        if dict(options) != self._options:
            self._options = dict(options)
            self.clear()
            self.addItems(list(options.values()))
            if selected_value in options:
                self.set_value(selected_value)

    def get_value(self) -> Any:
        """Return the value of the selected option, or None if there is no selection."""
        index = self.currentIndex()
        return list(self._options)[index] if 0 <= index < len(self._options) else None

    def set_value(self, value: Any) -> None:
        """Select the option with `value`, or clear the selection if there is none."""
        values = list(self._options)
        self.setCurrentIndex(values.index(value) if value in values else -1)

    def set_items(self, items: Iterable[str]) -> None:
        """Replace the options by `items`, each of which is both a value and its label."""
        self.set_options({item: item for item in items})

    def showPopup(self) -> None:
        """Open the list, wide enough for the longest item."""
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 30)
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel, so that the enclosing area scrolls."""
        event.ignore()


class PayloadTable(QTreeWidget):
    """A table of text, in which each row carries an arbitrary payload object."""

    row_selected = Signal(object)
    """Emitted with the payload of a row that is clicked, or reached with the keyboard."""

    def __init__(self, headings: Sequence[str], stretch_column: int = 0) -> None:
        super().__init__()
        set_properties(
            self, rootIsDecorated=False, uniformRowHeights=True, alternatingRowColors=True
        )
        self.setHeaderLabels(list(headings))
        self.header().setStretchLastSection(False)
        self.header().setResizeContentsPrecision(30)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(stretch_column, QHeaderView.ResizeMode.Stretch)
        self.setMinimumSize(120, 60)
        self._payloads: list[Any] = []
        self.itemClicked.connect(self._emit_row_selected)
        self.currentItemChanged.connect(
            lambda item, _: self._emit_row_selected(item if self.hasFocus() else None)
        )

    def set_rows(self, rows: Iterable[tuple[Sequence[str], Any]]) -> None:
        """Replace all rows by `rows` of (cell texts, payload), without emitting any signal."""
        self.blockSignals(True)
        self.clear()
        self._payloads = []
        self.addTopLevelItems([self.make_item(cells, payload) for cells, payload in rows])
        self.blockSignals(False)

    def make_item(self, cells: Sequence[str], payload: Any) -> QTreeWidgetItem:
        """Return an item with the texts `cells` and `payload`, to add to this table anywhere."""
        item = QTreeWidgetItem(list(cells))
        item.setData(0, PAYLOAD_ROLE, len(self._payloads))
        self._payloads.append(payload)
        for index, cell in enumerate(cells):
            if len(cell) > 20:
                item.setToolTip(index, format_tooltip(cell))
        return item

    def get_payload(self, item: QTreeWidgetItem) -> Any:
        """Return the payload of the row `item`."""
        return self._payloads[item.data(0, PAYLOAD_ROLE)]

    def _emit_row_selected(self, item: QTreeWidgetItem | None) -> None:
        if item is not None:
            self.row_selected.emit(self.get_payload(item))
