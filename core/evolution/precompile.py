"""Compiling kernels in a second process while the kernel cache is empty."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from antlab.core.base.score_statistics import compute_mean_and_solved
from antlab.core.config.experiment import Experiment
from antlab.core.evolution.diversity import DistinctRowCounter
from antlab.core.jit.compile import is_cache_empty
from antlab.core.jit.thread_pool import ThreadPool, count_available_cpus
from antlab.core.parallel.client import Worker
from antlab.core.parallel.messages import Connection
from antlab.core.plugins.store import CODE_STORE


def compile_search(connection: Connection, experiment: Experiment) -> None:
    """Compile and cache the kernels that an engine needs last: those that rank and breed."""
    settings, architecture = experiment.evolution, experiment.architecture
    with ThreadPool(1) as thread_pool:
        architecture.search(settings, architecture, experiment.seed, thread_pool)
    compute_mean_and_solved(np.zeros(1))
    DistinctRowCounter(1, 1)


@contextmanager
def precompile_in_background(experiment: Experiment, threads: int | None) -> Iterator[None]:
    """Have a worker process compile the search's kernels during the `with` block.

    Create the engine inside the block. No worker starts if the kernel cache is not empty, if there
    is only one thread or core, or if users' code is loaded, since that must not run twice.
    """
    is_builtin = not CODE_STORE.file_codes and experiment.architecture.__module__.startswith(
        "antlab.core."
    )
    worker = Worker()
    if is_builtin and threads != 1 and count_available_cpus() > 1 and is_cache_empty():
        with suppress(OSError):  # without the worker, the run only starts later
            worker.submit(compile_search, experiment)
    try:
        yield
    finally:
        worker.close(wait=False)
