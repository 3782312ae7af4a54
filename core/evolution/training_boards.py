"""Generating the training boards of each generation."""

from typing import Any

from antlab.core.base.boards import Boards, copy_board
from antlab.core.base.task import Task
from antlab.core.jit.arrays import Ints, scratch
from antlab.core.jit.compile import kernel
from antlab.core.jit.random import Purpose, derive_key, draw_integer, make_key, open_stream

MAX_POOL_BYTES = 128 << 20
POOL_SIZE_FACTOR = 20
"""The pool's size as a multiple of a generation's board count, if `MAX_POOL_BYTES` allows."""


@kernel
def _choose_board_indices(key: int, generation: int, pool_size: int, indices: Ints) -> None:
    """Fill `indices`, shape (board_count,), with the board indices of `generation`.

    They are drawn from `range(pool_size)` with replacement. If `pool_size` is 0, they are
    consecutive and differ from those of every other generation.
    """
    stream = open_stream(derive_key(key, generation))
    for slot in range(len(indices)):
        indices[slot] = (
            draw_integer(stream, pool_size) if pool_size else generation * len(indices) + slot
        )


@kernel
def _copy_from_pool(pool: Boards, pool_indices: Ints, boards: Boards) -> None:
    """Overwrite `boards` with the boards of `pool` at `pool_indices`."""
    for index, pool_index in enumerate(pool_indices):
        copy_board(pool, pool_index, boards, index)


class TrainingBoards:
    """One set of `boards`, which is refilled in place for each generation."""

    def __init__(self, task: Task[Any], board_count: int, seed: int) -> None:
        self.boards = task.board_layout.allocate_boards(board_count)
        self._task = task
        self._board_indices = scratch(board_count)
        self._board_key = make_key(seed, Purpose.TRAINING)
        self._choice_key = make_key(seed, Purpose.BOARD_CHOICE)
        requested_size = max(task.pool, POOL_SIZE_FACTOR * board_count) if task.pool else 0
        # Large boards make a smaller pool, and none at all once it would be too repetitive.
        self._pool_size = min(requested_size, MAX_POOL_BYTES // task.board_layout.byte_count)
        if self._pool_size < 5 * board_count:
            self._pool_size = 0
        self._pool = (
            task.make_boards(Purpose.TRAINING, self._pool_size, seed) if self._pool_size else None
        )
        self.load_generation(0)

    def load_generation(self, generation: int) -> None:
        """Fill `boards` for `generation`: from the pool if there is one, else with new boards."""
        _choose_board_indices(self._choice_key, generation, self._pool_size, self._board_indices)
        if self._pool is None:
            self._task.generate_boards(self.boards, self._board_key, self._board_indices)
        else:
            _copy_from_pool(self._pool, self._board_indices, self.boards)
        self.boards.version[0] += 1
