"""The inline text field in which the value of a card's numeric field is typed."""

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QToolTip, QWidget

from antlab.core.base.card import NumericField
from antlab.views.widgets.style import get_theme, scale_font

ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


def format_number(value: float) -> str:
    """Return `value` with at most two decimals."""
    return f"{round(value, 2):g}"


def parse_field_value(text: str, field: NumericField) -> float | None:
    """Return the number in `text`, or None unless it has the type and range of `field`."""
    try:
        value = int(text) if isinstance(field.value, int) else float(text.replace(",", "."))
    except ValueError:
        return None
    return value if field.low <= value <= field.high else None


class NumberEditor(QLineEdit):
    """A line edit opened by `edit_value`. Enter or focus loss submits if valid; Esc cancels."""

    submitted = Signal(float)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._parent_widget = parent
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.hide()
        self.textChanged.connect(self._show_validity)

    def edit_value(self, field: NumericField) -> None:
        """Open the editor with the value of `field`, selected so that typing replaces it."""
        self._field = field
        type_text = "a whole number" if isinstance(field.value, int) else "a number"
        self.setToolTip(f"Type {type_text} from {field.low:g} to {field.high:g}")
        self.setFont(scale_font(self._parent_widget.font()))
        self.setText(format_number(field.value))
        self._show_validity()
        self.show()
        self.selectAll()
        self.setFocus()

    def event(self, event: QEvent) -> bool:
        """Stop the window's shortcuts from taking Esc."""
        is_override = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride
        if is_override and event.key() == Qt.Key.Key_Escape:  # type: ignore[attr-defined]
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Close on Esc, or on Enter with a valid value. An invalid one shows the valid range."""
        if event.key() == Qt.Key.Key_Escape:
            self.setText(format_number(self._field.value))
        elif event.key() not in ENTER_KEYS:
            super().keyPressEvent(event)
            event.accept()  # otherwise the parent slider would receive the arrow keys
            return
        if parse_field_value(self.text(), self._field) is None:
            QToolTip.showText(self.mapToGlobal(QPoint()), self.toolTip(), self)
        else:
            self._submit()
            self._parent_widget.setFocus()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        """Submit, unless the editor was hidden or its context menu took the focus."""
        super().focusOutEvent(event)
        if self.isVisible() and event.reason() != Qt.FocusReason.PopupFocusReason:
            self._submit()

    def _submit(self) -> None:
        """Hide the editor, and emit `submitted` if the value is valid and has changed."""
        self.hide()
        value = parse_field_value(self.text(), self._field)
        if value is not None and self.text() != format_number(self._field.value):
            self.submitted.emit(value)

    def _show_validity(self) -> None:
        is_valid = parse_field_value(self.text(), self._field) is not None
        text_colour, border_colour = (
            (get_theme().ink, get_theme().accent)
            if is_valid
            else (get_theme().bad, get_theme().bad)
        )
        self.setStyleSheet(
            f"QLineEdit {{ color: {text_colour}; border: 1px solid {border_colour}; padding: 0 }}"
        )
