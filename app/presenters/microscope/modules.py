"""The Modules tab, whose modules also group the rows of the Activity tab."""

from collections.abc import Sequence

from PySide6.QtCore import Signal

from antlab.app.presenters.context import AppContext
from antlab.app.presenters.microscope.presenter import TabPresenter
from antlab.core.analysis.modules import Module, find_modules
from antlab.core.evaluation.controller import Controller
from antlab.views.inspect.modules import ModulesTab

NO_MODULES: Sequence[Module] = ()


class ModulesPresenter(TabPresenter[ModulesTab]):
    """The presenter of the Modules tab: groups of units that are active together."""

    title = "Modules"
    modules_found = Signal()

    def __init__(self, context: AppContext) -> None:
        super().__init__(context, ModulesTab())
        self._latest_result: tuple[Controller | None, Sequence[Module]] = None, NO_MODULES
        self.view.module_table.row_selected.connect(context.commands.mark_units)

    def get_modules(self, controller: Controller) -> Sequence[Module]:
        """Return the latest modules found if they belong to `controller`, else `NO_MODULES`."""
        return self._latest_result[1] if self._latest_result[0] is controller else NO_MODULES

    def update_view(self) -> None:
        """Clear the table, and find the selected controller's modules in a worker."""
        controller = self.context.selection.controllers.current
        summary_label = self.view.summary_label

        def show_modules(modules: list[Module]) -> None:
            self._latest_result = controller, modules
            self.view.show_modules(modules)
            self.modules_found.emit()

        self.view.module_table.set_rows(())
        summary_label.setText("Watching it on the inspection boards…")
        self.submit_analysis(
            "Finding modules",
            find_modules,
            controller,
            on_result=show_modules,
            status_label=summary_label,
        )
