"""Keyed random streams, and a logarithm, that give the same results on every machine.

A stream is a SplitMix64 generator seeded with a 64-bit key. Keys are derived from the seed, a
`Purpose` and indices such as the generation, so no result depends on the order of execution.
"""

from enum import IntEnum
from statistics import NormalDist
from typing import Any

import numpy as np
from numba import types

from antlab.core.jit.arrays import Array, Ints
from antlab.core.jit.compile import inline, kernel, to_int64
from antlab.core.jit.intrinsics import add_wrapping, llvm_intrinsic, multiply_wrapping
from antlab.core.jit.numba_internals import emit_stack_variable

Stream = Any
"""A pointer to a generator's state, which is on the stack of the kernel that opened it."""

GOLDEN_GAMMA = -0x61C8864680B583EB
"""SplitMix64's increment, 2⁶⁴ divided by the golden ratio, as a signed integer."""
DRAW_RANGE = 1 << 32
"""The exclusive upper bound of `draw_uint32`, and so the encoding of probability 1."""
QUANTILE_COUNT = 4096
LN2 = 0.6931471805599453


class Purpose(IntEnum):
    """The use of a stream, which is part of its key. Changing a value would change stored runs."""

    TRAINING = 1
    VALIDATION = 2
    TEST = 3
    INSPECTION = 4
    BOARD_CHOICE = 5
    BREEDING = 6
    SLIP = 7
    SENSOR_NOISE = 8
    FAILED_MOVE = 9
    BEHAVIOUR_ORDER = 10
    ANALYSIS = 11
    USER_TASK = 12
    USER_MUTATION = 13
    USER_CROSSOVER = 14


@inline
def mix_bits(value: int) -> int:
    """Return SplitMix64's 64-bit hash of `value`."""
    bits = np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return to_int64(bits ^ (bits >> np.uint64(31)))


@inline
def derive_key(key: int, index: int) -> int:
    """Return the child key number `index` of `key`. For kernels; Python uses `make_key`."""
    return mix_bits(
        add_wrapping(
            mix_bits(add_wrapping(to_int64(key), GOLDEN_GAMMA)),
            multiply_wrapping(to_int64(index), GOLDEN_GAMMA),
        )
    )


@kernel
def _derive_key_from_python(key: int, index: int) -> int:
    return derive_key(key, index)


def make_key(seed: int, *indices: int) -> int:
    """Return the key that results from applying `derive_key` to `seed` with each of `indices`."""
    for index in indices:
        seed = _derive_key_from_python(seed, int(index))
    return seed


@llvm_intrinsic
def open_stream(typing_context: Any, key: Any) -> Any:
    """Return a new `Stream` seeded with `key`. Only kernels can call this."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit_stack_variable(builder, values[0])

    return types.CPointer(types.int64)(types.int64), emit


@inline
def draw_uint32(stream: Stream) -> int:
    """Return a uniform random integer from 0 to 2³² − 1."""
    stream[0] = add_wrapping(stream[0], GOLDEN_GAMMA)
    return (mix_bits(stream[0]) >> 32) & (DRAW_RANGE - 1)


@inline
def draw_integer(stream: Stream, limit: int) -> int:
    """Return a uniform random integer from 0 to `limit` − 1. `limit` is at most 2³¹."""
    return (draw_uint32(stream) * limit) >> 32


@inline
def draw_permutation(stream: Stream, permutation: Ints) -> None:
    """Fill `permutation` with its own indices in a uniformly random order, using one draw each."""
    for index in range(len(permutation)):
        swap_index = draw_integer(stream, index + 1)
        permutation[index] = permutation[swap_index]
        permutation[swap_index] = index


@inline
def draw_between(stream: Stream, low: int, high: int) -> int:
    """Return a uniform random integer from `low` to `high`, inclusive."""
    return low + draw_integer(stream, high - low + 1)


@inline
def draw_bernoulli(stream: Stream, encoded_probability: int) -> bool:
    """Return True with `encoded_probability`, a result of `encode_probability`."""
    return draw_uint32(stream) < encoded_probability


def encode_probability(probability: float) -> int:
    """Return `probability`, from 0 to 1, as the integer threshold that `draw_bernoulli` takes."""
    return round(probability * DRAW_RANGE)


def make_normal_table(deviation: float) -> Array:
    """Return `QUANTILE_COUNT` rounded quantiles of a normal distribution, as int16.

    The mean is 0 and the standard deviation `deviation`. Index the table at random to sample it.
    """
    quantile = NormalDist().inv_cdf
    values = [
        round(deviation * quantile((i + 0.5) / QUANTILE_COUNT)) for i in range(QUANTILE_COUNT)
    ]
    return np.array(values, np.int16)


@kernel
def compute_log(value: float) -> float:
    """Return the natural logarithm of the positive `value`, identically on every machine.

    It uses only + − × ÷, because C libraries round `log` differently.
    """
    bits = np.float64(value).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # leaves a mantissa within √2 of 1
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (mantissa - 1) / (mantissa + 1)
    series = 0.0
    for denominator in range(19, 0, -2):
        series = series * (ratio * ratio) + 1 / denominator
    return float(exponent * LN2 + 2 * ratio * series)


def compute_geometric_scale(probability: float) -> float:
    """Return the `scale` of `draw_geometric` for trials that succeed with `probability`."""
    if probability >= 1:
        return 0.0
    return 1 / compute_log(1.0 - probability) if probability > 1e-15 else -1e30


@inline
def draw_geometric(stream: Stream, scale: float) -> int:
    """Return the number of failed trials before the next success, at most 10¹⁵.

    `scale` is the result of `compute_geometric_scale`.
    """
    return int(min(compute_log((draw_uint32(stream) + 0.5) / DRAW_RANGE) * scale, 1e15))


@kernel
def _fill_random(key: int, values: Array) -> None:
    """Fill `values` with `draw_uint32` from the stream for `key`."""
    stream = open_stream(key)
    for index in range(len(values)):
        values[index] = draw_uint32(stream)


class KeyedGenerator:
    """A random generator for Python code. NumPy's streams may change between its versions."""

    def __init__(self, key: int) -> None:
        self._key = key
        self._key_count = 0

    def next_key(self) -> int:
        """Return the next child key of this generator's key."""
        self._key_count += 1
        return make_key(self._key, self._key_count)

    def draw_integers(self, limit: int | Array, shape: int | tuple[int, ...]) -> Array:
        """Return an int64 array of `shape` with uniform values from 0 to `limit` − 1.

        `limit` is at most 2³¹, and may be an array that broadcasts to `shape`.
        """
        values = np.empty(shape, np.int64)
        _fill_random(self.next_key(), values.reshape(-1))
        return values * limit >> 32
