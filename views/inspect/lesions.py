"""The Lesions tab: ranking and pruning of units, beside the card that edits one."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from antlab.core.base.score_unit import ScoreUnit
from antlab.core.base.units import Unit
from antlab.views.widgets.common import (
    CheckBox,
    PayloadTable,
    ToolButton,
    make_column,
    make_row,
    set_properties,
)

MAX_ROW_COUNT = 2000


class LesionsTab(QWidget):
    """A table of units beside `card`. Each row's payload is the unit's number."""

    rank_requested = Signal()
    prune_requested = Signal()
    save_requested = Signal()

    def __init__(self, card: QWidget) -> None:
        super().__init__()
        self.card = card
        self.unit_table = PayloadTable(["Neuron", "Loss costs"])
        self.colour_check_box = set_properties(
            CheckBox("Colour by cost"), checked=True, enabled=False
        )
        self.rank_button = ToolButton(
            "Rank all",
            "Silence each neuron in turn, and measure what its loss costs on the inspection boards",
            self.rank_requested.emit,
        )
        self.prune_button = ToolButton(
            "Prune",
            "Silence every neuron that provably changes no answer",
            self.prune_requested.emit,
        )
        self.save_button = ToolButton(
            "Save…",
            "Save the changed controller. The run's own record never changes.",
            self.save_requested.emit,
        )
        left_column = make_column(
            make_row(self.rank_button, self.prune_button, self.save_button, None),
            self.unit_table,
            self.colour_check_box,
            margin=4,
        )
        layout = make_row(left_column, card)
        layout.setStretch(0, 1)
        layout.setStretch(1, 3)
        self.setLayout(layout)

    def show_units(
        self,
        units: Sequence[Unit],
        costs: Mapping[int, float] | None,
        silenced: Sequence[Unit],
        score_unit: ScoreUnit,
    ) -> None:
        """List the `silenced` units, and then the other `units` in descending order of cost.

        `costs` maps a unit's number to the score lost by silencing it, and is None before ranking.
        """
        intact_units = [unit for unit in units if unit not in silenced]
        intact_units.sort(key=lambda unit: -(costs or {}).get(unit.number, 0))
        loss_unit = score_unit._replace(low=0, high=score_unit.high - score_unit.low)
        rows = [([unit.name, "silenced"], unit.number) for unit in silenced]
        rows += [
            ([unit.name, loss_unit.format_number(costs[unit.number]) if costs else ""], unit.number)
            for unit in intact_units
        ]
        self.unit_table.set_rows(rows[:MAX_ROW_COUNT])
        self.colour_check_box.setEnabled(bool(costs))
        self.rank_button.setEnabled(bool(units))
        self.prune_button.setEnabled(bool(units))
