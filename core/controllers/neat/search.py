"""The NEAT search. Each generation selects parents by species, breeds, and speciates the children.

It follows Stanley and Miikkulainen, "Evolving Neural Networks through Augmenting Topologies",
Evolutionary Computation 10 (2002).
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from antlab.core.base.architecture import Architecture
from antlab.core.base.score_statistics import compute_row_means
from antlab.core.base.score_unit import MAX_SCORE
from antlab.core.base.search import NO_PARENT, Search, SearchState
from antlab.core.controllers.neat import genes
from antlab.core.controllers.neat.breeding import (
    SKIP_MUTATION,
    NeatOperatorState,
    assign_node_keys,
    breed_child,
    build_mutation_rates,
    express_child,
)
from antlab.core.controllers.neat.checkpoints import upgrade_checkpoint
from antlab.core.controllers.neat.genes import Genotypes, allocate_genotypes, allocate_walk
from antlab.core.controllers.neat.settings import MAX_SPECIES, NeatEvolutionSettings
from antlab.core.controllers.neat.species import (
    NO_SPECIES,
    MatingPlan,
    SpeciesTable,
    assign_species,
    plan_matings,
)
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Bytes, Floats, Ints, scratch
from antlab.core.jit.random import KeyedGenerator, Purpose, make_key
from antlab.core.jit.thread_pool import ParallelLoop, ThreadPool

COMPATIBILITY_STEP = 1.05
"""The factor by which the compatibility threshold changes in one generation."""
MAX_COMPATIBILITY_SCALE = 1000.0


class Neat(Search[NeatEvolutionSettings]):
    """The NEAT search. It keeps genotypes, and returns the genomes that they express."""

    Settings = NeatEvolutionSettings
    revision = 2
    shaping = ("population",)
    why_no_parents = ""

    def __init__(
        self,
        settings: NeatEvolutionSettings,
        architecture: Architecture[Any],
        seed: int,
        thread_pool: ThreadPool,
    ) -> None:
        super().__init__(settings, architecture, seed, thread_pool)
        population = settings.population
        self._genomes = scratch((population, architecture.genome_size), np.uint8)
        self._current = allocate_genotypes(population)
        self._children = allocate_genotypes(population)
        self._mean_scores = scratch(population, np.float64)
        self._species = NO_SPECIES
        self._compatibility_scale = 1.0
        self._next_node_key = len(architecture.interface.behaviours)
        self._generation = 0
        self._has_start_genome = False
        self._matings = scratch((population, 3))
        self._splits = scratch(population)
        self._random_key = scratch(1)
        self._rates = build_mutation_rates(settings, architecture)
        self._loops = [
            self._create_loops(self._current, self._children),
            self._create_loops(self._children, self._current),
        ]
        self._speciate_children(scratch(0), scratch(0))  # compile the kernel before the run

    def ask(self, generation: int) -> Bytes:
        """Breed and speciate `generation`; return its genomes, (population, genome_size)."""
        self._generation = generation
        self._random_key[0], mating_plan = self._plan_generation(generation)
        self._matings[:] = mating_plan.matings
        breed_loop, express_loop = self._loops[0]
        self.thread_pool.run_loop(breed_loop, self.settings.population)
        self._next_node_key = assign_node_keys(self._children, self._splits, self._next_node_key)
        self.thread_pool.run_loop(express_loop, self.settings.population)
        assignments = self._speciate_children(
            mating_plan.representatives, np.empty(self.settings.population, np.int64)
        )
        self._species = self._species.with_assignments(assignments, generation)
        return self._genomes

    def tell(self, scores: Floats) -> None:
        """Record `scores`, shape (population, board_count), and adapt the compatibility threshold.

        The threshold rises if there are more than `settings.species` species, and falls if there
        are fewer. It is fixed if that setting is 0.
        """
        self._current, self._children = self._children, self._current
        self._loops.reverse()
        compute_row_means(scores, self._mean_scores)
        self._species = self._species.with_scores(self._mean_scores, self._generation)
        surplus = len(self._species.best_scores) - self.settings.species
        if self.settings.species and surplus:
            scale = (
                self._compatibility_scale * COMPATIBILITY_STEP
                if surplus > 0
                else self._compatibility_scale / COMPATIBILITY_STEP
            )
            self._compatibility_scale = min(
                max(scale, 1 / MAX_COMPATIBILITY_SCALE), MAX_COMPATIBILITY_SCALE
            )

    def state(self) -> SearchState:
        """Return the checkpoint: the genomes, concatenated genotypes, mean scores and species."""
        current = self._current
        gene_lists = [
            gene_rows[:count]
            for gene_rows, count in zip(current.genes, current.gene_counts, strict=True)
        ]
        arrays = {
            "genomes": self._genomes,
            "genes": np.concatenate(gene_lists),
            "counts": current.gene_counts,
            "means": self._mean_scores,
            "species": self._species.assignments,
            "records": self._species.best_scores,
            "improved": self._species.improved_at,
        }
        return SearchState(
            arrays, {"next_key": self._next_node_key, "scale": self._compatibility_scale}
        )

    def restore(self, state: SearchState) -> None:
        """Load `state`, a checkpoint of any revision. Raise `InputError` if it is inconsistent."""
        arrays, metadata = upgrade_checkpoint(state)
        gene_lists = np.split(arrays["genes"], np.cumsum(arrays["counts"])[:-1])
        for row, genotype in zip(self._current.genes, gene_lists, strict=True):
            genes.validate_genotype(genotype, self.architecture.interface)
            row[: len(genotype)] = genotype
        self._current.gene_counts[:] = [len(genotype) for genotype in gene_lists]
        self._genomes[:] = arrays["genomes"]
        self._mean_scores[:] = np.nan_to_num(arrays["means"]).clip(-MAX_SCORE, MAX_SCORE)
        self._species = species = SpeciesTable(
            arrays["species"], arrays["records"], arrays["improved"]
        )
        sizes = np.bincount(species.assignments)
        if not (
            sizes.all()
            and sizes.sum() == len(gene_lists)
            and sizes.shape == species.best_scores.shape == species.improved_at.shape
        ):
            raise InputError(
                f"species must divide {len(gene_lists)} genotypes into nonempty groups, one for "
                f"each value of records and of improved; got group sizes {sizes.tolist()}, "
                f"and shapes {species.best_scores.shape} and {species.improved_at.shape}."
            )
        self._next_node_key = max(
            int(metadata["next_key"]), int(arrays["genes"][:, genes.TARGET].max()) + 1
        )
        self._compatibility_scale = float(metadata["scale"]) if self.settings.species else 1.0

    def start_from(self, genome: Bytes) -> None:
        """Make the genotype of `genome` the only parent of the first generation."""
        genotype = genes.extract_genotype(genome, self.architecture.interface)
        genes.validate_genotype(genotype, self.architecture.interface)
        self._current.genes[0, : len(genotype)] = genotype
        self._current.gene_counts[0] = len(genotype)
        self._next_node_key = max(self._next_node_key, int(genotype[:, genes.TARGET].max()) + 1)
        self._has_start_genome = True

    def parents(self) -> Ints:
        """Return the children's parents, shape (population, 2). An elite has only the first."""
        parents = self._matings[:, :SKIP_MUTATION].copy()
        return parents if self._generation > 1 else np.full_like(parents, NO_PARENT)

    def next_parents(self, generation: int) -> Ints:
        """Return what `parents` will give for `generation`, without breeding it."""
        return self._plan_generation(generation)[1].matings[:, :SKIP_MUTATION]

    def unmutated(self, child: int) -> Bytes:
        """Return the genome of `child` before mutation, by breeding it again with mutation off."""
        matings = self._matings.copy()
        matings[child, SKIP_MUTATION] = True
        state = replace(
            self._create_operator_state(self._current, allocate_genotypes(child + 1)),
            matings=matings,
            splits=scratch(child + 1),
            networks=scratch((child + 1, self.architecture.genome_size // 4), np.int32),
        )
        breed_child(state, child)
        express_child(state, child)
        return state.networks[child].view(np.uint8).copy()

    def _plan_generation(self, generation: int) -> tuple[int, MatingPlan]:
        """Return the random key for breeding `generation`, and its choice of parents."""
        generator = KeyedGenerator(make_key(self.seed, Purpose.BREEDING, generation))
        key = generator.next_key()
        if generation > 1:
            return key, plan_matings(
                self._species, self._mean_scores, self.settings, generation, generator
            )
        matings = np.full_like(self._matings, NO_PARENT)
        if self._has_start_genome:
            matings[:] = 0, NO_PARENT, False
            matings[0, SKIP_MUTATION] = True
        return key, MatingPlan(matings, scratch(0))

    def _speciate_children(self, representatives: Ints, assignments: Ints) -> Ints:
        """Write each child's species index into `assignments`, and return that array."""
        old_species_count = len(representatives)
        free_slots = np.full(
            max(MAX_SPECIES - int((representatives != NO_PARENT).sum()), 0), NO_PARENT
        )
        threshold = self.settings.compatibility * self._compatibility_scale
        assign_species(
            self._current,
            self._children,
            np.append(representatives, free_slots),
            old_species_count,
            threshold,
            assignments,
        )
        return assignments

    def _create_loops(
        self, parents: Genotypes, children: Genotypes
    ) -> tuple[ParallelLoop, ParallelLoop]:
        """Return the parallel loops that breed `children` from `parents`, and that express them."""
        create_state = partial(self._create_operator_state, parents, children)
        return (
            self.thread_pool.create_loop(breed_child, create_state),
            self.thread_pool.create_loop(express_child, create_state),
        )

    def _create_operator_state(self, parents: Genotypes, children: Genotypes) -> NeatOperatorState:
        interface = self.architecture.interface
        return NeatOperatorState(
            parents=parents,
            children=children,
            matings=self._matings,
            splits=self._splits,
            networks=self._genomes.view(np.int32),
            key=self._random_key,
            input_count=interface.inputs,
            output_count=len(interface.behaviours),
            rates=self._rates,
            walk=allocate_walk(),
        )
