"""The champion's lineage."""

import copy
import pickle

import numpy as np
import pytest

import antlab
from antlab.core.evolution import ancestry
from antlab.core.evolution.population import replay_population
from antlab.core.evolution.run_replay import RunReplay
from tests.helpers import make_small_config, run_cli


@pytest.mark.parametrize("controller", ["tissue", "neat"])
def test_lineage_links_parent_to_child_and_ends_at_champion(controller):
    run = antlab.evolve(make_small_config("tiling", controller))
    lineage = run.ancestry()
    assert [ancestor.generation for ancestor in lineage] == list(
        range(1, run.champion_generation + 1)
    )
    assert lineage[-1].controller == run.champion
    parent_index = -1
    with RunReplay(run) as replay:
        for ancestor, scores in zip(lineage, lineage.scores, strict=True):
            population = replay_population(replay, ancestor.generation)
            assert population[ancestor.index] == ancestor.controller
            assert population.parents[ancestor.index, 0] == parent_index
            assert np.array_equal(scores, ancestor.controller.scores(len(scores)))
            parent_index = ancestor.index


def test_lineage_longer_than_stored_genome_limit_recomputes_missing_genomes(monkeypatch):
    run = antlab.evolve(make_small_config("tiling", "experts"))
    complete = run.ancestry()
    monkeypatch.setattr(ancestry, "MAX_SAMPLED_GENOMES", 3)
    sparse = run.ancestry()
    assert len(sparse.genomes) == 3 < len(sparse)
    assert [ancestor.controller for ancestor in sparse[:4]] == [
        ancestor.controller for ancestor in complete[:4]
    ]
    for duplicate in (copy.deepcopy(sparse), pickle.loads(pickle.dumps(sparse))):
        assert duplicate[1].controller == complete[1].controller


def test_esp_run_has_populations_but_rejects_ancestry():
    run = antlab.evolve(make_small_config("tiling", "esp"), out="esp.antlab")
    assert len(run.population(3)) == 24
    with pytest.raises(antlab.InputError, match="single parent"):
        run.ancestry()
    assert run_cli("ancestry", "esp.antlab").status == 2
