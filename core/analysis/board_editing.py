"""Board edits. Each returns a modified copy, which `Task.check_board` must then validate."""

from dataclasses import replace

import numpy as np

from antlab.core.base.boards import Board, NoteIndex, RobotColumn


def with_square(board: Board, x: int, y: int, code: int) -> Board:
    """Return a copy of `board` with the square at (`x`, `y`) set to the palette code `code`."""
    board = board.copy()
    board.grid[y, x] = code
    return board


def with_goal(board: Board, x: int, y: int) -> Board:
    """Return a copy of `board` with the goal position in its notes set to (`x`, `y`)."""
    board = board.copy()
    board.notes[[NoteIndex.GOAL_X, NoteIndex.GOAL_Y]] = x, y
    return board


def with_goal_square(board: Board, x: int, y: int, code: int, robot_size: int) -> Board:
    """Return a copy of `board` with its only goal-marker square, `code`, moved to (`x`, `y`).

    The goal position is set next to that square, on the side of the first robot, whose side length
    is `robot_size` squares. This only estimates where the route ends; `Task.fit_goal`
    corrects it.
    """
    board = board.copy()
    board.grid[board.grid == code] = 0
    board.grid[y, x] = code
    offset_to_robot = board.robots[0, : RobotColumn.HEADING] - (x, y)
    axis = int(np.abs(offset_to_robot).argmax())
    goal = np.array([x, y])
    goal[axis] += 1 if offset_to_robot[axis] > 0 else -robot_size
    return with_goal(board, *goal.clip(0, board.size - robot_size))


def with_robot(board: Board, x: int, y: int, robot_index: int = 0) -> Board:
    """Return a copy of `board` with robot `robot_index` moved to (`x`, `y`).

    If a robot is already at that position, it is turned 90° clockwise instead.
    """
    board = board.copy()
    is_at_position = (board.robots[:, : RobotColumn.HEADING] == (x, y)).all(axis=1)
    if is_at_position.any():
        board.robots[is_at_position, RobotColumn.HEADING] = (
            board.robots[is_at_position, RobotColumn.HEADING] + 1
        ) % 4
    else:
        board.robots[robot_index, : RobotColumn.HEADING] = x, y
    return board


def with_empty_grid(board: Board) -> Board:
    """Return a copy of `board` with every square empty. The robots and notes are unchanged."""
    return replace(board.copy(), grid=np.zeros_like(board.grid))
