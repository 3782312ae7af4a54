"""The Compare tab: readings that two controllers answer differently, and who solves which board."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from antlab.core.analysis.comparison import Comparison
from antlab.core.base.task import Task
from antlab.views.widgets.common import (
    Caption,
    PayloadTable,
    make_button,
    make_column,
    make_label,
    make_row,
)

MAX_ROW_COUNT = 200
PLACEHOLDER_TEXT = (
    "Keep the controller that is shown as B. Then choose another generation, run or file as A."
)


class CompareTab(QWidget):
    """Two tables that compare the selected controller, A, with a second one, B.

    A row's payload is a reading in `reading_table`, and a board index in `board_table`.
    """

    keep_requested = Signal()
    """Emitted to make the selected controller B."""
    open_requested = Signal()
    clear_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.name_caption = Caption(bold=True)
        self.summary_label = make_label(PLACEHOLDER_TEXT, muted=True, wrap=True)
        self.reading_table = PayloadTable(
            ["Reading (sensors not at their first state)", "Met", "Only A asks", "Only B asks"]
        )
        self.board_table = PayloadTable(["Solved by one"])
        self.board_table.setMaximumWidth(130)
        self.clear_button = make_button("Clear", "Stop comparing", self.clear_requested.emit)
        top_row = make_row(
            self.name_caption,
            make_button(
                "Keep this as B",
                "Hold the controller that is shown, to compare others with",
                self.keep_requested.emit,
            ),
            make_button(
                "Open B…",
                "Compare with a controller file or a run's champion",
                self.open_requested.emit,
            ),
            self.clear_button,
            expanding=self.name_caption,
        )
        table_row = make_row(self.reading_table, self.board_table, expanding=self.reading_table)
        self.setLayout(
            make_column(top_row, self.summary_label, table_row, expanding=table_row, margin=4)
        )

    def show_second_name(self, name: str) -> None:
        """Show `name` as controller B, or no B if it is empty, and clear the tables."""
        self.name_caption.setText(f"B: {name}" if name else "")
        self.clear_button.setEnabled(bool(name))
        self.summary_label.setText("Comparing…" if name else PLACEHOLDER_TEXT)
        self.reading_table.set_rows(())
        self.board_table.set_rows(())

    def show_comparison(self, task: Task[Any], comparison: Comparison) -> None:
        """Fill the summary and both tables from `comparison`, up to `MAX_ROW_COUNT` rows each."""
        interface, unit = task.interface, task.score_unit

        def describe_reading(reading: int) -> str:
            """Return the names and states of the sensors that are not in their first state."""
            pairs = zip(interface.sensors, interface.unpack_readings(reading), strict=True)
            return (
                ", ".join(f"{name}: {states[state]}" for (name, states), state in pairs if state)
                or "all at their first state"
            )

        def describe_extra(answer: int, other_answer: int) -> str:
            """Return the first behaviour that only `answer` requests, and a count of the rest."""
            names = [
                interface.behaviours[index]
                for index in interface.unpack_answer(answer & ~other_answer)
            ]
            return names[0] + f" +{len(names) - 1}" * (len(names) > 1) if names else "–"

        self.summary_label.setText(
            f"A scores {unit.format_score(comparison.first_score)} "
            f"and B {unit.format_score(comparison.second_score)}. "
            f"They differ on {len(comparison.readings):,} of "
            f"{comparison.compared_count:,} readings. Only A solves {len(comparison.only_first):,} "
            f"boards, and only B {len(comparison.only_second):,}."
        )
        rows = zip(
            *(
                array[:MAX_ROW_COUNT].tolist()
                for array in (
                    comparison.readings,
                    comparison.frequencies,
                    comparison.first_answers,
                    comparison.second_answers,
                )
            ),
            strict=True,
        )
        self.reading_table.set_rows(
            (
                [
                    describe_reading(reading),
                    f"{frequency:.1%}",
                    describe_extra(answer_a, answer_b),
                    describe_extra(answer_b, answer_a),
                ],
                reading,
            )
            for reading, frequency, answer_a, answer_b in rows
        )
        boards_by_side = (("A", comparison.only_first), ("B", comparison.only_second))
        self.board_table.set_rows(
            ([f"{side}: board {board_index}"], board_index)
            for side, board_indices in boards_by_side
            for board_index in board_indices[: MAX_ROW_COUNT // 2].tolist()
        )
