"""Tests of `antlab.core.controllers.neat.genes`."""

from graphlib import TopologicalSorter
from itertools import combinations

import numpy as np
import pytest

from antlab.core.base.interface import Interface, Sensor
from antlab.core.controllers.neat import encoding, genes
from antlab.core.controllers.neat.encoding import WEIGHT_SCALE
from antlab.core.controllers.neat.genes import BIAS_SOURCE, SOURCE, TARGET
from antlab.core.errors import InputError
from tests.core.controllers.neat.helpers import HIGH_MUTATION_RATES, index_by_endpoints, make_engine
from tests.helpers import get_gene_lists


def test_mutated_neat_genotypes_stay_valid_and_match_encoded_networks():
    """Each genotype is acyclic, and its genome equals the one encoded from its links."""
    experiment, engine = make_engine(40, **HIGH_MUTATION_RATES)
    architecture, interface = experiment.architecture, experiment.task.interface
    genomes = engine.search.state().arrays["genomes"]
    assert architecture.census(genomes)[:, 0].mean() > 3
    for genotype, genome in zip(get_gene_lists(engine.search), genomes, strict=True):
        genes.validate_genotype(genotype, interface)
        sources = {key: genotype[genotype[:, TARGET] == key, SOURCE] for key in genotype[:, TARGET]}
        TopologicalSorter(sources).prepare()
        biases = {
            target: weight / WEIGHT_SCALE
            for target, source, weight, _ in genotype.tolist()
            if source == BIAS_SOURCE
        }
        links = [
            (source, target, weight / WEIGHT_SCALE)
            for target, source, weight, enabled in genotype.tolist()
            if source != BIAS_SOURCE and enabled
        ]
        expected, actual = map(
            architecture.to_json, (encoding.encode_genome(biases, links, interface), genome)
        )
        assert sorted(actual["nodes"], key=str) == sorted(expected["nodes"], key=str)
        assert np.array_equal(architecture.from_json(actual), genome)


def test_neat_compatibility_distance_matches_published_formula():
    for first, second in combinations(
        get_gene_lists(make_engine(10, **HIGH_MUTATION_RATES)[1].search)[:10], 2
    ):
        first_genes, second_genes = index_by_endpoints(first), index_by_endpoints(second)
        unmatched_fraction = len(first_genes.keys() ^ second_genes.keys()) / max(
            len(first_genes), len(second_genes)
        )
        weight_differences = [
            abs(first_genes[endpoints][0] - second_genes[endpoints][0]) / WEIGHT_SCALE
            for endpoints in first_genes.keys() & second_genes
        ]
        assert genes.compute_distance(first, second) == pytest.approx(
            unmatched_fraction + 0.4 * np.mean(weight_differences)
        )


@pytest.mark.parametrize(
    ("rows", "requirement"),
    [
        ([(0, -1, 0, 1), (0, genes.BIAS_SOURCE, 0, 1)], "be sorted"),
        ([(1, genes.BIAS_SOURCE, 0, 1)], "have a node for each output"),
        ([(0, genes.BIAS_SOURCE, 0, 1), (5, -1, 0, 1)], "have a node for each target"),
        ([(0, genes.BIAS_SOURCE, 0, 1), (0, -3, 0, 1)], "have a node or an input for each source"),
        ([(0, genes.BIAS_SOURCE, 31 * WEIGHT_SCALE, 1)], "have weights within ±30"),
    ],
)
def test_malformed_neat_genes_raise_error_naming_violated_constraint(rows, requirement):
    interface = Interface((Sensor("Light", ("off", "on")),), ("move",))
    with pytest.raises(InputError, match=requirement):
        genes.validate_genotype(np.array(rows, np.int32), interface)
