"""The SIMD variant of the batched tiling rollout, for narrow grids. A byte holds four squares.

    bit   7 6       5 4       3 2       1 0
    byte  square 3  square 2  square 1  square 0

Everything that a robot can sense or change then lies in one or two 16-byte chunks, its *patch*. A
shuffle and a comparison turn the patch into the robot's view, and an action is an XOR on the patch.
The tables for both are derived from `TilingGeometry.table`, so the rules are not duplicated here.

A packed pose holds the byte offset of the patch, and the robot's *phase*: its heading, its gripper
state and the *slot* of its square within a byte. Each table has one record per phase.

    bit          63…32         7 6      5        4 3   2…0
    packed pose  patch offset  heading  gripper  slot  0, so bits 7…0 are the record's word offset
"""

from functools import lru_cache

import numpy as np

from antlab.core.base.rollout import RUN_BATCH_SIGNATURE, BatchRunner
from antlab.core.jit.arrays import Bytes, Floats, Ints, fill_array, scratch
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.intrinsics import to_unsigned
from antlab.core.jit.simd import (
    CHUNK_LANE_COUNT,
    bitwise_and,
    bitwise_xor,
    compare_equal,
    load_chunk,
    shuffle_chunk,
    store_lanes,
)
from antlab.core.jit.structs import Struct
from antlab.core.tasks.tiling import batched, rules
from antlab.core.tasks.tiling.batched import TilingBatch
from antlab.core.tasks.tiling.rules import (
    ACTION_WIDTH,
    HOLDING_SHIFT,
    NO_ACTION,
    POSITION_SHIFT,
    ROW_OFFSET_MASK,
    TilingGeometry,
)
from antlab.core.tasks.tiling.settings import TilingSettings

MIN_BLOCK_SIZE = 3
"""With fewer boards in lockstep, the CPU stalls on the store of each patch."""
PHASE_COUNT = 32
RECORD_WORDS = 8
"""The size of a table record, in 8-byte words."""
# Byte offsets in a record of `sense_table`. It has four chunks, each with a lane per bit of the
# view: the index of the byte to select, the bit mask for the patch's first chunk, that for its
# second chunk, and the masked value for which the view's bit is set.
SHUFFLE_OFFSET, MASK_OFFSET, EXPECTED_OFFSET = 0, CHUNK_LANE_COUNT, 3 * CHUNK_LANE_COUNT
# A record of `action_table` has an XOR mask for each chunk, then a word to add to the pose.
POSE_DELTA_WORD = 2 * CHUNK_LANE_COUNT // 8
ACTION_SCALE = PHASE_COUNT * RECORD_WORDS // ACTION_WIDTH
"""The factor from an action's column in `rules` to its word offset in `action_table`."""


class PackedBatch(Struct):
    """A `TilingBatch`, with packed copies of its grids and poses and the tables for them."""

    batch: TilingBatch
    lead_bytes: int
    """The distance from the start of a patch to the byte that holds the robot's square."""
    board_stride: int
    """The bytes per board in `squares`, including padding for its first and last patches."""
    squares: Bytes
    poses: Ints
    sense_table: Bytes
    """The result of `_build_sense_table`, flattened."""
    action_table: Bytes
    """The result of `_build_action_table`, flattened."""
    action_words: Ints
    """A view of `action_table` as int64."""


@inline
def pack_boards(packed: PackedBatch, board_count: int) -> None:
    """Pack the grids and poses of the first `board_count` boards of `packed.batch`."""
    batch = packed.batch
    area = batch.geometry.width**2
    fill_array(packed.squares, 0)
    for board in range(board_count):
        for position in range(area):
            byte = to_unsigned(board * packed.board_stride + packed.lead_bytes + (position >> 2))
            packed.squares[byte] |= batch.grid[to_unsigned(board * area + position)] << 2 * (
                position & 3
            )
        for turn in range(board, board_count * batch.boards.robots.shape[1], board_count):
            pose = batch.poses[turn]
            position = (pose >> POSITION_SHIFT) - board * area
            patch = board * packed.board_stride + (position >> 2)
            phase = 4 * ((pose & ROW_OFFSET_MASK) >> HOLDING_SHIFT) + (position & 3)
            packed.poses[turn] = patch << POSITION_SHIFT | phase * RECORD_WORDS


@inline
def unpack_boards(packed: PackedBatch, board_count: int) -> None:
    """Write the first `board_count` packed boards back to `packed.batch`, with their poses."""
    batch = packed.batch
    area = batch.geometry.width**2
    for board in range(board_count):
        for position in range(area):
            byte = packed.squares[
                to_unsigned(board * packed.board_stride + packed.lead_bytes + (position >> 2))
            ]
            batch.grid[to_unsigned(board * area + position)] = byte >> 2 * (position & 3) & 3
        for turn in range(board, board_count * batch.boards.robots.shape[1], board_count):
            pose = packed.poses[turn]
            phase = (pose & ROW_OFFSET_MASK) // RECORD_WORDS
            position = 4 * ((pose >> POSITION_SHIFT) - board * packed.board_stride) + (phase & 3)
            batch.poses[turn] = (
                board * area + position
            ) << POSITION_SHIFT | phase >> 2 << HOLDING_SHIFT


@kernel
def compute_view_action(batch: TilingBatch, view: int) -> int:
    """Return the action for `view`, which has two bits per probe below the gripper bit.

    The view is decoded onto `batch.grid`, which is unused between packing and unpacking.
    """
    geometry = batch.geometry
    for index in range(geometry.probe_count - 1, -1, -1):
        batch.grid[geometry.origin + geometry.table[index]] = view & 3
        view >>= 2
    return batched.compute_action(batch, geometry.origin << POSITION_SHIFT | view << HOLDING_SHIFT)


@inline
def run_cached_turns(
    packed: PackedBatch, slips: Bytes, turn: int, turn_count: int, is_wide: bool
) -> tuple[int, int]:
    """Run a timestep's turns from `turn` on, while their actions are cached.

    Return the turn and view of the first cache miss, or (`turn_count`, 0) if there was none.
    `is_wide` means that a patch spans two chunks.
    """
    squares, poses, action_cache = packed.squares, packed.poses, packed.batch.action_cache
    sense_table, action_table, action_words = (
        packed.sense_table,
        packed.action_table,
        packed.action_words,
    )
    while turn < turn_count:
        pose = poses[to_unsigned(turn)]
        patch = pose >> POSITION_SHIFT
        record = pose & ROW_OFFSET_MASK
        byte_indices = load_chunk(sense_table, 8 * record + SHUFFLE_OFFSET)
        low_chunk = high_chunk = load_chunk(squares, patch)
        bits = bitwise_and(
            shuffle_chunk(low_chunk, byte_indices),
            load_chunk(sense_table, 8 * record + MASK_OFFSET),
        )
        if is_wide:
            high_chunk = load_chunk(squares, patch + CHUNK_LANE_COUNT)
            high_bits = bitwise_and(
                shuffle_chunk(high_chunk, byte_indices),
                load_chunk(sense_table, 8 * record + MASK_OFFSET + CHUNK_LANE_COUNT),
            )
            bits = bitwise_xor(bits, high_bits)
        view = compare_equal(bits, load_chunk(sense_table, 8 * record + EXPECTED_OFFSET))
        action = action_cache[to_unsigned(view)]
        if action == NO_ACTION:
            return turn, view
        record += (action + slips[to_unsigned(turn)]) * ACTION_SCALE
        store_lanes(squares, patch, bitwise_xor(low_chunk, load_chunk(action_table, 8 * record)))
        if is_wide:
            store_lanes(
                squares,
                patch + CHUNK_LANE_COUNT,
                bitwise_xor(high_chunk, load_chunk(action_table, 8 * record + CHUNK_LANE_COUNT)),
            )
        poses[to_unsigned(turn)] = pose + action_words[to_unsigned(record + POSE_DELTA_WORD)]
        turn += 1
    return turn, 0


@inline
def run_steps(packed: PackedBatch, board_count: int, step_count: int, is_wide: bool) -> None:
    """Run `step_count` timesteps on the first `board_count` packed boards."""
    batch = packed.batch
    turn_count = batch.boards.robots.shape[1] * board_count
    for step in range(step_count):
        turn = 0
        while True:
            turn, view = run_cached_turns(packed, batch.slips[step], turn, turn_count, is_wide)
            if turn == turn_count:
                break
            batch.action_cache[view] = compute_view_action(batch, view)


@kernel
def run_episodes(
    packed: PackedBatch, start: int, stop: int, is_new_network: bool, scores: Floats
) -> None:
    """Run an episode on each of the boards `start` to `stop` − 1, and fill `scores[start:stop]`.

    The range must not exceed the block size. `is_new_network` clears the action cache.
    """
    batch = packed.batch
    board_count = stop - start
    batched.load_boards(batch, start, stop, is_new_network)
    pack_boards(packed, board_count)
    for first_step in range(0, batch.step_count, len(batch.slips)):
        step_count = min(len(batch.slips), batch.step_count - first_step)
        batched.draw_slips(batch, start, board_count, first_step, step_count)
        if 2 * packed.lead_bytes < CHUNK_LANE_COUNT:
            run_steps(packed, board_count, step_count, False)
        else:
            run_steps(packed, board_count, step_count, True)
    unpack_boards(packed, board_count)
    batched.score_boards(batch, start, stop, scores)


def _compute_lead_bytes(geometry: TilingGeometry) -> int:
    """Return how many bytes before a robot's byte its furthest possible probe lies."""
    return -(-geometry.origin // 4)


def can_pack(batch: TilingBatch) -> bool:
    """Return whether the packed rollout supports `batch`, and has enough boards to be faster.

    A patch must fit in two chunks, and a view in the lanes of one.
    """
    fits = (
        _compute_lead_bytes(batch.geometry) < CHUNK_LANE_COUNT
        and batch.geometry.probe_count <= batched.MAX_RADIX_4_PROBES
    )
    return fits and len(batch.grids) >= MIN_BLOCK_SIZE


def _build_sense_table(geometry: TilingGeometry) -> Bytes:
    """Return the records that turn a patch into a view, shape (phase_count, 64), uint8."""
    table = scratch((PHASE_COUNT, 8 * RECORD_WORDS), np.uint8)
    table[:, EXPECTED_OFFSET:] = 1  # a lane with a zero mask never matches, so its bit stays clear
    for phase, record in enumerate(table):
        row_index, slot = divmod(phase, 4)
        offsets = geometry.table.reshape(PHASE_COUNT // 4, -1)[row_index, : geometry.probe_count]
        for lane in range(2 * geometry.probe_count):
            square = 4 * _compute_lead_bytes(geometry) + slot + int(offsets[-1 - lane // 2])
            byte, bit = divmod(2 * square + lane % 2, 8)
            record[SHUFFLE_OFFSET + lane] = byte % CHUNK_LANE_COUNT
            record[MASK_OFFSET + byte // CHUNK_LANE_COUNT * CHUNK_LANE_COUNT + lane] = record[
                EXPECTED_OFFSET + lane
            ] = 1 << bit
        # The gripper's lane also has a zero mask, and matches if the robot holds a block.
        record[EXPECTED_OFFSET + 2 * geometry.probe_count] = 1 - row_index % 2
    return table


def _build_action_table(geometry: TilingGeometry) -> Bytes:
    """Return the records that apply an action, shape (action_count, phase_count, 64), uint8."""
    rows = geometry.table.reshape(PHASE_COUNT // 4, -1, ACTION_WIDTH).repeat(4, axis=0)
    table = scratch((rows.shape[1], PHASE_COUNT, 8 * RECORD_WORDS), np.uint8)
    actions = np.arange(rules.STAY // ACTION_WIDTH, len(table))
    source_code, target, target_code, pose_delta = rows[:, actions].T
    phase = np.arange(PHASE_COUNT)
    row_index, slot = np.divmod(phase, 4)
    # A target square is empty before it is filled, and holds a block before it is emptied.
    old_code = np.where(
        target == 0, target_code, np.where(target_code == rules.EMPTY, rules.BLOCK, rules.EMPTY)
    )
    for square, flips in (
        (slot, rules.OBSTACLE ^ source_code),
        (slot + target, old_code ^ target_code),
    ):
        byte = _compute_lead_bytes(geometry) + square // 4
        table[actions[:, None], phase, byte] ^= (flips << 2 * (square % 4)).astype(np.uint8)
    pose = (slot << POSITION_SHIFT | row_index << HOLDING_SHIFT) + pose_delta
    byte_delta, new_slot = np.divmod(pose >> POSITION_SHIFT, 4)
    new_phase = 4 * ((pose & ROW_OFFSET_MASK) >> HOLDING_SHIFT) + new_slot
    packed_delta = (byte_delta << POSITION_SHIFT) + (new_phase - phase) * RECORD_WORDS
    table.view(np.int64)[actions, :, POSE_DELTA_WORD] = packed_delta
    return table


@lru_cache(maxsize=8)
def _get_tables(settings: TilingSettings, width: int, margin: int) -> tuple[Bytes, Bytes]:
    """Return the cached, flattened sense and action tables for a walled grid of `width`."""
    geometry = rules.create_geometry(settings, width, margin)
    return _build_sense_table(geometry).reshape(-1), _build_action_table(geometry).reshape(-1)


def create_runner(settings: TilingSettings, batch: TilingBatch) -> BatchRunner:
    """Return the packed runner for `batch`, which must satisfy `can_pack`."""
    width = batch.geometry.width
    board_stride = width**2 // 4 + 2 * CHUNK_LANE_COUNT
    sense_table, action_table = _get_tables(settings, width, batch.boards.margin)
    packed = PackedBatch(
        batch=batch,
        lead_bytes=_compute_lead_bytes(batch.geometry),
        board_stride=board_stride,
        squares=scratch(len(batch.grids) * board_stride, np.uint8),
        poses=scratch(len(batch.poses)),
        sense_table=sense_table,
        action_table=action_table,
        action_words=action_table.view(np.int64),
    )
    return BatchRunner(RUN_BATCH_SIGNATURE.bind(run_episodes, packed), len(batch.grids))
