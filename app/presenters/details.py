"""The Details panel, with its Why?, Neuron, Population and Ancestry tabs."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QTabWidget, QWidget

from antlab.app.jobs import run_replays
from antlab.app.jobs.client import do_nothing
from antlab.app.models.run_library import RunEntry
from antlab.app.presenters.context import AppContext
from antlab.core.controllers.registry import CONTROLLERS
from antlab.core.evolution.engine import DIVERSITY_COLUMN_NAME
from antlab.core.jit.arrays import Ints
from antlab.views.evolve.ancestry import AncestryTab
from antlab.views.evolve.population import PopulationTab, PopulationViewData
from antlab.views.widgets.visibility import VisibilityWatcher

NO_RUN_MESSAGE = "This needs a run. Press Evolve, or choose one in the list."


class DetailsPresenter(QObject):
    """The presenter that holds the four tabs, and updates Population and Ancestry."""

    def __init__(self, context: AppContext, why_panel: QWidget, neuron_card: QWidget) -> None:
        super().__init__(context)
        self._context = context
        self._why_panel = why_panel
        self._neuron_card = neuron_card
        self.population_tab = PopulationTab()
        self.ancestry_tab = AncestryTab()
        self.tabs = QTabWidget(documentMode=True)
        for title, tab in (
            ("Why?", why_panel),
            ("Neuron", neuron_card),
            ("Population", self.population_tab),
            ("Ancestry", self.ancestry_tab),
        ):
            self.tabs.addTab(tab, title)
        # The models replay the run only for a visible tab.
        VisibilityWatcher(self.population_tab, self).changed.connect(self._set_population_visible)
        VisibilityWatcher(self.ancestry_tab, self).changed.connect(context.lineage.set_visible)
        self._diversity_entry: RunEntry | None = None
        self.population_tab.rank_selected.connect(context.generation_commands.play_individual)
        self.ancestry_tab.step_requested.connect(context.generation_commands.step_ancestor)
        self.ancestry_tab.leap_selected.connect(context.generation_commands.show_leap)
        self.ancestry_tab.board_selected.connect(context.commands.play_board)
        context.active_run.run_started.connect(
            lambda: self.tabs.setCurrentWidget(self.population_tab)
        )
        for signal in (context.selection.run.changed, context.population_loader.changed):
            signal.connect(self._show_population)
        for signal in (
            context.selection.run.changed,
            context.selection.units.changed,
            context.lineage.changed,
        ):
            signal.connect(self._show_ancestry)

    def show_why_tab(self) -> None:
        """Make Why? the current tab."""
        self.tabs.setCurrentWidget(self._why_panel)

    def show_neuron_tab(self) -> None:
        """Make Neuron the current tab."""
        self.tabs.setCurrentWidget(self._neuron_card)

    def _set_population_visible(self, is_visible: bool) -> None:
        self._context.population_loader.is_visible = is_visible
        self._context.population_loader.load_selected()
        self._show_population()

    def _show_population(self) -> None:
        """Show the selected generation's population, or the reason why it is unavailable."""
        context = self._context
        entry, population = context.selection.run.entry, context.selection.run.population
        self._measure_diversity(entry if context.population_loader.is_visible else None)
        if not (entry and population):
            loading_text = "Replaying the run…" if context.selection.run.generation else ""
            self.population_tab.show_notice(
                context.population_loader.unavailable_reason or loading_text
                if entry
                else NO_RUN_MESSAGE
            )
            return
        architecture_class = CONTROLLERS[entry.run.settings["controller"]["kind"]]
        view_data = PopulationViewData(
            generation=population.generation,
            population_size=population.size,
            individual_indices=population.indices,
            mean_scores=population.mean_scores,
            scores=population.scores,
            child_counts=None
            if architecture_class.search.why_no_parents
            else population.child_counts,
            score_unit=entry.run.get_segment(population.generation).score_unit,
        )
        self.population_tab.show_population(view_data, context.selection.run.rank)

    def _measure_diversity(self, entry: RunEntry | None) -> None:
        """Replay `entry` for its diversity if the file lacks it. None cancels the replay."""
        context = self._context
        if entry is self._diversity_entry:
            return
        self._diversity_entry = entry
        context.analysis_worker.cancel(DIVERSITY_COLUMN_NAME)
        if (
            not entry
            or DIVERSITY_COLUMN_NAME in entry.run.metadata.columns
            or entry.diversity is not None
        ):
            return

        def store_diversity(diversity: Ints) -> None:
            entry.diversity = diversity
            context.library.changed.emit()

        context.analysis_worker.submit_job(
            DIVERSITY_COLUMN_NAME,
            run_replays.replay_diversity,
            *(entry.path, context.active_run.thread_count),
            on_result=store_diversity,
            on_error=do_nothing,  # the population's replay reports the same error
            progress_label="Measuring diversity",
        )

    def _show_ancestry(self) -> None:
        """Show the leaps and the selected ancestor's position, if the Ancestry tab is visible."""
        selection, lineage = self._context.selection, self._context.lineage
        ancestry = lineage.ancestry
        if not lineage.is_visible:
            return
        if not ancestry:
            loading_text = "Tracing the champion's line of descent…"
            self.ancestry_tab.show_notice(
                lineage.unavailable_reason or loading_text
                if selection.run.entry
                else NO_RUN_MESSAGE
            )
            return
        self.ancestry_tab.show_leaps(lineage.leaps, lineage.unavailable_reason)
        generation = selection.run.generation or 0
        is_ancestor = (
            0 < generation <= len(ancestry)
            and selection.run.individual_index == ancestry[generation - 1].index
        )
        self.ancestry_tab.show_position(
            generation if is_ancestor else None,
            len(ancestry),
            None if selection.comparison.parent_controller else len(selection.units.marked_numbers),
        )
