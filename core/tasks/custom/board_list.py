"""The boards of a task that lists them with `all_boards`, and sampling from that list."""

import hashlib
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from antlab.core.base.boards import Boards, NoteIndex
from antlab.core.base.grid_task import GridTask
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Ints
from antlab.core.jit.compile import kernel
from antlab.core.jit.random import Purpose, draw_permutation, make_key, open_stream

MAX_LISTED_BOARDS = 10_000_000


@kernel
def _fill_permutation(key: int, permutation: Ints) -> None:
    """Fill `permutation` with its own indices, in a random order that `key` determines."""
    draw_permutation(open_stream(key), permutation)


@lru_cache(4)
def _get_permutation(key: int, count: int) -> Ints:
    """Return the cached random permutation of `range(count)` that `key` determines."""
    permutation = np.zeros(count, np.int64)
    _fill_permutation(key, permutation)
    return permutation


def hash_arrays(arrays: Iterable[Array]) -> str:
    """Return a 16-digit hexadecimal hash of the contents of `arrays`."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]


class BoardList:
    """The validated result of a task's `all_boards`.

    `grids` has shape (board_count, size, size). `robots` has shape (board_count, robot_count, 3)
    for x, y and heading, with an optional fourth column for holding.
    """

    def __init__(self, task: GridTask[Any], grids: Any, robots: Any) -> None:
        grids, robots = np.asarray(grids), np.asarray(robots)
        size, count = task.size, len(grids)
        if grids.shape[1:] != (size, size) or not 1 <= count <= MAX_LISTED_BOARDS:
            raise InputError(
                f"grids must have shape (n, {size}, {size}), with n from 1 to "
                f"{MAX_LISTED_BOARDS:,}; got {grids.shape}. For another side, set the task's size."
            )
        if robots.shape not in ((count, task.robots, 3), (count, task.robots, 4)):
            raise InputError(
                f"robots must have shape {(count, task.robots, 3)}, with x, y and heading for "
                f"each board and robot; got {robots.shape}."
            )
        task.check_square_codes(grids)
        limits = (size, size, 4, 2)[: robots.shape[2]]
        if robots.dtype.kind not in "iu":
            raise InputError(f"robots must hold integers; got {robots.dtype}.")
        if robots.min() < 0 or (robots >= limits).any():
            invalid_robots = robots[((robots < 0) | (robots >= limits)).any(axis=2)]
            raise InputError(
                f"a robot must have x and y from 0 to {size - 1}, heading 0 to 3 and any holding 0 "
                f"or 1; got {invalid_robots[0].tolist()}."
            )
        self._grids = grids.astype(np.uint8)
        self._robots = robots.astype(np.int16)

    def __len__(self) -> int:
        return len(self._grids)

    @cached_property
    def digest(self) -> str:
        """A hash of all the boards."""
        return hash_arrays([self._grids, self._robots])

    def fill_boards(
        self, task: GridTask[Any], boards: Boards, key: int, board_indices: Ints
    ) -> None:
        """Fill `boards` with the entries `board_indices` of the endless sequence that `key` seeds.

        The sequence repeats the list, reshuffled for each epoch, so that part of an epoch is an
        unbiased sample. The inspection boards of a list no longer than `task.held_out` keep the
        original order.
        """
        epochs, list_indices = np.divmod(board_indices, len(self))
        if len(self) > task.held_out or key != make_key(0, Purpose.INSPECTION):
            for epoch in np.unique(epochs).tolist() if len(self) > 1 else ():
                in_epoch = epochs == epoch
                list_indices[in_epoch] = _get_permutation(make_key(key, epoch), len(self))[
                    list_indices[in_epoch]
                ]
        boards.grids[:] = self._grids[list_indices]
        boards.robots[:] = 0
        boards.robots[:, :, : self._robots.shape[2]] = self._robots[list_indices]
        boards.notes[:] = 0
        # With sensor noise, each occurrence of a board gets a different seed.
        seeds = (
            list_indices
            if task.board_count
            else [make_key(key, n) >> 32 for n in board_indices.tolist()]
        )
        boards.notes[:, NoteIndex.SEED] = seeds
