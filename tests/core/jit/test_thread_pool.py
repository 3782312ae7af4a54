"""The thread pool that runs kernels."""

import threading

import numpy as np
import pytest
from numba import njit

from antlab.core.jit.arrays import scratch
from antlab.core.jit.structs import Struct
from antlab.core.jit.thread_pool import ThreadPool


class ItemCounts(Struct):
    counts: np.ndarray
    failing_item: int


@njit(nogil=True)
def count_item(state, item):
    if item == state.failing_item:
        raise ArithmeticError("this item fails")
    state.counts[item] += 1


@pytest.mark.parametrize("thread_count", [1, 2, 5])
def test_thread_pool_processes_each_item_once_and_joins_its_threads(thread_count):
    counts = scratch(1000)
    with ThreadPool(thread_count) as thread_pool:
        job = thread_pool.create_loop(count_item, lambda: ItemCounts(counts, -1))
        for count in (1000, 1, 3, 1000):
            thread_pool.run_loop(job, count)
    assert counts.tolist() == [4, 3, 3] + [2] * 997
    assert not any(thread.name == "antlab-pool" for thread in threading.enumerate())


@pytest.mark.parametrize("failing_item", [0, 99])
def test_thread_pool_propagates_exception_from_any_item_to_caller(failing_item):
    with ThreadPool(2) as thread_pool, pytest.raises(ArithmeticError, match="this item fails"):
        thread_pool.run_loop(
            thread_pool.create_loop(count_item, lambda: ItemCounts(scratch(100), failing_item)), 100
        )
