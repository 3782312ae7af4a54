"""Robustness measures from the first reproduced paper: R_p, and active voters per behaviour."""

import math
from typing import NamedTuple

import numpy as np

from antlab.core.analysis.batch_scoring import score_genomes
from antlab.core.analysis.readings import collect_reading_samples, get_default_board_count
from antlab.core.analysis.timeline import sample_generations
from antlab.core.base.capabilities import HasVoters
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.evolution.run import Run, to_run
from antlab.core.jit.arrays import Floats, Ints
from antlab.core.jit.random import Purpose, make_key
from antlab.core.searches.variation import Breedable
from antlab.core.utils.arguments import convert_numpy_arguments, resolve_board_count
from antlab.core.utils.files import PathArgument
from antlab.core.utils.progress import Progress, iterate_with_progress

PAPER_MUTATION_PROBABILITY = 0.004
MAX_MUTANT_COUNT = 10_000


class RobustnessCurve(NamedTuple):
    """The robustness measures of the best controllers of sampled generations."""

    generations: Ints
    r_p: Floats
    """The result of `r_p` for each of `generations`, shape (generation,)."""
    voters: Floats
    """The result of `active_voters`, shape (generation, behaviour); no columns without voters."""


@convert_numpy_arguments
def r_p(
    controller: Controller,
    chance: float = PAPER_MUTATION_PROBABILITY,
    mutants: int = 100,
    boards: int | None = None,
    threads: int | None = None,
) -> float:
    """Return R_p: the mean fraction of its score that `controller` loses to point mutations.

    Each parameter mutates with probability `chance`. The mean is over `mutants` mutated copies, on
    the first `boards` inspection boards. Returns NaN if the original's score is 0.
    """
    if not 0 <= chance <= 1:
        raise InputError(f"chance must be from 0 to 1; got {chance}.")
    if not 1 <= mutants <= MAX_MUTANT_COUNT:
        raise InputError(f"mutants must be from 1 to {MAX_MUTANT_COUNT:,}; got {mutants:,}.")
    if not isinstance(controller.architecture, Breedable):
        raise InputError(
            f"controller must have point mutation; "
            f"got controller.kind = {controller.architecture.kind}."
        )
    mutant_genomes = controller.architecture.make_mutants(
        controller.genome, chance, mutants, make_key(0, Purpose.ANALYSIS)
    )
    count = resolve_board_count(boards, get_default_board_count(controller))
    mean_scores = score_genomes(
        controller, [controller.genome, *mutant_genomes], 0, count, threads=threads
    ).mean(axis=1)
    return (
        float((mean_scores[0] - mean_scores[1:]).mean() / mean_scores[0])
        if mean_scores[0]
        else math.nan
    )


@convert_numpy_arguments
def active_voters(controller: Controller, boards: int | None = None) -> Floats:
    """Return the mean number of active voting neurons per turn, shape (behaviour,).

    The mean is over the first `boards` inspection boards.
    """
    if not isinstance(controller.architecture, HasVoters):
        raise InputError(
            f"controller must have voters; got controller.kind = {controller.architecture.kind}."
        )
    samples = collect_reading_samples(
        controller, resolve_board_count(boards, get_default_board_count(controller) // 4)
    )
    _, voter_counts = controller.architecture.count_votes(
        controller.genome, controller.observe_readings(samples.readings)[1]
    )
    return np.asarray(samples.frequencies @ voter_counts)


@convert_numpy_arguments
def robustness_over(
    run: Run | PathArgument,
    samples: int = 20,
    progress: Progress = None,
    threads: int | None = None,
) -> RobustnessCurve:
    """Return `r_p` and `active_voters` of the best in `samples` evenly spaced generations."""
    run = to_run(run)
    generations = sample_generations(run, samples)
    losses = []
    voters = []
    for generation in iterate_with_progress(generations.tolist(), len(generations), progress):
        best_controller = run.controller(generation)
        losses.append(r_p(best_controller, threads=threads))
        voters.append(
            active_voters(best_controller)
            if isinstance(best_controller.architecture, HasVoters)
            else np.zeros(0)
        )
    return RobustnessCurve(generations, np.array(losses), np.array(voters))
