"""The kernels of a Gymnasium task, which call back into Python to step the environment.

The world holds only the board's seed and the actions taken: square n of the grid is the action
index of timestep n, plus 1. That determines the state, so these episodes can be replayed and
stepped like those of any other task.
"""

from collections.abc import Callable
from typing import Any

from numba import types

from antlab.core.base.boards import NoteIndex
from antlab.core.base.score_unit import MAX_SCORE
from antlab.core.base.task import Task
from antlab.core.base.world import (
    ACT_SIGNATURE,
    ENDED,
    SCORE_SIGNATURE,
    SENSE_SIGNATURE,
    TaskKernels,
    World,
)
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Bytes, Floats, Ints, scratch
from antlab.core.jit.compile import inline, kernel, to_int64
from antlab.core.jit.intrinsics import find_lowest_bit, llvm_intrinsic
from antlab.core.jit.numba_internals import emit_python_call
from antlab.core.jit.structs import Struct
from antlab.core.tasks.gym.episodes import FLAG_MASK, MASKED, EpisodeCache
from antlab.core.tasks.gym.novelty import create_state_recorder

SEED, CLOCK, FLAGGED_READING = range(3)
"""The indices into `GymState.cursor`."""
SEEK_REQUEST, SCORE_REQUEST = -1, -2
"""The callback's requests other than action indices: seek to the world's state, or score it."""
TRUNCATED_NOTE = len(NoteIndex)
"""The index of the note that is 1 if the episode used all of its steps and had not ended."""


def decode_actions(grid: Bytes) -> bytes:
    """Return the action indices that `grid` records, one byte per timestep."""
    return (grid[grid != 0] - 1).tobytes()


class GymState(Struct):
    """The first argument of the Gymnasium kernels: one world, and the link to its episode cache."""

    world: World
    action_log: Bytes
    """A flattened view of `world.grid`."""
    max_steps: int
    cursor: Ints
    """The `SEED`, `CLOCK` and `FLAGGED_READING` of the episode cache's current state."""
    score_buffer: Floats
    """The callback's output for `SCORE_REQUEST`, shape (1,)."""
    callback_address: int
    """The address of the Python function that handles requests."""


@llvm_intrinsic
def _call_python(typing_context: Any, address: Any, request: Any) -> Any:
    """In a kernel, call the Python function at `address` with `request`, and return its int64."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit_python_call(context, builder, *values)

    return types.int64(types.int64, types.int64), emit


@inline
def _sync_cursor(state: GymState) -> None:
    """Move the episode cache to the world's state, if the world has been reset or restored."""
    seed, clock = state.world.notes[NoteIndex.SEED.value], state.world.clock[0]
    if state.cursor[SEED] != seed or state.cursor[CLOCK] != clock:
        state.cursor[CLOCK] = -1
        state.cursor[FLAGGED_READING] = _call_python(state.callback_address, SEEK_REQUEST)
        state.cursor[SEED] = seed
        state.cursor[CLOCK] = clock


@kernel
def sense(state: GymState, robot: int) -> int:
    """Return the reading of the latest observation."""
    _sync_cursor(state)
    return to_int64(state.cursor[FLAGGED_READING] & ~FLAG_MASK)


@kernel
def act(state: GymState, robot: int, answer: int) -> int:
    """Take the action whose index is the lowest set bit of `answer`, and return the effect bits.

    Bit 0 means that a mask replaced the action. `ENDED` is set on the episode's last step.
    """
    _sync_cursor(state)
    clock = state.world.clock[0]
    state.cursor[CLOCK] = -1
    state.cursor[FLAGGED_READING] = _call_python(state.callback_address, find_lowest_bit(answer))
    state.cursor[CLOCK] = clock + 1
    state.action_log[clock] = find_lowest_bit(answer) + 1
    ended_flag = ENDED if clock + 1 >= state.max_steps else state.cursor[FLAGGED_READING] & ENDED
    return to_int64(ended_flag | (state.cursor[FLAGGED_READING] & MASKED != 0))


@kernel
def score(state: GymState) -> float:
    """Return the sum of rewards so far, scaled so that `task.returns` is 0 to 1. Not clipped."""
    _sync_cursor(state)
    _call_python(state.callback_address, SCORE_REQUEST)
    return float(state.score_buffer[0])


def bind_kernels(
    task: Task[Any],
    world: World,
    episode_cache: EpisodeCache,
    wrap_error: Callable[[Exception], InputError],
) -> TaskKernels:
    """Return `sense`, `act` and `score`, bound to `world` and stepping through `episode_cache`.

    `wrap_error` converts an exception from the environment to the `InputError` that is raised.
    """
    max_steps, unit = task.settings.steps, task.score_unit
    score_buffer = scratch(1, float)
    cursor = scratch(3) - 1

    record_states = create_state_recorder(task.interface.without_memory(), world.notes)

    def has_ended() -> bool:
        return bool(world.clock[0] >= max_steps or cursor[FLAGGED_READING] & ENDED)

    def callback(request: int) -> int:
        """Handle an action index, `SEEK_REQUEST` or `SCORE_REQUEST` from a kernel."""
        try:
            if request >= 0:
                return episode_cache.step(request)
            if request == SEEK_REQUEST:
                # Gymnasium takes no negative seed, which a board file may have.
                return episode_cache.seek(
                    abs(int(world.notes[NoteIndex.SEED])), decode_actions(world.grid)
                )
        except Exception as error:
            raise wrap_error(error) from error
        scaled_return = (episode_cache.episode_return - unit.low) / (unit.high - unit.low)
        if scaled_return < 1 and has_ended():
            record_states(episode_cache.visited_readings)
        if not abs(scaled_return) <= MAX_SCORE:
            raise wrap_error(
                InputError(
                    f"the return {episode_cache.episode_return:g} is too large to score: the "
                    f"limit is {MAX_SCORE:g} times the range of task.returns."
                )
            )
        world.notes[TRUNCATED_NOTE] = has_ended() and not cursor[FLAGGED_READING] & ENDED
        score_buffer[0] = scaled_return
        return 0

    state = GymState(
        world=world,
        action_log=world.grid.reshape(-1),
        max_steps=max_steps,
        cursor=cursor,
        score_buffer=score_buffer,
        callback_address=id(callback),
    )
    vars(state)["_callback"] = callback  # keeps it alive while the kernels hold its address
    return TaskKernels(
        SENSE_SIGNATURE.bind(sense, state),
        ACT_SIGNATURE.bind(act, state),
        SCORE_SIGNATURE.bind(score, state),
    )
