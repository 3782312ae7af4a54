"""Low-latency worker jobs that record episodes for playback."""

import time
from dataclasses import dataclass

from antlab.app.jobs.compile_notification import notify_on_compile
from antlab.app.jobs.populations import RankedPopulation
from antlab.core.analysis.comparison import Divergence, find_divergence
from antlab.core.analysis.expert_usage import expert_shares
from antlab.core.analysis.population_rollout import PopulationRollout, record_population
from antlab.core.analysis.replay import Clip, Replay
from antlab.core.base.boards import Board
from antlab.core.base.grid_task import GridTask
from antlab.core.base.units import NetworkSnapshot
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Array, Floats, Ints
from antlab.core.parallel.messages import Connection
from antlab.core.utils.cache import LruCache

MAX_EPISODE_BYTES = 16 << 20  # a larger episode is sent in chunks
CHUNK_BYTES = 2 << 20
TIME_SLICE_SECONDS = 0.04


@dataclass(frozen=True, eq=False)
class EpisodeRequest:
    """The controller, board and display options of an episode to record."""

    controller: Controller
    board: Board | int
    """A board, or the index of an inspection board."""
    titles: tuple[str, ...]
    """The titles of `controller` and, if present, `second_controller`."""
    second_controller: Controller | None = None
    """A controller to run on the same board, for side-by-side display."""
    robot_index: int = 0
    """The watched robot, whose network activity is recorded."""
    population: RankedPopulation | None = None
    """A population to display with `controller`, which has index `rank` in it."""
    rank: int = 0

    def resolve_board(self) -> Board:
        """Return `board`, generating the inspection board if it is an index."""
        board = self.board
        return board if isinstance(board, Board) else self.controller.task.board(board)


@dataclass(frozen=True, eq=False)
class EpisodeResult:
    """The recording for an `EpisodeRequest`: a whole episode, or one chunk of a long one.

    `outcome`, `divergence`, `script_solves` and `fitted_board` are set only if `is_complete`.
    """

    board: Board
    clips: tuple[Clip, ...]
    """The controller's clip, followed by the second controller's if there is one."""
    is_complete: bool
    """Whether `clips` hold every timestep."""
    end_step: int
    """The timestep after which nothing changes; the episode's length for a chunk."""
    outcome: str = ""
    divergence: Divergence | None = None
    script_solves: bool | None = None
    """Whether the task's reference solver solves `board`; None if unknown."""
    fitted_board: Board | None = None
    """For an unsolvable `board` whose goal disagrees with its squares, a corrected copy."""
    expert_usage: Floats | None = None
    """The fraction of the clip's readings that each expert answers; None without experts."""
    population_rollout: PopulationRollout | None = None
    """The rollout of the request's population, with the selected controller first."""


_replay_cache = LruCache[tuple[Board, Controller], Replay](max_size=3)


def _get_replay(controller: Controller, board: Board) -> Replay:
    """Return a cached `Replay`, so that its keyframes persist across requests."""
    return _replay_cache.get_or_create((board, controller), lambda: Replay(controller, board))


def _roll_out_population(request: EpisodeRequest) -> PopulationRollout | None:
    """Return the rollout of `request.population` with `request.rank` first, or None."""
    if not request.population:
        return None
    genomes = request.population.decompress_genomes()
    order = [request.rank, *(rank for rank in range(len(genomes)) if rank != request.rank)]
    return record_population(request.controller, genomes[order], request.resolve_board())


def record_episode(
    connection: Connection | None,
    request: EpisodeRequest,
    start_step: int = 0,
    stride: int = 1,
    skip_population: bool = False,
) -> EpisodeResult:
    """Return the whole episode if it fits in `MAX_EPISODE_BYTES`, else one chunk of it.

    Args:
        start_step: The chunk's first timestep. Ignored for a whole episode.
        stride: The timesteps between the chunk's frames. Ignored for a whole episode.
        skip_population: Omit the population rollout, because the caller already has it.
    """
    with notify_on_compile(connection):
        controller = request.controller
        board = request.resolve_board()
        replays = [
            _get_replay(candidate, board)
            for candidate in (controller, request.second_controller)
            if candidate
        ]
        step_count = replays[0].step_count
        robot_index = min(request.robot_index, len(board.robots) - 1)
        frame_bytes = (
            board.grid.nbytes + 2 * board.robots.nbytes + 2 * controller.architecture.activity_size
        )
        is_complete = step_count * frame_bytes <= MAX_EPISODE_BYTES
        span = (
            (0, step_count, 1)
            if is_complete
            else (
                start_step,
                start_step + stride * min(max(CHUNK_BYTES // frame_bytes, 4), 100),
                stride,
            )
        )
        clips = tuple(replay.clip(*span, robot_index) for replay in replays)
        expert_usage = None
        if controller.expert_units:
            expert_usage = expert_shares(controller, readings=clips[0].readings)
        rollout = None if skip_population else _roll_out_population(request)
        if not is_complete:
            return EpisodeResult(
                board,
                clips,
                is_complete,
                step_count,
                expert_usage=expert_usage,
                population_rollout=rollout,
            )
        end_steps = [clip.active_frame_count for clip in clips] + (
            [rollout.end_step] if rollout else []
        )
        script_solves = controller.task.script_solves(board)
        fitted_board = board
        if script_solves is False and isinstance(controller.task, GridTask):
            fitted_board = controller.task.fit_goal(board)
        return EpisodeResult(
            board=board,
            clips=clips,
            is_complete=is_complete,
            end_step=min(max(end_steps), step_count),
            outcome=replays[0].outcome(),
            divergence=find_divergence(*replays) if request.second_controller else None,
            script_solves=script_solves,
            fitted_board=None if fitted_board == board else fitted_board,
            expert_usage=expert_usage,
            population_rollout=rollout,
        )


def extend_score_curve(
    connection: Connection, request: EpisodeRequest
) -> tuple[Ints, Floats, bool]:
    """Simulate a long episode for another `TIME_SLICE_SECONDS`.

    Returns:
        The timesteps sampled so far, the score at each, and whether the episode has ended.
    """
    replay = _get_replay(request.controller, request.resolve_board())
    deadline = time.monotonic() + TIME_SLICE_SECONDS
    while time.monotonic() < deadline:
        if not replay.add_keyframe():
            return *replay.get_keyframe_scores(), True
    return *replay.get_keyframe_scores(), False


def evaluate_reading(
    connection: Connection, controller: Controller, reading: int, memory: Array
) -> NetworkSnapshot:
    """Return the answer and activity of `controller` for one packed `reading`.

    `memory` is the network's state before the reading, shape (memory_size,).
    """
    answers, activity = controller.observe_readings([reading], memory)
    return NetworkSnapshot(controller.genome, reading, int(answers[0]), activity[0], memory=memory)
