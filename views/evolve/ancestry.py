"""The Ancestry tab: navigation along the champion's lineage, and the cause of each leap in it."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from antlab.core.analysis.leaps import Leap
from antlab.core.utils.formatting import format_count
from antlab.views.widgets.common import (
    Caption,
    ComboBox,
    PayloadTable,
    ToolButton,
    make_column,
    make_label,
    make_row,
)

MAX_LISTED_BOARDS = 100
PLACEHOLDER_TEXT = "Click a leap to watch the child beside its parent, on a board that it won."


def _summarise_causes(leap: Leap) -> str:
    """Return the text of the Cause column for `leap`."""
    if len(leap.causes) != 1:
        return f"{len(leap.causes)} changes together" if leap.causes else "spread over many changes"
    return f"{leap.causes[0].source}: {leap.causes[0].gene}"


class AncestryTab(QWidget):
    """A table of leaps, with lineage navigation above it and the selected leap's cause below."""

    step_requested = Signal(int)
    """Emitted with −1 to go to the parent, or 1 to go to the child."""
    leap_selected = Signal(object)
    board_selected = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._leaps: Sequence[Leap] | None = ()
        self._won_boards: list[int] = []
        self.parent_button = ToolButton(
            "Parent", "Go to its parent", lambda: self.step_requested.emit(-1), "previous"
        )
        self.child_button = ToolButton(
            "Child", "Go to its child", lambda: self.step_requested.emit(1), "next"
        )
        self.position_caption = Caption()
        self.leap_table = PayloadTable(["Generation", "Parent → child", "Cause"], stretch_column=2)
        self.leap_table.row_selected.connect(self._on_leap_selected)
        self.cause_caption = Caption(line_count=5)
        self.board_combo_box = ComboBox()
        self.board_combo_box.setToolTip("The boards on which the child does better than its parent")
        self.board_combo_box.activated.connect(
            lambda index: self.board_selected.emit(self._won_boards[index])
        )
        self.notice_label = make_label(muted=True, wrap=True)
        self.notice_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._body = QWidget()
        top_row = make_row(
            self.parent_button,
            self.child_button,
            self.position_caption,
            self.board_combo_box,
            expanding=self.position_caption,
        )
        self._body.setLayout(
            make_column(top_row, self.leap_table, self.cause_caption, expanding=self.leap_table)
        )
        self.setLayout(make_column(self._body, self.notice_label, margin=4))

    def show_notice(self, text: str) -> None:
        """Hide the table and its controls, and show `text` instead."""
        self.notice_label.setText(text)
        self.notice_label.show()
        self._body.hide()

    def show_leaps(self, leaps: Sequence[Leap] | None, unavailable_reason: str) -> None:
        """List `leaps`. If None, show `unavailable_reason`, or that the search is still running."""
        self.notice_label.hide()
        self._body.show()
        if leaps is not self._leaps:
            self._leaps = leaps
            self.leap_table.set_rows(
                (
                    [
                        f"{leap.generation:,}",
                        " → ".join(leap.formatted_scores),
                        _summarise_causes(leap),
                    ],
                    leap,
                )
                for leap in leaps or ()
            )
        if leaps is None:
            self.cause_caption.setText(unavailable_reason or "Looking for the cause of each leap…")
        elif not self.leap_table.selectedItems():
            self.cause_caption.setText(
                PLACEHOLDER_TEXT if leaps else "The line rose without a leap."
            )

    def show_position(
        self, generation: int | None, lineage_length: int, changed_count: int | None
    ) -> None:
        """Show which ancestor is selected, and enable the navigation buttons accordingly.

        `generation` is None if no ancestor is selected. `changed_count` is the number of its
        neurons that are new or changed, or None while a leap is shown.
        """
        is_leap = generation is not None and changed_count is None
        self.board_combo_box.setVisible(is_leap)
        if not is_leap and self.leap_table.selectedItems():
            self.leap_table.clearSelection()
            self.show_leaps(self._leaps, "")
        self.parent_button.setEnabled(generation != 1)
        self.child_button.setEnabled(generation != lineage_length)
        if generation is None:
            self.position_caption.setText(
                f"{format_count(lineage_length, 'generation')}, from the first to the champion"
            )
        else:
            changed_text = (
                f": {format_count(changed_count, 'neuron')} changed (ringed)"
                if changed_count
                else ""
            )
            self.position_caption.setText(
                f"Ancestor {generation:,} of {lineage_length:,}{changed_text}"
            )

    def _on_leap_selected(self, leap: Leap) -> None:
        self._won_boards = leap.won[:MAX_LISTED_BOARDS].tolist()
        self.board_combo_box.clear()
        self.board_combo_box.addItems(
            [f"won board {board_index}" for board_index in self._won_boards]
        )
        self.leap_selected.emit(leap)
        won_text, lost_count = format_count(len(leap.won), "board"), len(leap.lost)
        self.cause_caption.setText(
            f"The child beats its parent on {won_text}, and does worse on {lost_count}. {leap.text}"
        )
