"""Tests of `antlab.core.controllers.neat.species`."""

import numpy as np
import pytest

from antlab.core.controllers.neat.breeding import FITTER, MATE, NO_PARENT, SKIP_MUTATION
from antlab.core.controllers.neat.settings import MAX_SPECIES, NeatEvolutionSettings
from antlab.core.controllers.neat.species import SpeciesTable, plan_matings
from antlab.core.jit.random import KeyedGenerator
from tests.core.controllers.neat.helpers import make_engine


def test_neat_species_count_is_capped_at_max_species():
    _, engine = make_engine(1, population=300, compatibility=0.01, species=0)
    assert len(set(engine.search.state().arrays["species"])) == MAX_SPECIES


def test_neat_allocates_offspring_by_mean_score_except_to_stagnant_species():
    species_indices = np.repeat([0, 1, 2, 3], [40, 20, 36, 5])
    means = np.array([0.3, 0.6, 0.1, 0.2])[species_indices] + np.arange(101) * 1e-6
    means[[0, 40, 60, 96]] = 0
    settings = NeatEvolutionSettings(stagnation=10, survival=0.25)

    def plan_offspring(last_improvements):
        matings, members = plan_matings(
            SpeciesTable(species_indices, np.ones(4), np.array(last_improvements)),
            means,
            settings,
            50,
            KeyedGenerator(1),
        )
        parents = matings[matings[:, MATE] != NO_PARENT]
        assert 60 < len(parents) < 88
        assert (species_indices[parents[:, FITTER]] == species_indices[parents[:, MATE]]).all()
        assert (means[parents[:, FITTER]] >= means[parents[:, MATE]]).all()
        assert set(matings[:, FITTER]) <= {*range(30, 40), *range(55, 60), *range(87, 96), 99, 100}
        counts = np.bincount(species_indices[matings[:, FITTER]], minlength=4)
        assert np.array_equal(
            np.where(members < 0, -1, species_indices[members]), np.where(counts, range(4), -1)
        )
        return counts, matings[matings[:, SKIP_MUTATION] > 0, FITTER].tolist()

    counts, elites = plan_offspring([45, 45, 45, 45])
    assert counts == pytest.approx([26, 52, 9, 14], abs=1)
    assert elites == [39, 59, 95], "a species of five members has no elite"
    assert plan_offspring([1, 1, 1, 45])[0] == pytest.approx([29, 56, 0, 16], abs=1)
