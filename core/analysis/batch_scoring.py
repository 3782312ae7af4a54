"""Scoring many genomes of one architecture on the same boards."""

from collections.abc import Callable, Iterable

import numpy as np

from antlab.core.base.boards import Boards
from antlab.core.evaluation.controller import Controller
from antlab.core.evaluation.factory import create_evaluator
from antlab.core.jit.arrays import Bytes, Floats
from antlab.core.jit.random import Purpose
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.utils.progress import Progress, iterate_with_progress


def create_scorer(
    template: Controller, boards: int | Boards, thread_pool: ThreadPool
) -> Callable[[Bytes], Floats]:
    """Return a function that gives one genome's score on each board, shape (board,).

    Args:
        template: Supplies the task and the architecture. Its genome is ignored.
        boards: The boards, or the number of inspection boards to generate.
        thread_pool: Runs the episodes. It must stay open while the function is used.
    """
    if isinstance(boards, int):
        boards = template.task.make_boards(Purpose.INSPECTION, boards)
    return create_evaluator(template.task, template.architecture, boards, thread_pool).score_genome


def score_genomes(
    template: Controller,
    genomes: Iterable[Bytes],
    genome_count: int,
    boards: int | Boards,
    progress: Progress = None,
    threads: int | None = None,
) -> Floats:
    """Return the score of each genome on each board, shape (genome, board).

    Args:
        template: Supplies the task and the architecture. Its genome is ignored.
        genomes: Each of shape (genome_size,), uint8. May be a lazy iterable.
        genome_count: The total that is reported to `progress`; otherwise unused.
        boards: The boards, or the number of inspection boards to generate.
        progress: Called as `progress(done, total)` before each genome.
        threads: The thread count, or None for the default.
    """
    with ThreadPool(threads) as thread_pool:
        score_genome = create_scorer(template, boards, thread_pool)
        rows = list(map(score_genome, iterate_with_progress(genomes, genome_count, progress)))
    return np.array(rows).reshape(len(rows), boards if isinstance(boards, int) else len(boards))
