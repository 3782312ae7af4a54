"""Recovering a stored run's population and diversity by replay."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from antlab.core.base.search import NO_PARENT, Search
from antlab.core.evaluation.controller import Controller
from antlab.core.evolution.engine import count_children
from antlab.core.evolution.run_replay import RunReplay, validate_generation
from antlab.core.jit.arrays import Bytes, Floats, Ints
from antlab.core.utils.progress import Progress, iterate_with_progress
from antlab.core.utils.sequences import LazySequence


@dataclass(frozen=True, eq=False, repr=False)
class Population(LazySequence[Controller]):
    """The controllers of one generation, in the order in which they were bred."""

    generation: int
    best: Controller
    """The generation's best controller."""
    genomes: Bytes
    """The genomes, shape (population_size, genome_size), uint8."""
    scores: Floats
    """The scores on the generation's training boards, shape (population_size, board_count)."""
    parents: Ints
    """The parents' indices in the previous generation, shape (population_size, 2).

    The fitter parent is first, and -1 means no parent.
    """
    children: Ints
    """Each individual's number of children in the next generation, shape (population_size,).

    For a run's last generation, it is the number that the individual would have.
    """

    def __len__(self) -> int:
        return len(self.genomes)

    def _create_item(self, index: int) -> Controller:
        return replace(self.best, genome=self.genomes[index])

    def __repr__(self) -> str:
        return f"<Population: {len(self):,} controllers of generation {self.generation:,}>"


def replay_population(replay: RunReplay, generation: int, progress: Progress = None) -> Population:
    """Replay the run up to `generation`, counting from 1, and return its population."""
    run = replay.run
    generation = validate_generation(run, generation)
    replay.seek(generation - 1, progress)
    parents = np.full((replay.engine.experiment.evolution.population, 2), NO_PARENT)

    def record_parents(search: Search[Any]) -> None:
        if not search.why_no_parents:
            parents[:] = search.parents()

    best = replay.step(record_parents).best_genome
    genomes, scores = replay.engine.genomes.copy(), replay.engine.scores.copy()
    replay.enter_next_segment()
    return Population(
        generation=generation,
        best=run.build_controller(generation, best),
        genomes=genomes,
        scores=scores,
        parents=parents,
        children=count_children(replay.engine.search, generation, len(genomes)),
    )


def replay_diversity(replay: RunReplay, progress: Progress = None) -> Ints:
    """Replay the whole run, and return each generation's diversity, shape (generation_count,).

    This is for runs that were stored without the history column `diversity`.
    """
    generation_count = len(replay.run.history_rows)
    replay.seek(0)
    steps = iterate_with_progress(range(generation_count), generation_count, progress)
    return np.array([replay.step().diversity for _ in steps], np.int64)
