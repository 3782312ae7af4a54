"""Tests of `antlab.app.models.streamed_run`."""

import numpy as np

import antlab
from antlab.app.jobs.evolution import GenerationBatch
from antlab.app.models.streamed_run import StreamedRun


def test_streamed_run_matches_stored_run_up_to_last_batch(signs_run):
    """`StreamedRun` has the same validation history and best genomes after appending batches.

    `find_nearest_stored` returns the nearest generation whose genome is available.
    """
    initial_run = antlab.fork(signs_run, 40, settings={"evolution.generations": 43})
    run = StreamedRun(initial_run)
    for last_generation in (50, 60):
        rows = signs_run.history_rows[run.generations : last_generation]
        run.append_batch(
            GenerationBatch(
                rows,
                signs_run.read_best_genome(last_generation),
                seconds=1.0,
                saved_generation_count=43,
                population=None,
            )
        )
        assert np.array_equal(
            run.history["validation"], signs_run.history["validation"][:last_generation], True
        )
    assert [run.find_nearest_stored(generation) for generation in (0, 20, 45, 48, 58, 99)] == [
        1,
        20,
        43,
        50,
        60,
        60,
    ]
    assert all(
        np.array_equal(run.read_best_genome(generation), signs_run.read_best_genome(generation))
        for generation in (20, 43, 50, 60)
    )
