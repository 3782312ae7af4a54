"""The generation loop."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from antlab.core.base.score_statistics import compute_mean_and_solved, summarise_scores
from antlab.core.base.search import NO_PARENT, Search
from antlab.core.config.experiment import Experiment
from antlab.core.errors import InputError
from antlab.core.evaluation.factory import create_evaluator
from antlab.core.evolution.diversity import DistinctRowCounter
from antlab.core.evolution.training_boards import TrainingBoards
from antlab.core.jit.arrays import Bytes, Floats, Ints, scratch
from antlab.core.jit.random import Purpose
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.storage.checkpoint import NO_GENOME, Checkpoint

REVISION = 1
"""Increment this when a change alters the result of every run.

Each task, controller and search has its own `revision`, for changes that affect only it. The tests
of known digests detect a missing increment.
"""

SCORE_COLUMNS = ("best", "mean", "spread", "best_solved", "validation", "validation_solved")
VALIDATION_COLUMN = SCORE_COLUMNS.index("validation")
"""The index of the validation score in a history row. The training scores come before it."""
DIVERSITY_COLUMN_NAME = "diversity"
"""The name of the history's last column, which runs of antlab 0.1.0 lack."""
NOT_VALIDATED = (math.nan, math.nan)


class GenerationResult(NamedTuple):
    """The scores and the best genome of one generation."""

    scores: tuple[float, ...]
    """The values of `SCORE_COLUMNS`."""
    best_genome: Bytes
    best_index: int
    """The best genome's index in the population."""
    diversity: int
    """The number of distinct score vectors in the population."""


class Engine:
    """Evolves an experiment one generation at a time.

    The constructor compiles every kernel that it needs. Without `use_validation` it breeds the same
    generations, but their validation scores are NaN.
    """

    def __init__(
        self,
        experiment: Experiment,
        thread_pool: ThreadPool,
        use_shortcuts: bool = True,
        use_validation: bool = True,
    ) -> None:
        self.experiment = experiment
        self._thread_pool = thread_pool
        task, architecture = experiment.task, experiment.architecture
        settings = experiment.evolution
        self._training_boards = TrainingBoards(task, settings.boards, experiment.seed)
        boards = self._training_boards.boards
        self._training_evaluator = create_evaluator(
            task, architecture, boards, thread_pool, use_shortcuts
        )
        self._validation_evaluator = None
        if use_validation:
            boards = task.make_boards(Purpose.VALIDATION, task.held_out)
            self._validation_evaluator = create_evaluator(
                task, architecture, boards, thread_pool, use_shortcuts
            )
        self._means = scratch(settings.population, np.float64)
        self._diversity_counter = DistinctRowCounter(settings.population, settings.boards)
        compute_mean_and_solved(self._means)
        self.reset_search()

    def reset_search(self) -> None:
        """Create a new search, and return to the state before the first generation."""
        experiment = self.experiment
        architecture = experiment.architecture
        self.generation = 0
        self.genomes: Bytes = np.zeros((0, 0), np.uint8)
        """The last step's genomes, shape (population_size, genome_size), until the next step."""
        self.scores: Floats = np.zeros((0, 0))
        """The last step's scores, shape (population_size, board_count), until the next step."""
        self.best_genome = NO_GENOME
        """The best genome of the last step or of the restored checkpoint, shape (genome_size,)."""
        self.search: Search[Any] = architecture.search(
            experiment.evolution, architecture, experiment.seed, self._thread_pool
        )
        if experiment.start_genome is not None:
            self.search.start_from(experiment.start_genome)

    def step(self, on_bred: Callable[[Search[Any]], object] | None = None) -> GenerationResult:
        """Breed and score the next generation, and return its result.

        `on_bred` is called between the search's `ask` and `tell`. After an exception, the engine
        can be neither stepped nor saved.
        """
        self.generation += 1
        self.genomes = self.search.ask(self.generation)
        if on_bred:
            on_bred(self.search)
        self._training_boards.load_generation(self.generation)
        self.scores = self._training_evaluator.score_genomes(self.genomes)
        best_index, *training_scores = summarise_scores(self.scores, self._means)
        self.best_genome = best_genome = self.genomes[best_index].copy()
        self.search.tell(self._training_evaluator.break_score_ties(self.scores))
        should_validate = (
            self._validation_evaluator
            and not self.generation % self.experiment.evolution.validate_every
        )
        scores = (
            *training_scores,
            *(self.compute_validation_score(best_genome) if should_validate else NOT_VALIDATED),
        )
        return GenerationResult(
            scores, best_genome, best_index, self._diversity_counter.count_rows(self.scores)
        )

    def compute_validation_score(self, genome: Bytes) -> tuple[float, float]:
        """Return `genome`'s mean score on the validation boards, and the fraction it solves."""
        assert self._validation_evaluator
        return compute_mean_and_solved(self._validation_evaluator.score_genome(genome))

    def create_checkpoint(self) -> Checkpoint:
        """Return a full checkpoint of the last step.

        It shares the search's arrays, so use `copy.deepcopy` to keep it beyond the next step.
        """
        return Checkpoint(self.generation, self.search.state(), self.best_genome)

    def restore_checkpoint(self, checkpoint: Checkpoint) -> None:
        """Continue from `checkpoint`. Raise `InputError` if its state is invalid."""
        try:
            self.search.architecture.check(checkpoint.state.arrays["genomes"])
            self.search.restore(checkpoint.state)
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"The checkpoint of generation {checkpoint.generation} is damaged: {error}"
            ) from None
        self.generation = checkpoint.generation
        self.best_genome = checkpoint.best_genome


def count_children(search: Search[Any], generation: int, population_size: int) -> Ints:
    """Return each individual's number of children in the generation after `generation`.

    Call it after `search.tell`. The result has shape (population_size,), and is all zeros if the
    search does not report parents.
    """
    if search.why_no_parents:
        return np.zeros(population_size, np.int64)
    first_parents, second_parents = search.next_parents(generation + 1).T
    parents = np.concatenate([first_parents, second_parents[second_parents != first_parents]])
    return np.bincount(parents[parents != NO_PARENT], minlength=population_size)
