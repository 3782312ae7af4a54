"""The timestep loop that evaluates, replays and steps every task, including users' tasks.

Sign following and tiling also have a batched rollout each, which is built from the same rules and
computes the same scores faster.
"""

from typing import Any, NamedTuple

from numba import types

from antlab.core.base import cycles
from antlab.core.base.boards import NOTE_COUNT, Boards
from antlab.core.base.interface import Interface
from antlab.core.base.memory import update_memory_bits
from antlab.core.base.network import (
    AnswerCache,
    Network,
    allocate_answer_cache,
    clear_answer_cache,
    clear_memory,
    compute_answer,
    store_cache_entry,
)
from antlab.core.base.world import (
    ENDED,
    LOG_ANSWER,
    LOG_EFFECTS,
    LOG_READING,
    NO_READING,
    Environment,
    TaskKernels,
    apply_memory_and_noise,
    reset_environment,
)
from antlab.core.jit.arrays import Bytes, Floats, Ints, copy_array, scratch
from antlab.core.jit.compile import inline, kernel, macro, to_int64
from antlab.core.jit.structs import BoundKernel, KernelSignature, Struct, call_kernel

ADVANCE_SIGNATURE = KernelSignature(types.none, types.int64)
"""`advance(state, stop_step)` runs the current episode until `stop_step` timesteps are done."""
RUN_BATCH_SIGNATURE = KernelSignature(
    types.none, types.int64, types.int64, types.boolean, types.float64[::1]
)
"""`run_batch(state, start, stop, is_new_network, scores)` writes `scores[start:stop]`.

`is_new_network` is true if the network has been developed since the previous call.
"""
TURNS_PER_BATCH = 100_000
"""The approximate number of turns in one call of `run_batch`, which cannot be interrupted."""


@macro
def run_turns(
    environment: Environment,
    turn_count: int,
    sense: Any,
    act: Any,
    task_state: Any,
    decide: Any,
    agent: Any,
) -> None:
    """Run `turn_count` turns, in each of which one robot senses, decides and acts.

    A timestep ends when the last robot has acted. The loop stops when the task ends the episode;
    later calls only fill the turn log with `NO_READING`. The three functions are inlined:

    Args:
        sense: `sense(task_state, robot_index)` returns a reading.
        act: `act(task_state, robot_index, answer)` returns the effects.
        decide: `decide(agent, reading, robot_index)` returns an answer.
    """
    robot_index = environment.next_robot[0]
    if environment.ended[0]:
        turn_count = 0
        for log_row in environment.turn_log:
            log_row[LOG_READING] = NO_READING
            log_row[LOG_ANSWER] = log_row[LOG_EFFECTS] = 0
    for _ in range(turn_count):
        reading = apply_memory_and_noise(environment, robot_index, sense(task_state, robot_index))
        answer = decide(agent, reading, robot_index)
        effects = act(
            task_state, robot_index, update_memory_bits(environment.memory, robot_index, answer)
        )
        if len(environment.turn_log):
            log_row = environment.turn_log[robot_index]
            log_row[LOG_READING] = reading
            log_row[LOG_ANSWER] = answer
            log_row[LOG_EFFECTS] = effects & ~ENDED
        robot_index += 1
        if robot_index == len(environment.world.robots):
            robot_index = 0
            environment.world.clock[0] += 1
            if effects & ENDED:
                environment.ended[0] = 1
                break
    environment.next_robot[0] = robot_index


@inline
def call_sense(kernels: TaskKernels, robot_index: int) -> int:
    """Return a robot's reading from the bound kernel: the generic `sense` for `run_turns`."""
    return to_int64(call_kernel(kernels.sense, robot_index))


@inline
def call_act(kernels: TaskKernels, robot_index: int, answer: int) -> int:
    """Apply `answer` with the bound kernel, and return its effects: the generic `act`."""
    return to_int64(call_kernel(kernels.act, robot_index, answer))


class Rollout(Struct):
    """A network that acts in an environment."""

    environment: Environment
    network: Network
    answer_cache: AnswerCache


def create_rollout(
    network: Network, environment: Environment, interface: Interface, use_shortcuts: bool = True
) -> Rollout:
    """Return a `Rollout` of `network` in `environment`, which share `interface`.

    If `use_shortcuts` and the network is stateless, its answers are cached.
    """
    caches_answers = use_shortcuts and not network.buffers.memory.size
    return Rollout(environment, network, allocate_answer_cache(interface, caches_answers))


@inline
def compute_cached_answer(rollout: Rollout, reading: int, robot_index: int) -> int:
    """Return the network's answer to `reading`, or 0 for `NO_READING`.

    If the rollout's cache is enabled, each reading is computed once and stored as answer + 1.
    """
    answer_cache = rollout.answer_cache
    if reading == NO_READING:
        return 0
    if not len(answer_cache.entries):
        return compute_answer(rollout.network, reading, robot_index)
    if not answer_cache.entries[reading]:
        store_cache_entry(
            answer_cache, reading, compute_answer(rollout.network, reading, robot_index) + 1
        )
    return to_int64(answer_cache.entries[reading]) - 1


@inline
def count_turns_until(environment: Environment, step: int) -> int:
    """Return the number of turns from the start of the current timestep to the start of `step`."""
    return (step - environment.world.clock[0]) * len(environment.world.robots)


@kernel
def advance_episode(rollout: Rollout, stop_step: int) -> None:
    """Run the current episode until `stop_step` timesteps are done, or the task ends it."""
    environment = rollout.environment
    turn_count = count_turns_until(environment, stop_step)
    run_turns(
        environment,
        turn_count,
        call_sense,
        call_act,
        environment.kernels,
        compute_cached_answer,
        rollout,
    )


class BatchState(Struct):
    """The state of `run_batch`: a rollout, and the boards on which it runs whole episodes."""

    rollout: Rollout
    advance: BoundKernel
    boards: Boards
    final_states: Boards
    """Receives each episode's final state at its board's index, unless it is empty."""
    step_count: int
    saved_state: Ints
    """A flat copy of an earlier state of the episode, for cycle detection. Empty if that is off."""


@inline
def _compare_or_save(array: Bytes | Ints, saved_state: Ints, start: int, should_save: bool) -> bool:
    """Return whether `array` equals the values in `saved_state` from index `start` on.

    If `should_save`, copy `array` there instead and return True.
    """
    values = array.flat
    for index in range(array.size):
        if should_save:
            saved_state[start + index] = values[index]
        elif saved_state[start + index] != values[index]:
            return False
    return True


@kernel
def _compare_or_save_state(batch: BatchState, should_save: bool) -> bool:
    """Return whether the episode's state equals `batch.saved_state`.

    If `should_save`, save the state there instead and return True.
    """
    world = batch.rollout.environment.world
    bits = batch.rollout.environment.memory.bits
    memory = batch.rollout.network.buffers.memory[: len(world.robots)]
    saved = batch.saved_state
    return (
        _compare_or_save(world.robots, saved, 0, should_save)
        and _compare_or_save(world.notes, saved, world.robots.size, should_save)
        and _compare_or_save(bits, saved, world.robots.size + NOTE_COUNT, should_save)
        and _compare_or_save(memory, saved, world.robots.size + NOTE_COUNT + len(bits), should_save)
        and _compare_or_save(world.grid, saved, len(saved) - world.grid.size, should_save)
    )


@inline
def _skip_cycles(batch: BatchState) -> None:
    """Advance the episode until its state repeats, then move the clock past all whole cycles.

    If the task has used the clock since the state was saved, an equal state does not imply a cycle.
    The caller runs the remaining steps.
    """
    step_count = batch.step_count
    step_dependence = batch.rollout.environment.kernels.step_dependence
    saved_step = step_dependence[0] = 0
    _compare_or_save_state(batch, True)
    for step in range(
        step_count % cycles.CHECK_INTERVAL or cycles.CHECK_INTERVAL,
        step_count,
        cycles.CHECK_INTERVAL,
    ):
        call_kernel(batch.advance, step)
        if batch.rollout.environment.ended[0]:
            return
        if not step_dependence[0] and _compare_or_save_state(batch, False):
            clock = batch.rollout.environment.world.clock
            clock[0] = step_count - cycles.count_remaining_steps(step, saved_step, step_count)
            return
        if cycles.should_save_state(step, saved_step, step_count):
            saved_step = step
            step_dependence[0] = 0
            _compare_or_save_state(batch, True)


@kernel
def run_batch(
    batch: BatchState, start: int, stop: int, is_new_network: bool, scores: Floats
) -> None:
    """Run an episode on each board in `range(start, stop)`, and write its score into `scores`.

    `is_new_network` clears the answer cache first.
    """
    rollout = batch.rollout
    environment = rollout.environment
    if is_new_network:
        clear_answer_cache(rollout.answer_cache)
    for board_index in range(start, stop):
        reset_environment(environment, batch.boards, board_index)
        clear_memory(rollout.network, len(environment.world.robots))
        if len(batch.saved_state) and len(environment.kernels.step_dependence):
            _skip_cycles(batch)
        call_kernel(batch.advance, batch.step_count)
        scores[board_index] = call_kernel(environment.kernels.score)
        if len(batch.final_states.grids):
            copy_array(environment.world.grid, batch.final_states.grids[board_index])
            copy_array(environment.world.robots, batch.final_states.robots[board_index])
            copy_array(environment.world.notes, batch.final_states.notes[board_index])


class BatchRunner(NamedTuple):
    """A bound kernel that scores one network on a range of boards."""

    run_batch: BoundKernel
    """The kernel, with `RUN_BATCH_SIGNATURE`."""
    batch_size: int
    """The maximum number of boards in one call of `run_batch`."""


def bind_batch_runner(
    rollout: Rollout,
    advance: BoundKernel,
    boards: Boards,
    final_states: Boards,
    *,
    step_count: int,
    skips_cycles: bool,
) -> BatchRunner:
    """Return the generic runner: `run_batch`, bound to a `BatchState` with these arguments.

    `advance` is the timestep loop, bound to `rollout`. An episode has up to `step_count` timesteps.
    """
    world = rollout.environment.world
    memory_size = len(world.robots) * rollout.network.buffers.memory.shape[1]
    memory_size += len(rollout.environment.memory.bits)
    state_size = world.robots.size + NOTE_COUNT + memory_size + world.grid.size
    batch = BatchState(
        rollout=rollout,
        advance=advance,
        boards=boards,
        final_states=final_states,
        step_count=step_count,
        saved_state=scratch(state_size * skips_cycles),
    )
    batch_size = max(1, TURNS_PER_BATCH // (step_count * len(world.robots)))
    return BatchRunner(RUN_BATCH_SIGNATURE.bind(run_batch, batch), batch_size)
