"""Past populations, reconstructed by replaying a run."""

import numpy as np

import antlab
from antlab.core.evolution.engine import Engine
from antlab.core.evolution.population import replay_population
from antlab.core.evolution.run_replay import RunReplay
from antlab.core.jit.thread_pool import ThreadPool
from tests.helpers import for_each_controller, make_small_config

KINDS_WITHOUT_PARENTS = ("esp", "h-esp")


def iterate_generations(settings):
    """Yield each generation's genomes and scores directly from an `Engine`."""
    experiment = antlab.load_experiment(settings)
    with ThreadPool(1) as thread_pool:
        engine = Engine(experiment, thread_pool)
        for _ in range(experiment.evolution.generations):
            engine.step()
            yield engine.genomes.copy(), engine.scores.copy()


@for_each_controller
def test_replayed_populations_match_original_genomes_scores_and_parents(controller):
    settings = make_small_config("tiling", controller, evolution__generations=6)
    run, expected = antlab.evolve(settings), list(iterate_generations(settings))
    assert run.history["diversity"].tolist() == [
        len(np.unique(board_scores, axis=0)) for _, board_scores in expected
    ]
    with RunReplay(run, 2) as replay:
        populations = {
            generation: replay_population(replay, generation) for generation in (4, 5, 1, 6, 2, 3)
        }
    for generation, (genomes, scores) in enumerate(expected, 1):
        population = populations[generation]
        assert np.array_equal([individual.genome for individual in population], genomes)
        assert np.array_equal(population.scores, scores)
        assert population.best == run.controller(generation)
        first, second = population.parents.T
        if generation == 1 or controller in KINDS_WITHOUT_PARENTS:
            assert (population.parents == -1).all()
            continue
        previous = populations[generation - 1]
        means = previous.scores.mean(axis=1)
        assert (first >= 0).all()
        assert (means[first] >= means[second] - 1e-9)[second >= 0].all()
        counts = [(population.parents == index).any(axis=1).sum() for index in range(len(previous))]
        assert previous.children.tolist() == counts


def test_child_genome_bytes_come_from_recorded_parents_at_zero_mutation_rate():
    run = antlab.evolve(make_small_config("tiling", "experts", evolution__mutation=0))
    before, after = run.population(2), run.population(3)
    assert {0, 1} == set((after.parents[:, 1] >= 0).tolist())
    for genome, parents in zip(after.genomes, after.parents, strict=True):
        assert (before.genomes[parents[parents >= 0]] == genome).any(axis=0).all()
