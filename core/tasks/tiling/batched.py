"""The batched rollout of tiling, for networks without state.

The episodes on a *block* of consecutive boards advance in lockstep. Robots on one board must act in
turn, but the boards are independent, so the CPU overlaps their instructions. The action for each
*view* (the state of the gripper and of all probes) is computed once and cached. Slips do not depend
on the network, so they are reused for the whole population while the block is the same.
"""

import numpy as np

from antlab.core.base.boards import Boards, NoteIndex
from antlab.core.base.network import Network, compute_answer
from antlab.core.base.rollout import RUN_BATCH_SIGNATURE, BatchRunner
from antlab.core.jit.arrays import Bytes, Floats, Ints, copy_array, fill_array, scratch
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.intrinsics import to_unsigned
from antlab.core.jit.structs import Struct
from antlab.core.tasks.tiling import rules
from antlab.core.tasks.tiling.entropy import BlockCounts, compute_block_entropy, create_block_counts
from antlab.core.tasks.tiling.rules import NO_ACTION, POSITION_SHIFT, TilingGeometry
from antlab.core.tasks.tiling.settings import TilingSettings

MAX_BLOCK_SIZE = 12
"""The maximum number of boards that run in lockstep."""
MAX_SLIP_BUFFER_BYTES = 8 << 20
MAX_RADIX_4_PROBES = 7
"""The largest probe count for which the action cache has two index bits per probe."""


class TilingBatch(Struct):
    """One thread's buffers for running a block of episodes in lockstep."""

    network: Network
    boards: Boards
    final_boards: Boards
    """The output for each episode's final state. Empty if that is not needed."""
    geometry: TilingGeometry
    block_counts: BlockCounts
    step_count: int
    grids: Bytes
    """The walled grids, shape (block_size, width, width)."""
    grid: Bytes
    """A flattened view of `grids`."""
    poses: Ints
    """The poses in turn order, indexed by `robot * board_count + board`."""
    action_cache: Bytes
    """The action for each view, or `NO_ACTION` if it has not been computed yet."""
    slips: Bytes
    """The slip offsets for a range of timesteps: a row per timestep, indexed like `poses`."""
    slips_key: Ints
    """`boards.version`, the first board and the first timestep that `slips` is valid for."""


@kernel
def compute_action(batch: TilingBatch, pose: int) -> int:
    """Return the action of a robot with `pose`, calling the network only if it could grip."""
    geometry = batch.geometry
    grid = batch.grid
    action = rules.select_gripper_action(geometry, grid, pose)
    if action and compute_answer(batch.network, rules.compute_reading(geometry, grid, pose), 0):
        return action
    return rules.select_move_action(geometry, grid, pose)


@inline
def draw_slips(
    batch: TilingBatch, first_board: int, board_count: int, first_step: int, step_count: int
) -> None:
    """Fill `batch.slips` for the given ranges of boards and timesteps, unless it holds them."""
    boards = batch.boards
    slips_key = batch.slips_key
    if not batch.geometry.slip_probability or (slips_key[0], slips_key[1], slips_key[2]) == (
        boards.version[0],
        first_board,
        first_step,
    ):
        return
    slips_key[0] = boards.version[0]
    slips_key[1] = first_board
    slips_key[2] = first_step
    for board in range(board_count):
        seed = boards.notes[first_board + board, NoteIndex.SEED.value]
        for step in range(step_count):
            for robot in range(boards.robots.shape[1]):
                slip = rules.draw_slip(batch.geometry, seed, first_step + step, robot)
                batch.slips[step, to_unsigned(robot * board_count + board)] = slip


@inline
def encode_view(
    geometry: TilingGeometry, grid: Bytes, pose: int, probe_count: int, radix: int
) -> int:
    """Return the view of a robot with `pose`, which is its index into the action cache.

    Its digits in base `radix`, most significant first, are the gripper state and each probe's code.
    """
    view = rules.get_holding_bit(pose)
    for index in range(probe_count):
        view = radix * view + rules.read_probe(geometry, grid, pose, index)
    return view


@inline
def run_cached_turns(
    batch: TilingBatch, slips: Bytes, turn: int, turn_count: int, probe_count: int, radix: int
) -> int:
    """Run a timestep's turns from `turn` on, while their actions are cached.

    Return the turn of the first cache miss, or `turn_count` if there was none. The loop makes no
    calls, so that its state stays in registers.
    """
    geometry = batch.geometry
    grid = batch.grid
    poses = batch.poses
    action_cache = batch.action_cache
    while turn < turn_count:
        pose = poses[to_unsigned(turn)]
        action = action_cache[to_unsigned(encode_view(geometry, grid, pose, probe_count, radix))]
        if action == NO_ACTION:
            break
        poses[to_unsigned(turn)] = rules.apply_action(
            geometry, grid, pose, action + slips[to_unsigned(turn)]
        )
        turn += 1
    return turn


@inline
def run_steps(
    batch: TilingBatch, board_count: int, step_count: int, probe_count: int, radix: int
) -> None:
    """Run `step_count` timesteps on the block's first `board_count` boards."""
    turn_count = batch.boards.robots.shape[1] * board_count
    for step in range(step_count):
        turn = 0
        while True:
            turn = run_cached_turns(batch, batch.slips[step], turn, turn_count, probe_count, radix)
            if turn == turn_count:
                break
            pose = batch.poses[turn]
            batch.action_cache[
                encode_view(batch.geometry, batch.grid, pose, probe_count, radix)
            ] = compute_action(batch, pose)


@kernel
def store_final_boards(batch: TilingBatch, start: int, stop: int) -> None:
    """Write the final states of boards `start` to `stop` − 1 to `batch.final_boards`."""
    final_boards = batch.final_boards
    board_count = stop - start
    copy_array(batch.grids[:board_count], final_boards.grids[start:stop])
    copy_array(batch.boards.notes[start:stop], final_boards.notes[start:stop])
    for board in range(board_count):
        origin = board * batch.geometry.width**2 << POSITION_SHIFT
        for robot in range(final_boards.robots.shape[1]):
            pose = batch.poses[robot * board_count + board] - origin
            rules.unpack_pose(batch.geometry, final_boards.robots[start + board, robot], pose)


@inline
def load_boards(batch: TilingBatch, start: int, stop: int, is_new_network: bool) -> None:
    """Copy boards `start` to `stop` − 1 into `batch`, with their robots as obstacles.

    `is_new_network` clears the action cache.
    """
    boards = batch.boards
    geometry = batch.geometry
    board_count = stop - start
    if is_new_network:
        fill_array(batch.action_cache, NO_ACTION)
    copy_array(boards.grids[start:stop], batch.grids)
    for board in range(board_count):
        origin = board * geometry.width**2 << POSITION_SHIFT
        for robot in range(boards.robots.shape[1]):
            pose = origin + rules.pack_pose(geometry, boards.robots[start + board, robot])
            batch.poses[robot * board_count + board] = rules.apply_action(
                geometry, batch.grid, pose, rules.STAY
            )


@inline
def score_boards(batch: TilingBatch, start: int, stop: int, scores: Floats) -> None:
    """Fill `scores[start:stop]` from the block's grids, and store final states if requested."""
    for board in range(stop - start):
        scores[start + board] = compute_block_entropy(
            batch.block_counts, batch.grids[board], rules.BLOCK
        )
    if len(batch.final_boards.grids):
        store_final_boards(batch, start, stop)


@kernel
def run_episodes(
    batch: TilingBatch, start: int, stop: int, is_new_network: bool, scores: Floats
) -> None:
    """Run an episode on each of the boards `start` to `stop` − 1, and fill `scores[start:stop]`.

    The range must not exceed the block size. `is_new_network` clears the action cache.
    """
    geometry = batch.geometry
    board_count = stop - start
    load_boards(batch, start, stop, is_new_network)
    for first_step in range(0, batch.step_count, len(batch.slips)):
        step_count = min(len(batch.slips), batch.step_count - first_step)
        draw_slips(batch, start, board_count, first_step, step_count)
        # Constant arguments give the default footprints unrolled loops, with a cheaper radix.
        if geometry.probe_count == 5:
            run_steps(batch, board_count, step_count, 5, 4)
        elif geometry.probe_count == 7:
            run_steps(batch, board_count, step_count, 7, 4)
        else:
            run_steps(batch, board_count, step_count, geometry.probe_count, 3)
    score_boards(batch, start, stop, scores)


def create_batch(
    settings: TilingSettings, network: Network, boards: Boards, final_boards: Boards
) -> TilingBatch:
    """Allocate the buffers to run `boards` in equal blocks of at most `MAX_BLOCK_SIZE`.

    Unless `final_boards` is empty, it receives each episode's final state.
    """
    block_size = -(-len(boards) // -(-len(boards) // MAX_BLOCK_SIZE))
    width = boards.grids.shape[1]
    turn_count = block_size * boards.robots.shape[1]
    geometry = rules.create_geometry(settings, width, boards.margin)
    grids = scratch((block_size, width, width), np.uint8)
    return TilingBatch(
        network=network,
        boards=boards,
        final_boards=final_boards,
        geometry=geometry,
        block_counts=create_block_counts(boards.size, settings.spacing, boards.margin),
        step_count=settings.steps,
        grids=grids,
        grid=grids.reshape(-1),
        poses=scratch(turn_count),
        action_cache=scratch(
            2 * (4 if geometry.probe_count <= MAX_RADIX_4_PROBES else 3) ** geometry.probe_count,
            np.uint8,
        ),
        slips=scratch(
            (min(settings.steps, MAX_SLIP_BUFFER_BYTES // turn_count), turn_count), np.uint8
        ),
        slips_key=np.full(3, -1),
    )


def create_runner(batch: TilingBatch) -> BatchRunner:
    """Return a runner for `batch` that supports any grid width and any probes."""
    return BatchRunner(RUN_BATCH_SIGNATURE.bind(run_episodes, batch), len(batch.grids))
