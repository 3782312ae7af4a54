"""Drawing and mutating the parameters of a genome, each of which is one byte.

A mutation either redraws the parameter from its distribution, or *nudges* it: adds a normally
distributed step.
"""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numba import types

from antlab.core.base.architecture import Architecture
from antlab.core.base.settings import ControllerSettings, EvolutionSettings, setting
from antlab.core.jit.arrays import Array, Bytes, Ints, scratch
from antlab.core.jit.compile import inline
from antlab.core.jit.intrinsics import select_branchless
from antlab.core.jit.random import (
    DRAW_RANGE,
    QUANTILE_COUNT,
    Stream,
    compute_geometric_scale,
    draw_integer,
    draw_uint32,
    encode_probability,
    make_key,
    make_normal_table,
)
from antlab.core.jit.structs import BoundKernel, KernelSignature, Struct

GENOME_TYPE = types.uint8[::1]
MUTATE_SIGNATURE = KernelSignature(types.none, GENOME_TYPE, types.int64)
"""`create(state, genome, key)` and `mutate(state, genome, key)` modify `genome` in place."""
CROSS_SIGNATURE = KernelSignature(types.none, GENOME_TYPE, GENOME_TYPE, types.int64)
"""`cross(state, child, mate, key)` recombines `child`, a copy of one parent, with `mate`."""

NEUTRAL_VALUE = 128
LOW_COLUMN, COUNT_COLUMN, BIAS_COLUMN, FAVOURED_COLUMN, NORMAL_COLUMN, NUDGE_COLUMN = range(6)
"""The columns of `Variation.distributions`."""


class MutationSettings(EvolutionSettings):
    """The settings of every search that mutates bytes."""

    mutation: float = setting(
        0.012, "Chance that each parameter mutates.", 0, 1, basic=True, label="Mutation rate"
    )


class NudgeSettings(MutationSettings):
    """The settings of searches whose bytes are magnitudes, which a mutation can nudge."""

    nudge: float = setting(
        0.4,
        "Share of weight and threshold mutations that add a step, not a new draw.",
        0,
        1,
        label="Share of nudges",
    )
    nudge_size: float = setting(
        25.0, "Deviation of that step, on the scale 0 to 255.", 1, 255, label="Size of a nudge"
    )

    def find_inactive_keys(self) -> dict[str, str]:
        """Return the inactive settings, including those of nudges if no nudge can occur."""
        inactive = super().find_inactive_keys()
        if not self.mutation:
            inactive |= dict.fromkeys(("nudge", "nudge_size"), "while mutation is 0")
        elif not self.nudge:
            inactive["nudge_size"] = "while nudge is 0"
        return inactive


class NeuronSettings(ControllerSettings):
    """The settings for drawing the weights and thresholds of new neurons."""

    sampling: ClassVar[tuple[str, ...]] = ("neutral_weights", "threshold_spread")

    neutral_weights: float = setting(
        0.0, "Chance that a weight on a sensor is drawn as 128, which has no pull.", 0, 1
    )
    threshold_spread: float = setting(
        16.0, "Deviation of new thresholds about 128; 0 draws them uniformly.", 0, 128
    )


class Parameter(NamedTuple):
    """The distribution of one parameter: by default, uniform from `low` to `high` inclusive."""

    low: int = 0
    high: int = 255
    bias: float = 0.0
    """The probability of `favoured` instead of the uniform draw."""
    favoured: int = NEUTRAL_VALUE
    normal: bool = False
    """Whether to draw from a normal distribution about 128 instead, with `threshold_spread`."""
    nudged: bool = False
    """Whether a mutation may add a step to the value instead of redrawing it."""

    @property
    def max_value(self) -> int:
        """The largest value that a draw or a mutation can give.

        Normal draws and nudges are clipped to the range of a byte, not to `low` and `high`.
        """
        if self.normal or self.nudged:
            return 255
        return max(self.high, self.favoured) if self.bias else self.high


WEIGHT_PARAMETER = Parameter(nudged=True)


def sensor_weight(settings: NeuronSettings) -> Parameter:
    """Return the distribution of an input's weight: 128 with probability `neutral_weights`."""
    return Parameter(bias=settings.neutral_weights, nudged=True)


def threshold(settings: NeuronSettings) -> Parameter:
    """Return the distribution of a threshold: normal, or uniform if `threshold_spread` is 0."""
    return Parameter(normal=settings.threshold_spread > 0, nudged=True)


def make_flag_parameter(probability: float) -> Parameter:
    """Return the distribution of a parameter that is 1 with `probability`, and otherwise 0."""
    return Parameter(0, 0, bias=probability, favoured=1)


class Variation(Struct):
    """The parameter distributions and mutation rates, in the form that kernels use."""

    distributions: Ints
    """A row for each `Parameter`. Probabilities are encoded by `encode_probability`.

        column   0     1             2      3          4        5                   6 .. 7
                 low   value count   bias   favoured   normal   nudge probability   padding
    """
    geometric_scale: float
    """The `scale` of `draw_geometric` for the mutation rate."""
    normal_tables: Array
    """Shape (2, QUANTILE_COUNT): the results of `make_normal_table` for thresholds and nudges."""


def make_variation(
    distributions: Sequence[Parameter], neuron_settings: NeuronSettings, evolution: NudgeSettings
) -> Variation:
    """Return the kernels' form of `distributions`, which they refer to by index."""
    table = scratch((len(distributions), 8))
    for row, (low, high, bias, favoured, normal, nudged) in zip(table, distributions, strict=True):
        row[: NUDGE_COLUMN + 1] = (
            low,
            high - low + 1,
            encode_probability(bias),
            favoured,
            normal,
            nudged * encode_probability(evolution.nudge),
        )
    normal_tables = np.stack(
        [
            make_normal_table(neuron_settings.threshold_spread),
            make_normal_table(evolution.nudge_size),
        ]
    )
    return Variation(table, compute_geometric_scale(evolution.mutation), normal_tables)


@inline
def draw_parameter(variation: Variation, distribution_index: int, stream: Stream) -> int:
    """Return a random byte from row `distribution_index` of `variation.distributions`."""
    row = variation.distributions[distribution_index]
    bias_draw = draw_uint32(stream)
    value_draw = draw_uint32(stream)
    uniform = select_branchless(
        bias_draw < row[BIAS_COLUMN],
        row[FAVOURED_COLUMN],
        row[LOW_COLUMN] + (value_draw * row[COUNT_COLUMN] >> 32),
    )
    normal = (
        NEUTRAL_VALUE + variation.normal_tables[0, value_draw // (DRAW_RANGE // QUANTILE_COUNT)]
    )
    return select_branchless(row[NORMAL_COLUMN] != 0, min(max(normal, 0), 255), uniform)


@inline
def mutate_parameter(
    variation: Variation, distribution_index: int, value: int, stream: Stream
) -> int:
    """Return the byte `value` after one mutation: nudged, or redrawn from its distribution."""
    nudged = min(
        max(value + variation.normal_tables[1, draw_integer(stream, QUANTILE_COUNT)], 0), 255
    )
    should_nudge = draw_uint32(stream) < variation.distributions[distribution_index, NUDGE_COLUMN]
    return select_branchless(
        should_nudge, nudged, draw_parameter(variation, distribution_index, stream)
    )


@inline
def copy_tail(child: Bytes, mate: Bytes, start: int) -> None:
    """Copy `mate[start:]` into `child[start:]`, for one-point crossover of genomes or genes."""
    child_tail, mate_tail = child[start:], mate[start:]
    for index in range(len(child_tail)):
        child_tail[index] = mate_tail[index]


class Operators(Struct):
    """The bound kernels that create, cross and mutate an architecture's genomes."""

    create: BoundKernel
    cross: BoundKernel
    mutate: BoundKernel

    @classmethod
    def of(cls, create: Any, cross: Any, mutate: Any, state: Struct) -> Operators:
        """Return the three kernels bound to `state`. Each modifies a genome in place.

        They are `create(state, genome, key)`, `cross(state, child, mate, key)`, where `child` is a
        copy of the first parent, and `mutate(state, genome, key)`. `key` seeds a random stream.
        """
        return cls(
            MUTATE_SIGNATURE.bind(create, state),
            CROSS_SIGNATURE.bind(cross, state),
            MUTATE_SIGNATURE.bind(mutate, state),
        )


class Breedable[Section: ControllerSettings](Architecture[Section]):
    """An architecture that provides `operators`, so that `GeneticAlgorithm` can evolve it."""

    @abstractmethod
    def operators(self, evolution: EvolutionSettings) -> Operators:
        """Return operators for the `evolution` settings, with working memory for one thread."""

    def make_mutants(self, genome: Bytes, probability: float, count: int, key: int) -> Bytes:
        """Return `count` copies of `genome`, each parameter redrawn with `probability`.

        The shape is (count, genome_size). `key` seeds the random streams.
        """
        mutate = self.operators(NudgeSettings(mutation=probability, nudge=0)).mutate
        mutants = np.tile(genome, (count, 1))
        for index, mutant in enumerate(mutants):
            mutate(mutant, make_key(key, index))
        return mutants
