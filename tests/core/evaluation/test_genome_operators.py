"""`Controller.mutated` and `Controller.crossed`."""

import numpy as np
import pytest

import antlab
from tests.helpers import evolve_population, make_small_config


@pytest.fixture(scope="module", params=["tissue", "experts", "recurrent", "lookup"])
def parents(request):
    return evolve_population(make_small_config("tiling", request.param))[:2]


def test_controller_mutation_is_determined_by_seed(parents):
    parent = parents[0]
    assert parent.mutated(1) == parent.mutated(np.int64(1)) != parent.mutated(2)


def test_higher_mutation_rate_changes_more_genome_bytes(parents):
    parent = parents[0]
    low_rate, high_rate = (parent.mutated(1, {"evolution.mutation": rate}) for rate in (0.01, 0.5))
    assert (
        0 < (low_rate.genome != parent.genome).sum() < (high_rate.genome != parent.genome).sum() / 3
    )


def test_mutant_round_trips_through_controller_file(parents):
    mutant = parents[0].mutated(1, {"evolution.mutation": 0.5})
    assert antlab.load_controller(antlab.export(mutant, "mutant.json")) == mutant


def test_controller_crossover_is_determined_by_seed(parents):
    first, second = parents
    assert first.crossed(second, 0) == first.crossed(second, 0)


def test_crossover_takes_every_bit_from_either_parent(parents):
    first, second = parents
    children = [first.crossed(second, seed) for seed in range(4)]
    assert any(child not in (first, second) for child in children)
    for child in children:
        assert not ((child.genome ^ first.genome) & (child.genome ^ second.genome)).any()


def test_mutation_and_crossover_leave_parent_genome_unchanged(parents):
    first, second = parents
    expected = first.genome.copy()
    first.mutated(1)
    first.mutated(1, {"evolution.mutation": 0.5})
    first.crossed(second, 0)
    assert np.array_equal(first.genome, expected)


def test_mutation_and_crossover_errors_name_invalid_argument(champion):
    tiler, neat = (
        antlab.load_controller("tiling-3x3"),
        evolve_population(make_small_config(controller="neat"))[0],
    )
    for message, action in {
        "seed = 0.5": lambda: champion.mutated(0.5),
        "evolution.mutation = 2": lambda: champion.mutated(1, {"evolution.mutation": 2}),
        "Did you mean evolution.mutation": lambda: champion.mutated(1, {"mutation": 0.1}),
        "with_settings": lambda: champion.mutated(1, {"task.mines": 1}),
        "controller.kind": lambda: champion.crossed(tiler, 1),
        "settings must be a mapping.* got 0.01": lambda: champion.mutated(1, 0.01),
        "other must be a Controller; got str": lambda: champion.crossed("signs", 1),
        "its own search": lambda: neat.mutated(1),
    }.items():
        with pytest.raises(antlab.InputError, match=message):
            action()
