"""Random tiling boards."""

from antlab.core.base.boards import Boards, NoteIndex, RobotColumn
from antlab.core.jit.arrays import Ints
from antlab.core.jit.compile import kernel
from antlab.core.jit.random import derive_key, draw_integer, draw_uint32, open_stream
from antlab.core.tasks.tiling.rules import BLOCK, EMPTY, OBSTACLE
from antlab.core.tasks.tiling.settings import TilingSettings


@kernel
def _place_blocks_and_robots(
    boards: Boards, block_count: int, area_side: int, key: int, board_indices: Ints
) -> None:
    """Fill each board with `block_count` blocks, then with robots on random free squares.

    The blocks lie within a randomly positioned area of `area_side` × `area_side` squares.
    """
    margin = boards.margin
    size = boards.grids.shape[1] - 2 * margin
    for index in range(len(board_indices)):
        stream = open_stream(derive_key(key, board_indices[index]))
        boards.grids[index].fill(OBSTACLE)
        grid = boards.grids[index, margin : margin + size, margin : margin + size]
        grid.fill(EMPTY)
        left, top = (
            draw_integer(stream, size - area_side + 1),
            draw_integer(stream, size - area_side + 1),
        )
        placed_count = 0
        while placed_count < block_count:
            x, y = left + draw_integer(stream, area_side), top + draw_integer(stream, area_side)
            placed_count += grid[y, x] == EMPTY
            grid[y, x] = BLOCK
        robots = boards.robots[index]
        placed_count = 0
        while placed_count < len(robots):
            x, y = draw_integer(stream, size), draw_integer(stream, size)
            if grid[y, x] == EMPTY:
                grid[y, x] = OBSTACLE
                robots[placed_count, RobotColumn.X.value] = x
                robots[placed_count, RobotColumn.Y.value] = y
                robots[placed_count, RobotColumn.HEADING.value] = draw_integer(stream, 4)
                placed_count += 1
        for robot in range(len(robots)):
            grid[robots[robot, RobotColumn.Y.value], robots[robot, RobotColumn.X.value]] = EMPTY
        boards.notes[index, NoteIndex.SEED.value] = draw_uint32(stream)


def generate_boards(
    settings: TilingSettings, boards: Boards, key: int, board_indices: Ints
) -> None:
    """Fill `boards` with the entries `board_indices` of the random sequence that `key` seeds."""
    side = settings.lattice_side
    area_side = min(side + 2, settings.size) if settings.start == "pile" else settings.size
    _place_blocks_and_robots(boards, side * side, area_side, key, board_indices)
