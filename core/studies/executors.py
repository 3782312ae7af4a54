"""Executing a study's jobs: in local worker processes, or on a Dask cluster.

Each executor consumes an iterator of jobs, and yields each job when it ends, with its error if it
failed.
"""

import logging
import pickle
import queue
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from antlab.core.errors import InputError, MissingExtraError, emit_warnings
from antlab.core.parallel.pool import WorkerPool, WorkQueue, wait_for_item
from antlab.core.storage.run_file import replace_run_file
from antlab.core.studies.conditions import StudyJob
from antlab.core.studies.jobs import find_stored_run, run_job_in_worker, run_job_remotely
from antlab.core.utils.files import move_to_backup

JobOutcome = tuple[StudyJob, BaseException | None]
"""A job that has ended, with its error or None."""
CONNECT_TIMEOUT_SECONDS = 4
POLL_SECONDS = 0.2
WORKER_CHECK_INTERVAL_SECONDS = 5.0
NO_WORKERS_MESSAGE = (
    "The Dask scheduler has no workers, so the study is waiting for one to connect. "
    "Start workers, or stop the study: the same command continues it."
)
MAX_SUBMITTED_JOBS = 1000
"""Results stay on the cluster until they are fetched, so this costs no local memory."""


def run_jobs_locally(
    jobs: Iterator[StudyJob], directory: Path, worker_count: int, poll: Callable[[], object]
) -> Generator[JobOutcome]:
    """Run `jobs` in `worker_count` processes, and yield (job, error or None) as each ends.

    The run files are written into `directory`. `poll` is called while waiting, and may raise to
    stop.
    """
    work_queue = WorkQueue(run_job_in_worker, jobs, lambda job: (job, directory))
    with WorkerPool() as pool, work_queue:
        work_queue.add_workers(pool.get_workers(worker_count))
        for job, call in work_queue.iterate_finished(poll, POLL_SECONDS):
            yield job, call.exception()


@contextmanager
def connect_to_scheduler(address: str) -> Iterator[Any]:
    """Yield a client of the Dask scheduler at `address`, and close it afterwards."""
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError("--scheduler", "cluster") from None
    with ExitStack() as stack:
        # antlab reports each error once, so silence Dask's tracebacks.
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        try:
            client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
        yield stack.enter_context(client)


class _RemoteCall:
    """An object whose unpickling runs a job.

    A Dask scheduler unpickles each submitted function and argument. Submitting this object as bytes
    means that only the workers need antlab.
    """

    def __init__(self, job: StudyJob) -> None:
        self._job = job

    def __reduce__(self) -> tuple[Any, ...]:
        return run_job_remotely, (self._job,)


class _WorkerMonitor:
    """Warns once for each period in which the Dask scheduler has no workers."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._next_check = time.monotonic() + WORKER_CHECK_INTERVAL_SECONDS
        self._empty_check_count = 0

    def poll(self) -> None:
        """Check for workers if a check is due, and warn if there are newly none."""
        if time.monotonic() < self._next_check:
            return
        self._next_check = time.monotonic() + WORKER_CHECK_INTERVAL_SECONDS
        with suppress(OSError, RuntimeError):  # a lost scheduler cancels the futures
            self._empty_check_count = 0 if self._client.nthreads() else self._empty_check_count + 1
            if self._empty_check_count == 1:
                emit_warnings(NO_WORKERS_MESSAGE)


def _fetch_result(future: Any, poll: Callable[[], object]) -> bytes | Exception:
    """Return a finished `future`'s run file as bytes, or its error.

    If its worker has died since, the job runs again, and `poll` is called while waiting.
    """
    while True:
        try:
            return bytes(future.result(timeout=POLL_SECONDS))
        except Exception as error:
            if not isinstance(error, TimeoutError) or future.status == "error":
                return error
        poll()


def run_jobs_on_cluster(
    jobs: Iterator[StudyJob], directory: Path, client: Any, poll: Callable[[], object]
) -> Generator[JobOutcome]:
    """Run `jobs` through the Dask `client`, and yield (job, error or None) as each ends.

    Each returned run file is written into `directory`. `poll` is called while waiting, and may
    raise to stop. Raise `ConnectionError` if the scheduler is lost.
    """
    finished_futures: queue.SimpleQueue[Any] = queue.SimpleQueue()
    pending_jobs: dict[Any, StudyJob] = {}
    monitor = _WorkerMonitor(client)

    def poll_cluster() -> None:
        poll()
        monitor.poll()

    def check_scheduler(is_lost: bool = False) -> None:
        if is_lost or client.status != "running":
            raise ConnectionError(
                "The Dask scheduler is lost. The finished runs are kept, and the same command "
                "continues the study."
            )

    while True:
        for job in islice(jobs, MAX_SUBMITTED_JOBS - len(pending_jobs)):
            check_scheduler()
            future = client.submit(pickle.loads, pickle.dumps(_RemoteCall(job)), pure=False)
            pending_jobs[future] = job
            future.add_done_callback(finished_futures.put)
        if not pending_jobs:
            return
        future = wait_for_item(finished_futures, poll_cluster, POLL_SECONDS)
        job = pending_jobs.pop(future)
        failure = None
        check_scheduler(is_lost=future.cancelled())
        data = _fetch_result(future, poll_cluster)
        try:
            if isinstance(data, Exception):
                raise data
            path = directory / job.file
            if path.exists() and not find_stored_run(job, directory):
                move_to_backup(path)
            with replace_run_file(path, force=True) as temporary_path:
                temporary_path.write_bytes(data)
        except Exception as error:
            failure = error
        future.release()
        yield job, failure
