"""The selected and marked units, and the costs that colour units."""

from PySide6.QtCore import QObject, Signal

from antlab.core.base.units import Unit
from antlab.core.evaluation.controller import Controller


class UnitSelection(QObject):
    """The annotations of the Controller panel's units. They never need a new episode."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.selected_number: int | None = None
        self.marked_numbers: list[int] = []
        self._costs: tuple[Controller, dict[int, float]] | None = None

    def select(self, number: int | None) -> None:
        """Select the unit with `number` (None deselects), and clear `marked_numbers`."""
        self.selected_number = number
        self.mark([])

    def mark(self, numbers: list[int]) -> None:
        """Highlight the units with these `numbers`."""
        self.marked_numbers = numbers
        self.changed.emit()

    def find_selected(self, controller: Controller) -> Unit | None:
        """Return the unit of `controller` that has `selected_number`, or None."""
        number = self.selected_number
        return next((unit for unit in controller.units if unit.number == number), None)

    def set_costs(self, costs: tuple[Controller, dict[int, float]] | None) -> None:
        """Colour units by `costs`: (controller, score loss by unit number). None disables this."""
        self._costs = costs
        self.changed.emit()

    def get_costs(self, controller: Controller) -> dict[int, float] | None:
        """Return the score loss by unit number that was set for `controller`, or None."""
        return self._costs[1] if self._costs and self._costs[0] is controller else None
