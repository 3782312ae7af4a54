"""A controller's result on each inspection board."""

from typing import NamedTuple

from antlab.core.analysis.replay import Replay
from antlab.core.base.boards import Board, RobotColumn
from antlab.core.base.task import get_sample_board_count
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Bytes, Ints
from antlab.core.utils.arguments import convert_numpy_arguments, resolve_board_count
from antlab.core.utils.progress import Progress, iterate_with_progress

MAX_TRAIL_SEGMENTS = 200


class BoardResult(NamedTuple):
    """One inspection board, and the result of an episode on it."""

    number: int
    """The index of the inspection board."""
    outcome: str
    """The result of `Replay.outcome`: "solved", or a cause of failure."""
    score: float
    board: Board
    """The initial state."""
    grid: Bytes
    """The final grid, shape (y, x)."""
    robots: Ints
    """The final robot states, shape (robot, column)."""
    trail: Ints
    """The first robot's (x, y) positions, shape (point, 2). With several robots, only the last."""


@convert_numpy_arguments
def survey(
    controller: Controller, boards: int | None = None, progress: Progress = None
) -> list[BoardResult]:
    """Return the result of `controller` on each of the first `boards` inspection boards.

    Failures come first, grouped by outcome, and each group is in ascending order of score.
    """
    count = resolve_board_count(boards, get_sample_board_count(controller.task, 4))
    results = []
    for board_index, replay in enumerate(
        iterate_with_progress(Replay.iterate_boards(controller, count), count, progress)
    ):
        has_single_robot = len(replay.board.robots) == 1
        clip = replay.clip(
            0 if has_single_robot else replay.step_count,
            stride=-(-replay.step_count // MAX_TRAIL_SEGMENTS),
        )
        result = BoardResult(
            number=board_index,
            outcome=replay.outcome(),
            score=float(clip.scores[-1]),
            board=replay.board,
            grid=clip.grids[-1].copy(),
            robots=clip.robots[-1].copy(),
            trail=clip.robots[:, 0, : RobotColumn.HEADING].copy(),
        )
        results.append(result)
    return sorted(results, key=lambda result: (result.score >= 1, result.outcome, result.score))
