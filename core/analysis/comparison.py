"""Differences between two controllers: in one episode, by reading, and by board."""

from typing import NamedTuple

import numpy as np

from antlab.core.analysis.readings import collect_reading_samples, get_default_board_count
from antlab.core.analysis.replay import Replay
from antlab.core.base.boards import Board
from antlab.core.base.interface import MAX_LISTED_READINGS
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Floats, Ints
from antlab.core.utils.arguments import convert_numpy_arguments, resolve_board_count
from antlab.core.utils.progress import Progress

CHUNK_STEPS = 500
"""The number of timesteps that are recorded and compared at a time."""


class Divergence(NamedTuple):
    """The step at which two controllers' episodes on one board diverge, and their final scores."""

    step: int | None
    """The first step after which the robots or grids differ, or None if they never do."""
    first_score: float
    second_score: float


class Comparison(NamedTuple):
    """The differences between two controllers. The last four arrays are parallel to each other."""

    first_score: float
    second_score: float
    only_first: Ints
    """The indices of the inspection boards that only the first controller solves."""
    only_second: Ints
    """The indices of the inspection boards that only the second controller solves."""
    compared_count: int
    """The number of readings compared: all, or above `MAX_LISTED_READINGS` those encountered."""
    readings: Ints
    """The readings that get different answers, the most frequently encountered first."""
    first_answers: Ints
    second_answers: Ints
    frequencies: Floats
    """The fraction of turns with each of `readings`, averaged over the two controllers."""


def adapt_to_first_task(first: Controller, second: Controller) -> Controller:
    """Return a controller with the architecture and genome of `second` and the task of `first`.

    Raises:
        InputError: The two differ in task kind or in interface.
    """
    if first.task.kind != second.task.kind or first.interface != second.interface:
        raise InputError(
            "first and second must have the same sensors and behaviours; got a controller for "
            f"{first.task.kind} with {first.interface.inputs} inputs, and one for "
            f"{second.task.kind} with {second.interface.inputs}."
        )
    return Controller(first.task, second.architecture, second.genome)


def diverge(first: Controller, second: Controller, board: Board | int = 0) -> Divergence:
    """Run both controllers on `board`, and return where they diverge and their final scores.

    Both use the task settings of `first`. An integer `board` is the index of an inspection board.
    """
    return find_divergence(Replay(first, board), Replay(adapt_to_first_task(first, second), board))


def find_divergence(first: Replay, second: Replay) -> Divergence:
    """Return the first step at which two replays of one board differ, and their final scores."""
    step = None
    for start in range(0, first.step_count, CHUNK_STEPS):
        first_clip, second_clip = (
            replay.clip(start, start + CHUNK_STEPS) for replay in (first, second)
        )
        differs = (first_clip.robots != second_clip.robots).any(axis=(1, 2)) | (
            first_clip.grids != second_clip.grids
        ).any(axis=(1, 2))
        if differs.any():
            step = start + int(differs.argmax())
            break
    return Divergence(
        step, *(float(replay.clip(replay.step_count).scores[0]) for replay in (first, second))
    )


@convert_numpy_arguments
def compare(
    first: Controller, second: Controller, boards: int | None = None, progress: Progress = None
) -> Comparison:
    """Return the readings that two controllers answer differently, and who solves which board.

    Both run on the first `boards` inspection boards, with the task settings of `first`. A recurrent
    network answers each reading from its initial state.
    """
    controllers = (first, adapt_to_first_task(first, second))
    count = resolve_board_count(boards, first.task.held_out)
    first_scores, second_scores = (controller.scores(count) for controller in controllers)
    sample_sets = [
        collect_reading_samples(controller, min(count, get_default_board_count(first)), progress)
        for controller in controllers
    ]
    sampled_readings = np.concatenate([samples.readings for samples in sample_sets])
    can_enumerate = first.interface.reading_count <= MAX_LISTED_READINGS
    readings = np.unique(first.interface.list_all_readings() if can_enumerate else sampled_readings)
    weights = np.concatenate([samples.frequencies for samples in sample_sets]) / 2
    frequencies = np.bincount(
        np.searchsorted(readings, sampled_readings), weights, len(readings)
    ).astype(float)
    answers = [controller.compute_answers(readings) for controller in controllers]
    differing_indices = np.flatnonzero(answers[0] != answers[1])
    differing_indices = differing_indices[
        np.argsort(-frequencies[differing_indices], kind="stable")
    ]
    return Comparison(
        first_score=float(first_scores.mean()),
        second_score=float(second_scores.mean()),
        only_first=np.flatnonzero((first_scores >= 1) & (second_scores < 1)),
        only_second=np.flatnonzero((first_scores < 1) & (second_scores >= 1)),
        compared_count=len(readings),
        readings=readings[differing_indices],
        first_answers=answers[0][differing_indices],
        second_answers=answers[1][differing_indices],
        frequencies=frequencies[differing_indices],
    )
