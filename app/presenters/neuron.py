"""The presenter of a neuron's card, which turns the card's edits into lesions."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject

from antlab.app.jobs import analyses
from antlab.app.presenters.context import AppContext
from antlab.app.presenters.watch import WatchPresenter
from antlab.core.base.card import GenePath, make_gene_change
from antlab.core.base.units import Unit
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.views.watch.card import NeuronCard
from antlab.views.widgets.visibility import VisibilityWatcher


class NeuronPresenter(QObject):
    """The presenter that shows the selected unit on one card, while that card is visible."""

    def __init__(self, context: AppContext, watch_presenter: WatchPresenter) -> None:
        super().__init__(context)
        self._context = context
        self._network_panel = watch_presenter.network_panel
        self.card = card = NeuronCard()
        self._analysed_key: tuple[Controller | None, Unit | None] = None, None
        card.parameter_edited.connect(self._on_gene_edited)
        card.silence_requested.connect(lambda: self._apply_lesion("silenced", Controller.silence))
        card.force_requested.connect(lambda: self._apply_lesion("forced", Controller.force))
        card.undo_requested.connect(context.selection.controllers.undo_lesion)
        VisibilityWatcher(card, self).changed.connect(self._update_card)
        watch_presenter.snapshot_changed.connect(self._update_card)

    def _update_card(self) -> None:
        """Show the selected unit's state, and analyse it if the controller or unit has changed."""
        controllers, units = self._context.selection.controllers, self._context.selection.units
        controller, snapshot = self._network_panel.controller, self._network_panel.snapshot
        if not (
            controller and snapshot and self.card.isVisible() and self._context.playback.is_current
        ):
            return
        unit = units.find_selected(controller)
        self.card.undo_button.setEnabled(bool(controllers.lesions))
        if silenced_unit := next(
            (
                candidate
                for candidate in controllers.silenced_units
                if candidate.number == units.selected_number
            ),
            None,
        ):
            self.card.show_card(silenced_unit.name, "silenced", None)
        elif unit:
            architecture = controller.architecture
            state = architecture.unit_state(controller.genome, unit, snapshot.activity)
            self.card.show_card(unit.name, state, architecture.build_card(snapshot, unit))
        else:
            self.card.show_card("", "", None)
        if self._analysed_key[0] is not controller or self._analysed_key[1] != unit:
            self._request_analysis(unit)
            self._analysed_key = controller, unit

    def _request_analysis(self, unit: Unit | None) -> None:
        """Compute when `unit` fires and the controller's scores in a worker, and show them."""
        context, card = self._context, self.card
        controllers, channel = context.selection.controllers, f"card {id(self)}"
        context.analysis_worker.cancel(channel)
        card.firing_label.setText("Finding out when it fires…" if unit else "")
        card.show_score("Scoring…" if unit or controllers.lesions else "")
        if not (unit or controllers.lesions):
            return

        score_unit = controllers.current.task.score_unit

        def show_analysis(analysis: analyses.UnitAnalysis) -> None:
            original_text, lesioned_text = map(
                score_unit.format_score, (analysis.original_score, analysis.lesioned_score)
            )
            score_text = (
                f"{original_text} before, {lesioned_text} now"
                if controllers.lesions
                else lesioned_text
            )
            card.firing_label.setText(analysis.firing_description)
            card.show_score(f"Score on {analysis.board_count:,} boards: {score_text}")

        def clear_analysis() -> None:
            self._analysed_key = None, None
            card.firing_label.setText("")
            card.show_score("")

        context.analysis_worker.submit_job(
            channel,
            analyses.analyse_unit,
            *(controllers.source, controllers.exportable, unit),
            on_result=show_analysis,
            on_error=lambda error: card.show_score(str(error), is_error=True),
            on_cancel=clear_analysis,
        )

    def _on_gene_edited(self, address: GenePath, value: Any) -> None:
        """Add a lesion that sets the selected unit's gene field at `address` to `value`."""

        def edit_gene(controller: Controller, unit: Unit) -> Controller:
            return controller.edit(unit, **make_gene_change(controller.gene(unit), address, value))

        self._apply_lesion("edited", edit_gene)

    def _apply_lesion(self, label: str, modify: Callable[[Controller, Unit], Controller]) -> None:
        """Add `modify(controller, selected_unit)` as a lesion; `label` is e.g. "forced"."""
        selection = self._context.selection
        selection.run.set_following(False)
        controller = selection.controllers.current
        if unit := selection.units.find_selected(controller):
            try:
                selection.controllers.add_lesion(f"{label} {unit.name}", modify(controller, unit))
            except InputError as error:
                self.card.show_score(str(error), is_error=True)
