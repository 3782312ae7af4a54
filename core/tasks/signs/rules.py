"""The simulation of one timestep of sign following.

The robot's whole state is packed into one integer, its *pose*. Gripper, heading and memory occupy
the same bits as in a reading. The *position* is an index into the flattened, walled grid: that of
the square above and left of the robot's top-left square, so that no offset from it is negative.

    bit      63…32     22        21…14   13 12    11…9  8        7 6  5 4  3 2  1 0
    reading                      memory  heading  sign  gripper  V4   V3   V2   V1
    pose     position  disabled  memory  heading        gripper

A controller's answer is converted to a *command*, whose heading and memory bits are applied to the
pose with one XOR:

    bit      21…14           13 12            1        0
    command  memory toggles  heading toggles  forward  gripper

    bit      …  5               4             3     2      1        0
    answer   …  clear memory 1  set memory 1  left  right  forward  gripper

A square of the grid is one byte. V1 to V4 read its two lowest bits:

    bit      5     4…2                                     1     0
    square   mine  sign (0 none, 1 to 4 heading, 5 goal)   wall  block
"""

from functools import cache

import numpy as np

from antlab.core.base.boards import HEADINGS, STEP_X, STEP_Y, NoteIndex, RobotColumn
from antlab.core.base.interface import Interface, Sensor
from antlab.core.base.memory import unpack_memory_requests
from antlab.core.base.world import (
    ACT_SIGNATURE,
    NO_READING,
    SCORE_SIGNATURE,
    SENSE_SIGNATURE,
    TaskKernels,
    World,
    get_noise_key,
)
from antlab.core.jit.arrays import Array, Bytes, scratch
from antlab.core.jit.compile import inline, kernel, to_int64
from antlab.core.jit.intrinsics import select_branchless, to_unsigned
from antlab.core.jit.random import (
    Purpose,
    draw_bernoulli,
    draw_permutation,
    encode_probability,
    open_stream,
)
from antlab.core.jit.structs import Struct
from antlab.core.tasks.signs.settings import SignSettings

MARGIN = 1
"""The thickness of the wall around a grid, in squares."""

# Bit masks of a square.
BLOCK, WALL, SOLID_MASK, SIGN_MASK, MINE = 1, 2, 3, 0b11100, 32
GOAL_SIGN = 5

# Bit offsets of the fields in a reading and in a pose.
HOLDING_SHIFT, SIGN_SHIFT, HEADING_SHIFT, MEMORY_SHIFT, DISABLED_SHIFT, POSITION_SHIFT = (
    8,
    9,
    12,
    14,
    22,
    32,
)
SENSED_POSE_MASK = (1 << DISABLED_SHIFT) - 1
"""The bits that a reading copies from the pose: gripper, heading and memory."""

# Bit masks of an answer's first four behaviours, and the bit offset of its memory requests.
GRIP, FORWARD, RIGHT, LEFT, MEMORY_REQUEST_SHIFT = 1, 2, 4, 8, 4
# The bits of a command that are XORed into the pose.
TOGGLE_MASK = 3 << HEADING_SHIFT | 0xFF << MEMORY_SHIFT

FOOTPRINTS = (
    ((-1, -1), (0, -1), (1, -1), (2, -1)),
    ((2, -1), (2, 0), (2, 1), (2, 2)),
    ((2, 2), (1, 2), (0, 2), (-1, 2)),
    ((-1, 2), (-1, 1), (-1, 0), (-1, -1)),
)
"""For each heading, the (x, y) offsets of V1 to V4 from the robot's top-left square."""
V1, V2, V3, V4, FORWARD_STEP = range(5)
"""The columns of the table that `build_offset_table` returns."""

EFFECTS = (
    "picked up a block",
    "put down the block",
    "pick up: no block there",
    "put down: no room",
    "moved forward",
    "forward: blocked",
    "forward: the move failed",
    "forward: hit a mine",
    "turned right",
    "turned left",
    "turns: cancelled out",
    "changed its memory",
)
"""The name of each effect. Bit i of the result of `act` stands for entry i."""
PICKED_UP, PUT_DOWN, NO_BLOCK, NO_FREE_SQUARE, MOVED, BLOCKED, MOVE_FAILED, HIT_MINE = (
    1 << n for n in range(8)
)
TURNED_RIGHT, TURNED_LEFT, TURNS_CANCELLED, MEMORY_CHANGED = (1 << n for n in range(8, 12))


@cache
def create_interface(memory_bits: int) -> Interface:
    """Return the sensors and behaviours for `memory_bits` memory bits, in their bit order."""
    sensors = (
        *(Sensor(f"V{number}", ("clear", "block", "wall")) for number in range(1, 5)),
        Sensor("Gripper", ("empty", "holding")),
        Sensor("Sign", ("none", *HEADINGS, "goal")),
        Sensor("Heading", HEADINGS),
    )
    behaviours = ("pick up / put down", "forward", "turn right", "turn left")
    return Interface(sensors, behaviours).with_memory(memory_bits)


def encode_sign(sign: int) -> int:
    """Return the square code for `sign`, a state index (1 to 5) of the sensor Sign."""
    return sign << 2


def build_offset_table(width: int) -> Array:
    """Return the offsets from a pose's position in a flattened grid of `width` columns.

    The shape is (32,). Entry `heading * 8 + column` is the offset of a sensed square for the
    columns `V1` to `V4`, and that of one move forward for `FORWARD_STEP`.
    """
    offsets = np.zeros((4, 8), np.int64)
    for heading, squares in enumerate(FOOTPRINTS):
        offsets[heading, :FORWARD_STEP] = [(y + MARGIN) * width + x + MARGIN for x, y in squares]
        offsets[heading, FORWARD_STEP] = STEP_Y[heading] * width + STEP_X[heading]
    return offsets.ravel()


@inline
def get_sensed_index(pose: int, offsets: Array, sensor: int) -> int:
    """Return the flat grid index of the square that `sensor` (`V1` to `V4`) reads in `pose`."""
    return to_unsigned((pose >> POSITION_SHIFT) + offsets[(pose >> HEADING_SHIFT & 3) * 8 + sensor])


@inline
def compute_reading(grid: Bytes, offsets: Array, pose: int) -> int:
    """Return the reading of a robot with `pose` on the flattened `grid`."""
    left, right = (
        grid[get_sensed_index(pose, offsets, V2)],
        grid[get_sensed_index(pose, offsets, V3)],
    )
    obstacles = (grid[get_sensed_index(pose, offsets, V1)] & SOLID_MASK) | (left & SOLID_MASK) << 2
    obstacles |= (right & SOLID_MASK) << 4 | (
        grid[get_sensed_index(pose, offsets, V4)] & SOLID_MASK
    ) << 6
    sign = select_branchless(left & SIGN_MASK != 0, left, right) & SIGN_MASK
    return to_int64(obstacles) | sign << (SIGN_SHIFT - 2) | (pose & SENSED_POSE_MASK)


@inline
def encode_command(answer: int, pose_or_reading: int) -> int:
    """Return the command for `answer`, given the heading and memory in `pose_or_reading`."""
    heading = ((pose_or_reading >> HEADING_SHIFT) + (answer >> 2 & 1) - (answer >> 3 & 1)) & 3
    set_mask, clear_mask = unpack_memory_requests(answer, MEMORY_REQUEST_SHIFT)
    memory = (pose_or_reading >> MEMORY_SHIFT | set_mask) & ~clear_mask
    return (
        answer & (GRIP | FORWARD)
        | (pose_or_reading ^ (heading << HEADING_SHIFT | memory << MEMORY_SHIFT)) & TOGGLE_MASK
    )


@inline
def find_gripper_target(grid: Bytes, offsets: Array, pose: int) -> int:
    """Return the flat index of the square that the gripper would empty or fill.

    It picks up from V2, else V3, and puts down on V1, else V4. If neither square qualifies, the
    result is 0, which is always a wall.
    """
    holding = pose >> HOLDING_SHIFT & 1
    first, second = (
        get_sensed_index(pose, offsets, V2 - holding),
        get_sensed_index(pose, offsets, V3 + holding),
    )
    mask = select_branchless(holding != 0, SOLID_MASK | SIGN_MASK, SOLID_MASK)
    expected = BLOCK - holding
    fallback = select_branchless(grid[second] & mask == expected, second, 0)
    return select_branchless(grid[first] & mask == expected, first, fallback)


@inline
def apply_gripper(grid: Bytes, pose: int, target: int) -> int:
    """Pick up or put down a block at flat index `target`, and return the new pose.

    A `target` of 0, which `find_gripper_target` returns for none, changes nothing.
    """
    grid[to_unsigned(target)] ^= BLOCK * (target != 0)
    return pose ^ (target != 0) << HOLDING_SHIFT


@inline
def move_forward(grid: Bytes, offsets: Array, pose: int, command: int) -> int:
    """Return `pose` moved one square ahead, if `command` requests it and nothing blocks it.

    Moving onto a mine sets the pose's disabled bit.
    """
    front_bits = (
        grid[get_sensed_index(pose, offsets, V2)] | grid[get_sensed_index(pose, offsets, V3)]
    )
    step_offset = offsets[(pose >> HEADING_SHIFT & 3) * 8 + FORWARD_STEP]
    moved_pose = (
        pose
        + (step_offset << POSITION_SHIFT)
        + (to_int64(front_bits & MINE != 0) << DISABLED_SHIFT)
    )
    return select_branchless(
        (~command & FORWARD) | (front_bits & SOLID_MASK) == 0, moved_pose, pose
    )


@inline
def is_disabled(pose: int) -> bool:
    """Return whether the robot with `pose` has hit a mine."""
    return pose & 1 << DISABLED_SHIFT != 0


@inline
def move_robot(grid: Bytes, offsets: Array, pose: int, command: int) -> int:
    """Apply the move, turn and memory parts of `command`, and return the new pose.

    If the move hits a mine, heading and memory stay unchanged.
    """
    pose = move_forward(grid, offsets, pose, command)
    return select_branchless(is_disabled(pose), pose, pose ^ command & TOGGLE_MASK)


@inline
def apply_command(grid: Bytes, offsets: Array, pose: int, command: int) -> int:
    """Apply all of `command` to `grid` and `pose`, gripper first, and return the new pose."""
    if command & GRIP:
        pose = apply_gripper(grid, pose, find_gripper_target(grid, offsets, pose))
    return move_robot(grid, offsets, pose, command)


@inline
def pack_pose(robot: Array, width: int) -> int:
    """Return `robot`'s position, heading, gripper, memory and disabled flag as one integer.

    `robot` is a row of `RobotColumn` columns, and `width` is the grid's side with its walls.
    """
    position = robot[RobotColumn.Y.value] * width + robot[RobotColumn.X.value]
    state_bits = (
        robot[RobotColumn.HOLDING.value] << HOLDING_SHIFT
        | robot[RobotColumn.HEADING.value] << HEADING_SHIFT
    )
    state_bits |= (
        robot[RobotColumn.MEMORY.value] << MEMORY_SHIFT
        | robot[RobotColumn.DISABLED.value] << DISABLED_SHIFT
    )
    return position << POSITION_SHIFT | state_bits


@inline
def unpack_pose(robot: Array, pose: int, width: int) -> None:
    """Write `pose` into `robot`, a row of `RobotColumn` columns. The inverse of `pack_pose`."""
    robot[RobotColumn.Y.value], robot[RobotColumn.X.value] = divmod(pose >> POSITION_SHIFT, width)
    robot[RobotColumn.HEADING.value] = pose >> HEADING_SHIFT & 3
    robot[RobotColumn.HOLDING.value] = pose >> HOLDING_SHIFT & 1
    robot[RobotColumn.MEMORY.value] = pose >> MEMORY_SHIFT & 0xFF
    robot[RobotColumn.DISABLED.value] = is_disabled(pose)


@inline
def get_goal_position(notes: Array, width: int) -> int:
    """Return the goal in a board's `notes` as a pose's position, in a walled grid of `width`."""
    return notes[NoteIndex.GOAL_Y.value] * width + notes[NoteIndex.GOAL_X.value]


@inline
def is_at_goal(pose: int, goal: int) -> bool:
    """Return whether `pose` is at the position `goal` and is not disabled."""
    return (pose >> POSITION_SHIFT == goal) & (not is_disabled(pose))


class SignsState(Struct):
    """The first argument of the sign-following kernels: one world, with constants and buffers."""

    world: World
    grid: Bytes
    """A flattened view of `world.grid`."""
    offsets: Array
    """The table from `build_offset_table`."""
    move_failure_probability: int
    """The setting `failed_moves`, encoded as an integer."""
    random_order: int
    behaviour_order: Array
    """A buffer for the shuffled behaviour indices, shape (behaviour_count,)."""


@kernel
def sense(state: SignsState, robot: int) -> int:
    """Return the reading of the robot with index `robot`, or `NO_READING` if it is disabled."""
    pose = pack_pose(state.world.robots[robot], len(state.world.grid))
    return NO_READING if is_disabled(pose) else compute_reading(state.grid, state.offsets, pose)


@inline
def compute_effects(old_pose: int, new_pose: int, answer: int, applied_answer: int) -> int:
    """Return the bit mask of `EFFECTS` for a timestep that led from `old_pose` to `new_pose`.

    `applied_answer` is `answer`, without `FORWARD` if noise made the move fail.
    """
    effects = 0
    holding = old_pose >> HOLDING_SHIFT & 1
    if answer & GRIP:
        gripper_changed = (old_pose ^ new_pose) >> HOLDING_SHIFT & 1
        effects |= (PICKED_UP if gripper_changed else NO_BLOCK) << holding
    if is_disabled(new_pose):
        return effects | HIT_MINE
    if answer & FORWARD:
        has_moved = old_pose >> POSITION_SHIFT != new_pose >> POSITION_SHIFT
        effects |= MOVED if has_moved else BLOCKED if applied_answer & FORWARD else MOVE_FAILED
    effects |= (0, TURNED_RIGHT, TURNED_LEFT, TURNS_CANCELLED)[answer >> 2 & 3]
    return effects | (MEMORY_CHANGED if (old_pose ^ new_pose) & 0xFF << MEMORY_SHIFT else 0)


@kernel
def act(state: SignsState, robot: int, answer: int) -> int:
    """Apply `answer` to the robot with index `robot`, with noise. Return the effect bits."""
    world = state.world
    row = world.robots[robot]
    width = len(world.grid)
    old_pose = pose = pack_pose(row, width)
    if is_disabled(pose):
        return 0
    applied_answer = answer
    if draw_bernoulli(
        open_stream(get_noise_key(world, Purpose.FAILED_MOVE, robot)),
        state.move_failure_probability,
    ):
        applied_answer &= ~FORWARD
    if state.random_order:
        order = state.behaviour_order
        stream = open_stream(get_noise_key(world, Purpose.BEHAVIOUR_ORDER, robot))
        draw_permutation(stream, order)
        for behaviour in order:
            if not is_disabled(pose):
                command = encode_command(applied_answer & 1 << behaviour, pose)
                pose = apply_command(state.grid, state.offsets, pose, command)
    else:
        pose = apply_command(state.grid, state.offsets, pose, encode_command(applied_answer, pose))
    unpack_pose(row, pose, width)
    return compute_effects(old_pose, pose, answer, applied_answer)


@kernel
def score(state: SignsState) -> float:
    """Return 1 if the robot is at the goal and is not disabled, else 0."""
    world = state.world
    width = len(state.world.grid)
    return 1.0 * is_at_goal(
        pack_pose(world.robots[0], width), get_goal_position(world.notes, width)
    )


def bind_kernels(settings: SignSettings, world: World) -> TaskKernels:
    """Return `sense`, `act` and `score`, bound to `world` under `settings`."""
    state = SignsState(
        world=world,
        grid=world.grid.reshape(-1),
        offsets=build_offset_table(len(world.grid)),
        move_failure_probability=encode_probability(settings.failed_moves),
        random_order=settings.random_order,
        behaviour_order=scratch(MEMORY_REQUEST_SHIFT + 2 * settings.memory_bits),
    )
    return TaskKernels(
        SENSE_SIGNATURE.bind(sense, state),
        ACT_SIGNATURE.bind(act, state),
        SCORE_SIGNATURE.bind(score, state),
    )
