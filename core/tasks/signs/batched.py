"""The batched rollout of sign following, for settings without noise.

The episodes on a *block* of consecutive boards advance in lockstep. They are independent, so the
CPU overlaps their instructions, and the uncached readings of a timestep go to the network in one
call. An episode is dropped early once its robot is at rest, or is in a cycle that ends in its
current state.

This module uses bits that the layouts in `rules` leave free:

    bit      31           30
    command  BLOCK_MOVED  VALID

    bit      30…23
    pose     the index of its board within the block
"""

import numpy as np

from antlab.core.base import cycles
from antlab.core.base.boards import Boards
from antlab.core.base.interface import Interface
from antlab.core.base.network import (
    BATCH_SIZE,
    AnswerCache,
    Network,
    allocate_answer_cache,
    clear_answer_cache,
    clear_memory,
    is_recurrent,
    store_cache_entry,
)
from antlab.core.base.rollout import RUN_BATCH_SIGNATURE, BatchRunner
from antlab.core.jit.arrays import Array, Bytes, Floats, Ints, copy_array, fill_array, scratch
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.intrinsics import to_unsigned
from antlab.core.jit.structs import Struct, call_kernel
from antlab.core.tasks.signs import rules
from antlab.core.tasks.signs.rules import BLOCK, POSITION_SHIFT

VALID = 1 << 30  # distinguishes an empty command from an unused cache entry, which is 0
BLOCK_MOVED = 1 << 31

BOARD_SHIFT = 23
NO_MARK = -1
CAN_GRIP_MASK = 1 << rules.HOLDING_SHIFT | BLOCK << 2 * rules.V2 | BLOCK << 2 * rules.V3
"""The bits of a reading of which one must be set for the gripper to have an effect."""


class SignsBatch(Struct):
    """One thread's buffers for running a block of episodes in lockstep."""

    network: Network
    command_cache: AnswerCache
    """The command for each reading seen so far. Empty if the network has state."""
    boards: Boards
    final_boards: Boards
    """The output for each episode's final state. Empty if that is not needed."""
    step_count: int
    offsets: Array
    grid: Bytes
    """The block's flattened grids, concatenated. Changes are undone after each network."""
    loaded_key: Ints
    """`boards.version` and the first board index of the block in `grid`, shape (2,)."""
    undo_log: Array
    """The indices into `grid` at which a block was picked up or put down."""
    # Indexed by board within the block:
    start_poses: Ints
    goal_positions: Ints
    latest_poses: Ints
    marked_poses: Ints
    """An earlier pose for cycle detection, or `NO_MARK` if a block has been moved since."""
    marked_memory: Array
    """The network's state at the time of `marked_poses`."""
    # Indexed by running episode:
    poses: Ints
    readings: Ints
    commands: Ints
    gripping_episodes: Ints
    """A buffer for the indices of the episodes whose command has `GRIP` set."""


@inline
def get_board_index(pose: int) -> int:
    """Return the index, within the block, of the board that `pose` is on."""
    return pose >> BOARD_SHIFT & BATCH_SIZE - 1


@inline
def load_boards(batch: SignsBatch, start: int, stop: int) -> None:
    """Load boards `start` to `stop` − 1 into `batch`, unless they are loaded already."""
    boards = batch.boards
    width = batch.boards.grids.shape[1]
    if batch.loaded_key[0] == boards.version[0] and batch.loaded_key[1] == start:
        return
    batch.loaded_key[0] = boards.version[0]
    batch.loaded_key[1] = start
    copy_array(boards.grids[start:stop], batch.grid)
    for index in range(stop - start):
        origin = index * width * width
        pose = rules.pack_pose(boards.robots[start + index, 0], width)
        batch.start_poses[index] = pose + (origin << POSITION_SHIFT) + (index << BOARD_SHIFT)
        batch.goal_positions[index] = (
            rules.get_goal_position(boards.notes[start + index], width) + origin
        )


@inline
def read_command(batch: SignsBatch, index: int) -> int:
    """Return the command for the reading and answer at `index` in the network's buffers.

    `GRIP` is cleared if the reading shows that it can have no effect. That saves work, because many
    controllers request it in every timestep.
    """
    buffers = batch.network.buffers
    reading, answer = buffers.readings[to_unsigned(index)], buffers.answers[to_unsigned(index)]
    return rules.encode_command(answer & ~(rules.GRIP * (reading & CAN_GRIP_MASK == 0)), reading)


@inline
def compute_cached_commands(batch: SignsBatch, episode_count: int) -> None:
    """Fill `batch.commands` for the running episodes, calling the network only on cache misses."""
    command_cache = batch.command_cache
    buffers = batch.network.buffers
    entries = command_cache.entries
    miss_count = 0
    for episode in range(episode_count):
        reading = to_unsigned(
            rules.compute_reading(batch.grid, batch.offsets, batch.poses[episode])
        )
        batch.readings[episode] = buffers.readings[to_unsigned(miss_count)] = reading
        miss_count += entries[reading] == 0
        entries[reading] |= VALID
    if miss_count:
        call_kernel(batch.network.answer, miss_count)
        for index in range(miss_count):
            store_cache_entry(
                command_cache, buffers.readings[index], VALID | read_command(batch, index)
            )
    for episode in range(episode_count):
        batch.commands[episode] = entries[to_unsigned(batch.readings[episode])]


@inline
def compute_stateful_commands(batch: SignsBatch, episode_count: int) -> None:
    """Fill `batch.commands` for the running episodes, from a network that has state."""
    buffers = batch.network.buffers
    for episode in range(episode_count):
        buffers.readings[episode] = rules.compute_reading(
            batch.grid, batch.offsets, batch.poses[episode]
        )
        buffers.askers[episode] = get_board_index(batch.poses[episode])
    call_kernel(batch.network.answer, episode_count)
    for episode in range(episode_count):
        batch.commands[episode] = read_command(batch, episode)


@inline
def apply_grippers(batch: SignsBatch, episode_count: int, undo_count: int) -> int:
    """Pick up or put down a block in each running episode whose command requests it.

    The changed squares are appended to `batch.undo_log`, whose length is `undo_count`. Return its
    new length.
    """
    gripping_count = 0
    for episode in range(episode_count):
        batch.gripping_episodes[to_unsigned(gripping_count)] = episode
        gripping_count += batch.commands[episode] & rules.GRIP
    for index in range(gripping_count):
        episode = to_unsigned(batch.gripping_episodes[index])
        pose = batch.poses[episode]
        target = rules.find_gripper_target(batch.grid, batch.offsets, pose)
        batch.poses[episode] = rules.apply_gripper(batch.grid, pose, target)
        batch.undo_log[to_unsigned(undo_count)] = target
        undo_count += target != 0
        batch.commands[episode] |= BLOCK_MOVED * (target != 0)
        batch.marked_poses[get_board_index(pose)] |= NO_MARK * (target != 0)
    return undo_count


@inline
def move_robots(batch: SignsBatch, episode_count: int, is_stateful: int) -> int:
    """Apply each command's move, turn and memory parts. Return the number of running episodes.

    An episode stops if its robot is disabled or, unless the network `is_stateful`, if nothing
    changed. The poses of the others are compacted to the front of `batch.poses`.
    """
    running_count = 0
    for episode in range(episode_count):
        old_pose = batch.poses[episode]
        command = batch.commands[episode]
        pose = rules.move_robot(batch.grid, batch.offsets, old_pose, command)
        batch.poses[to_unsigned(running_count)] = batch.latest_poses[get_board_index(pose)] = pose
        change = pose ^ old_pose | command & BLOCK_MOVED | is_stateful
        running_count += (change != 0) & (not rules.is_disabled(pose))
    return running_count


@inline
def drop_cyclic_episodes(batch: SignsBatch, episode_count: int) -> int:
    """Drop the episodes whose pose and network state equal their mark. Return how many remain."""
    memory = batch.network.buffers.memory
    running_count = 0
    for episode in range(episode_count):
        pose = batch.poses[episode]
        change = pose ^ batch.marked_poses[get_board_index(pose)]
        for column in range(memory.shape[1]):
            change |= (
                memory[get_board_index(pose), column]
                ^ batch.marked_memory[get_board_index(pose), column]
            )
        batch.poses[to_unsigned(running_count)] = pose
        running_count += change != 0
    return running_count


@kernel
def store_final_boards(batch: SignsBatch, start: int, stop: int) -> None:
    """Write the final states of boards `start` to `stop` − 1 to `batch.final_boards`."""
    final_boards = batch.final_boards
    width = final_boards.grids.shape[1]
    copy_array(batch.grid[: (stop - start) * width * width], final_boards.grids[start:stop])
    copy_array(batch.boards.notes[start:stop], final_boards.notes[start:stop])
    for index in range(stop - start):
        pose = batch.latest_poses[index] - (index * width * width << POSITION_SHIFT)
        rules.unpack_pose(final_boards.robots[start + index, 0], pose, width)


@kernel
def run_episodes(
    batch: SignsBatch, start: int, stop: int, is_new_network: bool, scores: Floats
) -> None:
    """Run an episode on each of the boards `start` to `stop` − 1, and fill `scores[start:stop]`.

    The range must not exceed the block size. `is_new_network` clears the command cache.
    """
    if is_new_network:
        clear_answer_cache(batch.command_cache)
    load_boards(batch, start, stop)
    episode_count = stop - start
    undo_count = 0
    marked_step = 0
    network = batch.network
    copy_array(batch.start_poses[:episode_count], batch.poses)
    copy_array(batch.start_poses[:episode_count], batch.marked_poses)
    clear_memory(network, episode_count)
    fill_array(batch.marked_memory, 0)
    for step in range(1, batch.step_count + 1):
        if is_recurrent(network):
            compute_stateful_commands(batch, episode_count)
        else:
            compute_cached_commands(batch, episode_count)
        undo_count = apply_grippers(batch, episode_count, undo_count)
        episode_count = move_robots(batch, episode_count, is_recurrent(network))
        if cycles.should_check_state(step, batch.step_count):
            # If only whole cycles remain, an episode that is back at its mark is in its end state.
            if not cycles.count_remaining_steps(step, marked_step, batch.step_count):
                episode_count = drop_cyclic_episodes(batch, episode_count)
            if cycles.should_save_state(step, marked_step, batch.step_count):
                marked_step = step
                copy_array(batch.latest_poses, batch.marked_poses)
                copy_array(network.buffers.memory[: stop - start], batch.marked_memory)
        if not episode_count:
            break
    for index in range(stop - start):
        scores[to_unsigned(start + index)] = rules.is_at_goal(
            batch.latest_poses[index], batch.goal_positions[index]
        )
    if len(batch.final_boards.grids):
        store_final_boards(batch, start, stop)
    for undo_index in range(undo_count):
        batch.grid[batch.undo_log[undo_index]] ^= BLOCK


def create_runner(
    steps: int, interface: Interface, network: Network, boards: Boards, final_boards: Boards
) -> BatchRunner:
    """Return a runner that scores `network` on `boards`, for `steps` timesteps each.

    The boards are split into the fewest equal blocks that fit the network's buffers. Unless
    `final_boards` is empty, it receives each episode's final state.
    """
    block_size = -(-len(boards) // -(-len(boards) // BATCH_SIZE))
    memory = network.buffers.memory
    batch = SignsBatch(
        network=network,
        command_cache=allocate_answer_cache(interface, not memory.size),
        boards=boards,
        final_boards=final_boards,
        step_count=steps,
        offsets=rules.build_offset_table(boards.grids.shape[1]),
        grid=scratch(block_size * boards.grids[0].size, np.uint8),
        loaded_key=np.full(2, -1),
        undo_log=scratch(block_size * steps + 1, np.uint32),
        start_poses=scratch(block_size),
        goal_positions=scratch(block_size),
        latest_poses=scratch(block_size),
        marked_poses=scratch(block_size),
        marked_memory=scratch((block_size, memory.shape[1]), memory.dtype),
        poses=scratch(block_size),
        readings=scratch(block_size),
        commands=scratch(block_size),
        gripping_episodes=scratch(block_size),
    )
    return BatchRunner(RUN_BATCH_SIGNATURE.bind(run_episodes, batch), block_size)
