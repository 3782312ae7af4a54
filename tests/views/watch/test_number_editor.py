"""Typing a value into a numeric field of a neuron's card."""

import pytest
from PySide6.QtCore import QPoint, Qt

from antlab.core.base.card import Card, NumericField
from antlab.views.watch.card import NeuronCard

LEFT_BUTTON = Qt.MouseButton.LeftButton
BYTE_FIELD = NumericField("weight", ("weights", 0), 100)
FLOAT_FIELD = NumericField("weight", ("weights", 0), 0.504, -8, 8)


@pytest.fixture
def open_editor(qtbot):
    """Show a card with one numeric field, double-click its number, and return the card and its edits."""

    def open_field_editor(field):
        card, edits = NeuronCard(), []
        qtbot.addWidget(card)
        card.parameter_edited.connect(lambda _, value: edits.append(value))
        card.show_card("neuron 1", "firing", Card(weights=[field]))
        with qtbot.waitActive(card):
            card.show()
            card.activateWindow()
        bar = card.sliders[0]
        qtbot.mouseDClick(bar, LEFT_BUTTON, pos=QPoint(bar.width() - 8, 5))
        qtbot.mouseRelease(bar, LEFT_BUTTON)
        return card, edits

    return open_field_editor


@pytest.mark.parametrize(
    ("field", "text", "expected"),
    [(BYTE_FIELD, "42", [42]), (FLOAT_FIELD, "-1.25", [-1.25]), (FLOAT_FIELD, "", [])],
)
def test_double_click_opens_neuron_number_editor_and_enter_submits_value(
    qtbot, open_editor, field, text, expected
):
    card, edits = open_editor(field)
    editor = card.sliders[0].number_editor
    assert (editor.hasFocus(), edits) == (True, [])
    qtbot.keyClicks(editor, text)
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    assert (editor.isVisible(), edits) == (False, expected)
    assert all(type(value) is type(field.value) for value in edits)


@pytest.mark.parametrize("text", ["300", "-1", "1.5", "abc", "nan"])
def test_neuron_number_editor_rejects_invalid_byte_value_with_tooltip(qtbot, open_editor, text):
    card, edits = open_editor(BYTE_FIELD)
    editor = card.sliders[0].number_editor
    qtbot.keyClicks(editor, text)
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    assert (editor.isVisible(), editor.toolTip()) == (True, "Type a whole number from 0 to 255")
    editor.clearFocus()
    assert (editor.isVisible(), edits) == (False, [])


def test_escape_closes_neuron_number_editor_without_submitting(qtbot, open_editor):
    card, edits = open_editor(BYTE_FIELD)
    editor = card.sliders[0].number_editor
    qtbot.keyClicks(editor, "42")
    qtbot.keyClick(editor, Qt.Key.Key_Up)
    qtbot.keyClick(editor, Qt.Key.Key_Escape)
    assert (editor.isVisible(), edits) == (False, [])


def test_neuron_number_editor_submits_typed_value_on_focus_loss(qtbot, open_editor):
    card, edits = open_editor(BYTE_FIELD)
    qtbot.keyClicks(card.sliders[0].number_editor, "42")
    card.sliders[0].number_editor.clearFocus()
    assert edits == [42]


def test_neuron_number_editor_discards_typed_value_when_neuron_changes(qtbot, open_editor):
    card, edits = open_editor(BYTE_FIELD)
    qtbot.keyClicks(card.sliders[0].number_editor, "42")
    card.show_card("neuron 2", "firing", Card(weights=[BYTE_FIELD]))
    assert (card.sliders[0].number_editor.isVisible(), edits) == (False, [])
