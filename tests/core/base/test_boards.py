"""Tests of `antlab.core.base.boards`."""

import numpy as np
import pytest

import antlab
from antlab.core.base.boards import NOTE_COUNT, Board, BoardLayout, RobotColumn

LAYOUT = BoardLayout(size=5, robot_count=2, margin=1, wall_code=9)
BOARD = Board(
    "example",
    np.arange(9, dtype=np.uint8).reshape(3, 3),
    np.ones((1, len(RobotColumn)), np.int64),
    np.arange(NOTE_COUNT),
)


def test_allocated_board_arrays_have_shape_and_byte_count_of_board_layout():
    boards = LAYOUT.allocate_boards(3)
    assert boards.grids.shape == (3, 7, 7)
    assert boards.grids.nbytes + boards.robots.nbytes == 3 * LAYOUT.byte_count


def test_allocate_boards_rejects_request_above_memory_limit():
    with pytest.raises(antlab.InputError, match="2,000 boards of size 1000 need more than"):
        BoardLayout(size=1000).allocate_boards(2000)


def test_pack_boards_pads_grid_with_walls_even_if_smaller_than_layout():
    expected = np.pad(BOARD.grid, LAYOUT.margin, constant_values=LAYOUT.wall_code)
    assert np.array_equal(LAYOUT.pack_boards([BOARD]).grids[0], expected)


def test_unpack_board_reverses_pack_boards():
    assert LAYOUT.pack_boards([BOARD]).unpack_board(0, BOARD.task) == BOARD
