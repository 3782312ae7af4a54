"""The genetic algorithm of both papers: elitism, selection, crossover and mutation."""

from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator

from antlab.core.base.architecture import Architecture
from antlab.core.base.score_statistics import compute_row_means
from antlab.core.base.score_unit import MAX_SCORE
from antlab.core.base.search import NO_PARENT, Search, SearchState
from antlab.core.base.setting_errors import SettingsConflictError
from antlab.core.base.settings import setting
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Bytes, Floats, Ints, copy_array, scratch
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.random import (
    Purpose,
    Stream,
    derive_key,
    draw_bernoulli,
    encode_probability,
    make_key,
    open_stream,
)
from antlab.core.jit.structs import Struct, call_kernel
from antlab.core.jit.thread_pool import ParallelLoop, ThreadPool
from antlab.core.searches.selection import (
    SelectionTable,
    allocate_selection_table,
    compute_board_statistics,
    select_by_lexicase,
    select_by_tournament,
)
from antlab.core.searches.variation import Breedable, MutationSettings, NudgeSettings, Operators

SELECTION_STREAM, CROSSOVER_STREAM, MUTATION_STREAM = range(3)
"""The indices from which a child's key derives a separate stream for each stage."""


class BitGeneticSettings(MutationSettings):
    """The genetic algorithm's settings without nudges, for genomes of bits or categories."""

    crossover: float = setting(
        0.7, "Chance that a child has a second parent.", 0, 1, label="Crossover rate"
    )
    selection: Literal["lexicase", "tournament"] = setting(
        "lexicase",
        "How parents are chosen: by winning boards in a random order, or by mean score.",
        basic=True,
    )
    tournament: int = setting(
        15,
        "Controllers drawn for each tournament.",
        1,
        20_000,
        when=("selection", ("tournament",)),
        label="Tournament size",
    )
    elite: int = setting(
        1, "Best controllers that pass on unchanged.", 0, 20_000, label="Kept unchanged"
    )

    @model_validator(mode="after")
    def _validate_elite_count(self) -> Self:
        if self.elite >= self.population:
            raise SettingsConflictError(
                f"elite must be less than population, {self.population}; got {self.elite}.",
                *("elite", "population"),
            )
        return self


class GeneticSettings(NudgeSettings, BitGeneticSettings):
    """The `[evolution]` section of the genetic algorithm."""


class BreedingState(Struct):
    """One thread's state for `breed_child`. `parents` and `children` have a genome in each row."""

    parents: Bytes
    children: Bytes
    parent_indices: Ints
    """Shape (child_count, 2): the parent that was copied, and its mate. Each may be `NO_PARENT`."""
    ranking: SelectionTable
    elite: Ints
    """The indices of the parents that are copied unchanged, best first."""
    operators: Operators
    key: int
    generation: Ints
    """Shape (1,): the number of the generation to breed."""
    crossover_probability: int
    """The probability of a second parent, from `encode_probability`."""
    tournament_size: int
    """The tournament size, or 0 for lexicase selection."""
    board_order: Ints
    candidate_masks: Ints
    """`board_order` and `candidate_masks` are the working memory of `select_by_lexicase`."""


@inline
def select_parent(state: BreedingState, stream: Stream) -> int:
    """Return the index of a parent, chosen by tournament or lexicase selection."""
    if state.tournament_size:
        return select_by_tournament(state.ranking, state.tournament_size, stream)
    return select_by_lexicase(state.ranking, state.board_order, state.candidate_masks, stream)


@kernel
def breed_child(state: BreedingState, child_index: int) -> None:
    """Write child `child_index` and record its parents, using random streams keyed by the index.

    In generation 1 the child is random. Later it is an elite copy, or is bred from parents.
    """
    child = state.children[child_index]
    operators = state.operators
    key = derive_key(derive_key(state.key, state.generation[0]), child_index)
    parent = mate = NO_PARENT
    if state.generation[0] == 1:
        call_kernel(operators.create, child, key)
    elif child_index < len(state.elite):
        parent = state.elite[child_index]
        copy_array(state.parents[parent], child)
    else:
        stream = open_stream(derive_key(key, SELECTION_STREAM))
        parent = select_parent(state, stream)
        copy_array(state.parents[parent], child)
        if draw_bernoulli(stream, state.crossover_probability):
            mate = select_parent(state, stream)
            call_kernel(
                operators.cross, child, state.parents[mate], derive_key(key, CROSSOVER_STREAM)
            )
        call_kernel(operators.mutate, child, derive_key(key, MUTATION_STREAM))
    state.parent_indices[child_index, 0] = parent
    state.parent_indices[child_index, 1] = mate


@kernel
def rank_population(ranking: SelectionTable, elite: Ints, is_lexicase: bool) -> None:
    """Compute the statistics of `ranking.scores`, and fill `elite` with the best genomes' indices.

    The statistics for each board are computed only if `is_lexicase`.
    """
    means = ranking.means
    compute_row_means(ranking.scores, means)
    if is_lexicase:
        compute_board_statistics(ranking)
    for position in range(len(elite)):
        best = -1
        for index in range(len(means)):
            # Ties go to the last index, so that a child replaces an equal elite: neutral drift.
            is_listed = position > 0 and (means[index], index) >= (
                means[elite[position - 1]],
                elite[position - 1],
            )
            if not is_listed and (best < 0 or means[index] >= means[best]):
                best = index
        elite[position] = best


class GeneticAlgorithm(Search[BitGeneticSettings]):
    """A generational genetic algorithm with elitism, for any `Breedable` architecture."""

    Settings: ClassVar[type[BitGeneticSettings]] = GeneticSettings
    why_no_parents = ""

    def __init__(
        self,
        settings: BitGeneticSettings,
        architecture: Architecture[Any],
        seed: int,
        thread_pool: ThreadPool,
    ) -> None:
        super().__init__(settings, architecture, seed, thread_pool)
        shape = (settings.population, architecture.genome_size)
        self._parent_genomes = scratch(shape, np.uint8)
        self._child_genomes = scratch(shape, np.uint8)
        self._ranking = allocate_selection_table(settings.population, settings.boards)
        self._elite = scratch(settings.elite)
        self._generation = scratch(1)
        self._parent_indices = scratch((settings.population, 2))
        self._start_genome: Bytes | None = None
        self._loops = [
            self._create_loop(
                self._parent_genomes, self._child_genomes, self._ranking, self._elite
            ),
            self._create_loop(
                self._child_genomes, self._parent_genomes, self._ranking, self._elite
            ),
        ]
        self._restored: tuple[SearchState, ParallelLoop] | None = None
        self._rank_population(self._ranking, self._elite)

    def ask(self, generation: int) -> Bytes:
        """Breed and return the genomes of `generation`: the elite first, then the offspring."""
        self._generation[0] = generation
        self.thread_pool.run_loop(self._next_loop, self.settings.population)
        if generation == 1 and self._start_genome is not None:
            self._child_genomes[:] = self._start_genome
            for index, child in enumerate(self._child_genomes[1:], 1):
                self._first_thread_state.operators.mutate(
                    child, self._make_child_key(index, MUTATION_STREAM)
                )
        return self._child_genomes

    def tell(self, scores: Floats) -> None:
        """Rank the genomes of the last `ask` by `scores`, and make them the next parents."""
        self._restored = None
        self._parent_genomes, self._child_genomes = self._child_genomes, self._parent_genomes
        self._loops.reverse()
        self._ranking.scores[:] = scores
        self._rank_population(self._ranking, self._elite)

    def state(self) -> SearchState:
        """Return a checkpoint with the last scored population and its scores."""
        if self._restored:
            return self._restored[0]
        return SearchState({"genomes": self._parent_genomes, "scores": self._ranking.scores}, {})

    def restore(self, state: SearchState) -> None:
        """Make the population in `state`, which may have another size, the next parents."""
        # After a fork, the stored population size and board count may differ from the settings.
        genomes, scores = state.arrays["genomes"], state.arrays["scores"]
        if scores.ndim != 2 or len(scores) != len(genomes) or not scores.size:
            raise InputError(
                f"scores must have shape ({len(genomes)}, board_count) and be nonempty; "
                f"got {scores.shape}."
            )
        ranking = allocate_selection_table(*scores.shape)
        ranking.scores[:] = np.nan_to_num(scores).clip(-MAX_SCORE, MAX_SCORE)
        elite = scratch(min(self.settings.elite, len(genomes)))
        self._rank_population(ranking, elite)
        self._restored = (
            state,
            self._create_loop(np.array(genomes), self._child_genomes, ranking, elite),
        )

    def start_from(self, genome: Bytes) -> None:
        """Seed generation 1 with `genome`, and its mutants at the search's mutation rate."""
        self._start_genome = genome

    def parents(self) -> Ints:
        """Return the parents' indices, the fitter first. Without crossover, a child has one."""
        first, second = self._parent_indices.T
        means = self._first_thread_state.ranking.means
        swapped = (second != NO_PARENT) & (means[second] > means[first])
        return np.where(swapped[:, None], self._parent_indices[:, ::-1], self._parent_indices)

    def next_parents(self, generation: int) -> Ints:
        """Breed `generation` and return `parents`. A later `ask` rewrites the same children."""
        self.ask(generation)
        return self.parents()

    def unmutated(self, child: int) -> Bytes:
        """Return genome number `child` before mutation, by repeating its crossover."""
        breeding = self._first_thread_state
        parent, mate = self._parent_indices[child]
        genome = breeding.parents[parent].copy()
        if mate != NO_PARENT:
            breeding.operators.cross(
                genome, breeding.parents[mate], self._make_child_key(child, CROSSOVER_STREAM)
            )
        return genome

    @property
    def _next_loop(self) -> ParallelLoop:
        """The loop that breeds the next generation: from restored parents, if there are any."""
        return self._restored[1] if self._restored else self._loops[0]

    @property
    def _first_thread_state(self) -> BreedingState:
        """The first thread's state of `_next_loop`."""
        state = self._next_loop.kernels[0].state
        assert isinstance(state, BreedingState)
        return state

    def _make_child_key(self, child_index: int, stream_index: int) -> int:
        """Return the key that `breed_child` uses for one stage of a child in this generation."""
        return make_key(self.seed, Purpose.BREEDING, self._generation[0], child_index, stream_index)

    def _rank_population(self, ranking: SelectionTable, elite: Ints) -> None:
        rank_population(ranking, elite, self.settings.selection == "lexicase")

    def _create_loop(
        self, parents: Bytes, children: Bytes, ranking: SelectionTable, elite: Ints
    ) -> ParallelLoop:
        """Return a parallel loop that breeds `children` from `parents`."""
        return self.thread_pool.create_loop(
            breed_child, partial(self._create_breeding_state, parents, children, ranking, elite)
        )

    def _create_breeding_state(
        self, parents: Bytes, children: Bytes, ranking: SelectionTable, elite: Ints
    ) -> BreedingState:
        settings = self.settings
        assert isinstance(self.architecture, Breedable)
        return BreedingState(
            parents=parents,
            children=children,
            parent_indices=self._parent_indices,
            ranking=ranking,
            elite=elite,
            operators=self.architecture.operators(settings),
            key=make_key(self.seed, Purpose.BREEDING),
            generation=self._generation,
            crossover_probability=encode_probability(settings.crossover),
            tournament_size=settings.tournament if settings.selection == "tournament" else 0,
            board_order=scratch(ranking.scores.shape[1]),
            candidate_masks=scratch(len(ranking.best_masks)),
        )


class BitGeneticAlgorithm(GeneticAlgorithm):
    """The genetic algorithm without the `nudge` and `nudge_size` settings."""

    Settings = BitGeneticSettings
