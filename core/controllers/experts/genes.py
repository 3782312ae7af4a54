"""The layout of the experts' genome: the deciders, then each expert's hidden and output neurons.

    A neuron's gene:
    byte  0       1    2    3 onwards
          shape | θ1 | θ2 | weights

The activity has one level per neuron in the same order, then one per expert.
"""

from dataclasses import dataclass
from typing import Literal

from antlab.core.base.architecture import Byte
from antlab.core.base.settings import ValidatedModel
from antlab.core.jit.arrays import Array

SHAPE, THETA1, THETA2, WEIGHTS = range(4)
BELOW, ABOVE, BETWEEN = range(3)
SHAPES = ("below", "above", "between", "half")
MODULAR, THRESHOLD, SIGMOID = range(3)
ACTIVATIONS = ("modular", "threshold", "sigmoid")
"""The values of the setting `neuron`, indexed by `MODULAR`, `THRESHOLD` and `SIGMOID`."""


class ExpertNeuron(ValidatedModel):
    """The schema of a neuron in a controller file."""

    shape: Literal["below", "above", "between", "half"]
    thresholds: tuple[Byte, Byte]
    weights: list[Byte]


class Expert(ValidatedModel):
    """The schema of an expert in a controller file."""

    hidden: list[ExpertNeuron]
    outputs: list[ExpertNeuron]


class ExpertsGenome(ValidatedModel):
    """The schema of the experts' `genome` in a controller file."""

    deciders: list[ExpertNeuron]
    experts: list[Expert]


@dataclass(frozen=True)
class ExpertsLayout:
    """The counts and indices of the neurons in a gate and its experts."""

    expert_count: int
    is_tree: bool
    """Whether the deciders form a binary tree in heap order, not the bits of an index."""
    hidden_count: int
    output_count: int

    @property
    def decider_count(self) -> int:
        """The number of neurons in the gate."""
        return self.expert_count - 1 if self.is_tree else self.expert_count.bit_length() - 1

    @property
    def expert_size(self) -> int:
        """The number of neurons in each expert."""
        return self.hidden_count + self.output_count

    @property
    def neuron_count(self) -> int:
        """The total number of neurons, which is also the unit index of expert 0."""
        return self.decider_count + self.expert_count * self.expert_size

    def get_expert_neurons(self, expert: int) -> range:
        """Return the indices of the neurons of `expert`: its hidden neurons, then its outputs."""
        first = self.decider_count + expert * self.expert_size
        return range(first, first + self.expert_size)

    def compute_gate_path(self, expert: int) -> list[tuple[int, bool]]:
        """Return the (decider, must fire) pairs that select `expert`, in evaluation order."""
        if not self.is_tree:
            return [
                (n, bool(expert >> (self.decider_count - 1 - n) & 1))
                for n in range(self.decider_count)
            ]
        node = expert + self.decider_count
        steps = []
        while node:
            steps.append(((node - 1) // 2, node % 2 == 0))
            node = (node - 1) // 2
        return steps[::-1]

    def find_selected_expert(self, activity: Array) -> int:
        """Return the index of the expert that the gate selected, from one timestep's `activity`."""
        return int(activity[self.neuron_count :].argmax())
