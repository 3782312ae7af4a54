"""Genomes that are a fixed sequence of neurons, each a fixed sequence of one-byte parameters.

| neuron 0: parameter 0, 1, ... | neuron 1: parameter 0, 1, ... | ...
^ neuron_offsets[0]             ^ neuron_offsets[1]
"""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from antlab.core.base.architecture import Byte
from antlab.core.base.settings import EvolutionSettings, ValidatedModel, check_length
from antlab.core.base.units import Change
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Bytes, Ints
from antlab.core.jit.compile import kernel
from antlab.core.jit.random import draw_geometric, draw_integer, open_stream
from antlab.core.jit.structs import Struct
from antlab.core.searches.variation import (
    Breedable,
    NeuronSettings,
    NudgeSettings,
    Operators,
    Parameter,
    Variation,
    copy_tail,
    draw_parameter,
    make_variation,
    mutate_parameter,
)


class FlatOperatorState(Struct):
    """The state of the kernels that create, cross and mutate flat genomes."""

    variation: Variation
    distribution_indices: Bytes
    """For each byte of a genome, its row in `variation.distributions`."""


@kernel
def create_genome(state: FlatOperatorState, genome: Bytes, key: int) -> None:
    """Fill `genome` with newly drawn parameters, from the stream for `key`."""
    stream = open_stream(key)
    for index in range(len(genome)):
        genome[index] = draw_parameter(state.variation, state.distribution_indices[index], stream)


@kernel
def cross_genomes(state: FlatOperatorState, child: Bytes, mate: Bytes, key: int) -> None:
    """Overwrite `child` with `mate` from a random index on: one-point crossover."""
    copy_tail(child, mate, draw_integer(open_stream(key), len(child)))


@kernel
def mutate_genome(state: FlatOperatorState, genome: Bytes, key: int) -> None:
    """Mutate each parameter of `genome` in place, independently at the mutation rate."""
    stream = open_stream(key)
    scale = state.variation.geometric_scale
    index = draw_geometric(stream, scale)
    while index < len(genome):
        genome[index] = mutate_parameter(
            state.variation, state.distribution_indices[index], genome[index], stream
        )
        index += 1 + draw_geometric(stream, scale)


class FlatGenome(ValidatedModel):
    """The default schema of the `genome` in a controller file of a `FlatArchitecture`."""

    neurons: list[list[Byte]]


class FlatArchitecture[Section: NeuronSettings](Breedable[Section]):
    """An architecture that lists its `parameters`, and so can be evolved by any shared search."""

    @abstractmethod
    def parameters(self) -> list[list[Parameter]]:
        """Return, for each neuron, the distribution of each of its parameters."""

    @cached_property
    def neuron_offsets(self) -> Ints:
        """The offset of each neuron in a genome, followed by `genome_size`."""
        return np.cumsum([0, *map(len, self.parameters())])

    @property
    def genome_size(self) -> int:
        """The length of a genome: one byte for each parameter."""
        return int(self.neuron_offsets[-1])

    def get_neuron(self, genome: Bytes, index: int) -> Bytes:
        """Return a view of the parameters of neuron `index` in `genome`."""
        return genome[self.neuron_offsets[index] : self.neuron_offsets[index + 1]]

    def to_json(self, genome: Bytes) -> dict[str, Any]:
        """Return `genome` as {"neurons": [...]}, with a list of parameters for each neuron."""
        return {
            "neurons": [neuron.tolist() for neuron in np.split(genome, self.neuron_offsets[1:-1])]
        }

    def from_json(self, data: Any) -> Bytes:
        """Return the genome for `data`, or raise `InputError` if a list has the wrong length."""
        neurons = FlatGenome.parse(data, "genome").neurons
        sizes = np.diff(self.neuron_offsets).tolist()
        check_length("genome.neurons", neurons, len(sizes))
        for index, (neuron, size) in enumerate(zip(neurons, sizes, strict=True)):
            check_length(f"genome.neurons[{index}]", neuron, size)
        return np.concatenate(neurons).astype(np.uint8)

    @cached_property
    def _max_values(self) -> Ints:
        """The `max_value` of each parameter, shape (genome_size,)."""
        return np.array([parameter.max_value for row in self.parameters() for parameter in row])

    def check(self, genomes: Bytes) -> None:
        """Raise `InputError` if `genomes` has the wrong shape, or a value above its `max_value`."""
        super().check(genomes)
        if (is_invalid := genomes > self._max_values).any():
            row, offset = np.argwhere(is_invalid)[0].tolist()
            neuron, name = self._locate_parameter(offset)
            raise InputError(
                f"genome, neuron {neuron}: {name} must be at most {self._max_values[offset]}; "
                f"got {genomes[row, offset]}."
            )

    def parameter_name(self, neuron: int, index: int) -> str:
        """Return the name of parameter `index` of neuron number `neuron`, such as "threshold"."""
        return f"parameter {index}"

    def changes(self, old: Bytes, new: Bytes) -> list[Change]:
        """Return a change for each differing parameter. Neuron n is unit n, if that exists."""
        names = {unit.number: unit.name for unit in self.units(new)}
        changes = []
        for offset in np.flatnonzero(old != new).tolist():
            neuron, parameter = self._locate_parameter(offset)
            change = Change(
                gene=names.get(neuron, f"neuron {neuron}"),
                text=f"its {parameter} went from {old[offset]} to {new[offset]}",
                unit=neuron if neuron in names else None,
                places=(offset,),
            )
            changes.append(change)
        return changes

    def operators(self, evolution: EvolutionSettings) -> Operators:
        """Return operators for one-point crossover, and for mutation according to `parameters`."""
        assert isinstance(evolution, NudgeSettings)
        parameters = [parameter for neuron in self.parameters() for parameter in neuron]
        distributions = list(dict.fromkeys(parameters))
        variation = make_variation(distributions, self.settings, evolution)
        state = FlatOperatorState(
            variation, np.array([distributions.index(item) for item in parameters], np.uint8)
        )
        return Operators.of(create_genome, cross_genomes, mutate_genome, state)

    def _locate_parameter(self, offset: int) -> tuple[int, str]:
        """Return the neuron's index and the parameter's name for byte `offset` of a genome."""
        neuron = int(np.searchsorted(self.neuron_offsets, offset, side="right")) - 1
        return neuron, self.parameter_name(neuron, offset - int(self.neuron_offsets[neuron]))
