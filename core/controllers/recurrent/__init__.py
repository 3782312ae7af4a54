"""A recurrent network of fixed topology, whose hidden state replaces the task's memory bits.

The genome holds the hidden neurons, then the output neurons, with one byte per parameter:

    hidden neuron:  threshold | a weight per input | a weight per hidden neuron's previous output
    output neuron:  threshold | a weight per hidden neuron's new output

`network` computes answers from it, and `card` presents one neuron. It is drawn as the default
graph.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from antlab.core.base.architecture import Byte, Kernels
from antlab.core.base.card import Card
from antlab.core.base.network import Buffers
from antlab.core.base.settings import ValidatedModel, check_length, setting
from antlab.core.base.units import Link, NetworkSnapshot, Unit
from antlab.core.controllers.recurrent import card, network
from antlab.core.errors import prefix_errors
from antlab.core.jit.arrays import Bytes
from antlab.core.jit.simd import LANE_COUNT
from antlab.core.jit.structs import Struct
from antlab.core.searches.esp import HierarchicalEsp
from antlab.core.searches.flat import FlatArchitecture
from antlab.core.searches.genetic import GeneticAlgorithm
from antlab.core.searches.variation import (
    NEUTRAL_VALUE,
    WEIGHT_PARAMETER,
    NeuronSettings,
    Parameter,
    sensor_weight,
    threshold,
)


class RecurrentSettings(NeuronSettings):
    """The `[controller]` section of `recurrent` and `h-esp`."""

    shaping = ("hidden",)

    hidden: int = setting(
        9,
        "Hidden neurons, each connected to all of them.",
        1,
        LANE_COUNT,
        basic=True,
        label="Hidden neurons",
    )


class RecurrentNeuron(ValidatedModel):
    """The schema of a neuron in a controller file."""

    threshold: Byte
    weights: list[Byte]


class RecurrentGenome(ValidatedModel):
    """The schema of a recurrent network's `genome` in a controller file."""

    hidden: list[RecurrentNeuron]
    outputs: list[RecurrentNeuron]


class Recurrent(FlatArchitecture[RecurrentSettings]):
    """The `recurrent` architecture, evolved by the genetic algorithm."""

    kind = "recurrent"
    title = "Recurrent network"
    about = (
        "Its hidden neurons read the sensors and each other, so it remembers. Amber neurons "
        "fire and blue ones are silent. Green lines push a neuron's level up, and red ones "
        "down."
    )
    Settings = RecurrentSettings
    search: ClassVar[Any] = GeneticAlgorithm
    kernels = Kernels(network.develop_genome, network.compute_answers, network.write_activity)

    @property
    def output_count(self) -> int:
        """The number of output neurons: one per behaviour, excluding those for memory bits."""
        return self.interface.task_behaviour_count

    @property
    def activity_size(self) -> int:
        """The length of the activity: one level per hidden neuron, then one per output."""
        return self.settings.hidden + self.output_count

    @property
    def memory_size(self) -> int:
        """The number of values kept between timesteps: one output per hidden neuron."""
        return self.settings.hidden

    def parameters(self) -> list[list[Parameter]]:
        """Return each neuron's parameter distributions: its threshold, then its weights."""
        head = [threshold(self.settings)]
        hidden_weights = [WEIGHT_PARAMETER] * self.settings.hidden
        input_weights = [sensor_weight(self.settings)] * self.interface.inputs
        return [head + input_weights + hidden_weights] * self.settings.hidden + [
            head + hidden_weights
        ] * self.output_count

    def parameter_name(self, neuron: int, index: int) -> str:
        """Return the display name of parameter `index` of `neuron`, such as "threshold"."""
        hidden_names = [f"hidden {n}" for n in range(self.settings.hidden)]
        sources = (
            self.interface.input_names + hidden_names
            if neuron < len(hidden_names)
            else hidden_names
        )
        return f"weight on {sources[index - 1]}" if index else "threshold"

    def make_state(self, buffers: Buffers) -> Struct:
        """Return a new `RecurrentState` that uses `buffers`."""
        hidden_count = self.settings.hidden
        return network.make_state(
            hidden_count, self.output_count, self.neuron_offsets, self.interface, buffers
        )

    def to_json(self, genome: Bytes) -> dict[str, Any]:
        """Return `genome` in controller file form: the lists `hidden` and `outputs`."""
        genes = [self.gene(genome, unit) for unit in self.units(genome)]
        hidden_count = self.settings.hidden
        return {"hidden": genes[:hidden_count], "outputs": genes[hidden_count:]}

    def from_json(self, data: Any) -> Bytes:
        """Return the genome for `data`, rejecting lists whose lengths do not match the settings."""
        parsed = RecurrentGenome.parse(data, "genome")
        genome = np.zeros(self.genome_size, np.uint8)
        check_length("genome.hidden", parsed.hidden, self.settings.hidden)
        check_length("genome.outputs", parsed.outputs, self.output_count)
        for unit, neuron in zip(self.units(genome), parsed.hidden + parsed.outputs, strict=True):
            with prefix_errors(unit.name):
                genome = self.edited(genome, unit, neuron.model_dump())
        return genome

    def units(self, genome: Bytes) -> list[Unit]:
        """Return a `Unit` for each hidden neuron, then for each output."""
        hidden_count = self.settings.hidden
        names = self.interface.behaviours[: self.output_count]
        return [Unit(n, f"hidden {n}", "hidden") for n in range(hidden_count)] + [
            Unit(hidden_count + n, f"output {name}", "output", behaviour=n)
            for n, name in enumerate(names)
        ]

    def links(self, genome: Bytes) -> list[Link]:
        """Return a `Link` for every weight in `genome`, scaled to the range −1 to 1."""
        hidden = range(self.settings.hidden)
        links = []
        for unit in self.units(genome):
            inputs = range(self.interface.inputs if unit.role == "hidden" else 0)
            pairs = zip(
                [*(~n for n in inputs), *hidden], self.gene(genome, unit)["weights"], strict=True
            )
            links += [
                Link(source, unit.number, weight / NEUTRAL_VALUE - 1) for source, weight in pairs
            ]
        return links

    def gene(self, genome: Bytes, unit: Unit) -> dict[str, Any]:
        """Return the `threshold` and `weights` of `unit`."""
        threshold_value, *weights = self.get_neuron(genome, unit.number).tolist()
        return {"threshold": threshold_value, "weights": weights}

    def build_card(self, snapshot: NetworkSnapshot, unit: Unit) -> Card:
        """Return the card of `unit`: its weights and its threshold."""
        gene = self.gene(snapshot.genome, unit)
        return card.build_card(self.interface, self.settings.hidden, snapshot, unit, gene)

    def edited(self, genome: Bytes, unit: Unit, changes: Mapping[str, Any]) -> Bytes:
        """Return a copy of `genome` with `changes` applied to the parameters of `unit`."""
        neuron = RecurrentNeuron.parse(self.gene(genome, unit) | dict(changes))
        genome = genome.copy()
        gene = self.get_neuron(genome, unit.number)
        check_length("weights", neuron.weights, len(gene) - 1)
        gene[:] = neuron.threshold, *neuron.weights
        return genome

    def clamped(self, genome: Bytes, unit: Unit, firing: bool) -> Bytes:
        """Return a copy of `genome` in which `unit` always fires, or is always silent."""
        input_weights = [255 * firing] * self.interface.inputs if unit.role == "hidden" else []
        weights = input_weights + [NEUTRAL_VALUE] * self.settings.hidden
        return self.edited(genome, unit, {"threshold": 255 * (not firing), "weights": weights})


class HierarchicalEspNetwork(Recurrent):
    """The `h-esp` architecture: the recurrent network, evolved by hierarchical ESP."""

    kind = "h-esp"
    title = "Recurrent network, by H-ESP"
    search = HierarchicalEsp
    evolution_defaults = {"mutation": 0.02, "nudge": 0.9, "stagnation": 300}
