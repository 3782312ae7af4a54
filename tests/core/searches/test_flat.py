"""Tests of `antlab.core.searches.flat`."""

import numpy as np
import pytest

import antlab
from antlab.core.searches.variation import NudgeSettings
from tests.core.controllers.helpers import make_operators_and_parents
from tests.helpers import make_small_config


@pytest.mark.parametrize("controller", ["experts", "recurrent", "lookup"])
def test_flat_genome_has_one_point_crossover_and_configured_mutation_rate(controller):
    settings = make_small_config("tiling", controller, task__spacing=3, evolution__mutation=0.1)
    operators, (first, second, *_) = make_operators_and_parents(settings)
    to_genes = (
        (lambda genome: np.unpackbits(genome, bitorder="little"))
        if controller == "lookup"
        else np.asarray
    )
    mutated_fractions = []
    for key in range(50):
        child, mutant = first.genome.copy(), first.genome.copy()
        operators.cross(child, second.genome, key)
        operators.mutate(mutant, key)
        differs_from_second, differs_from_first = (
            np.flatnonzero(to_genes(child) != to_genes(parent.genome)) for parent in (second, first)
        )
        assert differs_from_second.max(initial=-1) < differs_from_first.min(initial=1 << 30)
        mutated_fractions.append(np.mean(to_genes(mutant) != to_genes(first.genome)))
    assert np.mean(mutated_fractions) == pytest.approx(
        0.05 if controller == "lookup" else 0.1, rel=0.1
    )


def test_nudge_mutation_perturbs_genes_with_standard_deviation_of_nudge_size():
    operators, (parent, *_) = make_operators_and_parents(
        make_small_config(
            controller="recurrent",
            evolution__mutation=1,
            evolution__nudge=1,
            evolution__nudge_size=4,
        )
    )
    child = parent.genome.copy()
    operators.mutate(child, 1)
    assert (child.astype(int) - parent.genome).std() == pytest.approx(4, abs=0.5)


def make_architecture(parameter):
    """Return a flat architecture of two neurons, each with three copies of `parameter`."""

    class Uniform(antlab.FlatArchitecture):
        activity_size = 0
        make_state = None

        def parameters(self):
            return [[parameter] * 3] * 2

    return Uniform(antlab.NeuronSettings(), interface=None)


@pytest.mark.parametrize(
    "parameter",
    [
        antlab.Parameter(0, 0, bias=0.5, favoured=1),
        antlab.Parameter(0, 3, nudged=True),
        antlab.Parameter(0, 3, normal=True),
    ],
    ids=["favoured", "nudged", "normal"],
)
def test_genome_validation_accepts_values_that_mutation_puts_above_high(parameter):
    """Favoured, nudged and normally distributed values may exceed `Parameter.high`."""
    architecture = make_architecture(parameter)
    operators = architecture.operators(NudgeSettings(mutation=1))
    genomes = np.zeros((20, architecture.genome_size), np.uint8)
    for key, genome in enumerate(genomes):
        operators.mutate(genome, key)
    assert genomes.max() > parameter.high
    architecture.check(genomes)


@pytest.mark.parametrize(
    "parameter", [antlab.Parameter(0, 3), antlab.Parameter(0, 0, bias=0.5, favoured=3)]
)
def test_genome_value_above_max_raises_error_naming_neuron_and_parameter(parameter):
    genomes = np.array([[0, 0, 0, 0, 0, 0], [3, 0, 0, 0, 0, 4]], np.uint8)
    with pytest.raises(antlab.InputError, match="neuron 1: parameter 2 must be at most 3; got 4"):
        make_architecture(parameter).check(genomes)
