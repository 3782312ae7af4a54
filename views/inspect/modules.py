"""The Modules tab, a table of the groups of units that are active together."""

from collections.abc import Sequence

from PySide6.QtWidgets import QHeaderView, QWidget

from antlab.core.analysis.modules import Module
from antlab.core.utils.formatting import format_count
from antlab.views.widgets.common import (
    PayloadTable,
    make_column,
    make_label,
)


class ModulesTab(QWidget):
    """A table of modules. Each row's payload is the list of its units' numbers."""

    def __init__(self) -> None:
        super().__init__()
        self.module_table = PayloadTable(
            ["Module", "On", "Woken by", "Drives", "Holds back"], stretch_column=2
        )
        for section, width in ((3, 170), (4, 170)):
            self.module_table.header().setSectionResizeMode(
                section, QHeaderView.ResizeMode.Interactive
            )
            self.module_table.setColumnWidth(section, width)
        self.summary_label = make_label(muted=True, wrap=True)
        self.setLayout(make_column(self.summary_label, self.module_table, margin=4))

    def show_modules(self, modules: Sequence[Module]) -> None:
        """Fill the table with one row for each of `modules`."""
        self.summary_label.setText(
            "Neurons that switch on together. Click a row to ring them. What "
            "a module drives is found by silencing it."
            if modules
            else "No neuron of this controller switches on and off."
        )
        self.module_table.set_rows(
            (
                [
                    f"M{number}: {format_count(len(module.units), 'neuron')}",
                    f"{module.on_fraction:.0%}",
                    f"{' and '.join(module.woken_by)} (r = {module.correlation:.2f})",
                    *(", ".join(names) or "–" for names in (module.drives, module.inhibits)),
                ],
                [unit.number for unit in module.units],
            )
            for number, module in enumerate(modules, 1)
        )
