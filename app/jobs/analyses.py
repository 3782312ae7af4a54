"""Worker jobs for slow analyses and studies, with progress reports and cancellation."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from antlab.core.analysis.batch_scoring import score_genomes
from antlab.core.analysis.readings import limit_board_count
from antlab.core.analysis.unit_description import describe_firing
from antlab.core.base.units import Unit
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.parallel.messages import CallCancelledError, Connection
from antlab.core.studies.aggregation import RunRecord, summarise_study
from antlab.core.studies.plan import Study
from antlab.core.studies.runner import StudyProgress, run_study


def call_with_progress(
    connection: Connection, function: Callable[..., Any], *arguments: Any
) -> Any:
    """Return `function(*arguments, progress=connection.report_progress)`.

    The `progress` callback raises if the job has been cancelled.
    """
    return function(*arguments, progress=connection.report_progress)


def call_without_progress(
    connection: Connection, function: Callable[..., Any], *arguments: Any
) -> Any:
    """Return `function(*arguments)`, for a function that has no `progress` parameter."""
    return function(*arguments)


class UnitAnalysis(NamedTuple):
    """The results on a neuron's card that need rollouts on many boards."""

    firing_description: str
    """A description of when the unit fires; empty if no unit is selected."""
    board_count: int
    original_score: float
    """The mean score without lesions."""
    lesioned_score: float
    """The mean score with lesions."""


def analyse_unit(
    connection: Connection, original: Controller, lesioned: Controller, unit: Unit | None
) -> UnitAnalysis:
    """Return both controllers' inspection scores, and when `unit` fires in `lesioned`."""
    board_count = limit_board_count(original, original.task.held_out)
    genomes = [original.genome, lesioned.genome]
    original_score, lesioned_score = score_genomes(
        original, genomes, 2, board_count, connection.report_progress
    ).mean(axis=1)
    firing_description = describe_firing(lesioned, unit, connection.report_progress) if unit else ""
    return UnitAnalysis(firing_description, board_count, original_score, lesioned_score)


def write_study_report(connection: Connection, directory: Path) -> Path:
    """Write the report of the study in `directory`, and return its path."""
    from antlab.core.studies.report import write_report  # loads matplotlib in the worker only

    return write_report(directory)


def stream_study(
    connection: Connection, study: Study, directory: Path, worker_count: int | None
) -> None:
    """Run `study` in `directory`, sending each `StudyProgress` and updated summaries.

    A summary is sent when more runs have finished, but summarising is limited to about 5% of the
    elapsed time. The final summary is always sent.

    Raises:
        InputError: If any run failed.
    """
    record_cache: dict[str, RunRecord] = {}
    summarised_count = -1
    next_summary_time = 0.0

    def send_progress(progress: StudyProgress) -> None:
        nonlocal summarised_count, next_summary_time
        if connection.stop_event.is_set():
            raise CallCancelledError
        connection.send_update(progress)
        start_time = time.monotonic()
        if progress.done != summarised_count and (
            start_time >= next_summary_time or progress.done == progress.total
        ):
            connection.send_update(summarise_study(directory, record_cache))
            summarised_count = progress.done
            next_summary_time = start_time + 20 * (time.monotonic() - start_time)

    if failures := [
        run
        for run in run_study(study, directory, workers=worker_count, on_progress=send_progress)
        if "error" in run
    ]:
        raise InputError(
            f"{len(failures)} of {study.run_count} runs failed. "
            f"The first failure is {failures[0]['file']}: {failures[0]['error']}"
        )
