"""Upgrades the checkpoints that earlier revisions of the NEAT search stored."""

from typing import Any

import numpy as np

from antlab.core.base.search import SearchState
from antlab.core.controllers.neat.encoding import WEIGHT_SCALE
from antlab.core.controllers.neat.genes import BIAS_SOURCE


def upgrade_checkpoint(state: SearchState) -> SearchState:
    """Return `state`, a checkpoint of any revision, in the current revision's format."""
    return _upgrade_revision_1(state) if "population" in state.metadata else state


def _upgrade_revision_1(state: SearchState) -> SearchState:
    """Convert a revision 1 `state`, whose JSON held the species and genotypes, by key."""
    keys, means, nodes, links = zip(*state.metadata["population"], strict=True)
    genes = list(map(_convert_genes, nodes, links, strict=True))
    _, _, improved, histories, _, members = zip(*state.metadata["species"], strict=True)
    species_by_key = {
        key: index for index, member_keys in enumerate(members) for key in member_keys
    }
    arrays = {
        "genomes": state.arrays["genomes"],
        "genes": np.concatenate(genes),
        "counts": np.array([len(genotype) for genotype in genes]),
        "means": np.array(means, float),
        "species": np.array([species_by_key[key] for key in keys]),
        "records": np.array([max(history, default=-1) for history in histories], float),
        "improved": np.array(improved),
    }
    return SearchState(arrays, {"next_key": 0, "scale": 1.0})


def _convert_genes(nodes: list[Any], links: list[Any]) -> Any:
    """Return a revision 1 genotype's `nodes` and `links` as sorted genes, shape (gene_count, 4)."""
    rows = [(key, BIAS_SOURCE, round(bias * WEIGHT_SCALE), 1) for key, bias in nodes]
    rows += [
        (target, source, round(weight * WEIGHT_SCALE), enabled)
        for source, target, weight, enabled, _ in links
    ]
    return np.array(sorted(rows), np.int32)
