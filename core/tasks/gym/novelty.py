"""A novelty bonus that breaks ties among unsolved episodes by the rare states they sensed.

Many environments reward only a goal that no random controller reaches, so all scores are equal.
Each sensor state has a bonus, which is divided among the episodes that visited it on one board.

An episode's last four notes are a little-endian bit set of the states that it visited:

    bit  …  s + 1              s                  …  1                  0
         …  sensor 1, state 1  sensor 1, state 0  …  sensor 0, state 1  sensor 0, state 0

where s is the number of states of sensor 0.
"""

from collections.abc import Callable, Iterable

import numpy as np

from antlab.core.base.boards import NOTE_COUNT
from antlab.core.base.interface import Interface
from antlab.core.base.score_statistics import FIXED_POINT_SCALE
from antlab.core.jit.arrays import Floats, Ints

VISITED_NOTES = slice(NOTE_COUNT - 4, NOTE_COUNT)
"""The notes that hold the bit set. No interface has more states than their 256 bits."""
STATE_BONUS = 1024
"""The bonus per state in units of 1 / `FIXED_POINT_SCALE`: a billionth of the range of returns."""


def create_state_recorder(interface: Interface, notes: Ints) -> Callable[[Iterable[int]], None]:
    """Return a function that stores in `notes` which sensor states occur in given readings."""
    masks = (1 << interface.widths) - 1
    columns = [array.tolist() for array in (interface.shifts, masks, interface.first_inputs)]
    sensors = list(zip(*columns, strict=True))
    bit_set = notes[VISITED_NOTES].view(np.uint8)

    def record_states(readings: Iterable[int]) -> None:
        visited_states = {
            first_input + (reading >> shift & mask)
            for reading in readings
            for shift, mask, first_input in sensors
        }
        bits = sum(1 << state for state in visited_states)
        bit_set[:] = np.frombuffer(bits.to_bytes(len(bit_set), "little"), np.uint8)

    return record_states


def _compute_min_gap(scores: Floats) -> float:
    """Return the smallest difference between two genomes' scores, on a board or in the mean.

    `scores` has shape (genome_count, board_count). Differences up to 1 / `FIXED_POINT_SCALE` count
    as ties. If all are ties, the result is infinity.
    """
    gaps = np.diff(np.sort(np.column_stack([scores, scores.mean(axis=1)]), axis=0), axis=0)
    return float(gaps[gaps > 1 / FIXED_POINT_SCALE].min(initial=np.inf))


def add_novelty_bonus(scores: Floats, notes: Ints) -> Floats:
    """Return `scores` plus each episode's novelty bonus, unless that could reorder unequal ones.

    Args:
        scores: Shape (genome_count, board_count).
        notes: Each episode's final notes, shape (genome_count, board_count, note_count).
    """
    is_visited = np.unpackbits(
        np.ascontiguousarray(notes[..., VISITED_NOTES]).view(np.uint8), axis=-1
    )
    bonuses = STATE_BONUS // np.maximum(is_visited.sum(axis=0, dtype=np.int64), 1)
    novelty = np.einsum("gbs,bs->gb", is_visited, bonuses) / FIXED_POINT_SCALE
    return scores + novelty if 2 * novelty.max() < _compute_min_gap(scores) else scores
