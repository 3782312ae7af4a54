"""Lesions: the score that is lost by silencing each unit alone."""

from itertools import chain
from typing import NamedTuple

from antlab.core.analysis.batch_scoring import score_genomes
from antlab.core.analysis.inactive_units import find_inactive_units_on_boards
from antlab.core.base.units import Unit
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.random import Purpose
from antlab.core.utils.arguments import convert_numpy_arguments, resolve_board_count
from antlab.core.utils.progress import Progress


class LesionCost(NamedTuple):
    """The score that a controller loses when one unit is silenced."""

    unit: Unit
    cost: float
    """The decrease in mean score when only `unit` is silenced. Negative if the score rises."""


@convert_numpy_arguments
def rank_lesions(
    controller: Controller, boards: int | None = None, progress: Progress = None
) -> list[LesionCost]:
    """Return the score lost by silencing each unit alone, the largest loss first.

    Scores are means over the first `boards` inspection boards.
    """
    count = resolve_board_count(boards, controller.task.held_out)
    inspection_boards = controller.task.make_boards(Purpose.INSPECTION, count)
    inactive_units = find_inactive_units_on_boards(controller, inspection_boards)
    scored_units = [unit for unit in controller.units if unit not in inactive_units]
    lesioned_genomes = (
        controller.architecture.clamped(controller.genome, unit, False) for unit in scored_units
    )
    genomes = chain([controller.genome], lesioned_genomes)
    scores = score_genomes(
        controller, genomes, len(scored_units) + 1, inspection_boards, progress
    ).mean(axis=1)
    score_losses = dict(zip(scored_units, (scores[0] - scores[1:]).tolist(), strict=True))
    costs = [LesionCost(unit, score_losses.get(unit, 0.0)) for unit in controller.units]
    return sorted(costs, key=lambda entry: -entry.cost)
