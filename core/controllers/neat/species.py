"""NEAT's speciation, allocation of children to species, and selection of parents."""

from typing import NamedTuple

import numpy as np

from antlab.core.base.score_unit import MAX_SCORE
from antlab.core.base.search import NO_PARENT
from antlab.core.controllers.neat.genes import Genotypes, compute_distance, get_genes
from antlab.core.controllers.neat.settings import MAX_SPECIES, NeatEvolutionSettings
from antlab.core.jit.arrays import Array, Floats, Ints
from antlab.core.jit.compile import kernel
from antlab.core.jit.random import KeyedGenerator

# The first three are the paper's values.
CROSSOVER_PER_MILLE = 750
INTERSPECIES_PER_MILLE = 1
MIN_SIZE_FOR_ELITE = 6
"""The fewest members with which a species keeps its best genotype unchanged."""
PROTECTED_SPECIES_COUNT = 2
"""The number of top-scoring species that never count as stagnant."""


class SpeciesTable(NamedTuple):
    """The species of a population, oldest first. No species is empty."""

    assignments: Ints
    """Shape (population,): each genotype's species index."""
    best_scores: Floats
    """Shape (species_count,): the highest mean score that any member has had."""
    improved_at: Ints
    """Shape (species_count,): the generation in which `best_scores` last rose."""

    def with_scores(self, mean_scores: Floats, generation: int) -> SpeciesTable:
        """Return a copy updated with the `mean_scores` of `generation`, shape (population,)."""
        best_scores = self.best_scores.copy()
        np.maximum.at(best_scores, self.assignments, mean_scores)
        return SpeciesTable(
            self.assignments,
            best_scores,
            np.where(best_scores > self.best_scores, generation, self.improved_at),
        )

    def with_assignments(self, assignments: Ints, generation: int) -> SpeciesTable:
        """Return the species of `generation`, whose children have the indices in `assignments`.

        An index beyond the current species is a new one. Empty species are dropped, and the rest
        renumbered.
        """
        surviving, assignments = np.unique(assignments, return_inverse=True)
        best_scores = np.append(self.best_scores, np.full(MAX_SPECIES, -MAX_SCORE))
        improved_at = np.append(self.improved_at, np.full(MAX_SPECIES, generation))
        return SpeciesTable(assignments, best_scores[surviving], improved_at[surviving])


NO_SPECIES = SpeciesTable(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.int64))


class MatingPlan(NamedTuple):
    """The parents of the next generation, and the genotypes that its children are compared with."""

    matings: Ints
    """Shape (population, 3), as `NeatOperatorState.matings`."""
    representatives: Ints
    """Shape (species_count,): a random member of each species, or `NO_PARENT` for one that gets
    no children and dies out.
    """


def compute_child_counts(
    species: SpeciesTable, mean_scores: Floats, top_scores: Floats, is_improving: Array
) -> Ints:
    """Return each species' number of children, in proportion to its mean score (fitness sharing).

    `mean_scores` has one value per genotype. `top_scores` is each species' best score in this
    generation. A species gets no children unless it `is_improving` or is among the
    `PROTECTED_SPECIES_COUNT` best. The counts add up to the population.
    """
    ranking = np.argsort(top_scores, kind="stable")[::-1]
    sizes = np.bincount(species.assignments)
    can_breed = is_improving | np.isin(np.arange(len(sizes)), ranking[:PROTECTED_SPECIES_COUNT])
    weights = (
        np.bincount(species.assignments, mean_scores - min(mean_scores.min(), 0))
        / sizes
        * can_breed
    )
    ends = np.cumsum(weights if weights.any() else sizes * can_breed)
    child_counts = np.diff(np.rint(ends / ends[-1] * (len(mean_scores) - 1)), prepend=0).astype(
        np.int64
    )
    child_counts[ranking[0]] += 1  # so that the best genotype always survives
    return child_counts


def plan_matings(
    species: SpeciesTable,
    mean_scores: Floats,
    settings: NeatEvolutionSettings,
    generation: int,
    generator: KeyedGenerator,
) -> MatingPlan:
    """Return the parents and species representatives for `generation`.

    `species` and `mean_scores`, shape (population,), describe the previous generation.
    """
    population = len(mean_scores)
    sizes = np.bincount(species.assignments)
    # Sort by species, then best first. Ties go to the higher index, so a child replaces an elite.
    ranked = np.lexsort((-np.arange(population), -mean_scores, species.assignments))
    species_starts = np.cumsum(sizes) - sizes
    top_scores = mean_scores[ranked[species_starts]]
    child_counts = compute_child_counts(
        species, mean_scores, top_scores, generation - species.improved_at <= settings.stagnation
    )
    breeder_counts = np.ceil(sizes * settings.survival).astype(np.int64)

    def draw_parents(species_indices: Ints) -> Ints:
        return ranked[
            species_starts[species_indices]
            + generator.draw_integers(breeder_counts[species_indices], population)
        ]

    child_species = np.repeat(np.arange(len(sizes)), child_counts)
    per_mille_draws = generator.draw_integers(1000, (2, population))
    first = draw_parents(child_species)
    second = draw_parents(
        np.where(
            per_mille_draws[0] < INTERSPECIES_PER_MILLE,
            child_species[generator.draw_integers(population, population)],
            child_species,
        )
    )
    is_crossed = per_mille_draws[1] < CROSSOVER_PER_MILLE
    is_swapped = is_crossed & (mean_scores[second] > mean_scores[first])
    matings = np.column_stack(
        [
            np.where(is_swapped, second, first),
            np.where(is_swapped, first, np.where(is_crossed, second, NO_PARENT)),
            np.zeros_like(first),
        ]
    )
    has_elite = (child_counts > 0) & (
        (sizes >= MIN_SIZE_FOR_ELITE) | (top_scores == top_scores.max())
    )
    for index in np.flatnonzero(has_elite).tolist():
        matings[child_counts[:index].sum()] = ranked[species_starts[index]], NO_PARENT, True
    members = ranked[species_starts + generator.draw_integers(sizes, len(sizes))]
    return MatingPlan(matings, np.where(child_counts > 0, members, NO_PARENT))


@kernel
def assign_species(
    parents: Genotypes,
    children: Genotypes,
    representatives: Ints,
    old_species_count: int,
    threshold: float,
    assignments: Ints,
) -> None:
    """Write the index of each child's species into `assignments`.

    A child joins the first species whose representative is closer than `threshold`, or else founds
    a new one. The first `old_species_count` entries of `representatives` index `parents`. Founders,
    which index `children`, are written after them. Once that array is full, a child joins the
    nearest species.
    """
    species_count = old_species_count
    for child in range(len(assignments)):
        nearest = -1
        min_distance = np.inf
        for species in range(species_count):
            member = representatives[species]
            if member != NO_PARENT and min_distance >= threshold:
                member_genes = get_genes(
                    parents if species < old_species_count else children, member
                )
                member_distance = compute_distance(get_genes(children, child), member_genes)
                nearest, min_distance = (
                    (species, member_distance)
                    if member_distance < min_distance
                    else (nearest, min_distance)
                )
        if min_distance >= threshold and species_count < len(representatives):
            nearest = species_count
            representatives[species_count] = child
            species_count += 1
        assignments[child] = nearest
