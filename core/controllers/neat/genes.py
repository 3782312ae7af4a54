"""NEAT's genotypes: lists of genes, and their expression as genomes.

A gene is a link, stored as one row of four int32 values:

    target key | source key | weight × `WEIGHT_SCALE` | enabled (0 or 1)

Input i has the key −1 − i, and the output for behaviour b has the key b. A node exists if it has a
gene from `BIAS_SOURCE`. Target and source together are the gene's historical marking. Genes are
sorted by it, so each node's bias comes first and its links follow. The links have no cycle, even
counting disabled ones, so any link may be enabled again.
"""

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.controllers.neat import encoding
from antlab.core.controllers.neat.encoding import MAX_LINKS, MAX_NODES, MAX_WEIGHT, WEIGHT_SCALE
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Bytes, Ints, fill_array, scratch
from antlab.core.jit.compile import inline, kernel, macro, to_int64
from antlab.core.jit.structs import Struct

TARGET, SOURCE, WEIGHT, ENABLED = range(4)
BIAS_SOURCE = -(1 << 31)
MAX_GENES = MAX_NODES + MAX_LINKS
WEIGHT_COEFFICIENT = 0.4  # the paper's c3; its c1 and c2 are 1
# Values of `GraphWalk.rows` for a node that has no row yet.
UNSEEN = -2
IN_PROGRESS = -1


class Genotypes(Struct):
    """A population of genotypes, in arrays of fixed capacity."""

    genes: Array
    """Shape (genotype_count, MAX_GENES, 4), int32."""
    gene_counts: Ints
    """Shape (genotype_count,): the rows of `genes` that each genotype uses."""


def allocate_genotypes(genotype_count: int) -> Genotypes:
    """Return `genotype_count` empty genotypes, each with capacity for `MAX_GENES`."""
    return Genotypes(scratch((genotype_count, MAX_GENES, 4), np.int32), scratch(genotype_count))


@macro
def get_genes(genotypes: Genotypes, index: int) -> Array:
    """Return a view of the genes of the genotype at `index`, shape (gene_count, 4)."""
    return genotypes.genes[index, : genotypes.gene_counts[index]]


@inline
def pack_marking(target: int, source: int) -> int:
    """Return a link's historical marking, by which genes are matched and sorted.

    It is `target` × 2³² + `source`, so a negative `source` borrows from the upper half:

        bit  63 to 32   31 to 0
             target   | source (signed)
    """
    return (to_int64(target) << 32) + source


@inline
def get_marking(genes: Array, index: int) -> int:
    """Return the historical marking of row `index` of `genes`."""
    return pack_marking(genes[np.uint64(index), TARGET], genes[np.uint64(index), SOURCE])


@kernel
def compute_distance(first: Array, second: Array) -> float:
    """Return the compatibility distance between the gene lists `first` and `second`.

    It is the number of unmatched genes divided by the longer list's length, plus
    `WEIGHT_COEFFICIENT` times the mean absolute weight difference of the matched genes.
    """
    first_row = second_row = match_count = difference = 0
    while first_row < len(first) and second_row < len(second):
        first_marking, second_marking = (
            get_marking(first, first_row),
            get_marking(second, second_row),
        )
        match_count += first_marking == second_marking
        difference += abs(first[first_row, WEIGHT] - second[second_row, WEIGHT]) * (
            first_marking == second_marking
        )
        first_row += first_marking <= second_marking
        second_row += second_marking <= first_marking
    unmatched_fraction = (len(first) + len(second) - 2 * match_count) / max(len(first), len(second))
    return unmatched_fraction + WEIGHT_COEFFICIENT * difference / (WEIGHT_SCALE * match_count)


class GraphWalk(Struct):
    """The state of a depth-first topological sort of one genotype, from targets to sources.

    Nodes are indexed in the order of their keys, so the outputs come first.
    """

    counts: Ints
    """Shape (2,): the number of nodes, and the number that have been given a row."""
    keys: Ints
    starts: Ints
    """The index of each node's first gene, then the gene count."""
    rows: Ints
    """Each node's index in the topological order, or `UNSEEN` or `IN_PROGRESS`."""
    order: Ints
    """The node at each index of the topological order."""
    cursors: Ints
    """For each node on `stack`, the index of the next gene to follow."""
    stack: Ints


def allocate_walk() -> GraphWalk:
    """Return a `GraphWalk` with capacity for `MAX_NODES` nodes."""
    return GraphWalk(
        counts=scratch(2),
        keys=scratch(MAX_NODES + 1),
        starts=scratch(MAX_NODES + 1),
        rows=scratch(MAX_NODES),
        order=scratch(MAX_NODES),
        cursors=scratch(MAX_NODES),
        stack=scratch(MAX_NODES),
    )


@kernel
def start_walk(walk: GraphWalk, genes: Array) -> int:
    """Reset `walk`, index the nodes of `genes` in it, and return the node count."""
    node_count = 0
    for index in range(len(genes)):
        walk.keys[node_count] = genes[index, TARGET]
        walk.starts[node_count] = index
        node_count += genes[index, SOURCE] == BIAS_SOURCE
    walk.starts[node_count] = len(genes)
    walk.rows[:node_count] = UNSEEN
    walk.counts[0] = node_count
    walk.counts[1] = 0
    return node_count


@inline
def find_node(walk: GraphWalk, key: int) -> int:
    """Return the index of the node with `key`, which must exist, by binary search."""
    low, high = 0, walk.counts[0] - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if walk.keys[middle] < key else (low, middle)
    return low


@kernel
def visit_node(walk: GraphWalk, genes: Array, root: int, include_disabled: bool) -> None:
    """Append node `root` to `walk.order`, after all unvisited nodes from which it is reachable.

    Disabled links are followed only if `include_disabled` is true.
    """
    depth = 0
    next_node = root
    while True:
        if walk.rows[next_node] == UNSEEN:
            walk.rows[next_node] = IN_PROGRESS
            walk.cursors[next_node] = walk.starts[next_node]
            walk.stack[depth] = next_node
            depth += 1
        if not depth:
            return
        node = walk.stack[depth - 1]
        index = walk.cursors[node]
        end = walk.starts[node + 1]
        while index < end and not (
            genes[index, SOURCE] >= 0 and (genes[index, ENABLED] or include_disabled)
        ):
            index += 1
        if index < end:
            walk.cursors[node] = index + 1
            next_node = find_node(walk, genes[index, SOURCE])
        else:
            walk.rows[node] = walk.counts[1]
            walk.order[walk.counts[1]] = node
            walk.counts[1] += 1
            depth -= 1


@kernel
def express_genotype(
    walk: GraphWalk, genes: Array, input_count: int, output_count: int, words: Array
) -> None:
    """Write the nodes and enabled links of `genes` that reach an output into `words`.

    `words` is an int32 view of a genome in the format of the module `encoding`.
    """
    start_walk(walk, genes)
    for output in range(output_count):
        visit_node(walk, genes, output, False)
    fill_array(words, 0)
    words[0] = walk.counts[1]
    link_count = 0
    for row in range(walk.counts[1]):
        first, end = walk.starts[walk.order[row]], walk.starts[walk.order[row] + 1]
        for index in range(first + 1, end):
            if genes[index, ENABLED]:
                source = genes[index, SOURCE]
                link = words[encoding.LINKS_OFFSET + 2 * link_count :]
                slot = ~source if source < 0 else input_count + walk.rows[find_node(walk, source)]
                link[encoding.SOURCE] = slot
                link[encoding.WEIGHT] = genes[index, WEIGHT]
                link_count += 1
        node = words[1 + 3 * row :]
        node[encoding.KEY] = genes[first, TARGET]
        node[encoding.BIAS] = genes[first, WEIGHT]
        node[encoding.LINK_END] = link_count


def extract_genotype(genome: Bytes, interface: Interface) -> Array:
    """Return sorted genes, shape (gene_count, 4), that express as the network `genome`."""
    weights = encoding.decode_weights(genome, interface)
    rows = [
        (key, BIAS_SOURCE if source is None else source, weight, 1)
        for (key, source), weight in weights.items()
    ]
    return np.array(sorted(rows), np.int32)


def validate_genotype(genes: Array, interface: Interface) -> None:
    """Raise `InputError` unless the stored `genes` are safe for the breeding kernels."""
    targets, sources, weights, _ = genes.astype(np.int64).T
    keys = targets[sources == BIAS_SOURCE]
    output_count = len(interface.behaviours)
    valid_sources = [BIAS_SOURCE, *range(-interface.inputs, 0), *keys]
    requirements = {
        "be sorted by target and source": (np.diff((targets << 32) + sources) > 0).all(),
        "have a node for each output": keys[:output_count].tolist() == list(range(output_count)),
        f"have at most {MAX_NODES:,} nodes": len(keys) <= MAX_NODES,
        f"have at most {MAX_LINKS:,} links": len(genes) - len(keys) <= MAX_LINKS,
        "have a node for each target": np.isin(targets, keys).all(),
        "have a node or an input for each source": np.isin(sources, valid_sources).all(),
        f"have weights within ±{MAX_WEIGHT}": (np.abs(weights) <= MAX_WEIGHT * WEIGHT_SCALE).all(),
    }
    for requirement, is_met in requirements.items():
        if not is_met:
            raise InputError(f"the genes of a genotype must {requirement}.")
