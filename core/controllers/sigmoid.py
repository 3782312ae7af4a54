"""The logistic function as a fixed-point lookup table, so that all machines give equal results."""

import numpy as np

from antlab.core.base.units import FIRING, SILENT
from antlab.core.jit.compile import inline

FIXED_ONE = 65536
"""The value 1.0 in 16.16 fixed point."""
FIXED_HALF = FIXED_ONE // 2
MAX_NET_INPUT = 512
SIGMOID_TABLE = np.rint(
    FIXED_ONE / (1 + np.exp(-np.arange(-MAX_NET_INPUT, MAX_NET_INPUT + 1) / 32))
).astype(np.int64)
"""The fixed-point output for each net input from −`MAX_NET_INPUT` to `MAX_NET_INPUT`."""


@inline
def compute_sigmoid(net_input: int) -> int:
    """Return `FIXED_ONE` / (1 + exp(−`net_input` / 32)), with `net_input` clipped to ±512."""
    return SIGMOID_TABLE[
        np.uint64(min(max(net_input, -MAX_NET_INPUT), MAX_NET_INPUT) + MAX_NET_INPUT)
    ]


@inline
def to_activity_level(output: int) -> int:
    """Return the activity level, `SILENT` to `FIRING`, for an `output` from 0 to `FIXED_ONE`.

    An `output` of `FIXED_HALF` or more gives a level that counts as firing.
    """
    return SILENT + (output * (FIRING - SILENT) >> 16)
