"""Running or continuing a study in a directory, and estimating its time and disk space."""

import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

from antlab.core.errors import InputError, SaveError
from antlab.core.evolution.live_run import LiveRun
from antlab.core.evolution.run import Run
from antlab.core.jit.thread_pool import MAX_THREADS, count_available_cpus
from antlab.core.storage.write_lock import hold_write_lock
from antlab.core.studies import executors
from antlab.core.studies.conditions import StudyJob
from antlab.core.studies.directory import list_jobs, write_manifest
from antlab.core.studies.jobs import find_stored_run, is_run_complete
from antlab.core.studies.manifest import MANIFEST_FILE_NAME, read_manifest
from antlab.core.studies.measures import MEASURES
from antlab.core.studies.plan import Study, load_study
from antlab.core.utils.arguments import check_count, convert_numpy_arguments
from antlab.core.utils.files import PathArgument, format_file_size

PILOT_SECONDS = 0.5
"""The duration of the pilot run from which a condition's cost is extrapolated."""
MAX_PILOT_COUNT = 26


class StudyProgress(NamedTuple):
    """The run counts that are passed to `on_progress`. `done` includes `failed`."""

    done: int
    failed: int
    total: int
    seconds_left: float | None

    @property
    def status_text(self) -> str:
        """The remaining time and the number of failures, as text."""
        time_text = (
            "timing"
            if self.seconds_left is None
            else f"{timedelta(seconds=round(self.seconds_left))} left"
        )
        return f"{time_text}, {self.failed} failed" if self.failed else time_text


class StudyEstimate(NamedTuple):
    """The cost of a study's remaining runs. The field names are keys of the `--json` output."""

    runs: int
    runs_left: int
    workers: int
    seconds: float
    """Wall time for the runs that are left, if none stops early."""
    disk_bytes: int

    @property
    def description(self) -> str:
        """The remaining runs, time and disk space, as a sentence."""
        time_text = (
            f"{self.seconds / 60:,.0f} min" if self.seconds > 120 else f"{self.seconds:.0f} s"
        )
        disk_text = format_file_size(self.disk_bytes)
        return f"The {self.runs_left:,} runs that are left need about {time_text} and {disk_text}."


def _resolve_worker_count(requested_count: int | None) -> int:
    """Validate and return `requested_count`, or return the number of cores for None."""
    if requested_count is None:
        return count_available_cpus()
    check_count("workers", requested_count, MAX_THREADS)
    return requested_count


def _find_complete_run(job: StudyJob, directory: Path) -> Run | None:
    """Return `job`'s run in `directory` if it is finished, tested and measured, else None."""
    run = find_stored_run(job, directory)
    return run if run and is_run_complete(run, job.measures) else None


def _deduplicate_jobs(jobs: Iterable[StudyJob]) -> list[StudyJob]:
    """Return one of `jobs` for each distinct run file."""
    return list({job.file: job for job in jobs}.values())


def _prepare_directory(study: Study, directory: Path, stack: ExitStack) -> list[StudyJob]:
    """Create and lock `directory`, write the manifest of `study`, and return its jobs.

    The lock is held until `stack` closes.
    """
    if directory.is_file():
        raise InputError(f"{directory} is a file. A study's output must be a directory.")
    if (directory / MANIFEST_FILE_NAME).exists():
        read_manifest(directory)  # raises for a foreign file, which must not be replaced
    for task in {
        repr(condition.experiment.task.settings): condition.experiment.task
        for condition in study.conditions
    }.values():
        task.board()  # raises if no board can be generated with these settings
    try:
        (directory / "runs").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SaveError(f"{directory} cannot be written: {error.strerror}.") from None
    stack.enter_context(hold_write_lock(directory / MANIFEST_FILE_NAME))
    jobs = list_jobs(study, directory)
    write_manifest(study, jobs, directory)
    return jobs


@convert_numpy_arguments
def run_study(
    study: PathArgument | Mapping[str, Any] | Study,
    out: PathArgument,
    seeds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[StudyProgress], object] | None = None,
) -> list[dict[str, Any]]:
    """Evolve the study's unfinished runs in the directory `out`, and return a dict for each run.

    A run that conditions share is listed for each of them. A run that failed has an "error" and no
    digest.

    Args:
        study: A bundled study's name, the path of a TOML file, a mapping or a `Study`.
        out: The output directory. Matching finished runs in it are reused.
        seeds: Overrides the number of runs of each condition.
        settings: Overrides, which may include keys such as "study.vary".
        workers: The number of local processes, by default one for each core.
        scheduler: The address of a Dask scheduler to use instead of local processes.
        on_progress: Called a few times a second. It may raise to stop the study.
    """
    loaded_study = load_study(study, seeds, settings)
    directory = Path(out).resolve()
    if scheduler and workers:
        raise InputError(
            f"--workers {workers} cannot be combined with --scheduler: it counts local processes, "
            "and a cluster has its own workers."
        )
    worker_count = _resolve_worker_count(workers)
    entries = {}
    failed_count = 0

    def record_entry(job: StudyJob, run: Run | None, **extra_fields: Any) -> None:
        result_fields = {}
        if run and run.metadata.test:
            test = run.score_unit.to_report(run.metadata.test[0])
            result_fields = {key if key == "unit" else f"test_{key}": test[key] for key in test}
            result_fields["digest"] = run.digest
        default_fields = {
            "file": job.file,
            "condition": None,
            "seed": job.seed,
            "digest": None,
            "test_score": None,
        }
        entries[job.file] = default_fields | result_fields | extra_fields

    def report_progress() -> None:
        new_count, remaining_count = len(entries) - reused_count, len(distinct_jobs) - len(entries)
        if on_progress:
            seconds_left = (
                max(
                    (last_end_time - start_time) / new_count * remaining_count
                    - (time.monotonic() - last_end_time),
                    0,
                )
                if new_count
                else None
            )
            on_progress(StudyProgress(len(entries), failed_count, len(distinct_jobs), seconds_left))

    with ExitStack() as stack:
        client = (
            stack.enter_context(executors.connect_to_scheduler(scheduler)) if scheduler else None
        )
        all_jobs = _prepare_directory(loaded_study, directory, stack)
        distinct_jobs = _deduplicate_jobs(all_jobs)
        for job in distinct_jobs:
            if run := _find_complete_run(job, directory):
                record_entry(job, run, reused=True)
        reused_count = len(entries)
        start_time = time.monotonic()
        pending_jobs = (job for job in distinct_jobs if job.file not in entries)
        last_end_time = start_time
        outcomes = (
            executors.run_jobs_on_cluster(pending_jobs, directory, client, report_progress)
            if client
            else executors.run_jobs_locally(pending_jobs, directory, worker_count, report_progress)
        )
        for job, error in stack.enter_context(closing(outcomes)):
            last_end_time = time.monotonic()
            if error:
                failed_count += 1
                record_entry(job, None, error=str(error) or type(error).__name__)
            else:
                record_entry(job, Run(directory / job.file), reused=False)
        report_progress()
    return [entries[job.file] | {"condition": job.condition_name} for job in all_jobs]


def _estimate_run_cost(job: StudyJob, study: Study, directory: Path) -> tuple[float, float]:
    """Return the estimated (seconds, file bytes) of `job`, from a pilot run in `directory`."""
    experiment = next(
        condition.experiment
        for condition in study.conditions
        if condition.name == job.condition_name
    )
    path = directory / Path(job.file).name
    total_generations = experiment.evolution.generations
    with LiveRun.start(experiment, path, 1, is_lean=True) as live_run:
        first_report = live_run.step()
        live_run.save()
        start_time = time.monotonic()
        initial_bytes = path.stat().st_size
        while not live_run.is_done and time.monotonic() - start_time < PILOT_SECONDS:
            live_run.step()
        run = live_run.finish()
    start_time = time.monotonic()
    for name in job.measures:
        MEASURES[name].compute(run)
    validation_count = total_generations / experiment.evolution.validate_every
    bytes_per_genome = (
        len(first_report.result.best_genome) / 8
    )  # similar genomes compress about 8:1
    file_bytes = (
        max(initial_bytes, path.stat().st_size)
        + total_generations * 4 * run.history_rows.shape[1]
        + validation_count * bytes_per_genome
    )
    return (
        run.metadata.seconds / run.generations * total_generations + time.monotonic() - start_time,
        file_bytes,
    )


@convert_numpy_arguments
def estimate_study(
    study: PathArgument | Mapping[str, Any] | Study,
    out: PathArgument | None = None,
    seeds: int | None = None,
    settings: Mapping[str, Any] | None = None,
    *,
    workers: int | None = None,
) -> StudyEstimate:
    """Return the estimated time and disk space of the study's unfinished runs.

    It extrapolates from short pilot runs, in a temporary directory, of up to `MAX_PILOT_COUNT`
    conditions. The arguments are as in `run_study`; without `out`, every run counts as unfinished.
    """
    loaded_study = load_study(study, seeds, settings)
    worker_count = _resolve_worker_count(workers)
    jobs = _deduplicate_jobs(
        loaded_study.iterate_jobs() if out is None else list_jobs(loaded_study, Path(out))
    )
    pending_jobs = [job for job in jobs if out is None or not _find_complete_run(job, Path(out))]
    condition_jobs = list({job.condition_name: job for job in pending_jobs}.values())
    with tempfile.TemporaryDirectory(prefix="antlab-") as directory:
        pilot_jobs = condition_jobs[:: max(-(-len(condition_jobs) // MAX_PILOT_COUNT), 1)]
        costs = {
            job.condition_name: _estimate_run_cost(job, loaded_study, Path(directory))
            for job in pilot_jobs
        }
    mean_cost = [sum(column) / len(costs) for column in zip(*costs.values(), strict=True)]
    seconds, disk_bytes = (
        sum(costs.get(job.condition_name, mean_cost)[index] for job in pending_jobs)
        for index in (0, 1)
    )
    return StudyEstimate(
        runs=len(jobs),
        runs_left=len(pending_jobs),
        workers=worker_count,
        seconds=round(seconds / max(min(worker_count, len(pending_jobs)), 1), 1),
        disk_bytes=int(disk_bytes),
    )
