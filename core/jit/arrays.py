"""Array type aliases, and the allocation, copying and filling of arrays for kernels."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from antlab.core.jit.compile import inline

Array = NDArray[Any]
Bytes = NDArray[np.uint8]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
CACHE_LINE_BYTES = 64


def scratch(shape: int | tuple[int, ...], dtype: DTypeLike = np.int64) -> Array:
    """Return a zeroed array that is aligned to a cache line and shares none with another array.

    This allows aligned loads, and prevents false sharing between threads.
    """
    byte_count = int(np.prod(shape)) * np.dtype(dtype).itemsize
    buffer = np.zeros(byte_count + 2 * CACHE_LINE_BYTES, np.uint8)
    offset = -buffer.ctypes.data % CACHE_LINE_BYTES
    return buffer[offset : offset + byte_count].view(dtype).reshape(shape)


@inline
def copy_array(source: Bytes | Ints, target: Bytes | Ints) -> None:
    """Copy the contiguous array `source` into `target`, without numba's temporary array."""
    source_items = source.flat
    target_items = target.flat
    for index in range(source.size):
        target_items[index] = source_items[index]


@inline
def fill_array(array: Array, value: float) -> None:
    """Set every element of the contiguous `array` to `value`. numba's `fill` compiles slowly."""
    items = array.flat
    for index in range(array.size):
        items[index] = value
