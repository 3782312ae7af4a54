"""Boards: the initial states of episodes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Literal, NamedTuple

import numpy as np

from antlab.core.errors import InputError
from antlab.core.jit.arrays import Bytes, Ints, copy_array, scratch
from antlab.core.jit.compile import inline
from antlab.core.jit.structs import Struct

MAX_BOARD_SIZE = 1000
MAX_ROBOTS = 4096
MAX_BOARD_BYTES = 1 << 30
HEADINGS = ("north", "east", "south", "west")
STEP_X = (0, 1, 0, -1)
STEP_Y = (-1, 0, 1, 0)


class RobotColumn(IntEnum):
    """The column indices of a `robots` array, which has a row for each robot."""

    X = 0
    Y = 1
    HEADING = 2
    HOLDING = 3
    MEMORY = 4
    DISABLED = 5


class NoteIndex(IntEnum):
    """The reserved indices of a board's `notes`. Users' tasks may use the remaining ones."""

    SEED = 0
    GOAL_X = 1
    GOAL_Y = 2


NOTE_COUNT = 8
"""The length of `notes`: the integers that a board holds besides its squares and robots."""


class Square(NamedTuple):
    """A square type: its `code` in a grid, its `character` in a board file, and its appearance."""

    code: int
    character: str
    name: str
    colour: str = ""
    mark: Literal["none", "block", "disc", "cross", "ring", "north", "east", "south", "west"] = (
        "none"
    )
    over: int | None = None
    """The code of another square type whose mark is drawn as well."""


def rotate_offset(heading: int, ahead: int, right: int) -> tuple[int, int]:
    """Return the grid offset (x, y) that is `ahead` and to the `right` of a robot's `heading`."""
    right_heading = (heading + 1) % 4
    return ahead * STEP_X[heading] + right * STEP_X[right_heading], (
        ahead * STEP_Y[heading] + right * STEP_Y[right_heading]
    )


@dataclass(frozen=True, eq=False)
class Board:
    """The initial state of one episode, without a margin."""

    task: str
    """The `kind` of the task."""
    grid: Bytes
    """The codes of the task's palette, indexed [y, x]."""
    robots: Ints
    """A row for each robot, with the columns of `RobotColumn`."""
    notes: Ints
    """`NOTE_COUNT` integers; see `NoteIndex`."""

    @property
    def size(self) -> int:
        """The side length of the grid, in squares."""
        return len(self.grid)

    def copy(self) -> Board:
        """Return a copy that shares no array with this board."""
        return replace(
            self, grid=self.grid.copy(), robots=self.robots.copy(), notes=self.notes.copy()
        )

    def __eq__(self, other: Any) -> bool:
        field_names = ("task", "grid", "robots", "notes")
        return isinstance(other, Board) and all(
            np.array_equal(getattr(self, name), getattr(other, name)) for name in field_names
        )


class Boards(Struct):
    """A batch of equally sized boards for kernels, each inside a wall `margin` squares thick."""

    grids: Bytes
    """Shape (board_count, side, side), where `side` is `size + 2 * margin`."""
    robots: Ints
    """Shape (board_count, robot_count, len(RobotColumn))."""
    notes: Ints
    """Shape (board_count, NOTE_COUNT)."""
    margin: int
    version: Ints
    """Shape (1,): incremented when the boards are overwritten, to invalidate runners' copies."""

    @classmethod
    def allocate(cls, count: int, size: int, robot_count: int, margin: int) -> Boards:
        """Return `count` zeroed boards with side length `size`. The margin is zeroed too."""
        side = size + 2 * margin
        grids = scratch((count, side, side), np.uint8)
        robot_rows = scratch((count, robot_count, len(RobotColumn)))
        return cls(
            grids=grids,
            robots=robot_rows,
            notes=scratch((count, NOTE_COUNT)),
            margin=margin,
            version=scratch(1),
        )

    def allocate_like(self, count: int) -> Boards:
        """Return `count` zeroed boards with the same size, robot count and margin as these."""
        return Boards.allocate(count, self.size, self.robots.shape[1], self.margin)

    def get_slice(self, start: int, stop: int) -> Boards:
        """Return a view of the boards in `range(start, stop)`."""
        rows = slice(start, stop)
        return replace(
            self, grids=self.grids[rows], robots=self.robots[rows], notes=self.notes[rows]
        )

    def unpack_board(self, index: int, task_kind: str) -> Board:
        """Return a copy of board `index` without its margin, as a board of `task_kind`."""
        arrays = self.inner_grids[index], self.robots[index], self.notes[index]
        return Board(task_kind, *arrays).copy()

    def assign_boards(self, indices: Ints, boards: Boards) -> None:
        """Overwrite the boards at `indices` with `boards`, which have the same shape."""
        self.grids[indices] = boards.grids
        self.robots[indices] = boards.robots
        self.notes[indices] = boards.notes

    def __reduce__(self) -> tuple[Any, ...]:
        return Boards, (self.grids, self.robots, self.notes, self.margin, self.version)

    def __len__(self) -> int:
        return len(self.grids)

    @property
    def size(self) -> int:
        """The side length of a grid, excluding the margin."""
        return int(self.grids.shape[1] - 2 * self.margin)

    @property
    def inner_grids(self) -> Bytes:
        """A view of `grids` without the margin."""
        squares = slice(self.margin, self.margin + self.size)
        return self.grids[:, squares, squares]


class BoardLayout(NamedTuple):
    """The dimensions of the arrays in which a task's boards are stored."""

    size: int
    """The side length of a board's `grid`, excluding the margin."""
    robot_count: int = 1
    margin: int = 0
    """The thickness, in squares, of the wall that the kernels need around a grid."""
    wall_code: int = 0
    """The square code that fills the margin."""

    @property
    def byte_count(self) -> int:
        """The approximate memory size of one board."""
        return (self.size + 2 * self.margin) ** 2 + 8 * len(RobotColumn) * self.robot_count

    def check_memory(self, board_count: int) -> None:
        """Raise `InputError` if `board_count` boards would exceed `MAX_BOARD_BYTES`."""
        if board_count * self.byte_count > MAX_BOARD_BYTES:
            raise InputError(
                f"{board_count:,} boards of size {self.size} need more than "
                f"{MAX_BOARD_BYTES >> 20:,} MB. Use fewer boards or a smaller task.size.",
                ("task.size",),
            )

    def allocate_boards(self, board_count: int) -> Boards:
        """Return `board_count` zeroed boards, after `check_memory`."""
        self.check_memory(board_count)
        return Boards.allocate(board_count, self.size, self.robot_count, self.margin)

    def pack_boards(self, boards: Sequence[Board]) -> Boards:
        """Return `boards` as one struct, with this layout's walls around each.

        They must have one size and robot count, which may differ from this layout's.
        """
        packed = Boards.allocate(len(boards), boards[0].size, len(boards[0].robots), self.margin)
        packed.grids[:] = self.wall_code
        packed.inner_grids[:] = [board.grid for board in boards]
        packed.robots[:] = [board.robots for board in boards]
        packed.notes[:] = [board.notes for board in boards]
        return packed


@inline
def copy_board(source: Boards, source_index: int, target: Boards, target_index: int) -> None:
    """Copy one board of `source` into `target`, whose boards have the same shape."""
    copy_array(source.grids[source_index], target.grids[target_index])
    copy_array(source.robots[source_index], target.robots[target_index])
    copy_array(source.notes[source_index], target.notes[target_index])
