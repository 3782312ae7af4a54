"""The cache key of the values that numba compiles into a user's function as constants."""

import os
from collections import namedtuple

import numba
import numpy as np
import pytest

from antlab.core.plugins.cache_key import compute_cache_digest

pytestmark = pytest.mark.usefixtures("isolated_task_registry")


def test_jit_cache_key_tracks_module_attributes_and_arrays_used_by_helpers():
    """An attribute that cannot be hashed gives no key, but only if the function uses it."""
    module = type(os)("user_module")
    module.REACH, module.UNUSED, table = 1, object(), np.zeros(3)

    def helper():
        return module.REACH + table[0] + np.sqrt(2)

    def rule():
        return helper()

    digests = [compute_cache_digest(rule), compute_cache_digest(rule)]
    module.REACH = 1.0
    digests.append(compute_cache_digest(rule))
    table[2] = 1
    digests.append(compute_cache_digest(rule))
    assert (digests[0], len(set(digests) - {None})) == (digests[1], 3)
    module.REACH = object()
    assert compute_cache_digest(rule) is None


def test_function_compiled_with_stale_or_unknown_constants_has_no_jit_cache_key():
    values, pair = np.ones(1), namedtuple("Pair", "x y")
    tracked, untracked = (numba.njit(lambda: pair(values[0], 0)) for _ in range(2))
    before = compute_cache_digest(tracked)
    assert tracked() == untracked() == (1, 0)
    assert (
        (compute_cache_digest(tracked), compute_cache_digest(untracked))
        == (before, None)
        != (None, None)
    )
    values[0] = 2
    assert compute_cache_digest(tracked) is None


def test_functions_with_different_slice_constants_have_distinct_jit_cache_keys():
    digests = {compute_cache_digest(rule) for rule in (lambda row: row[:2], lambda row: row[:3])}
    assert None not in digests
    assert len(digests) == 2
