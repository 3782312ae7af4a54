"""The state machine's genetic operators.

An entry's parameters are its next state, then either its action or one flag per behaviour.
"""

from antlab.core.base.interface import Interface
from antlab.core.jit.arrays import Bytes, copy_array, fill_array
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.random import (
    Stream,
    compute_geometric_scale,
    draw_geometric,
    draw_integer,
    open_stream,
)
from antlab.core.jit.structs import Struct
from antlab.core.searches.variation import Operators


class MachineOperatorState(Struct):
    """A machine's dimensions, and the scale of the geometric gaps between mutated parameters."""

    state_count: int
    entry_size: int
    action_count: int
    """The number of mutually exclusive actions, or 0 if behaviours are independent."""
    parameters_per_entry: int
    gap_scale: float


@inline
def _draw_parameter(
    layout: MachineOperatorState, genome: Bytes, index: int, stream: Stream
) -> None:
    """Write a uniformly random value for the parameter at `index`, counted over all entries."""
    entry, parameter = divmod(index, layout.parameters_per_entry)
    offset = entry * layout.entry_size
    if parameter == 0:
        genome[offset] = draw_integer(stream, layout.state_count)
    elif layout.action_count:
        genome[offset + 1] = draw_integer(stream, layout.action_count)
    else:
        byte, bit = divmod(parameter - 1, 8)
        genome[offset + 1 + byte] ^= draw_integer(stream, 2) << bit


@kernel
def create_genome(layout: MachineOperatorState, genome: Bytes, key: int) -> None:
    """Overwrite `genome` with random entries, seeded by `key`."""
    stream = open_stream(key)
    fill_array(genome, 0)
    for index in range(len(genome) // layout.entry_size * layout.parameters_per_entry):
        _draw_parameter(layout, genome, index, stream)


@kernel
def cross_genomes(layout: MachineOperatorState, child: Bytes, mate: Bytes, key: int) -> None:
    """Copy each reading's entries from `mate` into `child` with probability 1/2.

    A reading's entries for all states stay together. `key` seeds the random stream.
    """
    stream = open_stream(key)
    row_size = layout.state_count * layout.entry_size
    for offset in range(0, len(child), row_size):
        if draw_integer(stream, 2):
            copy_array(mate[offset : offset + row_size], child[offset : offset + row_size])


@kernel
def mutate_genome(layout: MachineOperatorState, genome: Bytes, key: int) -> None:
    """Redraw each parameter of `genome` in place at the mutation rate, seeded by `key`."""
    stream = open_stream(key)
    index = draw_geometric(stream, layout.gap_scale)
    while index < len(genome) // layout.entry_size * layout.parameters_per_entry:
        _draw_parameter(layout, genome, index, stream)
        index += 1 + draw_geometric(stream, layout.gap_scale)


def build_operators(interface: Interface, entry_size: int, mutation_rate: float) -> Operators:
    """Return the operators for entries of `entry_size` bytes. `mutation_rate` is per parameter."""
    layout = MachineOperatorState(
        state_count=1 << interface.memory_bits,
        entry_size=entry_size,
        action_count=interface.action_count,
        parameters_per_entry=1 + (1 if interface.action_count else interface.task_behaviour_count),
        gap_scale=compute_geometric_scale(mutation_rate),
    )
    return Operators.of(create_genome, cross_genomes, mutate_genome, layout)
