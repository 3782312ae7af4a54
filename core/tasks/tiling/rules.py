"""The simulation of one timestep of tiling.

A robot's *probes* are its sensed squares, followed by the squares ahead and to its left if those
are not sensed. The probes, the gripper and the controller's answer determine one of a few
*actions*. A table lists what each action changes, so applying one needs no branch.

A robot's state is packed into one integer, its *pose*. The position is an index into the flattened,
walled grid. The low bits are the offset of the table row for its heading and gripper.

    bit   63…32     10 9     8        7…0
    pose  position  heading  gripper  0, so that adding a column gives an index into the table

A reading has two bits for each of the n sensed squares, the first one lowest:

    bit      2n       2n−1 2n−2  …  1 0
    reading  gripper  square n   …  square 1
"""

import numpy as np

from antlab.core.base.boards import NoteIndex, RobotColumn, rotate_offset
from antlab.core.base.world import (
    ACT_SIGNATURE,
    NO_READING,
    SCORE_SIGNATURE,
    SENSE_SIGNATURE,
    TaskKernels,
    World,
    derive_noise_key,
    get_noise_key,
)
from antlab.core.jit.arrays import Bytes, Ints, scratch
from antlab.core.jit.compile import inline, kernel, to_int64
from antlab.core.jit.intrinsics import to_unsigned
from antlab.core.jit.random import Purpose, draw_bernoulli, encode_probability, open_stream
from antlab.core.jit.structs import Struct
from antlab.core.tasks.tiling.entropy import BlockCounts, compute_block_entropy, create_block_counts
from antlab.core.tasks.tiling.settings import TilingSettings

EMPTY, BLOCK, OBSTACLE = range(3)
AHEAD = (1, 0)
LEFT = (0, -1)

POSITION_SHIFT, HOLDING_SHIFT, HEADING_SHIFT, ROW_OFFSET_MASK = 32, 8, 9, 0xFFFF
# A table row starts with the probes' grid offsets. Each action then has four columns: the new code
# of the robot's square, the offset of a target square, the new code of that square, and the value
# to add to the pose. An action is identified by its first column, and
# MANIPULATE + ACTION_WIDTH × i targets sensed square i.
SOURCE_CODE, TARGET_OFFSET, TARGET_CODE, POSE_DELTA, ACTION_WIDTH = range(5)
STAY, FORWARD, TURN_LEFT, TURN_RIGHT, MANIPULATE = range(16, 36, ACTION_WIDTH)
# Adding SLIP_OFFSET to any action selects a left turn, and adding it twice a right turn.
SLIP_OFFSET = 64
NO_ACTION = 0

EFFECTS = (
    "moved forward",
    "turned left: the way ahead is blocked",
    "turned right: ahead and left are blocked",
    "picked up a block",
    "put down the block",
    "manipulate: no square to work on",
    "slipped into a random turn",
    "forward: the move failed",
)
"""The name of each effect. Bit i of the result of `act` stands for entry i."""
PICKED_UP, NO_TARGET, SLIPPED, MOVE_FAILED = 1 << 3, 1 << 5, 1 << 6, 1 << 7


class TilingGeometry(Struct):
    """The probe offsets and action table for walled grids of one width."""

    table: Ints
    """A row of 256 columns for each of the 8 pairs of heading and gripper state, flattened."""
    probe_count: int
    sensed_count: int
    """How many of the first probes the controller senses."""
    reach: int
    """How many of the first probes the gripper can work on."""
    ahead_probe: int
    left_probe: int
    """The indices of the probes ahead of the robot and to its left."""
    width: int
    origin: int
    """The flat index of the square at x = 0, y = 0."""
    slip_probability: int
    """The setting `slip`, encoded as an integer."""


def create_geometry(settings: TilingSettings, width: int, margin: int) -> TilingGeometry:
    """Return the geometry for a grid of `width` columns, including walls `margin` thick."""
    squares = list(dict.fromkeys([*settings.sensors, AHEAD, LEFT]))
    ahead_probe = squares.index(AHEAD)
    table = scratch((8, 1 << HOLDING_SHIFT))
    for row_index, row in enumerate(table):
        heading, holding = divmod(row_index, 2)
        probe_offsets = [
            y * width + x for x, y in (rotate_offset(heading, *square) for square in squares)
        ]
        row[: len(probe_offsets)] = probe_offsets
        actions = row[STAY:].reshape(-1, ACTION_WIDTH)
        left_delta, right_delta = (
            ((heading + turns) % 4 - heading) << HEADING_SHIFT for turns in (3, 1)
        )
        gripper_delta = (1 - 2 * holding) << HOLDING_SHIFT
        actions[: 4 + settings.reach] = [
            (OBSTACLE, 0, OBSTACLE, 0),
            (
                EMPTY,
                probe_offsets[ahead_probe],
                OBSTACLE,
                probe_offsets[ahead_probe] << POSITION_SHIFT,
            ),
            (OBSTACLE, 0, OBSTACLE, left_delta),
            (OBSTACLE, 0, OBSTACLE, right_delta),
            *(
                (OBSTACLE, square, holding, gripper_delta)
                for square in probe_offsets[: settings.reach]
            ),
        ]
        actions[SLIP_OFFSET // ACTION_WIDTH :] = actions[2]
        actions[2 * SLIP_OFFSET // ACTION_WIDTH :] = actions[3]
    return TilingGeometry(
        table=table.reshape(-1),
        probe_count=len(squares),
        sensed_count=len(settings.sensors),
        reach=settings.reach,
        ahead_probe=ahead_probe,
        left_probe=squares.index(LEFT),
        width=width,
        origin=margin * width + margin,
        slip_probability=encode_probability(settings.slip),
    )


@inline
def get_holding_bit(pose: int) -> int:
    """Return 1 if the robot with `pose` holds a block, else 0."""
    return pose >> HOLDING_SHIFT & 1


@inline
def read_probe(geometry: TilingGeometry, grid: Bytes, pose: int, index: int) -> int:
    """Return the square code under probe `index` of a robot with `pose` on the flat `grid`."""
    position = (pose >> POSITION_SHIFT) + geometry.table[
        to_unsigned((pose & ROW_OFFSET_MASK) + index)
    ]
    return to_int64(grid[to_unsigned(position)])


@inline
def compute_reading(geometry: TilingGeometry, grid: Bytes, pose: int) -> int:
    """Return the reading of a robot with `pose` on the flattened `grid`."""
    reading = get_holding_bit(pose) << 2 * geometry.sensed_count
    for index in range(geometry.sensed_count):
        reading |= read_probe(geometry, grid, pose, index) << 2 * index
    return reading


@inline
def select_gripper_action(geometry: TilingGeometry, grid: Bytes, pose: int) -> int:
    """Return the action that picks up or puts down on the first suitable square in reach.

    The result is `NO_ACTION` if no square is suitable.
    """
    for index in range(geometry.reach):
        if read_probe(geometry, grid, pose, index) == (EMPTY if get_holding_bit(pose) else BLOCK):
            return MANIPULATE + ACTION_WIDTH * index
    return NO_ACTION


@inline
def select_move_action(geometry: TilingGeometry, grid: Bytes, pose: int) -> int:
    """Return `FORWARD` if the square ahead is empty, else a turn: left if that square is empty."""
    if read_probe(geometry, grid, pose, geometry.ahead_probe) == EMPTY:
        return FORWARD
    return (
        TURN_LEFT if read_probe(geometry, grid, pose, geometry.left_probe) == EMPTY else TURN_RIGHT
    )


@inline
def draw_slip(geometry: TilingGeometry, seed: int, step: int, robot: int) -> int:
    """Return the offset that turns an action into a random left or right turn, or 0 for no slip.

    The result depends only on the board's `seed`, the timestep `step` and the index `robot`.
    """
    bits = derive_noise_key(seed, Purpose.SLIP.value, step, robot)
    return (SLIP_OFFSET << (bits >> 32 & 1)) * (bits & 0xFFFFFFFF < geometry.slip_probability)


@inline
def apply_action(geometry: TilingGeometry, grid: Bytes, pose: int, action: int) -> int:
    """Apply `action` to the flattened `grid` for a robot with `pose`, and return its new pose."""
    table = geometry.table
    entry = (pose & ROW_OFFSET_MASK) + action
    position = pose >> POSITION_SHIFT
    source_code, target_code = (
        table[to_unsigned(entry + SOURCE_CODE)],
        table[to_unsigned(entry + TARGET_CODE)],
    )
    target_offset, pose_delta = (
        table[to_unsigned(entry + TARGET_OFFSET)],
        table[to_unsigned(entry + POSE_DELTA)],
    )
    grid[to_unsigned(position)] = source_code
    grid[to_unsigned(position + target_offset)] = target_code
    return pose + pose_delta


@inline
def pack_pose(geometry: TilingGeometry, robot: Ints) -> int:
    """Return the pose for `robot`, a row of `RobotColumn` columns."""
    position = (
        geometry.origin + robot[RobotColumn.Y.value] * geometry.width + robot[RobotColumn.X.value]
    )
    row_offset = (
        robot[RobotColumn.HEADING.value] << HEADING_SHIFT
        | robot[RobotColumn.HOLDING.value] << HOLDING_SHIFT
    )
    return position << POSITION_SHIFT | row_offset


@inline
def unpack_pose(geometry: TilingGeometry, robot: Ints, pose: int) -> None:
    """Write `pose` into `robot`, a row of `RobotColumn` columns. The inverse of `pack_pose`."""
    robot[RobotColumn.Y.value], robot[RobotColumn.X.value] = divmod(
        np.uint32((pose >> POSITION_SHIFT) - geometry.origin), np.uint32(geometry.width)
    )
    robot[RobotColumn.HEADING.value] = pose >> HEADING_SHIFT & 3
    robot[RobotColumn.HOLDING.value] = get_holding_bit(pose)


class TilingState(Struct):
    """The first argument of the tiling kernels: one world, with constants and buffers."""

    world: World
    grid: Bytes
    """A flattened view of `world.grid`."""
    geometry: TilingGeometry
    block_counts: BlockCounts
    move_failure_probability: int
    """The setting `failed_moves`, encoded as an integer."""


@inline
def draw_current_slip(state: TilingState, robot: int) -> int:
    """Return `draw_slip` for the robot with index `robot` in the world's current timestep."""
    world = state.world
    return draw_slip(state.geometry, world.notes[NoteIndex.SEED.value], world.clock[0], robot)


@kernel
def sense(state: TilingState, robot: int) -> int:
    """Return the reading of the robot with index `robot`, or `NO_READING` if it slips."""
    geometry = state.geometry
    robots = state.world.robots
    if robot == 0 and state.world.clock[0] == 0:
        # A board's grid does not contain its robots, so write them into it as obstacles.
        for index in range(len(robots)):
            apply_action(geometry, state.grid, pack_pose(geometry, robots[index]), STAY)
    if draw_current_slip(state, robot):
        return NO_READING
    return compute_reading(geometry, state.grid, pack_pose(geometry, robots[robot]))


@kernel
def act(state: TilingState, robot: int, answer: int) -> int:
    """Apply `answer` to the robot with index `robot`, with noise. Return the effect bits."""
    geometry = state.geometry
    grid = state.grid
    row = state.world.robots[robot]
    pose = pack_pose(geometry, row)
    slip = draw_current_slip(state, robot)
    action = select_gripper_action(geometry, grid, pose) if answer else NO_ACTION
    if slip:
        action = STAY + slip
        effects = SLIPPED
    elif action:
        effects = PICKED_UP << get_holding_bit(pose)
    else:
        action = select_move_action(geometry, grid, pose)
        effects = 1 << (action - FORWARD) // ACTION_WIDTH
        if action == FORWARD and state.move_failure_probability:
            stream = open_stream(get_noise_key(state.world, Purpose.FAILED_MOVE, robot))
            if draw_bernoulli(stream, state.move_failure_probability):
                action = STAY
                effects = MOVE_FAILED
        effects |= NO_TARGET if answer else 0
    pose = apply_action(geometry, grid, pose, action)
    unpack_pose(geometry, row, pose)
    return effects


@kernel
def score(state: TilingState) -> float:
    """Return how evenly the blocks are distributed, from 0 to 1."""
    return compute_block_entropy(state.block_counts, state.world.grid, BLOCK)


def bind_kernels(settings: TilingSettings, world: World) -> TaskKernels:
    """Return `sense`, `act` and `score`, bound to `world` under `settings`."""
    width = len(world.grid)
    margin = world.margin
    state = TilingState(
        world=world,
        grid=world.grid.reshape(-1),
        geometry=create_geometry(settings, width, margin),
        block_counts=create_block_counts(width - 2 * margin, settings.spacing, margin),
        move_failure_probability=encode_probability(settings.failed_moves),
    )
    return TaskKernels(
        SENSE_SIGNATURE.bind(sense, state),
        ACT_SIGNATURE.bind(act, state),
        SCORE_SIGNATURE.bind(score, state),
    )
