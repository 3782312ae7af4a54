"""Tests of `antlab.core.analysis.expert_usage`."""

import pytest

import antlab
from antlab.core.analysis.readings import collect_reading_samples
from tests.helpers import evolve_population, make_small_config


@pytest.mark.parametrize("gate", ["brl", "bdt"])
def test_forced_expert_network_has_usage_fraction_of_one(gate):
    controller = evolve_population(make_small_config("tiling", "experts", controller__gate=gate))[0]
    assert antlab.expert_shares(controller).sum() == pytest.approx(1)
    for expert in (0, 5, 15):
        assert antlab.expert_shares(controller.force(f"expert {expert}"))[expert] == pytest.approx(
            1
        )


@pytest.mark.parametrize("gate", ["brl", "bdt"])
def test_forcing_then_silencing_expert_network_makes_all_answers_zero(gate):
    controller = evolve_population(make_small_config("tiling", "experts", controller__gate=gate))[0]
    silenced = controller.force("expert 5").silence("expert 5")
    assert not silenced.compute_answers(collect_reading_samples(controller, 2).readings).any()


@pytest.mark.parametrize("gate", ["brl", "bdt"])
def test_expert_score_equals_score_with_that_expert_forced(gate):
    controller = evolve_population(make_small_config("tiling", "experts", controller__gate=gate))[0]
    assert antlab.expert_scores(controller, 4)[5] == pytest.approx(
        controller.force("expert 5").scores(4).mean()
    )
