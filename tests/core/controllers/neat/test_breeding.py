"""Tests of `antlab.core.controllers.neat.breeding`."""

import numpy as np
import pytest

from antlab.core.controllers.neat import breeding, encoding, genes
from antlab.core.controllers.neat.encoding import WEIGHT_SCALE
from antlab.core.controllers.neat.genes import BIAS_SOURCE, ENABLED, SOURCE, WEIGHT
from antlab.core.jit.compile import kernel
from antlab.core.jit.random import open_stream
from tests.core.controllers.neat.helpers import index_by_endpoints, make_engine
from tests.helpers import get_gene_lists


@kernel
def cross_with_key(child, mate, key):
    breeding.cross_genotypes(child, mate, open_stream(key))


def test_neat_network_growth_stops_at_max_nodes():
    growth_rates = {"add_node": 1, "add_link": 1, "remove_node": 0, "remove_link": 0}
    experiment, engine = make_engine(
        900, population=4, boards=1, validate_every=1000, **growth_rates
    )
    genotypes = get_gene_lists(engine.search)
    for genotype in genotypes:
        genes.validate_genotype(genotype, experiment.task.interface)
    assert (
        max((genotype[:, SOURCE] == BIAS_SOURCE).sum() for genotype in genotypes)
        == encoding.MAX_NODES
    )


def test_neat_crossover_inherits_fitter_topology_and_mixes_matching_genes():
    """A matching gene that is disabled in the fitter parent stays so with probability 0.75."""
    fitter = np.array([[0, -5, 1, 1], [0, -4, 1, 1], [0, -3, 1, 0], [0, -2, 1, 0]], np.int32)
    mate = np.array([[0, -4, 2, 1], [0, -3, 2, 1], [0, -2, 2, 0], [0, -1, 2, 1]], np.int32)
    children = np.repeat(fitter[None], 4000, axis=0)
    for key, child in enumerate(children):
        cross_with_key(child, mate, key)
    assert (children[..., :WEIGHT] == fitter[:, :WEIGHT]).all()
    assert children[..., WEIGHT].mean(axis=0) == pytest.approx([1, 1.5, 1.5, 1.5], abs=0.03)
    assert children[..., ENABLED].mean(axis=0) == pytest.approx([1, 1, 0.25, 0.25], abs=0.03)


def test_neat_add_node_splits_link_and_reuses_node_id_for_same_split():
    zero_rates = {"weight_mutation": 0, "add_link": 0, "remove_link": 0, "remove_node": 0}
    experiment, engine = make_engine(2, population=300, add_node=1, **zero_rates)
    splits, output_count = [], len(experiment.task.interface.behaviours)
    for genotype in map(index_by_endpoints, get_gene_lists(engine.search)):
        for node, source in (
            endpoints
            for endpoints in genotype
            if endpoints[0] >= output_count and endpoints[1] != BIAS_SOURCE
        ):
            (target,) = (target for target, link_source in genotype if link_source == node)
            assert genotype[node, source] == (WEIGHT_SCALE, 1)
            assert genotype[target, source] == (genotype[target, node][0], 0)
            splits.append((node, (target, source)))
    assert len(splits) > len(set(splits)) == len(dict(splits)) == len({link for _, link in splits})
