"""NEAT's genetic operators: creation, crossover and mutation of one genotype at a time.

`genes` is an int32 array of shape (capacity, 4), as defined in the module `genes`. A function that
can add or remove genes takes `gene_count`, the number of rows in use, and returns the new count.
"""

from typing import Any

import numpy as np

from antlab.core.base.architecture import Architecture
from antlab.core.base.search import NO_PARENT
from antlab.core.controllers.neat import genes as g
from antlab.core.controllers.neat.encoding import MAX_LINKS, MAX_NODES, MAX_WEIGHT, WEIGHT_SCALE
from antlab.core.controllers.neat.genes import (
    BIAS_SOURCE,
    ENABLED,
    SOURCE,
    TARGET,
    WEIGHT,
    Genotypes,
    GraphWalk,
)
from antlab.core.controllers.neat.settings import NeatEvolutionSettings
from antlab.core.jit.arrays import Array, Ints, copy_array
from antlab.core.jit.compile import inline, kernel, to_int64
from antlab.core.jit.random import (
    QUANTILE_COUNT,
    Stream,
    compute_geometric_scale,
    derive_key,
    draw_bernoulli,
    draw_geometric,
    draw_integer,
    encode_probability,
    make_normal_table,
    open_stream,
)
from antlab.core.jit.structs import Struct

# The paper's probabilities.
DISABLE_PROBABILITY = encode_probability(0.75)
REDRAW_PROBABILITY = encode_probability(0.1)
"""The probability that a mutated weight is redrawn instead of perturbed."""
MAX_LINK_ATTEMPTS = 20
PLACEHOLDER_KEY = (1 << 31) - 1
"""A new node's key until `assign_node_keys` runs. Like its final key, it sorts last."""
NO_SPLIT = BIAS_SOURCE  # this is no link's marking
NO_GENE = -1
FITTER, MATE, SKIP_MUTATION = range(3)  # the columns of `NeatOperatorState.matings`


class MutationRates(Struct):
    """Mutation settings: `encode_probability` values, and weights times `WEIGHT_SCALE`."""

    initial_link: int
    """The probability of each link from an input to an output in an initial genotype."""
    weight_gap_scale: float
    weight_step: int
    add_link: int
    remove_link: int
    add_node: int
    remove_node: int
    normal_quantiles: Array


def build_mutation_rates(
    settings: NeatEvolutionSettings, architecture: Architecture[Any]
) -> MutationRates:
    """Return `settings` and the architecture's `first_links` in the kernels' integer form."""
    input_count, output_count = (
        architecture.interface.inputs,
        len(architecture.interface.behaviours),
    )
    links_per_output = min(
        architecture.settings.first_links, input_count, MAX_LINKS // output_count
    )
    return MutationRates(
        initial_link=encode_probability(links_per_output / input_count),
        weight_gap_scale=compute_geometric_scale(settings.weight_mutation),
        weight_step=round(settings.weight_step * WEIGHT_SCALE),
        add_link=encode_probability(settings.add_link),
        remove_link=encode_probability(settings.remove_link),
        add_node=encode_probability(settings.add_node),
        remove_node=encode_probability(settings.remove_node),
        normal_quantiles=make_normal_table(WEIGHT_SCALE),
    )


class NeatOperatorState(Struct):
    """One thread's state for breeding a generation. Only `walk` is private to the thread."""

    parents: Genotypes
    children: Genotypes
    matings: Ints
    """Shape (population, 3): each child's fitter parent, other parent, and whether mutation is
    skipped. Either parent may be `NO_PARENT`.
    """
    splits: Ints
    """Shape (population,): the marking of the link that each child split, or `NO_SPLIT`."""
    networks: Array
    """Shape (population, GENOME_SIZE / 4), int32: the children's expressed genomes."""
    key: Ints
    """Shape (1,): the generation's random key, from which each child's is derived."""
    input_count: int
    output_count: int
    rates: MutationRates
    walk: GraphWalk


@inline
def draw_weight(rates: MutationRates, stream: Stream) -> int:
    """Return a standard normal random value, multiplied by `WEIGHT_SCALE`."""
    return to_int64(rates.normal_quantiles[draw_integer(stream, QUANTILE_COUNT)])


@kernel
def insert_gene(genes: Array, gene_count: int, target: int, source: int, weight: int) -> int:
    """Insert an enabled gene into `genes` in sorted order, and return the new gene count."""
    index = gene_count
    while index and g.get_marking(genes, index - 1) > g.pack_marking(target, source):
        for column in range(4):
            genes[index, column] = genes[index - 1, column]
        index -= 1
    genes[index, TARGET] = target
    genes[index, SOURCE] = source
    genes[index, WEIGHT] = weight
    genes[index, ENABLED] = 1
    return gene_count + 1


@kernel
def remove_genes(genes: Array, gene_count: int, link_index: int, node_key: int) -> int:
    """Remove the gene at `link_index` and all genes of node `node_key`; return the new count.

    A node's genes are those whose target or source it is. A value that matches no gene removes
    nothing.
    """
    kept_count = 0
    for index in range(gene_count):
        for column in range(4):
            genes[kept_count, column] = genes[index, column]
        kept_count += (
            index != link_index
            and node_key != genes[index, TARGET]
            and node_key != genes[index, SOURCE]
        )
    return kept_count


@kernel
def create_genotype(state: NeatOperatorState, genes: Array, stream: Stream) -> int:
    """Write a random genotype without hidden nodes into `genes`, and return its gene count."""
    gene_count = to_int64(0)
    rates = state.rates
    for output in range(state.output_count):
        gene_count = insert_gene(
            genes, gene_count, output, to_int64(BIAS_SOURCE), draw_weight(rates, stream)
        )
        for source in range(-state.input_count, 0):
            if draw_bernoulli(stream, rates.initial_link) and gene_count - output <= MAX_LINKS:
                gene_count = insert_gene(
                    genes, gene_count, output, source, draw_weight(rates, stream)
                )
    return gene_count


@kernel
def cross_genotypes(child: Array, mate: Array, stream: Stream) -> None:
    """Cross `child`, a copy of the fitter parent, with `mate` in place.

    A gene that both have takes its weight from either. If either has it disabled, it is disabled
    with probability 0.75. Both arrays hold only the rows in use.
    """
    child_row = mate_row = 0
    while child_row < len(child) and mate_row < len(mate):
        child_marking, mate_marking = g.get_marking(child, child_row), g.get_marking(mate, mate_row)
        if child_marking == mate_marking:
            child[child_row, WEIGHT] += (
                mate[mate_row, WEIGHT] - child[child_row, WEIGHT]
            ) * draw_integer(stream, 2)
            if not (child[child_row, ENABLED] and mate[mate_row, ENABLED]):
                child[child_row, ENABLED] = not draw_bernoulli(stream, DISABLE_PROBABILITY)
        child_row += child_marking <= mate_marking
        mate_row += mate_marking <= child_marking


@kernel
def mutate_weights(rates: MutationRates, genes: Array, stream: Stream) -> None:
    """Perturb or redraw a random subset of the weights in `genes`, within ±`MAX_WEIGHT`."""
    index = draw_geometric(stream, rates.weight_gap_scale)
    while index < len(genes):
        weight = draw_weight(rates, stream)
        if not draw_bernoulli(stream, REDRAW_PROBABILITY):
            weight = genes[index, WEIGHT] + weight * rates.weight_step // WEIGHT_SCALE
        genes[index, WEIGHT] = min(
            max(weight, -MAX_WEIGHT * WEIGHT_SCALE), MAX_WEIGHT * WEIGHT_SCALE
        )
        index += 1 + draw_geometric(stream, rates.weight_gap_scale)


@kernel
def choose_random_link(genes: Array, include_disabled: bool, stream: Stream) -> int:
    """Return the index of a random link in `genes`, never a bias, or `NO_GENE` if there is none."""
    link_count = 0
    for index in range(len(genes)):
        link_count += (genes[index, SOURCE] != BIAS_SOURCE) & (
            (genes[index, ENABLED] != 0) | include_disabled
        )
    remaining = draw_integer(stream, link_count)
    for index in range(len(genes)):
        remaining -= (genes[index, SOURCE] != BIAS_SOURCE) & (
            (genes[index, ENABLED] != 0) | include_disabled
        )
        if remaining < 0:
            return index
    return NO_GENE


@kernel
def add_link(state: NeatOperatorState, genes: Array, gene_count: int, stream: Stream) -> int:
    """Add or re-enable a random link that closes no cycle, and return the new gene count.

    Its source is an input or a hidden node. After `MAX_LINK_ATTEMPTS` failures, nothing changes.
    """
    walk = state.walk
    input_count = state.input_count
    output_count = state.output_count
    for _ in range(MAX_LINK_ATTEMPTS):
        node_count = g.start_walk(walk, genes[:gene_count])
        target = draw_integer(stream, node_count)
        origin = draw_integer(stream, input_count + node_count - output_count) - input_count
        source = origin if origin < 0 else walk.keys[output_count + origin]
        if origin >= 0:
            g.visit_node(walk, genes, output_count + origin, True)
        existing = NO_GENE
        for index in range(walk.starts[target], walk.starts[target + 1]):
            existing = index if genes[index, SOURCE] == source else existing
        if existing != NO_GENE and not genes[existing, ENABLED]:
            genes[existing, ENABLED] = 1
            break
        if (
            existing == NO_GENE
            and walk.rows[target] == g.UNSEEN
            and gene_count - node_count < MAX_LINKS
        ):
            weight = draw_weight(state.rates, stream)
            return insert_gene(genes, gene_count, walk.keys[target], source, weight)
    return gene_count


@kernel
def add_node(state: NeatOperatorState, child: int, gene_count: int, stream: Stream) -> int:
    """Split a random enabled link of `child` with a new node, and return the new gene count.

    The link into the node has weight 1 and the link out of it has the old weight, so that the
    signal changes little. Nothing changes if there is no link, or a limit would be exceeded.
    """
    genes = state.children.genes[child]
    node_count = g.start_walk(state.walk, genes[:gene_count])
    link = choose_random_link(genes[:gene_count], False, stream)
    if link == NO_GENE or node_count == MAX_NODES or gene_count - node_count + 2 > MAX_LINKS:
        return gene_count
    genes[link, ENABLED] = 0
    state.splits[child] = g.get_marking(genes, link)
    source = to_int64(genes[link, SOURCE])
    node = to_int64(PLACEHOLDER_KEY)
    gene_count = insert_gene(
        genes, gene_count, to_int64(genes[link, TARGET]), node, to_int64(genes[link, WEIGHT])
    )
    gene_count = insert_gene(genes, gene_count, node, to_int64(BIAS_SOURCE), to_int64(0))
    return insert_gene(genes, gene_count, node, source, to_int64(WEIGHT_SCALE))


@kernel
def mutate_genotype(state: NeatOperatorState, child: int, gene_count: int, stream: Stream) -> int:
    """Mutate the topology and then the weights of `child`, and return its new gene count."""
    rates = state.rates
    walk = state.walk
    genes = state.children.genes[child]
    if draw_bernoulli(stream, rates.remove_node):
        hidden_count = g.start_walk(walk, genes[:gene_count]) - state.output_count
        if hidden_count:
            key = walk.keys[state.output_count + draw_integer(stream, hidden_count)]
            gene_count = remove_genes(genes, gene_count, to_int64(NO_GENE), key)
    if draw_bernoulli(stream, rates.remove_link):
        gene_count = remove_genes(
            genes,
            gene_count,
            choose_random_link(genes[:gene_count], True, stream),
            to_int64(PLACEHOLDER_KEY),
        )
    if draw_bernoulli(stream, rates.add_node):
        gene_count = add_node(state, child, gene_count, stream)
    if draw_bernoulli(stream, rates.add_link):
        gene_count = add_link(state, genes, gene_count, stream)
    mutate_weights(rates, genes[:gene_count], stream)
    return gene_count


@kernel
def breed_child(state: NeatOperatorState, child: int) -> None:
    """Write the genotype of `child` into `state.children`, following its row of `state.matings`."""
    stream = open_stream(derive_key(state.key[0], child))
    mating = state.matings[child]
    genes = state.children.genes[child]
    state.splits[child] = NO_SPLIT
    if mating[FITTER] == NO_PARENT:
        gene_count = create_genotype(state, genes, stream)
    else:
        gene_count = state.parents.gene_counts[mating[FITTER]]
        copy_array(g.get_genes(state.parents, mating[FITTER]), genes)
        if mating[MATE] != NO_PARENT:
            cross_genotypes(genes[:gene_count], g.get_genes(state.parents, mating[MATE]), stream)
        if not mating[SKIP_MUTATION]:
            gene_count = mutate_genotype(state, child, gene_count, stream)
    state.children.gene_counts[child] = gene_count


def assign_node_keys(children: Genotypes, splits: Ints, next_key: int) -> int:
    """Replace each `PLACEHOLDER_KEY` with a key from `next_key` on; return the next unused key.

    Children that split the same link, according to `splits`, get the same key.
    """
    keys: dict[int, int] = {}
    for child in np.flatnonzero(splits != NO_SPLIT).tolist():
        ends = children.genes[child, : children.gene_counts[child], :WEIGHT]
        ends[ends == PLACEHOLDER_KEY] = keys.setdefault(splits[child], next_key + len(keys))
    return next_key + len(keys)


@kernel
def express_child(state: NeatOperatorState, child: int) -> None:
    """Convert the genotype of `child` to a genome in `state.networks[child]`."""
    genes = g.get_genes(state.children, child)
    g.express_genotype(
        state.walk, genes, state.input_count, state.output_count, state.networks[child]
    )
