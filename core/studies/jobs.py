"""Executing one run of a study, locally or on another machine."""

import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

from antlab.core.config.experiment import Experiment
from antlab.core.errors import InputError
from antlab.core.evolution.dependencies import Dependencies
from antlab.core.evolution.live_run import LiveRun
from antlab.core.evolution.run import Run
from antlab.core.evolution.segments import get_revisions
from antlab.core.parallel.messages import CallCancelledError, Connection
from antlab.core.storage import run_file
from antlab.core.studies.conditions import StudyJob
from antlab.core.studies.measures import MEASURES
from antlab.core.tasks.custom.loading import register_task_codes
from antlab.core.utils.files import move_to_backup


def open_intact_run(path: Path) -> Run | None:
    """Return the run at `path`, finished or not, if it is readable and has a single segment.

    Return None if it is missing or corrupt, or was continued with other settings or code.
    """
    try:
        run = Run(path)
        if run.generations:
            with run.open_tables() as tables:
                tables.read_checkpoint(run.generations)
    except InputError:
        return None
    return run if len(run.segments) == 1 else None


def find_stored_run(job: StudyJob, directory: Path) -> Run | None:
    """Return `job`'s run in `directory`, or None unless its settings, code and data match."""
    run = open_intact_run(directory / job.file)
    return (
        run
        if run and job.matches_settings(run.segments[0]) and job.matches_code(run.segments[0])
        else None
    )


def is_run_complete(run: Run, measures: Collection[str]) -> bool:
    """Return whether `run` has ended, has been tested, and has a result for all `measures`."""
    metadata = run.metadata
    return metadata.has_ended and bool(metadata.test) and set(measures) <= set(metadata.measures)


def run_job(
    job: StudyJob, directory: Path, should_stop: Callable[[], bool] = lambda: False
) -> None:
    """Start or resume `job`'s run in `directory`, then compute and store its measures.

    An outdated or corrupt file at the run's path is renamed.

    Raises:
        InputError: If this process's revisions or dependencies differ from the job's.
        CallCancelledError: If `should_stop` returns True before the run is finished and tested.
    """
    register_task_codes([job.task_code] if job.task_code else [])
    experiment = Experiment.from_stored(job.settings)
    if (revisions := get_revisions(experiment.task, experiment.architecture)) != job.revisions:
        raise InputError(
            f"The worker's revisions must be the study's, {job.revisions}; got {revisions}."
        )
    dependencies = Dependencies.from_task(experiment.task, experiment.architecture.kind)
    if difference := job.dependencies.find_difference(dependencies):
        subject, detail = difference
        raise InputError(
            f"In the worker, {subject} differs from the study's ({detail}). Give all workers the "
            "same files and packages, and start the study from a new process."
        )
    path = directory / job.file
    run = find_stored_run(job, directory)
    path.parent.mkdir(exist_ok=True)
    if run is None and path.exists():
        move_to_backup(path)
    with (
        LiveRun.reopen(run, threads=1)
        if run
        else LiveRun.start(experiment, path, 1, is_lean=True) as live_run
    ):
        live_run.should_stop = should_stop
        run = live_run.run_until_stopped()
        if not live_run.is_done or not run.metadata.test:
            raise CallCancelledError
        missing_measures = [name for name in job.measures if name not in run.metadata.measures]
        if measure_results := {
            name: MEASURES[name].compute(run).to_json() for name in missing_measures
        }:
            with run_file.open_for_writing(path, run.metadata.identity) as tables:
                tables.set_metadata(measures=run.metadata.measures | measure_results)


def run_job_in_worker(connection: Connection, job: StudyJob, directory: Path) -> None:
    """Call `run_job` in a worker process, stopping when `connection` requests it."""
    run_job(job, directory, connection.stop_event.is_set)


def run_job_remotely(job: StudyJob) -> bytes:
    """Run `job` in a temporary directory, and return the bytes of its run file.

    A cluster's worker may share no file system with the client.
    """
    with tempfile.TemporaryDirectory(prefix="antlab-") as directory:
        run_job(job, Path(directory))
        return Path(directory, job.file).read_bytes()
