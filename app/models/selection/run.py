"""The selected run, generation and individual."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from antlab.app.jobs.populations import RankedPopulation
from antlab.app.models.run_library import RunEntry
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller


class RunSelection(QObject):
    """The position of the selected controller in a run. `entry` is None if it has no run."""

    changed = Signal()
    """Emitted when any public attribute changes."""
    entry_changed = Signal()
    """Emitted before `changed` when `entry` changes."""
    shown_population_changed = Signal()
    """Emitted when the World panel should add or remove the population."""

    def __init__(
        self, set_controller: Callable[[Controller, str, Controller | None], None], parent: QObject
    ) -> None:
        """Call `set_controller(controller, title, parent)` for each individual that is selected.

        It is a callback rather than a signal, so that its `InputError` reaches the caller.
        """
        super().__init__(parent)
        self._set_controller = set_controller
        self.entry: RunEntry | None = None
        self.generation: int | None = None
        self.individual_index: int | None = None
        """The individual's index in the population; None selects the generation's best."""
        self.is_following = True
        """Whether each episode's end advances to the next board and the run's latest controller."""
        self.population: RankedPopulation | None = None
        """The selected generation's population, once loaded."""
        self._received_population: RankedPopulation | None = None
        self.shows_population = True
        """Whether the World panel shows the whole population."""

    @property
    def rank(self) -> int | None:
        """The selected individual's rank in `population` (0 is the best); None if absent."""
        indices = self.population.indices.tolist() if self.population else []
        index = indices[0] if indices and self.individual_index is None else self.individual_index
        return indices.index(index) if index in indices else None

    def require_entry(self) -> RunEntry:
        """Return `entry`. Raise `InputError` if no run is selected."""
        if not self.entry:
            raise InputError("No run is selected. Evolve one, or choose one in the list.")
        return self.entry

    def follow(self, entry: RunEntry) -> None:
        """Select `entry` and its latest controller, and set `is_following`."""
        self._set_entry(entry)
        self.select_latest()

    def deselect(self) -> None:
        """Select no run, and clear `is_following`."""
        self._set_entry(None)

    def select_latest(self) -> None:
        """Select the run's newest best while it grows, else its champion."""
        entry = self.entry
        if entry and entry.latest_population:
            self._select_best(entry.latest_population.generation)
        elif entry and entry.run.generations:
            self._select_best(
                entry.run.generations if entry.is_growing else entry.run.champion_generation
            )

    def select_generation(self, generation: int) -> None:
        """Select the best of the stored generation nearest to `generation`; stop following."""
        if self.entry and self.entry.run.generations:
            self.is_following = False
            self._select_best(generation)

    def select_individual(
        self, generation: int, index: int, controller: Controller, parent: Controller | None = None
    ) -> None:
        """Select `controller`, individual `index` of `generation`, and stop following.

        If `parent` is given, it is shown beside the individual.
        """
        self.is_following = False
        label = f"generation {generation:,}, individual {index}"
        self._set_individual(generation, index, controller, label, parent)

    def select_rank(self, rank: int) -> None:
        """Select the individual at `rank` (0 is the best) in `population`, if that is loaded."""
        if self.entry and (population := self.population):
            controller = self.entry.run.build_controller(
                population.generation, population.decompress_genomes()[rank]
            )
            self.select_individual(population.generation, int(population.indices[rank]), controller)

    def set_following(self, enabled: bool) -> None:
        """Set whether each episode's end advances to the next board and the latest controller."""
        if enabled != self.is_following:
            self.is_following = enabled
            self.changed.emit()

    def receive_population(self, entry: RunEntry, population: RankedPopulation) -> None:
        """Store `population` if `entry` is selected, and use it once its generation is."""
        if entry is self.entry:
            self._received_population = population
            if population.generation == self.generation and not self.population:
                self.population = population
                if self.shows_population:
                    self.shown_population_changed.emit()
                self.changed.emit()

    def set_population_shown(self, enabled: bool) -> None:
        """Set `shows_population`: whether the World panel shows the whole population."""
        if enabled != self.shows_population:
            self.shows_population = enabled
            if self.population:
                self.shown_population_changed.emit()
            self.changed.emit()

    def _set_entry(self, entry: RunEntry | None) -> None:
        """Select `entry` without a generation, and follow it unless it is None."""
        previous_entry, self.entry = self.entry, entry
        self.generation = self.individual_index = None
        self.population = self._received_population = None
        self.is_following = entry is not None
        if entry is not previous_entry:
            self.entry_changed.emit()
        self.changed.emit()

    def _select_best(self, generation: int) -> None:
        """Select the best controller of the stored generation nearest to `generation`."""
        entry = self.require_entry()
        generation = entry.run.find_nearest_stored(generation)
        controller = entry.run.controller(generation)
        is_champion = not entry.is_growing and generation == entry.run.champion_generation
        label = f"{'champion, ' * is_champion}generation {generation:,}"
        self._set_individual(generation, None, controller, label)

    def _set_individual(
        self,
        generation: int,
        index: int | None,
        controller: Controller,
        label: str,
        parent: Controller | None = None,
    ) -> None:
        """Select `controller`, titled with the run's name and `label`, and any known population."""
        entry = self.require_entry()
        self.generation = generation
        self.individual_index = index
        candidates = filter(
            None, (self.population, self._received_population, entry.latest_population)
        )
        self.population = next(
            (candidate for candidate in candidates if candidate.generation == generation), None
        )
        self._set_controller(controller, f"{entry.path.stem} · {label}", parent)
        self.changed.emit()
