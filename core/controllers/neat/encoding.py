"""The byte format of a NEAT genome.

A genome is little-endian int32 words:

    node count | `MAX_NODES` × (key, bias, link end) | `MAX_LINKS` × (source, weight)

It holds only nodes that reach an output, in topological order. A node's links run from the previous
node's link end up to its own. A source is an input's index, or the input count plus a node's row.
Weights and biases are multiplied by `WEIGHT_SCALE`.
"""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Bytes

MAX_NODES = 256
MAX_LINKS = 2048
MAX_WEIGHT = 30
WEIGHT_SCALE = 4096
# The columns of a node's row, and of a link's row.
KEY, BIAS, LINK_END = range(3)
SOURCE, WEIGHT = range(2)
LINKS_OFFSET = 1 + 3 * MAX_NODES
GENOME_SIZE = 4 * (LINKS_OFFSET + 2 * MAX_LINKS)


def split_genome(genome: Bytes) -> tuple[Array, Array]:
    """Return int32 views of the nodes (node_count, 3) and links (link_count, 2) of `genome`."""
    words = genome.view("<i4")
    nodes = words[1:LINKS_OFFSET].reshape(-1, 3)[: max(words[0], 0)]
    return nodes, words[LINKS_OFFSET:].reshape(-1, 2)[: nodes[-1, LINK_END] if len(nodes) else 0]


def decode_weights(genome: Bytes, interface: Interface) -> dict[tuple[int, int | None], int]:
    """Return the scaled integer weights of `genome` by (node key, source key), in row order.

    A bias has the source None. Keys are as in `encode_genome`.
    """
    nodes, links = split_genome(genome)
    keys = [~index for index in range(interface.inputs)] + nodes[:, KEY].tolist()
    weights: dict[tuple[int, int | None], int] = {}
    groups = np.split(links, nodes[:-1, LINK_END])
    for (key, bias, _), group in zip(nodes.tolist(), groups, strict=True):
        weights[key, None] = bias
        weights |= {(key, keys[source]): weight for source, weight in group.tolist()}
    return weights


def _sort_topologically(sources: dict[int, list[int]]) -> list[int]:
    """Return the keys of `sources` with each after its sources. Raise `InputError` for a cycle.

    An order that is already valid is kept, so that an edit does not renumber the units.
    """
    indices = {key: index for index, key in enumerate(sources)}
    if all(indices[source] < indices[key] for key in sources for source in sources[key]):
        return list(sources)
    try:
        return list(TopologicalSorter(sources).static_order())
    except CycleError as error:
        raise InputError(
            f"genome.nodes must have no cycle; got one through the nodes {error.args[1]}."
        ) from None


def encode_genome(
    biases: Mapping[int, float], links: Iterable[tuple[int, int, float]], interface: Interface
) -> Bytes:
    """Return the genome for `biases`, by node key, and `links`, as (source, target, weight).

    Input i has the key −1 − i, and the output for behaviour b has the key b. Nodes that reach no
    output are dropped.

    Raises:
        InputError: The remaining links have a cycle.
    """
    incoming: dict[int, dict[int, float]] = {key: {} for key in biases}
    for source, target, weight in links:
        incoming[target][source] = weight
    needed_keys = list(range(len(interface.behaviours)))
    for key in needed_keys:
        needed_keys += [
            source for source in incoming[key] if source >= 0 and source not in needed_keys
        ]
    order = _sort_topologically(
        {key: [s for s in incoming[key] if s >= 0] for key in biases if key in needed_keys}
    )
    slots = {key: interface.inputs + row for row, key in enumerate(order)}
    node_words = [len(order)]
    link_words: list[int] = []
    for key in order:
        for source, weight in sorted(incoming[key].items()):
            link_words += slots.get(source, ~source), round(weight * WEIGHT_SCALE)
        node_words += key, round(biases[key] * WEIGHT_SCALE), len(link_words) // 2
    words = np.zeros(GENOME_SIZE // 4, "<i4")
    words[: len(node_words)] = node_words
    words[LINKS_OFFSET : LINKS_OFFSET + len(link_words)] = link_words
    return words.view(np.uint8)
