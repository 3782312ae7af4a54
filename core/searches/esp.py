"""Enforced SubPopulations (ESP; Gomez and Miikkulainen), plain and hierarchical.

Each neuron of a fixed network has a subpopulation. Row i of `members` concatenates member i of
every subpopulation, so a row has the layout of a genome. A trial network takes one member from each
subpopulation, and a member's credit is the mean score of the trial networks that contain it.
"""

from typing import Any, Self

import numpy as np
from pydantic import model_validator

from antlab.core.base.architecture import Architecture
from antlab.core.base.score_statistics import compute_row_means
from antlab.core.base.search import Search, SearchState
from antlab.core.base.setting_errors import SettingsConflictError
from antlab.core.base.settings import setting
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Bytes, Floats, Ints, scratch
from antlab.core.jit.random import (
    QUANTILE_COUNT,
    KeyedGenerator,
    Purpose,
    make_key,
    make_normal_table,
)
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.searches.flat import FlatArchitecture
from antlab.core.searches.variation import NudgeSettings

SUBPOPULATION_HELP = "Candidates for each neuron of the network."


class EspSettings(NudgeSettings):
    """The `[evolution]` section of `esp`."""

    subpopulation: int = setting(
        lambda values: max(values["population"] // 10, 2), SUBPOPULATION_HELP, 2, 20_000
    )
    stagnation: int = setting(
        100,
        "Generations without a new best score before a burst mutation.",
        1,
        1_000_000,
        label="Patience",
    )
    burst_size: float = setting(
        25.0,
        "Deviation of the steps by which a burst scatters the best network.",
        1,
        255,
        label="Size of a burst",
    )

    @property
    def trial_count(self) -> int:
        """The number of networks assembled from the subpopulations in each generation."""
        return self.population

    @model_validator(mode="after")
    def _validate_trial_count(self) -> Self:
        """Require enough trial networks to evaluate every member at least once."""
        if self.trial_count < self.subpopulation:
            raise SettingsConflictError(
                f"subpopulation must be at most the number of trial networks, {self.trial_count}; "
                f"got {self.subpopulation}.",
                *("subpopulation", "population"),
            )
        return self


class HierarchicalEspSettings(EspSettings):
    """The `[evolution]` section of `h-esp`."""

    subpopulation: int = setting(
        lambda values: max(values["population"] // 5, 2), SUBPOPULATION_HELP, 2, 20_000
    )
    network_share: float = setting(
        0.75,
        "Share of each generation that is bred as whole networks.",
        0.05,
        0.95,
        label="Whole networks",
    )

    @property
    def trial_count(self) -> int:
        """The population size, minus the number of networks that are bred whole."""
        return self.population - max(round(self.network_share * self.population), 2)


def argsort_descending(scores: Array) -> Ints:
    """Return the indices that sort `scores` along axis 0, highest first. The sort is stable."""
    return np.argsort(-scores, axis=0, kind="stable")


class Esp(Search[EspSettings]):
    """The ESP search, for a `FlatArchitecture`.

    Checkpoints store these arrays under their attribute names:

    Attributes:
        genomes: The current generation, shape (population, genome_size).
        means: The mean score of each of `genomes`.
        members: Row i is member i of every subpopulation; shape (subpopulation, genome_size).
        teams: The member index for each neuron of each trial, shape (trial_count, neuron_count).
        record: The best genome since the last burst mutation.
        progress: The score of `record`, and the number of generations since it was set.
    """

    Settings = EspSettings
    shaping = ("population", "subpopulation", "network_share")
    why_no_parents = (
        "ESP breeds each neuron apart, and puts a network together from many, "
        "so no network has a single parent"
    )

    def __init__(
        self,
        settings: EspSettings,
        architecture: Architecture[Any],
        seed: int,
        thread_pool: ThreadPool,
    ) -> None:
        super().__init__(settings, architecture, seed, thread_pool)
        assert isinstance(architecture, FlatArchitecture)
        genome_size = architecture.genome_size
        self._neuron_offsets = architecture.neuron_offsets
        self._neuron_count = len(self._neuron_offsets) - 1
        self._neuron_by_byte = np.repeat(
            np.arange(self._neuron_count), np.diff(self._neuron_offsets)
        )
        self._is_nudged = np.array(
            [parameter.nudged for neuron in architecture.parameters() for parameter in neuron]
        )
        self._operators = architecture.operators(settings)
        self._burst_steps = make_normal_table(settings.burst_size)
        self.genomes = scratch((settings.population, genome_size), np.uint8)
        self.means = scratch(settings.population, np.float64)
        self.members = scratch((settings.subpopulation, genome_size), np.uint8)
        self.teams = scratch((settings.trial_count, self._neuron_count))
        self.record = scratch(genome_size, np.uint8)
        self.progress = scratch(2, np.float64)
        self._start_genome: Bytes | None = None
        # Compile the generator's kernels now, not during the first generation.
        KeyedGenerator(0).draw_integers(1, 1)

    def ask(self, generation: int) -> Bytes:
        """Return the genomes of `generation`: the trial networks, then any that are bred whole."""
        generator = KeyedGenerator(make_key(self.seed, Purpose.BREEDING, generation))
        trial_count = len(self.teams)
        if generation > 1:
            self._breed_generation(generator)
        elif self._start_genome is None:
            for genome in (*self.members, *self.genomes[trial_count:]):
                self._operators.create(genome, generator.next_key())
        else:
            self.members[:] = self.genomes[trial_count:] = self._start_genome
            self._mutate_genomes(self.members[1:], generator)
            self._mutate_genomes(self.genomes[trial_count:], generator)
        # Random permutations put every member in an equal number of trials, give or take one.
        self.teams[:] = argsort_descending(
            generator.draw_integers(1 << 31, self.teams.shape)
        ) % len(self.members)
        if generation == 1 and self._start_genome is not None:
            self.teams[:] = (self.teams - self.teams[0]) % len(self.members)  # trial 0 is unmutated
        self.genomes[:trial_count] = self._assemble_genomes(self.members, self.teams)
        return self.genomes

    def tell(self, scores: Floats) -> None:
        """Store each genome's mean of `scores`, and update `record` and `progress`."""
        compute_row_means(scores, self.means)
        self.progress[1] += 1
        if self.means.max() > self.progress[0] or not self.record.any():
            self.progress[:] = self.means.max(), 0
            self.record[:] = self.genomes[self.means.argmax()]

    def state(self) -> SearchState:
        """Return a checkpoint with the arrays that the class docstring lists."""
        names = ("genomes", "means", "members", "teams", "record", "progress")
        return SearchState({name: getattr(self, name) for name in names}, {})

    def restore(self, state: SearchState) -> None:
        """Load the arrays of `state`. Raise `InputError` for an invalid genome or team."""
        for name, array in self.state().arrays.items():
            array[...] = state.arrays[name]
        self.architecture.check(np.vstack([self.members, self.record]))
        if not 0 <= self.teams.min() <= self.teams.max() < len(self.members):
            raise InputError(
                f"teams must hold member indices from 0 to {len(self.members) - 1}; "
                f"got {self.teams.min()} to {self.teams.max()}."
            )

    def start_from(self, genome: Bytes) -> None:
        """Seed each subpopulation with its neuron of `genome`, and with mutants of that neuron."""
        self._start_genome = genome

    def _assemble_genomes(self, rows: Bytes, row_indices: Ints) -> Bytes:
        """Return genomes in which neuron n of genome g comes from `rows[row_indices[g, n]]`."""
        return np.take_along_axis(rows, row_indices[:, self._neuron_by_byte], axis=0)

    def _mutate_genomes(self, genomes: Bytes, generator: KeyedGenerator) -> None:
        for genome in genomes:
            self._operators.mutate(genome, generator.next_key())

    def _breed_generation(self, generator: KeyedGenerator) -> None:
        """Replace the worse half of each subpopulation, or after stagnation do a burst mutation.

        A burst replaces all members by `record` plus normal noise; member 0 gets no noise.
        """
        if self.progress[1] >= self.settings.stagnation:
            steps = (
                self._burst_steps[generator.draw_integers(QUANTILE_COUNT, self.members.shape)]
                * self._is_nudged
            )
            steps[0] = 0
            self.members[:] = (self.record + steps).clip(0, 255)
            self.progress[:] = 0
            return
        credit, trial_counts = np.zeros((2, len(self.members), self._neuron_count))
        cells = (self.teams, np.arange(self._neuron_count))
        np.add.at(credit, cells, self.means[: len(self.teams), None])
        np.add.at(trial_counts, cells, 1)
        ranked = self._assemble_genomes(self.members, argsort_descending(credit / trial_counts))
        # The best quarter are the parents, and their children replace the worse half.
        shape = (len(ranked) // 2, self._neuron_count)
        first, second = (
            self._assemble_genomes(ranked, generator.draw_integers(max(len(ranked) // 4, 2), shape))
            for _ in range(2)
        )
        cuts = self._neuron_offsets[:-1] + generator.draw_integers(
            np.diff(self._neuron_offsets), shape
        )
        children = np.where(
            np.arange(ranked.shape[1]) < cuts[:, self._neuron_by_byte], first, second
        )
        self._mutate_genomes(children, generator)
        self.members[:] = np.vstack([ranked[: -len(children)], children])


class HierarchicalEsp(Esp):
    """H-ESP: ESP plus a population of whole networks, which fills the rest of each generation."""

    Settings = HierarchicalEspSettings

    def _breed_generation(self, generator: KeyedGenerator) -> None:
        """Breed the subpopulations, then the whole networks by uniform crossover of neurons."""
        trial_count = len(self.teams)
        # Trial networks are ranked with the whole ones, so good trials become parents of networks.
        ranked = self.genomes[argsort_descending(self.means)]
        super()._breed_generation(generator)
        # Conversely, the best network's neurons enter the subpopulations.
        self.members[-1] = ranked[0]
        networks = self.genomes[trial_count:]
        parents = generator.draw_integers(max(len(networks) // 4, 2), (len(networks) - 1, 2))
        parent_choices = generator.draw_integers(2, (len(parents), self._neuron_count))
        networks[0] = ranked[0]
        networks[1:] = self._assemble_genomes(
            ranked, np.take_along_axis(parents, parent_choices, axis=1)
        )
        self._mutate_genomes(networks[1:], generator)
