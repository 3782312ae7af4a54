"""The index of a table's entry, which is the whole activity of a table and of a state machine.

An activity value is an int16, so the index is split in two:

    bit  29 to 15      14 to 0
         activity[0] | activity[1]
"""

from typing import Protocol

import numpy as np

from antlab.core.base.interface import Interface
from antlab.core.jit.arrays import Array, Ints
from antlab.core.jit.compile import kernel

ACTIVITY_SIZE = 2


class _TableState(Protocol):
    @property
    def last_entry(self) -> Ints:
        """Shape (1,): the index of the entry that gave the last answer."""


def compute_strides(interface: Interface) -> Ints:
    """Return what one step in each sensor's state adds to a reading's index, (sensor_count,).

    The index is the reading's position in `Interface.list_all_readings`.
    """
    return np.cumprod(interface.state_counts) // interface.state_counts


@kernel
def write_entry_index(state: _TableState, activity: Array) -> None:
    """Write the index of the entry that gave the last answer into `activity`."""
    activity[0], activity[1] = divmod(state.last_entry[0], 1 << 15)


def decode_entry_index(activity: Array) -> int:
    """Return the index that `write_entry_index` wrote into `activity`."""
    return int(activity[0]) << 15 | int(activity[1])
