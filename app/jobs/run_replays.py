"""Worker jobs that replay a stored run for its populations, diversity and ancestry."""

import time
from pathlib import Path

from antlab.app.jobs.compile_notification import notify_on_compile
from antlab.app.jobs.populations import RankedPopulation
from antlab.core.analysis.leaps import Leap, find_leaps
from antlab.core.evolution.population import replay_population
from antlab.core.evolution.run import Run
from antlab.core.evolution.run_replay import RunReplay
from antlab.core.jit.arrays import Ints
from antlab.core.parallel.messages import Connection
from antlab.core.utils.cache import LruCache

PROGRESS_DELAY_SECONDS = 0.15

_replay_cache = LruCache[tuple[str, int | None], RunReplay](1, on_evict=RunReplay.close)
"""The latest replay, by (run identity, thread count), so it can continue where it stopped."""


def replay_ranked_population(
    connection: Connection, path: Path, generation: int, thread_count: int | None
) -> RankedPopulation:
    """Replay the run at `path` to `generation`, and return its ranked population.

    The job cannot be cancelled in its first `PROGRESS_DELAY_SECONDS`, so that fast replays still
    complete and are displayed while the user drags the cursor.
    """
    run = Run(path)
    replay = _replay_cache.get_or_create(
        (run.metadata.identity, thread_count),
        lambda: RunReplay(run, thread_count, cache_checkpoints=True),
    )
    replay.run = run  # the file may have more generations than when the replay was cached
    progress_start_time = time.monotonic() + PROGRESS_DELAY_SECONDS

    def report_progress(done: int, total: int) -> None:
        if time.monotonic() > progress_start_time:
            connection.report_progress(done, total)

    with notify_on_compile(connection):
        population = replay_population(replay, generation, report_progress)
    return RankedPopulation.from_arrays(
        generation, population.genomes, population.scores, population.children
    )


def replay_diversity(connection: Connection, path: Path, thread_count: int | None) -> Ints:
    """Return each generation's diversity, for a run at `path` that lacks that column."""
    return Run(path).diversity(connection.report_progress, thread_count)


def trace_lineage(connection: Connection, path: Path, thread_count: int | None) -> list[Leap]:
    """Send the champion's `Ancestry` for the run at `path`, then return its leaps."""
    with notify_on_compile(connection):
        ancestry = Run(path).ancestry(connection.report_progress, thread_count)
    connection.send_update(ancestry)
    return find_leaps(ancestry, connection.report_progress, thread_count)
