"""NEAT: feed-forward networks whose topology evolves. They use the task's memory bits.

The `search` keeps *genotypes*, the lists defined in `genes`. It groups them into `species` and
varies them with `breeding`. Each genotype is expressed in the byte format of `encoding`. That is
the controller's *genome*: runs and controller files store it, and `network` computes answers from
it. `differences` compares two genomes, `card` presents one node, and `checkpoints` upgrades stored
search states.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from antlab.core.base.architecture import Architecture, Kernels
from antlab.core.base.card import Card
from antlab.core.base.network import Buffers
from antlab.core.base.settings import ValidatedModel
from antlab.core.base.units import Change, Link, NetworkSnapshot, Unit
from antlab.core.controllers.neat import card, differences, network
from antlab.core.controllers.neat.encoding import (
    GENOME_SIZE,
    KEY,
    LINK_END,
    MAX_LINKS,
    MAX_NODES,
    MAX_WEIGHT,
    SOURCE,
    WEIGHT_SCALE,
    decode_weights,
    encode_genome,
    split_genome,
)
from antlab.core.controllers.neat.search import Neat
from antlab.core.controllers.neat.settings import NeatSettings
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Bytes
from antlab.core.jit.structs import Struct

Weight = Annotated[float, Field(ge=-MAX_WEIGHT, le=MAX_WEIGHT)]


class NeatNode(ValidatedModel):
    """The schema of a node in a controller file."""

    key: int = Field(ge=0, lt=1 << 31)
    bias: Weight
    links: list[tuple[int, Weight]]
    """The incoming links, as (source key, weight)."""


class NeatGenome(ValidatedModel):
    """The schema of a NEAT network's `genome` in a controller file."""

    nodes: list[NeatNode] = Field(max_length=MAX_NODES)


class NeatNetwork(Architecture[NeatSettings]):
    """The `neat` architecture: a feed-forward network of any topology."""

    kind = "neat"
    title = "NEAT network"
    about = (
        "A network that grows links and neurons as it evolves. Amber neurons fire and blue ones "
        "are silent. Green lines push a neuron's level up, and red ones down."
    )
    Settings = NeatSettings
    search = Neat
    kernels = Kernels(network.develop_genome, network.compute_answers, network.write_activity)
    census_names = ("hidden_neurons", "connections")

    @property
    def genome_size(self) -> int:
        """The bytes of a genome, which has capacity for `MAX_NODES` and `MAX_LINKS`."""
        return GENOME_SIZE

    @property
    def activity_size(self) -> int:
        """The length of the activity: one level per possible node row."""
        return MAX_NODES

    def make_state(self, buffers: Buffers) -> Struct:
        """Return a new `NeatState` that uses `buffers`."""
        return network.make_state(self.interface, buffers)

    def to_json(self, genome: Bytes) -> dict[str, Any]:
        """Return `genome` in controller file form: nodes with their links, sources first."""
        nodes: list[dict[str, Any]] = []
        for (key, source), weight in decode_weights(genome, self.interface).items():
            if source is None:
                nodes.append({"key": key, "bias": weight / WEIGHT_SCALE, "links": []})
            else:
                nodes[-1]["links"].append([source, weight / WEIGHT_SCALE])
        return {"nodes": nodes}

    def from_json(self, data: Any) -> Bytes:
        """Return the genome for `data`, dropping the nodes that reach no output.

        Raises:
            InputError: There is a duplicate, a cycle, a missing output, an unknown source, or too
                many links.
        """
        nodes = NeatGenome.parse(data, "genome").nodes
        biases = {node.key: node.bias for node in nodes}
        links = [(source, node.key, weight) for node in nodes for source, weight in node.links]
        for label, keys in (
            ("node", [node.key for node in nodes]),
            ("link", [link[:2] for link in links]),
        ):
            if duplicates := [key for key, count in Counter(keys).items() if count > 1]:
                raise InputError(f"genome.nodes lists the {label} {duplicates[0]} more than once.")
        if missing := set(range(len(self.interface.behaviours))) - set(biases):
            raise InputError(f"genome.nodes lacks the output with the key {min(missing)}.")
        if len(links) > MAX_LINKS:
            raise InputError(
                f"genome.nodes must have at most {MAX_LINKS:,} links; got {len(links):,}."
            )
        for source, target, _ in links:
            if source not in biases and not -self.interface.inputs <= source < 0:
                raise InputError(
                    f"genome.nodes: node {target} has a link from {source}, which is neither a "
                    f"node's key nor an input from {-self.interface.inputs} to -1."
                )
        return encode_genome(biases, links, self.interface)

    def check(self, genomes: Bytes) -> None:
        """Raise `InputError` if `genomes` have the wrong shape, or a link without both nodes."""
        super().check(genomes)
        for index, genome in enumerate(genomes):
            nodes, links = split_genome(genome)
            ends = np.array([0, *nodes[:, LINK_END], MAX_LINKS])
            sources = links[:, SOURCE]
            is_corrupt = len(nodes) != genome.view("<i4")[0] or (np.diff(ends) < 0).any()
            if (
                is_corrupt
                or (sources < 0).any()
                or (sources >= self.interface.inputs + len(nodes)).any()
            ):
                raise InputError(
                    f"genomes[{index}] has a node count, link end or link source out of range."
                )

    def census(self, genomes: Bytes) -> Array:
        """Return the counts of hidden nodes and of links, shape (genome_count, 2)."""
        counts = np.array([[len(part) for part in split_genome(genome)] for genome in genomes])
        return counts - [len(self.interface.behaviours), 0]

    def units(self, genome: Bytes) -> list[Unit]:
        """Return a `Unit` for each node. Its index is its row in `genome`."""
        output_count = len(self.interface.behaviours)
        return [
            Unit(row, differences.format_node_name(key, self.interface), "output", behaviour=key)
            if key < output_count
            else Unit(row, differences.format_node_name(key, self.interface), "hidden")
            for row, key in enumerate(split_genome(genome)[0][:, KEY].tolist())
        ]

    def links(self, genome: Bytes) -> list[Link]:
        """Return the links of `genome`, with weights divided by 3 so that most are within ±1."""
        tables = split_genome(genome)
        input_count = self.interface.inputs
        targets = np.searchsorted(tables[0][:, LINK_END], np.arange(len(tables[1])), side="right")
        return [
            Link(
                ~source if source < input_count else source - input_count,
                target,
                weight / WEIGHT_SCALE / 3,
            )
            for (source, weight), target in zip(tables[1].tolist(), targets.tolist(), strict=True)
        ]

    def changes(self, old: Bytes, new: Bytes) -> list[Change]:
        """Return the changes in weights, links and nodes from genome `old` to genome `new`."""
        return differences.list_changes(self.interface, old, new)

    def undone(self, genome: Bytes, old: Bytes, changes: Iterable[Change]) -> Bytes:
        """Return `genome` with `changes` reverted to `old`. Raise `InputError` for a cycle."""
        return differences.revert_changes(self.interface, genome, old, changes)

    def gene(self, genome: Bytes, unit: Unit) -> dict[str, Any]:
        """Return the `key`, `bias` and `links` of the node `unit`."""
        return dict(self.to_json(genome)["nodes"][unit.number])

    def build_card(self, snapshot: NetworkSnapshot, unit: Unit) -> Card:
        """Return the card of `unit`: its bias and the weights of its incoming links."""
        return card.build_card(self.interface, snapshot, unit, self.gene(snapshot.genome, unit))

    def edited(self, genome: Bytes, unit: Unit, changes: Mapping[str, Any]) -> Bytes:
        """Return `genome` with `changes` applied to the node `unit`, validated by `from_json`."""
        data = self.to_json(genome)
        data["nodes"][unit.number] |= changes
        return self.from_json(data)

    def clamped(self, genome: Bytes, unit: Unit, firing: bool) -> Bytes:
        """Return `genome` with the node `unit` saturated: an extreme bias, and zero weights."""
        links = [[source, 0.0] for source, _ in self.gene(genome, unit)["links"]]
        return self.edited(
            genome, unit, {"bias": MAX_WEIGHT if firing else -MAX_WEIGHT, "links": links}
        )
