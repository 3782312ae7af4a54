"""Commands that move through a run's generations, by best individual or along a lineage."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject

from antlab.app.models.lineage import LineageModel
from antlab.app.models.playback import PlaybackModel
from antlab.app.models.population_loader import PopulationLoader
from antlab.app.models.replay_cursor import ReplayCursor
from antlab.app.models.selection import Selection
from antlab.app.presenters.dialogs import Dialogs
from antlab.core.analysis.leaps import Leap
from antlab.core.evolution.ancestry import Ancestry


class GenerationCommands(QObject):
    """The handlers for selecting a generation by a click, a drag or the replay cursor."""

    def __init__(
        self,
        selection: Selection,
        playback: PlaybackModel,
        population_loader: PopulationLoader,
        lineage: LineageModel,
        cursor: ReplayCursor,
        dialogs: Dialogs,
    ) -> None:
        super().__init__(dialogs.window)
        self._selection = selection
        self._playback = playback
        self._population_loader = population_loader
        self._lineage = lineage
        self._cursor = cursor
        self._dialogs = dialogs
        self._is_selecting = False
        """Whether this object is currently changing the selection."""
        self._previous_controller = selection.controllers.base
        population_loader.generation_ready.connect(self._on_generation_ready)
        cursor.moved.connect(self._on_cursor_moved)
        lineage.changed.connect(self._on_lineage_changed)
        selection.pinned.connect(self._stop_navigation)
        selection.request_changed.connect(self._on_request_changed)

    def play_generation(self, generation: int) -> None:
        """Play the best of `generation`, or the champion's ancestor if the lineage is visible."""
        self._cursor.stop()
        self._playback.starts_at_end = False
        self._select_generation(generation)
        self._playback.set_playing(True)

    def preview_generation(self, generation: int) -> None:
        """Show the last frame of the episode of `generation`, paused, during a cursor drag."""
        self._cursor.stop()
        self._playback.starts_at_end = True
        self._playback.set_playing(False)
        self._select_generation(generation)

    def end_preview(self) -> None:
        """Play the previewed generation's episode from the start, when a drag ends."""
        self._playback.play_from_start()

    def step_ancestor(self, offset: int) -> None:
        """Play the stored ancestor `offset` rows from the selected one in the visible lineage."""
        if ancestry := self._lineage.visible_ancestry:
            row = ancestry.find_nearest_row(self._selection.run.generation or 1) + offset
            self.play_generation(
                int(
                    ancestry.sampled_generations[
                        min(max(row, 0), len(ancestry.sampled_generations) - 1)
                    ]
                )
            )

    def toggle_replay(self) -> None:
        """Stop the replay cursor, or start it at the selected generation.

        It starts at generation 1 if the run is followed or the last generation is selected, and
        never advances faster than the run originally did.
        """
        entry = self._selection.run.entry
        if self._cursor.is_playing:
            self.play_generation(self._cursor.generation)
        elif entry and entry.saved_generation_count > 1:
            run, ancestry = entry.run, self._lineage.visible_ancestry
            last_generation = len(ancestry) if ancestry else entry.saved_generation_count
            selected_generation = self._selection.run.generation or 1
            first_generation = (
                1
                if selected_generation >= last_generation or self._selection.run.is_following
                else selected_generation
            )
            self._playback.starts_at_end = bool(ancestry)
            self._select_generation(first_generation)
            self._playback.set_playing(True)
            self._cursor.start(
                first_generation, last_generation, run.generations / max(run.metadata.seconds, 1e-3)
            )

    def select_cursor_generation(self) -> None:
        """Select the generation that the replay cursor has reached."""
        self._select_generation(self._cursor.generation)

    def play_individual(self, rank: int) -> None:
        """Play the individual at `rank` (0 is the best) in the selected generation."""
        with self._dialogs.report_errors():
            self._selection.run.select_rank(rank)
        self._playback.play_from_start()

    def show_leap(self, leap: Leap) -> None:
        """Play the child and parent of `leap` on a board that it won; highlight its causes."""
        selection, ancestry = self._selection, self._lineage.ancestry
        if not ancestry:
            return
        with selection.batch_changes():
            selection.run.select_individual(
                leap.generation, ancestry[leap.generation - 1].index, leap.child, leap.parent
            )
            if len(leap.won):
                selection.boards.select(int(leap.won[0]))
        self._playback.play_from_start()
        units = [cause.unit for cause in leap.causes if cause.unit is not None]
        selection.units.select(units[0] if units else None)
        selection.units.mark(units[1:])

    def _select_generation(self, generation: int) -> None:
        """Select the ancestor in `generation` if the lineage is visible, else prefetch its best."""
        entry = self._selection.run.entry
        if not entry or not entry.run.generations:
            return
        self._selection.run.set_following(False)
        if ancestry := self._lineage.visible_ancestry:
            self._select_ancestor(ancestry, ancestry.find_nearest_row(generation))
        else:
            self._population_loader.prefetch_generation(entry.run.find_nearest_stored(generation))

    @contextmanager
    def _continue_navigation(self) -> Iterator[None]:
        """Let the selection change in this context without stopping navigation; report errors."""
        self._is_selecting = True
        try:
            with self._dialogs.report_errors():
                yield
        finally:
            self._is_selecting = False

    def _on_generation_ready(self, generation: int) -> None:
        """Select the best controller of `generation` without stopping the replay cursor."""
        with self._continue_navigation():
            self._selection.run.select_generation(generation)

    def _select_ancestor(self, ancestry: Ancestry, row: int) -> None:
        """Select the stored ancestor at `row`; mark the units changed since the previous row."""
        ancestor = ancestry[ancestry.sampled_generations[row] - 1]
        with self._continue_navigation():
            controller = ancestor.controller
            self._selection.run.select_individual(ancestor.generation, ancestor.index, controller)
            changes = controller.architecture.changes(*ancestry.genomes[[max(row - 1, 0), row]])
            changed_genes = {change.gene for change in changes}
            self._selection.units.mark(
                [unit.number for unit in controller.units if unit.name in changed_genes]
            )

    def _on_cursor_moved(self) -> None:
        """Play the last generation if the cursor has stopped, else update a visible lineage.

        Without a lineage, the generation changes only between episodes, as in a live run.
        """
        if not self._cursor.is_playing:
            self.play_generation(self._cursor.generation)
        elif self._lineage.visible_ancestry and self._playback.is_current:
            self.select_cursor_generation()

    def _on_lineage_changed(self) -> None:
        """Suspend population loading while the lineage is visible."""
        self._population_loader.is_suspended = self._lineage.is_visible
        self._population_loader.load_selected()

    def _on_request_changed(self) -> None:
        """Stop automatic navigation if other code has selected a different controller."""
        selection = self._selection
        if not self._is_selecting and selection.controllers.base is not self._previous_controller:
            self._stop_navigation()
        self._previous_controller = selection.controllers.base

    def _stop_navigation(self) -> None:
        """Stop the replay cursor, the pending generation and the end-of-episode preview."""
        self._population_loader.clear_pending_generation()
        self._cursor.stop()
        self._playback.starts_at_end = False
