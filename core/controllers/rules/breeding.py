"""The rule list's genetic operators.

A rule's parameters are its condition on each sensor, and one flag per behaviour. If behaviours are
mutually exclusive actions, their flags together are one parameter.
"""

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.jit.arrays import Bytes, Ints
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.random import (
    Stream,
    compute_geometric_scale,
    draw_between,
    draw_geometric,
    draw_integer,
    open_stream,
)
from antlab.core.jit.structs import Struct
from antlab.core.searches.variation import Operators, copy_tail

MEAN_CONDITION_COUNT = 2
"""The approximate mean number of sensors that a random rule constrains."""


class RuleOperatorState(Struct):
    """A rule's layout, and the scale of the geometric gaps between mutated parameters."""

    bounds: Ints
    """The offset of each parameter's first flag in a rule, then the rule's size."""
    sensor_count: int
    parameter_count: int
    """The total over all rules."""
    gap_scale: float


@inline
def draw_parameter(state: RuleOperatorState, genome: Bytes, index: int, stream: Stream) -> None:
    """Write random flags for the parameter at `index`, counted over all rules, into `genome`.

    A condition usually allows every state of its sensor, and otherwise a nonempty proper subset. An
    action parameter gets exactly one flag, and a behaviour's flag is 0 or 1.
    """
    bounds = state.bounds
    rule, parameter = divmod(index, len(bounds) - 1)
    flag_count = bounds[parameter + 1] - bounds[parameter]
    flags = -1
    if parameter >= state.sensor_count:
        flags = 1 << draw_integer(stream, flag_count) if flag_count > 1 else draw_integer(stream, 2)
    elif draw_integer(stream, state.sensor_count + 1) < MEAN_CONDITION_COUNT:
        flags = draw_between(stream, 1, (1 << flag_count) - 2)
    for bit in range(flag_count):
        genome[rule * bounds[-1] + bounds[parameter] + bit] = flags >> bit & 1


@kernel
def create_genome(state: RuleOperatorState, genome: Bytes, key: int) -> None:
    """Overwrite `genome` with random rules, seeded by `key`."""
    stream = open_stream(key)
    for index in range(state.parameter_count):
        draw_parameter(state, genome, index, stream)


@kernel
def cross_genomes(state: RuleOperatorState, child: Bytes, mate: Bytes, key: int) -> None:
    """Copy the rules of `mate` into `child` from a random rule on, seeded by `key`."""
    rule_size = state.bounds[-1]
    copy_tail(child, mate, rule_size * draw_integer(open_stream(key), len(child) // rule_size))


@kernel
def mutate_genome(state: RuleOperatorState, genome: Bytes, key: int) -> None:
    """Redraw each parameter of `genome` in place at the mutation rate, seeded by `key`."""
    stream = open_stream(key)
    index = draw_geometric(stream, state.gap_scale)
    while index < state.parameter_count:
        draw_parameter(state, genome, index, stream)
        index += 1 + draw_geometric(stream, state.gap_scale)


def build_operators(interface: Interface, rule_count: int, mutation_rate: float) -> Operators:
    """Return the operators for lists of `rule_count` rules. `mutation_rate` is per parameter."""
    actions = [interface.action_count] if interface.action_count else []
    sizes = [
        *interface.state_counts,
        *actions,
        *[1] * (len(interface.behaviours) - interface.action_count),
    ]
    state = RuleOperatorState(
        bounds=np.cumsum([0, *sizes]),
        sensor_count=len(interface.sensors),
        parameter_count=rule_count * len(sizes),
        gap_scale=compute_geometric_scale(mutation_rate),
    )
    return Operators.of(create_genome, cross_genomes, mutate_genome, state)
