"""Replaying a stored run: forks, checkpoints, cancellation and mismatches."""

import numpy as np
import pytest

import antlab
from antlab.core.evolution import live_run, run_replay
from antlab.core.evolution.checkpointing import CheckpointPolicy
from antlab.core.evolution.population import replay_population
from antlab.core.evolution.run_replay import RunReplay
from tests.helpers import make_small_config


@pytest.fixture(scope="module")
def experts_run():
    return antlab.evolve(make_small_config("tiling", "experts"))


@pytest.fixture(scope="module")
def resized_fork(experts_run):
    return antlab.fork(experts_run, 4, settings={"evolution.population": 10, "evolution.boards": 2})


def test_replayed_populations_and_lineage_span_fork_that_changes_population_size(
    experts_run, resized_fork
):
    before, after = resized_fork.population(4), resized_fork.population(5)
    assert np.array_equal(before.genomes, experts_run.population(4).genomes)
    assert (before.scores.shape, after.scores.shape) == ((24, 3), (10, 2))
    assert set(np.flatnonzero(before.children)) == set(after.parents.ravel()) - {-1}
    assert resized_fork.ancestry()[-1].controller == resized_fork.champion


def test_cumulative_episode_count_uses_forks_population_size_and_board_count(resized_fork):
    assert resized_fork.episodes[3:6].tolist() == [288, 308, 328]


def test_curves_figure_labels_fork_and_plots_against_episodes(resized_fork):
    (axes, _) = antlab.plot_curves(
        resized_fork, against="episodes", line=resized_fork.ancestry()
    ).axes
    assert [text.get_text().strip() for text in axes.texts] == ["fork: population 10, boards 2"]
    assert axes.lines[0].get_xdata()[-1] == resized_fork.episodes[-1]


@pytest.mark.parametrize("controller", ["tissue", "neat"])
def test_checkpoints_shorten_replay_of_generations_without_changing_results(
    controller, monkeypatch
):
    """Covers the checkpoints in the run file, and those that a `RunReplay` caches in memory."""
    settings = make_small_config("tiling", controller)
    reference = antlab.evolve(settings)
    policy = live_run.PARTIAL_POLICY._replace(min_seconds=0, min_generations=4)
    monkeypatch.setattr(live_run, "PARTIAL_POLICY", policy)
    monkeypatch.setattr(run_replay, "CACHE_POLICY", CheckpointPolicy(min_seconds=0))
    run, totals = antlab.evolve(settings), []
    assert run.digest == reference.digest
    population = run.population(11, lambda _, total: totals.append(total))
    assert set(totals) == {2}
    assert np.array_equal(population.genomes, reference.population(11).genomes)
    changes = {"seed": 9}  # selects other parents than the partial checkpoint stores
    assert (
        antlab.fork(run, 8, None, changes).digest == antlab.fork(reference, 8, None, changes).digest
    )
    with RunReplay(reference, cache_checkpoints=True) as replay:
        replay_population(replay, 11)
        replayed = replay_population(
            replay, 7, lambda *_: pytest.fail("the replay restarted from generation 1")
        )
    assert np.array_equal(replayed.genomes, reference.population(7).genomes)


def test_progress_callback_exception_cancels_ancestry_replay(experts_run):
    def cancel(completed, total):
        assert total == experts_run.champion_generation
        if completed == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        experts_run.ancestry(cancel)


def test_run_population_rejects_out_of_range_or_fractional_generation(experts_run):
    for generation in (0, 13, 2.5):
        with pytest.raises(antlab.InputError, match=f"from 1 to 12 for .*; got {generation}"):
            experts_run.population(generation)


def test_population_replay_that_differs_from_stored_history_raises(experts_run):
    tampered = experts_run.reopen()
    tampered.history_rows[2, 0] += 0.01
    with pytest.raises(antlab.InputError, match=r"generation 3 gives best = .*history has"):
        tampered.population(5)
