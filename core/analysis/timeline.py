"""Scores of a run's best controllers across its generations."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from antlab.core.analysis.batch_scoring import score_genomes
from antlab.core.base.boards import Boards
from antlab.core.base.task import get_sample_board_count
from antlab.core.errors import InputError
from antlab.core.evolution.run import Run, to_run
from antlab.core.jit.arrays import Floats, Ints
from antlab.core.jit.random import Purpose
from antlab.core.utils.arguments import convert_numpy_arguments, resolve_board_count
from antlab.core.utils.files import PathArgument
from antlab.core.utils.progress import Progress, iterate_with_progress


class BoardMap(NamedTuple):
    """The score of each sampled generation's best controller on each inspection board."""

    generations: Ints
    boards: Ints
    """The indices of the inspection boards, in descending order of total score."""
    scores: Floats
    """The scores, shape (generation, board), in the order of `generations` and `boards`."""


def sample_generations(run: Run, max_count: int) -> Ints:
    """Return up to `max_count` evenly spaced generations of `run` whose best genome is stored."""
    if not run.generations:
        raise InputError(f"{run.path} has no saved generation yet.")
    stored = np.union1d(run.stored_generations, [run.generations])
    return stored[np.unique(np.linspace(0, len(stored) - 1, max(max_count, 1)).round().astype(int))]


def score_generations(
    run: Run,
    generations: Ints,
    boards: Boards,
    progress: Progress = None,
    threads: int | None = None,
) -> Floats:
    """Return the scores, shape (generation, board), of the best of each of `generations`.

    Each uses the controller settings of its segment, and the task settings of `run`.
    """
    rows = []
    task_settings = {"task": run.settings["task"]}
    tracked_generations = iterate_with_progress(generations.tolist(), len(generations), progress)
    for _, segment in groupby(
        tracked_generations, key=lambda generation: run.get_segment(generation).first
    ):
        first_generation = next(segment)
        genomes = (
            run.read_best_genome(generation)
            for group in ([first_generation], segment)
            for generation in group
        )
        template = run.controller(first_generation).with_settings(task_settings)
        rows.append(score_genomes(template, genomes, 0, boards, threads=threads))
    return np.concatenate(rows)


@convert_numpy_arguments
def board_map(
    run: Run | PathArgument,
    boards: int | None = None,
    samples: int = 200,
    progress: Progress = None,
) -> BoardMap:
    """Return the score of each sampled generation's best on each inspection board.

    Up to `samples` evenly spaced generations are scored on the first `boards` boards.
    """
    run = to_run(run)
    task = run.experiment.task
    count = resolve_board_count(boards, get_sample_board_count(task, 10))
    generations = sample_generations(run, samples)
    scores = score_generations(
        run, generations, task.make_boards(Purpose.INSPECTION, count), progress
    )
    order = np.argsort(-scores.sum(axis=0), kind="stable")
    return BoardMap(generations, order, scores[:, order])
