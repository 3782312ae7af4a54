"""The Lesions tab, which ranks and prunes units. Its card edits one unit at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from antlab.app.jobs import analyses
from antlab.app.presenters.context import AppContext
from antlab.app.presenters.dialogs import CONTROLLER_FILE_FILTER
from antlab.app.presenters.microscope.presenter import TabPresenter
from antlab.core.analysis.lesions import LesionCost, rank_lesions
from antlab.core.analysis.pruning import prune
from antlab.core.base.units import Unit
from antlab.core.evaluation.controller import Controller
from antlab.core.export.dispatch import export
from antlab.core.utils.formatting import format_count
from antlab.views.inspect.lesions import LesionsTab


class LesionsPresenter(TabPresenter[LesionsTab]):
    """The presenter that lists the controller's units, with the score lost without each."""

    title = "Lesions"

    def __init__(self, context: AppContext, neuron_card: QWidget) -> None:
        super().__init__(context, LesionsTab(neuron_card))
        self._ranking: tuple[Controller, dict[int, float]] | None = None
        view = self.view
        view.rank_requested.connect(self._rank_units)
        view.prune_requested.connect(self._prune_units)
        view.save_requested.connect(self._prompt_save_controller)
        view.unit_table.row_selected.connect(context.selection.units.select)
        view.colour_check_box.toggled.connect(self._update_cost_colouring)

    def update_view(self) -> None:
        """List the units, by descending cost if this controller has been ranked."""
        selection = self.context.selection
        ranked_controller, costs = self._ranking or (None, None)
        controller = selection.controllers.current
        current_costs = costs if ranked_controller is controller else None
        self.view.show_units(
            controller.units,
            current_costs,
            selection.controllers.silenced_units,
            controller.task.score_unit,
        )

    def on_visibility_changed(self) -> None:
        """Colour units by their costs only while this tab is visible."""
        self._update_cost_colouring()

    def _update_cost_colouring(self) -> None:
        is_enabled = self.is_visible and self.view.colour_check_box.isChecked()
        self.context.selection.units.set_costs(self._ranking if is_enabled else None)

    def _submit_lesion_analysis(
        self, progress_label: str, analysis: Callable[..., Any], on_result: Callable[..., None]
    ) -> None:
        """Run `analysis` on the selected controller, then call `on_result(controller, result)`.

        The job has its own channel, so another tab's analysis does not cancel it.
        """
        self.context.selection.run.set_following(False)
        controller = self.context.selection.controllers.current
        job = analyses.call_with_progress, analysis, controller
        self.context.analysis_worker.submit_job(
            "lesions", *job, on_result=partial(on_result, controller), progress_label=progress_label
        )

    def _rank_units(self) -> None:
        """Measure the score lost by silencing each unit in a worker, and show the ranking."""

        def show_ranking(controller: Controller, costs: list[LesionCost]) -> None:
            self._ranking = controller, {entry.unit.number: entry.cost for entry in costs}
            self.update_view()
            self._update_cost_colouring()

        self._submit_lesion_analysis("Ranking neurons", rank_lesions, show_ranking)

    def _prune_units(self) -> None:
        """Silence the units that affect no answer, as one lesion."""

        def apply_pruning(controller: Controller, result: tuple[Controller, list[Unit]]) -> None:
            if self.context.selection.controllers.current is controller:
                self.context.selection.controllers.add_lesion(
                    f"pruned {format_count(len(result[1]), 'neuron')}", result[0]
                )

        self._submit_lesion_analysis("Pruning", prune, apply_pruning)

    def _prompt_save_controller(self) -> None:
        selection = self.context.selection
        dialogs = self.context.dialogs
        selection.run.set_following(False)
        if path := dialogs.prompt_save_path(
            "Save the controller", "controller.json", CONTROLLER_FILE_FILTER
        ):
            with dialogs.report_errors():
                export(selection.controllers.exportable, path, force=True)
                selection.edit_store.mark_saved(selection.controllers.exportable)
