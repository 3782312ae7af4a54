"""Background compilation of the presets' kernels, so that choosing a preset is fast."""

import threading
from contextlib import suppress

from antlab.app.jobs.episodes import EpisodeRequest, record_episode
from antlab.app.jobs.evolution import precompile_experiment
from antlab.core.analysis.evidence import collect_evidence
from antlab.core.analysis.population_rollout import record_population
from antlab.core.config.presets import DEFAULT_PRESET, presets
from antlab.core.errors import InputError
from antlab.core.evolution.loading import load_bundled_champion, load_experiment
from antlab.core.evolution.precompile import compile_search
from antlab.core.jit.compile import get_cache_directory
from antlab.core.parallel.client import Worker
from antlab.core.parallel.messages import Connection

NICENESS = 19
MARKER_FILE_NAME = "presets-compiled"
"""A file in the cache directory whose presence makes later launches skip this process."""


def compile_presets(connection: Connection) -> None:
    """Fill the kernel cache for every preset, then create the marker file.

    The default preset comes last, because the window's own workers are compiling its kernels.
    """
    compile_search(connection, load_experiment(DEFAULT_PRESET))  # its other kernels come last
    for preset in sorted(presets(), key=DEFAULT_PRESET.__eq__):
        with suppress(InputError):  # the task may need an optional dependency
            champion = load_bundled_champion(preset)
            episode = record_episode(connection, EpisodeRequest(champion, 0, ()))
            collect_evidence(champion)
            record_population(champion, champion.genome[None].repeat(2, axis=0), episode.board)
            precompile_experiment(connection, load_experiment(preset))
    if cache_directory := get_cache_directory():
        (cache_directory / MARKER_FILE_NAME).touch()


def start_compiling_presets() -> Worker:
    """Return a low-priority worker that runs `compile_presets`, unless the marker exists.

    Its process exits when the job ends or the worker is closed.
    """
    worker = Worker(NICENESS)
    cache_directory = get_cache_directory()
    if cache_directory and not (cache_directory / MARKER_FILE_NAME).exists():
        # `worker.close` joins the thread that runs the callback, so it needs another thread.
        close_thread = threading.Thread(target=worker.close, daemon=True)
        worker.submit(compile_presets).add_done_callback(lambda _: close_thread.start())
    return worker
