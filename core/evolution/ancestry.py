"""Tracing a champion's lineage in one replay of its run.

Each parent is a node that refers to its own parent's node. A branch that dies out loses its last
reference and is freed, so only the lineage remains at the end.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from antlab.core.base.search import NO_PARENT, Search
from antlab.core.base.task import get_sample_board_count
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.evaluation.factory import create_evaluator
from antlab.core.evolution.population import replay_population
from antlab.core.evolution.run_replay import ReplayableRun, RunReplay, validate_generation
from antlab.core.jit.arrays import Bytes, Floats, Ints
from antlab.core.jit.random import Purpose
from antlab.core.utils.progress import Progress
from antlab.core.utils.sequences import LazySequence

MAX_SAMPLED_GENOMES = 4000
MAX_SAMPLED_BYTES = 32 << 20

LineageNode = tuple[int, Bytes | None, Any]
"""An individual's index, its genome if that is sampled, and its parent's node or None.

It is a plain tuple, since Python frees a chain of tuples without recursion.
"""


@dataclass(frozen=True, eq=False)
class Ancestor:
    """The member of a lineage in one generation."""

    generation: int
    index: int
    """Its index in that generation's population."""
    lineage: Ancestry = field(repr=False)

    @property
    def controller(self) -> Controller:
        """Its controller. If the lineage has not sampled its genome, this replays the run."""
        lineage = self.lineage
        row = lineage.find_nearest_row(self.generation)
        if lineage.sampled_generations[row] == self.generation:
            return lineage.run.build_controller(self.generation, lineage.genomes[row])
        with RunReplay(lineage.run) as replay:
            return replay_population(replay, self.generation)[self.index]


@dataclass(frozen=True, eq=False, repr=False)
class Ancestry(LazySequence[Ancestor]):
    """A lineage with one ancestor for each generation from 1, following the fitter parent."""

    run: ReplayableRun
    indices: Ints
    """Each ancestor's index in its population, shape (generation_count,)."""
    sampled_generations: Ints
    """The generations in `genomes`: all of them, or an evenly spaced sample of a long run."""
    genomes: Bytes
    """The sampled ancestors' genomes, shape (sample_count, genome_size)."""
    scores: Floats
    """Their scores on the first inspection boards, shape (sample_count, board_count).

    Each ancestor is scored with its own generation's settings.
    """

    def __len__(self) -> int:
        return len(self.indices)

    def _create_item(self, index: int) -> Ancestor:
        return Ancestor(index + 1, int(self.indices[index]), self)

    def __repr__(self) -> str:
        return f"<Ancestry: {len(self):,} generations of {self.run.display_path}>"

    def find_nearest_row(self, generation: int) -> int:
        """Return the index of the entry of `sampled_generations` nearest to `generation`."""
        return int(np.abs(self.sampled_generations - generation).argmin())


def trace_ancestry(replay: RunReplay, last_generation: int, progress: Progress = None) -> Ancestry:
    """Replay the run, and return the lineage of the best individual of `last_generation`."""
    run = replay.run
    last_generation = validate_generation(run, last_generation)
    architecture = run.build_experiment(run.get_segment(1)).architecture
    if reason := architecture.search.why_no_parents:
        raise InputError(f"{run.display_path} has no line of descent: {reason}.")
    capacity = max(min(MAX_SAMPLED_BYTES // architecture.genome_size, MAX_SAMPLED_GENOMES), 2)
    sampled_generations = np.unique(
        np.linspace(1, last_generation, min(capacity, last_generation)).round().astype(np.int64)
    )
    indices = np.zeros(last_generation, np.int64)
    genomes = []
    node = _trace_last_node(replay, last_generation, set(sampled_generations.tolist()), progress)
    for generation in range(last_generation, 0, -1):
        indices[generation - 1], genome, node = node
        genomes += [] if genome is None else [genome]
    lineage_genomes = np.array(genomes[::-1])
    return Ancestry(
        run,
        indices,
        sampled_generations,
        lineage_genomes,
        np.concatenate(list(_score_ancestors(replay, sampled_generations, lineage_genomes))),
    )


def _trace_last_node(
    replay: RunReplay, last_generation: int, sampled_generations: set[int], progress: Progress
) -> LineageNode:
    """Replay up to `last_generation`, and return the node of its best individual.

    Only the nodes of `sampled_generations` hold a genome.
    """
    nodes: dict[int, LineageNode] = {}
    """The nodes of the current generation's parents, by their index."""
    parents: list[int] = []
    genomes: Bytes | None = None

    def link_parents(search: Search[Any]) -> None:
        nonlocal nodes, parents
        grandparents, parents = parents, search.parents()[:, 0].tolist()
        nodes = {
            index: (
                index,
                None if genomes is None else genomes[index].copy(),
                nodes.get(grandparents[index]),
            )
            for index in set(parents) - {NO_PARENT}
        }

    replay.seek(0)
    for generation in range(1, last_generation + 1):
        if progress:
            progress(generation - 1, last_generation)
        result = replay.step(link_parents)
        genomes = replay.engine.genomes.copy() if generation in sampled_generations else None
    return result.best_index, result.best_genome, nodes.get(parents[result.best_index])


def _score_ancestors(replay: RunReplay, generations: Ints, genomes: Bytes) -> Iterator[Floats]:
    """Yield, for each segment, the scores of its `genomes` on the first inspection boards.

    `generations` gives each genome's generation. Each result has shape (row_count, board_count).
    """
    run = replay.run
    board_count = get_sample_board_count(run.build_experiment(run.get_segment(1)).task, 10)
    for segment_start, rows in groupby(
        range(len(generations)), key=lambda row: run.get_segment(int(generations[row])).first
    ):
        experiment = run.build_experiment(run.get_segment(segment_start))
        task = experiment.task
        boards = task.make_boards(Purpose.INSPECTION, board_count)
        evaluator = create_evaluator(task, experiment.architecture, boards, replay.thread_pool)
        yield evaluator.score_uncached(genomes[list(rows)])
