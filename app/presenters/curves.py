"""The presenter of the Curves tab, which plots the selected run and the overlaid ones."""

from PySide6.QtCore import QObject

from antlab.app.models.run_library import RunEntry
from antlab.app.presenters.context import AppContext
from antlab.core.base.score_unit import ScoreUnit
from antlab.core.evolution.engine import DIVERSITY_COLUMN_NAME
from antlab.core.rendering.charts import find_common_unit, list_fork_marks, rescale_history
from antlab.views.evolve.curves import CurvesPanel, PlottedRun


def _build_plotted_run(entry: RunEntry, name: str, unit: ScoreUnit) -> PlottedRun:
    """Return the curves of `entry`, labelled `name`, with scores converted to `unit`."""
    run = entry.run
    history = rescale_history(run, unit)
    if entry.diversity is not None and len(entry.diversity) == run.generations:
        history = {**history} | {DIVERSITY_COLUMN_NAME: entry.diversity}
    return PlottedRun(name, history, run.episodes, list_fork_marks(run), unit)


class CurvesPresenter(QObject):
    """The presenter that plots runs, and connects the generation cursor to the commands."""

    def __init__(self, context: AppContext) -> None:
        super().__init__(context)
        self._context = context
        self._colour_indices: dict[RunEntry, int] = {}
        self.panel = CurvesPanel()
        self.panel.generation_selected.connect(context.generation_commands.play_generation)
        self.panel.generation_dragged.connect(context.generation_commands.preview_generation)
        self.panel.drag_finished.connect(context.generation_commands.end_preview)
        self.panel.replay_toggled.connect(context.generation_commands.toggle_replay)
        self.panel.follow_toggled.connect(context.commands.set_following)
        run = context.selection.run
        for signal in (context.library.changed, context.lineage.changed, run.entry_changed):
            signal.connect(self._show_curves)
        for signal in (run.changed, context.cursor.moved, context.cursor.changed):
            signal.connect(self._show_generation_cursor)
        self._show_curves()

    def _show_curves(self) -> None:
        """Plot the selected and overlaid runs, in a score unit that suits them all."""
        context = self._context
        selected = context.selection.run.entry
        overlaid_entries = [
            entry
            for entry in context.library.entries
            if entry.is_overlaid and entry is not selected
        ]
        unit = find_common_unit(entry.run for entry in (selected, *overlaid_entries) if entry)
        self._assign_colours(overlaid_entries)
        overlays = []
        for entry in overlaid_entries:
            name = (
                entry.describe_differences(selected.run.settings) if selected else entry.path.stem
            )
            overlay = _build_plotted_run(entry, name, unit)
            overlays.append(overlay._replace(colour_index=self._colour_indices[entry]))
        leap_generations = [leap.generation for leap in context.lineage.leaps or ()]
        main_run = _build_plotted_run(selected, selected.path.stem, unit) if selected else None
        self.panel.show_runs(main_run, overlays, context.lineage.visible_ancestry, leap_generations)
        self._show_generation_cursor()

    def _assign_colours(self, overlays: list[RunEntry]) -> None:
        """Give each new overlay the lowest free colour index, which it keeps while overlaid."""
        self._colour_indices = indices = {
            entry: index
            for entry, index in self._colour_indices.items()
            if entry.is_overlaid and entry in self._context.library.entries
        }
        for entry in reversed(overlays):
            if entry not in indices:
                indices[entry] = min(set(range(len(indices) + 1)) - set(indices.values()))

    def _show_generation_cursor(self) -> None:
        """Update the curves' cursor and buttons."""
        selection, cursor = self._context.selection, self._context.cursor
        self.panel.set_cursor_generation(
            cursor.generation if cursor.is_playing else selection.run.generation
        )
        self.panel.show_playback_state(cursor.is_playing, selection.run.is_following)
