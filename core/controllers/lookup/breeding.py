"""The lookup table's genetic operators, which work on single bits."""

from antlab.core.jit.arrays import Bytes
from antlab.core.jit.compile import kernel
from antlab.core.jit.random import (
    compute_geometric_scale,
    draw_geometric,
    draw_integer,
    open_stream,
)
from antlab.core.jit.structs import Struct
from antlab.core.searches.variation import (
    Operators,
    copy_tail,
)


class LookupOperatorState(Struct):
    """A table's size, and the scale of the geometric gaps between its mutated bits."""

    bit_count: int
    gap_scale: float


@kernel
def create_genome(state: LookupOperatorState, genome: Bytes, key: int) -> None:
    """Overwrite `genome` with random bits, seeded by `key`. Padding bits are zero."""
    stream = open_stream(key)
    for index in range(len(genome)):
        genome[index] = draw_integer(stream, 1 << min(state.bit_count - 8 * index, 8))


@kernel
def cross_genomes(state: LookupOperatorState, child: Bytes, mate: Bytes, key: int) -> None:
    """Copy the bits of `mate` into `child` from a random bit index on, seeded by `key`."""
    byte, bit = divmod(draw_integer(open_stream(key), state.bit_count), 8)
    child_mask = (1 << bit) - 1
    child[byte] = child[byte] & child_mask | mate[byte] & ~child_mask
    copy_tail(child, mate, byte + 1)


@kernel
def mutate_genome(state: LookupOperatorState, genome: Bytes, key: int) -> None:
    """Flip each bit of `genome` in place at the mutation rate, seeded by `key`."""
    stream = open_stream(key)
    index = draw_geometric(stream, state.gap_scale)
    while index < state.bit_count:
        genome[index >> 3] ^= 1 << (index & 7)
        index += 1 + draw_geometric(stream, state.gap_scale)


def build_operators(bit_count: int, mutation_rate: float) -> Operators:
    """Return the operators for `bit_count` bits, each redrawn with probability `mutation_rate`."""
    # Redrawing a bit changes it with probability 1/2, so flip at half of the rate.
    state = LookupOperatorState(bit_count, compute_geometric_scale(mutation_rate / 2))
    return Operators.of(create_genome, cross_genomes, mutate_genome, state)
