"""The geometry contract of a task whose world is a grid of squares with robots on it."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from antlab.core.base.boards import (
    MAX_BOARD_SIZE,
    MAX_ROBOTS,
    Board,
    BoardLayout,
    RobotColumn,
    Square,
)
from antlab.core.base.settings import TaskSettings
from antlab.core.base.task import Task
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Bytes, Ints


class GridTask[Section: TaskSettings](Task[Section]):
    """A task on a grid. Callers ask whether there is one with `isinstance(task, GridTask)`.

    A subclass defines `palette` and `size`. The world panel, the board editor and board files need
    nothing else; the other members refine them.
    """

    palette: ClassVar[tuple[Square, ...]]
    """The square types that a grid may contain."""
    keeps_to_palette: ClassVar[bool] = False
    """Whether the kernels write only codes of `palette` inside the walls."""
    wall_code: ClassVar[int] = 0
    """The square code that fills the margin around a grid."""
    wraps: ClassVar[bool] = False
    """Whether the grid is a torus: a robot that leaves at one edge enters at the opposite one."""
    robot_size: ClassVar[int] = 1
    """The side length of a robot, in squares."""
    carries: ClassVar[bool] = True
    """Whether robots can hold something or be disabled, so that the legend shows those states."""
    has_goal: ClassVar[bool] = False
    """Whether a board's notes hold a goal position, which is then drawn."""
    goal_square: ClassVar[int | None] = None
    """The code of the square that shows the robot its goal."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The side length of generated boards in squares, excluding the margin."""

    @property
    def margin(self) -> int:
        """The thickness, in squares, of the wall that the kernels need around a grid."""
        return 0

    @property
    def board_layout(self) -> BoardLayout:
        """The layout with `size`, `robots`, `margin` and `wall_code`."""
        return BoardLayout(self.size, self.robots, self.margin, self.wall_code)

    def check_board(self, board: Board) -> None:
        """Raise `InputError` unless `board` is a square grid of `palette` with valid robots."""
        super().check_board(board)
        if board.grid.shape != (board.size, board.size) or not 2 <= board.size <= MAX_BOARD_SIZE:
            raise InputError(
                f"The board's grid must be square, with a side from 2 to {MAX_BOARD_SIZE}; "
                f"got shape {board.grid.shape}."
            )
        self.check_square_codes(board.grid)
        if (
            board.robots.shape[1:] != (len(RobotColumn),)
            or not 1 <= len(board.robots) <= MAX_ROBOTS
        ):
            raise InputError(
                f"The board's robots must have shape (n, {len(RobotColumn)}), with n from 1 to "
                f"{MAX_ROBOTS}; got {board.robots.shape}."
            )
        for number, (x, y, heading, holding, *other_columns) in enumerate(board.robots.tolist(), 1):
            if not 0 <= min(x, y) <= max(x, y) <= board.size - self.robot_size:
                raise InputError(
                    f"Robot {number} must be inside the walls, with x and y from 0 to "
                    f"{board.size - self.robot_size}; got [{x}, {y}]."
                )
            if heading not in range(4) or holding not in range(2) or any(other_columns):
                raise InputError(
                    f"Robot {number} must start with heading 0 to 3, holding 0 or 1, memory 0 and "
                    f"disabled 0; got {[heading, holding, *other_columns]}."
                )

    def check_square_codes(self, grids: Array) -> None:
        """Raise `InputError` if `grids`, of any shape, holds a code that is not in `palette`."""
        codes = [square.code for square in self.palette]
        if not (is_valid := np.isin(grids, codes)).all():
            raise InputError(
                f"A grid must hold only the codes {codes} of the palette of {self.kind}; "
                f"got {grids[~is_valid][0]}."
            )

    def to_display_grids(self, grids: Bytes) -> Bytes:
        """Return `grids` without the margin, and with 0 for each code that is not in `palette`."""
        interior = slice(self.margin, grids.shape[-1] - self.margin)
        code_map = np.zeros(256, np.uint8)
        for square in self.palette:
            code_map[square.code] = square.code
        return code_map[grids[..., interior, interior]]

    def wrap_positions(self, positions: Any, size: int) -> Any:
        """Return `positions` modulo the grid side `size` if the task `wraps`, else unchanged."""
        return positions % size if self.wraps else positions

    def compute_displacements(self, starts: Array, ends: Array, size: int) -> Array:
        """Return the vectors from `starts` to `ends`, shape (..., 2), in a grid of side `size`.

        If the task `wraps`, each is the shortest one, which may cross an edge.
        """
        return self.wrap_positions(ends - starts + size // 2, size) - size // 2

    def get_sensed_offsets(self, heading: int) -> list[tuple[int, int]]:
        """Return the (x, y) offsets of the squares that a robot with this `heading` senses.

        By default, sensor i reads offset i; see `get_sensor_squares`.
        """
        return []

    def get_sensor_squares(self, sensor_index: int) -> list[int]:
        """Return the indices into `get_sensed_offsets` of the squares that a sensor reads.

        The list is empty for a sensor that reads the robot's own state.
        """
        return [sensor_index] if sensor_index < len(self.get_sensed_offsets(0)) else []

    def mask_unsensed_squares(self, grid: Bytes, robot: Ints) -> Bytes:
        """Return a copy of `grid` with 0 in every square that `robot` cannot sense.

        `robot` is one row of a board's `robots`.
        """
        masked = np.zeros_like(grid)
        for relative_position in self.get_sensed_offsets(robot[RobotColumn.HEADING]):
            x, y = self.wrap_positions(robot[: RobotColumn.HEADING] + relative_position, len(grid))
            if 0 <= min(x, y) <= max(x, y) < len(grid):
                masked[y, x] = grid[y, x]
        return masked

    def get_target_squares(self, size: int) -> Array:
        """Return the (x, y) squares on which objects should end up, shape (square_count, 2).

        `size` is the side of the board. The array is empty if the task has no such squares.
        """
        return np.zeros((0, 2), int)

    def fit_goal(self, board: Board) -> Board:
        """Return `board` with its goal moved to the position that its squares imply, if any."""
        return board
