"""How often each expert of a gated network is selected, and how it scores alone."""

import numpy as np

from antlab.core.analysis.batch_scoring import score_genomes
from antlab.core.analysis.readings import collect_reading_samples, get_default_board_count
from antlab.core.base.units import IDLE, Unit
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Array, Floats
from antlab.core.utils.arguments import convert_numpy_arguments, resolve_board_count
from antlab.core.utils.progress import Progress


def _require_experts(controller: Controller) -> list[Unit]:
    """Return the expert units of `controller`, or raise `InputError` if it has none."""
    experts = controller.expert_units
    if not experts:
        raise InputError(
            f"controller must have experts; got controller.kind = {controller.architecture.kind}."
        )
    return experts


@convert_numpy_arguments
def expert_shares(
    controller: Controller, boards: int | None = None, readings: Array | None = None
) -> Floats:
    """Return the fraction of turns that each expert answers, shape (expert,).

    The turns are those of the first `boards` inspection boards, or else `readings` if given.
    Negative readings are ignored.
    """
    columns = [unit.number for unit in _require_experts(controller)]
    if readings is None:
        distinct_readings, _, frequencies = collect_reading_samples(
            controller, resolve_board_count(boards, get_default_board_count(controller))
        )
    else:
        distinct_readings, counts = np.unique(readings[readings >= 0], return_counts=True)
        frequencies = counts / max(int(counts.sum()), 1)
    return np.asarray(
        frequencies @ (controller.observe_readings(distinct_readings)[1][:, columns] != IDLE)
    )


@convert_numpy_arguments
def expert_scores(
    controller: Controller,
    boards: int | None = None,
    progress: Progress = None,
    threads: int | None = None,
) -> Floats:
    """Return each expert's mean score when it answers every reading, shape (expert,).

    The mean is over the first `boards` inspection boards.
    """
    experts = _require_experts(controller)
    count = resolve_board_count(boards, controller.task.held_out)
    genomes = (controller.force(expert).genome for expert in experts)
    return np.asarray(
        score_genomes(controller, genomes, len(experts), count, progress, threads).mean(axis=1)
    )
