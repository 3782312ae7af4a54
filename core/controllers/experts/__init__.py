"""Emergent Task Decomposition Networks: a gate of decider neurons selects one expert network.

From Thangavelautham and D'Eleuterio, "A Neuroevolutionary Approach to Emergent Task
Decomposition". `genes` defines the genome's layout under the `settings`, and `network` computes
answers, in which only the selected expert takes part. `explanation`, `rendering` and `card` present
the resulting activity, and `robot_code` exports a genome for a real robot.
"""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from antlab.core.base.architecture import Kernels, RobotCode
from antlab.core.base.capabilities import HasExperts
from antlab.core.base.card import Card
from antlab.core.base.network import Buffers
from antlab.core.base.settings import check_length
from antlab.core.base.units import IDLE, NetworkSnapshot, Unit
from antlab.core.controllers.experts import card, explanation, network, rendering, robot_code
from antlab.core.controllers.experts.genes import (
    ABOVE,
    SHAPES,
    WEIGHTS,
    ExpertNeuron,
    ExpertsGenome,
    ExpertsLayout,
)
from antlab.core.controllers.experts.settings import ExpertSettings, OneNetworkSettings
from antlab.core.drawing.sketch import LegendEntry, Sketch
from antlab.core.drawing.theme import Theme
from antlab.core.errors import InputError, prefix_errors
from antlab.core.jit.arrays import Array, Bytes
from antlab.core.jit.structs import Struct
from antlab.core.searches.esp import Esp
from antlab.core.searches.flat import FlatArchitecture
from antlab.core.searches.genetic import GeneticAlgorithm
from antlab.core.searches.variation import (
    WEIGHT_PARAMETER,
    Parameter,
    sensor_weight,
    threshold,
)


class Experts(FlatArchitecture[OneNetworkSettings], HasExperts):
    """The `experts` architecture: networks behind a gate, evolved by the genetic algorithm."""

    kind = "experts"
    title = "Experts"
    about = (
        "Purple deciders read the sensors and pick one expert, a small network that answers "
        "alone. In it, amber neurons fire and blue ones are silent. Green lines push a neuron's "
        "level up, and red ones down."
    )
    Settings: ClassVar[type[OneNetworkSettings]] = ExpertSettings
    search: ClassVar[Any] = GeneticAlgorithm
    kernels = Kernels(network.develop_genome, network.compute_answers, network.write_activity)

    @cached_property
    def layout(self) -> ExpertsLayout:
        """The counts and indices of this architecture's neurons."""
        return ExpertsLayout(
            expert_count=getattr(self.settings, "experts", 1),
            is_tree=getattr(self.settings, "gate", "") == "bdt",
            hidden_count=self.settings.hidden,
            output_count=len(self.interface.behaviours),
        )

    @property
    def activity_size(self) -> int:
        """The length of the activity: one level per neuron, then one per expert."""
        return self.layout.neuron_count + self.layout.expert_count

    def parameters(self) -> list[list[Parameter]]:
        """Return each neuron's parameter distributions: a shape, two thresholds and the weights.

        An output neuron has two weights per hidden neuron: for when it is silent and when it fires.
        """
        head = [Parameter(0, 3), *[threshold(self.settings)] * 2]
        hidden_count = self.settings.hidden
        input_neuron = head + [sensor_weight(self.settings)] * self.interface.inputs
        outputs = [head + [WEIGHT_PARAMETER] * 2 * hidden_count] * len(self.interface.behaviours)
        return [input_neuron] * self.layout.decider_count + (
            [input_neuron] * hidden_count + outputs
        ) * self.layout.expert_count

    def parameter_name(self, neuron: int, index: int) -> str:
        """Return the display name of parameter `index` of `neuron`, such as "first threshold"."""
        layout = self.layout
        if index < WEIGHTS:
            return ("shape", "first threshold", "second threshold")[index]
        if (
            neuron < layout.decider_count
            or (neuron - layout.decider_count) % layout.expert_size < layout.hidden_count
        ):
            return f"weight on {self.interface.input_names[index - WEIGHTS]}"
        return f"weight on hidden {(index - WEIGHTS) // 2}"

    def make_state(self, buffers: Buffers) -> Struct:
        """Return a new `ExpertsState` that uses `buffers`."""
        activation = self.settings.neuron
        return network.make_state(
            self.layout, activation, self.neuron_offsets, self.interface, buffers
        )

    def to_json(self, genome: Bytes) -> dict[str, Any]:
        """Return `genome` in controller file form: the deciders, and each expert's neurons."""
        neurons = [self._read_neuron(genome, n) for n in range(self.layout.neuron_count)]
        hidden_count = self.settings.hidden
        groups = (
            [neurons[n] for n in self.layout.get_expert_neurons(expert)]
            for expert in range(self.layout.expert_count)
        )
        experts = [
            {"hidden": group[:hidden_count], "outputs": group[hidden_count:]} for group in groups
        ]
        return {"deciders": neurons[: self.layout.decider_count], "experts": experts}

    def from_json(self, data: Any) -> Bytes:
        """Return the genome for `data`, rejecting lists whose lengths do not match the settings."""
        parsed = ExpertsGenome.parse(data, "genome")
        check_length("genome.experts", parsed.experts, self.layout.expert_count)
        groups = [("genome.deciders", parsed.deciders, self.layout.decider_count)]
        for index, expert in enumerate(parsed.experts):
            name = f"genome.experts[{index}]"
            output_count = len(self.interface.behaviours)
            groups += [(f"{name}.hidden", expert.hidden, self.settings.hidden)]
            groups += [(f"{name}.outputs", expert.outputs, output_count)]
        genome = np.zeros(self.genome_size, np.uint8)
        neuron_indices = iter(range(self.layout.neuron_count))
        for name, neurons, expected_count in groups:
            check_length(name, neurons, expected_count)
            for index, neuron in enumerate(neurons):
                with prefix_errors(f"{name}[{index}]"):
                    self._write_neuron(genome, next(neuron_indices), neuron)
        return genome

    def units(self, genome: Bytes) -> list[Unit]:
        """Return a `Unit` for each decider, then for each expert followed by its neurons."""
        layout = self.layout
        units = [
            Unit(n, f"decider {n}", "decider", gates=True) for n in range(layout.decider_count)
        ]
        for expert in range(layout.expert_count):
            title = f"expert {expert}"
            indices = layout.get_expert_neurons(expert)
            units.append(Unit(layout.neuron_count + expert, title, "expert"))
            units += [
                Unit(indices[n], f"{title} hidden {n}", "hidden")
                for n in range(layout.hidden_count)
            ]
            units += [
                Unit(
                    indices[layout.hidden_count + n],
                    f"{title} output {name}",
                    "output",
                    behaviour=n,
                )
                for n, name in enumerate(self.interface.behaviours)
            ]
        return units

    def gene(self, genome: Bytes, unit: Unit) -> dict[str, Any]:
        """Return the shape, thresholds and weights of `unit`, or {} if it is a whole expert."""
        return {} if unit.role == "expert" else self._read_neuron(genome, unit.number)

    def build_card(self, snapshot: NetworkSnapshot, unit: Unit) -> Card:
        """Return the card of `unit`: for a neuron, its weights and thresholds."""
        gene = self.gene(snapshot.genome, unit)
        return card.build_card(
            self.layout, self.settings.neuron, self.interface, snapshot, unit, gene
        )

    def edited(self, genome: Bytes, unit: Unit, changes: Mapping[str, Any]) -> Bytes:
        """Return a copy of `genome` with `changes` applied to `unit`, which must be a neuron."""
        if unit.role == "expert":
            raise InputError(f"{unit.name} has no parameters. Edit one of its neurons instead.")
        genome = genome.copy()
        self._write_neuron(
            genome, unit.number, ExpertNeuron.parse(self.gene(genome, unit) | dict(changes))
        )
        return genome

    def clamped(self, genome: Bytes, unit: Unit, firing: bool) -> Bytes:
        """Return a copy of `genome` in which `unit` is forced to fire or silenced.

        A forced expert is selected for every reading, and a silenced one requests no behaviour.
        """
        genome = genome.copy()
        if unit.role != "expert":
            self._saturate_neuron(genome, unit.number, firing)
            return genome
        expert = unit.number - self.layout.neuron_count
        if firing:
            for decider, should_fire in self.layout.compute_gate_path(expert):
                self._saturate_neuron(genome, decider, should_fire)
        else:
            for output in self.layout.get_expert_neurons(expert)[self.settings.hidden :]:
                self._saturate_neuron(genome, output, False)
        return genome

    def list_expert_units(self, genome: Bytes) -> list[Unit]:
        """Return the `Unit` of each whole expert."""
        return [unit for unit in self.units(genome) if unit.role == "expert"]

    def explain(self, genome: Bytes, activity: Array) -> list[tuple[str, list[int]]]:
        """Return (sentence, units) pairs on the gate's path and the selected expert's neurons."""
        return explanation.explain_timestep(self.layout, self.interface.behaviours, activity)

    def unit_state(self, genome: Bytes, unit: Unit, activity: Array) -> str:
        """Return a phrase for the state of `unit`, which is "answering" for the selected expert."""
        if unit.role == "expert" and activity[unit.number] != IDLE:
            return "answering"
        return super().unit_state(genome, unit, activity)

    def sketch(self, snapshot: NetworkSnapshot, theme: Theme) -> Sketch:
        """Return a sketch of the gate and a row of experts, above one expert's network."""
        get_gene = partial(self.get_neuron, snapshot.genome)
        return rendering.build_experts_sketch(
            self.layout, self.interface, get_gene, snapshot, theme
        )

    def legend(self, theme: Theme) -> list[LegendEntry]:
        """Return legend entries for neurons and links, and for the gate if there is one."""
        return rendering.build_legend(theme, self.layout.expert_count > 1)

    def robot_code(self, genome: Bytes) -> RobotCode:
        """Return the export data: the unchanged `genome`, and any sigmoid table."""
        return robot_code.build_robot_code(self.layout, self.settings.neuron, genome)

    def _read_neuron(self, genome: Bytes, index: int) -> dict[str, Any]:
        """Return the neuron at `index` of `genome` in controller file form."""
        shape, *values = self.get_neuron(genome, index).tolist()
        return {"shape": SHAPES[shape], "thresholds": values[:2], "weights": values[2:]}

    def _write_neuron(self, genome: Bytes, index: int, neuron: ExpertNeuron) -> None:
        """Write `neuron` into `genome` at neuron `index`, rejecting a wrong weight count."""
        gene = self.get_neuron(genome, index)
        check_length("weights", neuron.weights, len(gene) - WEIGHTS)
        gene[:] = SHAPES.index(neuron.shape), *neuron.thresholds, *neuron.weights

    def _saturate_neuron(self, genome: Bytes, index: int, should_fire: bool) -> None:
        """Overwrite the neuron at `index` so that it always fires if `should_fire`, else never."""
        # These values saturate modular, threshold and sigmoid neurons alike.
        gene = self.get_neuron(genome, index)
        gene[:WEIGHTS] = (ABOVE, 0, 0) if should_fire else (ABOVE, 255, 255)
        gene[WEIGHTS:] = 255 * should_fire


class EspNetwork(Experts):
    """The `esp` architecture: one expert without a gate, with a subpopulation per neuron."""

    kind = "esp"
    title = "One network, by ESP"
    about = (
        "One small network, whose neurons are bred apart. Amber neurons fire and blue ones are "
        "silent. Green lines push a neuron's level up, and red ones down."
    )
    Settings = OneNetworkSettings
    search = Esp
    evolution_defaults = {"mutation": 0.06}
