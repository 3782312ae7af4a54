"""Random streams, distributions and the portable logarithm."""

import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from antlab.core.jit.random import (
    GOLDEN_GAMMA,
    KeyedGenerator,
    compute_geometric_scale,
    compute_log,
    derive_key,
    draw_geometric,
    draw_uint32,
    make_normal_table,
    open_stream,
)


@given(st.floats(1e-300, 1e300))
def test_portable_logarithm_matches_math_log(value):
    assert compute_log(value) == pytest.approx(math.log(value), rel=1e-14, abs=1e-15)


def test_random_stream_matches_wrapping_64_bit_reference_without_signed_overflow():
    @njit
    def draw_four(key, part):
        stream = open_stream(derive_key(key, part))
        return draw_uint32(stream), draw_uint32(stream), draw_uint32(stream), draw_uint32(stream)

    def mix_bits(bits):
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            bits %= 2**64
            bits = (bits ^ bits >> shift) * factor
        return bits

    for key in (0, -(2**63), 2**63 - 1):
        start = mix_bits(mix_bits(key + GOLDEN_GAMMA) + 5 * GOLDEN_GAMMA)
        assert draw_four(key, 5) == tuple(
            mix_bits(start + index * GOLDEN_GAMMA) >> 32 for index in range(1, 5)
        )
    assert not re.search(r"(add|mul)( nuw)? nsw", draw_four.inspect_llvm(draw_four.signatures[0]))


def test_geometric_draws_have_expected_mean():
    @njit
    def compute_mean_gap(scale):
        stream = open_stream(1)
        return sum([1.0 * draw_geometric(stream, scale) for _ in range(50_000)]) / 50_000

    assert compute_mean_gap(compute_geometric_scale(0.02)) == pytest.approx(49, rel=0.02)
    assert compute_mean_gap(compute_geometric_scale(1)) == 0
    assert compute_mean_gap(compute_geometric_scale(0)) > 1e12


def test_normal_distribution_lookup_table_has_requested_standard_deviation():
    assert make_normal_table(25).std() == pytest.approx(25, rel=0.01)


def test_keyed_generator_draws_uniform_integers():
    assert np.bincount(KeyedGenerator(1).draw_integers(6, 60_000)) == pytest.approx(
        [10_000] * 6, rel=0.04
    )
