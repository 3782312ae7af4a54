"""Random sign-following boards, by rejection sampling: the reference policy must solve each."""

import threading
from functools import lru_cache

import numpy as np

from antlab.core.base.boards import Boards, NoteIndex, RobotColumn, copy_board
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Bytes, Floats, Ints, copy_array, scratch
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.random import (
    Stream,
    derive_key,
    draw_between,
    draw_integer,
    draw_uint32,
    open_stream,
)
from antlab.core.jit.structs import BoundKernel, Struct, call_kernel
from antlab.core.tasks.signs import reference_policy, rules
from antlab.core.tasks.signs.rules import (
    BLOCK,
    HEADING_SHIFT,
    MINE,
    POSITION_SHIFT,
    SIGN_MASK,
    V2,
    V3,
    WALL,
    get_sensed_index,
)
from antlab.core.tasks.signs.settings import SignSettings

# Bits 6 and 7 of a square, which are set only while a board is being generated.
PATH_FLAG = 64
START_FLAG = 128

ATTEMPT_BUDGET_SQUARES = 20_000_000
"""The limit on failed attempts times squares per board, above which generation fails."""
MAX_CANDIDATE_COUNT = 32
CANDIDATE_BATCH_BYTES = 1 << 16
"""The approximate memory for a batch of candidates, so that larger boards get smaller batches."""


class BoardParameters(Struct):
    """The settings that board generation uses, in a form that kernels can read."""

    size: int
    min_leg_count: int
    max_leg_count: int
    min_leg_length: int
    max_leg_length: int
    block_count: int
    mine_count: int
    offsets: Array
    empty_grid: Bytes
    """A flattened grid that holds only the surrounding walls."""


class CandidateBoards(Struct):
    """A batch of generated boards that the reference policy has yet to be tested on."""

    boards: Boards
    grids: Bytes
    """A view of `boards.grids`, shape (candidate_count, square_count)."""
    run_policy: BoundKernel
    """The kernel that scores the reference policy on `boards`."""
    scores: Floats
    output_indices: Ints
    """The index of the output board that each is a candidate for, shape (candidate_count,)."""
    stream_states: Ints
    """The state of each output board's random stream, shape (candidate_count,)."""


@inline
def _flag_robot_squares(grid: Bytes, width: int, position: int, flags: int) -> None:
    """Set `flags` on the four squares that a robot at `position` covers."""
    for corner in (width + 1, width + 2, 2 * width + 1, 2 * width + 2):
        grid[position + corner] |= flags


@inline
def _place_sign(grid: Bytes, offsets: Array, pose: int, sign: int, stream: Stream) -> bool:
    """Put `sign` on V2 or V3 of `pose`, chosen at random. Return False if that square is taken."""
    index = get_sensed_index(pose, offsets, V2 + draw_integer(stream, 2))
    if grid[index] & (WALL | SIGN_MASK | START_FLAG):
        return False
    grid[index] |= sign << 2
    return True


@inline
def _generate_path(parameters: BoardParameters, grid: Bytes, start: int, stream: Stream) -> int:
    """Flag a random path from the position `start` in `grid`, and place its signs.

    Return the goal position, or −1 if the path or a sign does not fit.
    """
    width = parameters.size + 2
    offsets = parameters.offsets
    position = start
    heading = draw_integer(stream, 4)
    leg_count = draw_between(stream, parameters.min_leg_count, parameters.max_leg_count)
    _flag_robot_squares(grid, width, position, PATH_FLAG | START_FLAG)
    if not _place_sign(
        grid, offsets, position << POSITION_SHIFT | heading << HEADING_SHIFT, heading + 1, stream
    ):
        return -1
    for leg in range(1, leg_count + 1):
        for _ in range(draw_between(stream, parameters.min_leg_length, parameters.max_leg_length)):
            if (
                grid[
                    get_sensed_index(
                        position << POSITION_SHIFT | heading << HEADING_SHIFT, offsets, V3
                    )
                ]
                & WALL
            ):
                return -1
            position += offsets[heading * 8 + rules.FORWARD_STEP]
            _flag_robot_squares(grid, width, position, PATH_FLAG)
        arrival_pose = position << POSITION_SHIFT | heading << HEADING_SHIFT
        heading = (heading + 1 + 2 * draw_integer(stream, 2)) & 3
        if not _place_sign(
            grid,
            offsets,
            arrival_pose,
            rules.GOAL_SIGN if leg == leg_count else heading + 1,
            stream,
        ):
            return -1
    return position


@kernel
def _scatter_objects(
    grid: Bytes, object_mask: int, count: int, excluded_mask: int, stream: Stream
) -> bool:
    """Set `object_mask` on `count` random squares that have no bit of `excluded_mask`.

    Return False if there are too few such squares. `excluded_mask` must include `object_mask`.
    """
    free_count = 0
    for index in range(len(grid)):
        free_count += grid[index] & excluded_mask == 0
    if free_count < count:
        return False
    while count:
        target = draw_integer(stream, len(grid))
        is_free = grid[target] & excluded_mask == 0
        grid[target] |= object_mask * is_free
        count -= is_free
    return True


@inline
def _try_generate_board(
    parameters: BoardParameters, grid: Bytes, robot: Ints, notes: Ints, stream: Stream
) -> bool:
    """Write one random board to `grid`, `robot` and `notes`. Return whether everything fit."""
    width = parameters.size + 2
    copy_array(parameters.empty_grid, grid)
    x, y = draw_integer(stream, parameters.size - 1), draw_integer(stream, parameters.size - 1)
    goal = _generate_path(parameters, grid, y * width + x, stream)
    if goal < 0:
        return False
    for object_mask, count, excluded_mask in (
        (BLOCK, parameters.block_count, WALL | BLOCK | SIGN_MASK | START_FLAG),
        (MINE, parameters.mine_count, WALL | BLOCK | SIGN_MASK | PATH_FLAG | MINE),
    ):
        if not _scatter_objects(grid, object_mask, count, excluded_mask, stream):
            return False
    for index in range(len(grid)):
        grid[index] &= ~(PATH_FLAG | START_FLAG)
    robot[RobotColumn.X.value] = x
    robot[RobotColumn.Y.value] = y
    robot[RobotColumn.HEADING.value] = draw_integer(stream, 4)
    notes[NoteIndex.GOAL_Y.value], notes[NoteIndex.GOAL_X.value] = divmod(goal, width)
    notes[NoteIndex.SEED.value] = draw_uint32(stream)
    return True


@kernel
def _generate_candidate(
    parameters: BoardParameters, candidates: CandidateBoards, index: int, attempts_left: int
) -> int:
    """Regenerate candidate `index` until it fits, and return `attempts_left` minus the failures."""
    stream = open_stream(candidates.stream_states[index])
    robot = candidates.boards.robots[index, 0]
    notes = candidates.boards.notes[index]
    while attempts_left > 0 and not _try_generate_board(
        parameters, candidates.grids[index], robot, notes, stream
    ):
        attempts_left -= 1
    candidates.stream_states[index] = stream[0]
    return attempts_left


@kernel
def _generate_solvable_boards(
    parameters: BoardParameters,
    candidates: CandidateBoards,
    boards: Boards,
    key: int,
    board_indices: Ints,
) -> bool:
    """Fill `boards`, regenerating each until the reference policy solves it.

    Return False if the attempt budget runs out first.
    """
    max_attempts = attempts_left = max(ATTEMPT_BUDGET_SQUARES // len(parameters.empty_grid), 2000)
    started_count = active_count = 0
    while started_count < len(board_indices) or active_count:
        while started_count < len(board_indices) and active_count < len(candidates.stream_states):
            candidates.output_indices[active_count] = started_count
            candidates.stream_states[active_count] = derive_key(key, board_indices[started_count])
            started_count += 1
            active_count += 1
        for index in range(active_count):
            attempts_left = _generate_candidate(parameters, candidates, index, attempts_left)
            if attempts_left <= 0:
                return False
        candidates.boards.version[0] += 1
        call_kernel(candidates.run_policy, 0, active_count, False, candidates.scores)
        failed_count = 0
        for index in range(active_count):
            if candidates.scores[index]:
                copy_board(candidates.boards, index, boards, candidates.output_indices[index])
                # Each success refunds only 500 attempts, so a low success rate also fails.
                attempts_left = min(attempts_left + 500, max_attempts)
            else:
                candidates.output_indices[failed_count] = candidates.output_indices[index]
                candidates.stream_states[failed_count] = candidates.stream_states[index]
                failed_count += 1
                attempts_left -= 1
        active_count = failed_count
    return True


@lru_cache(maxsize=8)
def _get_generator_state(
    settings: SignSettings, thread_id: int
) -> tuple[BoardParameters, CandidateBoards]:
    """Return the parameters and candidate buffers for `settings`.

    They are cached, because creating them takes as long as generating hundreds of boards.
    `thread_id` is only a cache key, which gives each thread separate buffers.
    """
    empty_grid = np.pad(
        np.zeros((settings.size,) * 2, np.uint8), rules.MARGIN, constant_values=WALL
    )
    parameters = BoardParameters(
        size=settings.size,
        min_leg_count=settings.legs[0],
        max_leg_count=settings.legs[1],
        min_leg_length=settings.leg_length[0],
        max_leg_length=settings.leg_length[1],
        block_count=settings.blocks,
        mine_count=settings.mines,
        offsets=rules.build_offset_table(len(empty_grid)),
        empty_grid=empty_grid.ravel(),
    )
    candidate_count = min(
        max(CANDIDATE_BATCH_BYTES // (empty_grid.size + settings.steps), 1), MAX_CANDIDATE_COUNT
    )
    boards = Boards.allocate(candidate_count, settings.size, 1, rules.MARGIN)
    candidates = CandidateBoards(
        boards=boards,
        grids=boards.grids.reshape(candidate_count, -1),
        run_policy=reference_policy.create_runner(boards, settings.steps).run_batch,
        scores=scratch(candidate_count, np.float64),
        output_indices=scratch(candidate_count),
        stream_states=scratch(candidate_count),
    )
    return parameters, candidates


def generate_boards(settings: SignSettings, boards: Boards, key: int, board_indices: Ints) -> None:
    """Fill `boards` with the entries `board_indices` of the random sequence that `key` seeds.

    Raises:
        InputError: Too few of the boards generated under `settings` fit and are solvable.
    """
    if not _generate_solvable_boards(
        *_get_generator_state(settings, threading.get_ident()), boards, key, board_indices
    ):
        names = ("size", "legs", "leg_length", "blocks", "mines", "steps")
        settings_text = ", ".join(f"task.{name} = {settings.to_dict()[name]}" for name in names)
        raise InputError(
            f"Too few generated boards fit and are solvable with {settings_text}. "
            "Increase task.size or task.steps, or use fewer legs, blocks or mines.",
            tuple(f"task.{name}" for name in names),
        )
