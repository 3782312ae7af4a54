"""The readings that a controller receives in its episodes.

`_EpisodeRecorder` runs the first inspection boards and logs their turns, which are then weighted in
one of two ways:

- By board, in `count_reading_answers`: a reading counts once on each board on which it occurs, so
  that a robot in a loop does not outweigh the rest.
- By timestep, in `collect_reading_samples`: every turn counts, up to the episode's last new state.
  The samples include a recurrent network's state.

`list_scored_readings` needs no weights, so it takes a shortcut through the task's batch runner.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from antlab.core.analysis.replay import MAX_CLIP_BYTES, Recording, count_active_frames, record_state
from antlab.core.base.boards import Boards
from antlab.core.base.network import (
    ANSWER_SIGNATURE,
    MAX_CACHED_READING_BITS,
    AnswerCache,
    Network,
    allocate_answer_cache,
    clear_memory,
    store_cache_entry,
)
from antlab.core.base.rollout import Rollout, create_rollout
from antlab.core.base.task import get_sample_board_count
from antlab.core.base.world import LOG_ANSWER, LOG_READING, reset_environment
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Array, Floats, Ints, copy_array
from antlab.core.jit.compile import kernel
from antlab.core.jit.random import Purpose
from antlab.core.jit.structs import BoundKernel, Struct, call_kernel
from antlab.core.utils.progress import Progress, iterate_with_progress

DEFAULT_BOARD_COUNT = 500
MAX_TURN_COUNT = 20_000_000  # over all boards, so longer episodes get fewer boards
MAX_PYTHON_TURN_COUNT = 50_000
MAX_TURNS_PER_EPISODE = MAX_TURN_COUNT // 10
"""When weighting by board, a longer episode is truncated."""
MAX_FRAMES_PER_EPISODE = 3000
"""When weighting by timestep, a longer episode is sampled with a stride."""
BATCH_TURNS = 200_000
"""The maximum number of turns, and of board bytes, in one batch of generated boards."""


class ReadingAnswerCounts(NamedTuple):
    """The distinct (reading, answer) pairs of some episodes, as three arrays of shape (pair,)."""

    readings: Ints
    answers: Ints
    counts: Ints
    """The number of boards on which each pair occurred."""


class ReadingSamples(NamedTuple):
    """The distinct pairs of a reading and a recurrent state, one per row."""

    readings: Ints
    """The packed readings, shape (sample,)."""
    memory: Array
    """The network's state, shape (sample, memory_size). No columns for a stateless network."""
    frequencies: Floats
    """The fraction of the sampled turns in which each pair occurred, shape (sample,)."""


def count_episode_turns(controller: Controller) -> int:
    """Return the number of turns in a full episode: timesteps times robots."""
    return int(controller.task.settings.steps * controller.task.robots)


def get_default_board_count(controller: Controller) -> int:
    """Return the number of boards that an analysis samples by default: a tenth of `held_out`."""
    return get_sample_board_count(controller.task, 10)


def limit_board_count(controller: Controller, requested_count: int) -> int:
    """Return `requested_count`, capped by `task.board_count` and by the turn budget.

    The budget is `MAX_PYTHON_TURN_COUNT` if `task.is_python`, else `MAX_TURN_COUNT`. It always
    allows one board.
    """
    max_turn_count = MAX_PYTHON_TURN_COUNT if controller.task.is_python else MAX_TURN_COUNT
    available_count = min(requested_count, controller.task.board_count or requested_count)
    return min(available_count, max(max_turn_count // count_episode_turns(controller), 1))


@kernel
def _record_episode(
    rollout: Rollout,
    advance: BoundKernel,
    boards: Boards,
    board_index: int,
    steps: Ints,
    recording: Recording,
) -> int:
    """Run one of `boards`, record a frame after each of `steps`, and return the number of frames.

    The last frame is the first one after the task has ended the episode. `advance` must be bound to
    `rollout`. Unlike `record_frames`, this computes no scores, and the states are optional.
    """
    environment = rollout.environment
    reset_environment(environment, boards, board_index)
    clear_memory(rollout.network, len(environment.world.robots))
    for frame, step in enumerate(steps):
        if len(recording.robots):
            call_kernel(advance, step)
            record_state(rollout, recording, frame, 0)
        has_ended = environment.ended[0]
        call_kernel(advance, step + 1)
        copy_array(environment.turn_log, recording.turn_log[frame])
        if has_ended:
            return frame + 1
    return len(steps)


class _EpisodeRecorder:
    """Records the episodes of `controller` on the first `board_count` inspection boards."""

    def __init__(self, controller: Controller, board_count: int, progress: Progress) -> None:
        task = controller.task
        self._controller = controller
        self._board_count = board_count
        self._progress = progress
        network = controller.architecture.create_network(task.robots)
        network.develop(controller.genome, True)
        environment = task.create_environment(task.board_layout.allocate_boards(1), logs_turns=True)
        self.rollout = create_rollout(network, environment, task.interface)

    def record_episodes(self, steps: Ints, recording: Recording) -> Iterator[int]:
        """Overwrite `recording` with each episode in turn, and yield its number of frames.

        `steps` are the ascending timesteps to record, shape (frame,).
        """
        advance = self._controller.task.bind_advance(self.rollout)
        for boards, board_index in iterate_with_progress(
            self._iterate_boards(), self._board_count, self._progress
        ):
            yield _record_episode(self.rollout, advance, boards, board_index, steps, recording)

    def _iterate_boards(self) -> Iterator[tuple[Boards, int]]:
        """Yield each board as its batch and its index in that batch."""
        task = self._controller.task
        board_cost = max(count_episode_turns(self._controller), task.board_layout.byte_count)
        batch_size = max(BATCH_TURNS // board_cost, 1)
        for start in range(0, self._board_count, batch_size):
            count = min(batch_size, self._board_count - start)
            boards = task.make_boards(Purpose.INSPECTION, count, start=start)
            for board_index in range(count):
                yield boards, board_index


def count_reading_answers(
    controller: Controller, requested_count: int = DEFAULT_BOARD_COUNT, progress: Progress = None
) -> ReadingAnswerCounts:
    """Return each (reading, answer) pair on the first inspection boards, with its board count.

    `requested_count` boards are run, as capped by `limit_board_count`. As in a `Clip`, the timestep
    after the step limit is included.
    """
    task = controller.task
    recorder = _EpisodeRecorder(
        controller, limit_board_count(controller, requested_count), progress
    )
    steps = np.arange(min(task.settings.steps + 1, MAX_TURNS_PER_EPISODE // task.robots))
    recording = Recording.allocate(len(steps), recorder.rollout, records_states=False)
    shift = len(controller.interface.behaviours)
    # Sorting keys, `reading << shift | answer`, is many times faster than sorting pairs.
    can_pack = controller.interface.reading_bits + shift < 64
    pairs_by_board = []
    for frame_count in recorder.record_episodes(steps, recording):
        turns = recording.turn_log[:frame_count].reshape(-1, 3)
        if can_pack:
            keys = turns[:, LOG_READING] << shift | turns[:, LOG_ANSWER]
            keys.sort()
            pairs_by_board.append(keys[np.concatenate(([True], keys[1:] != keys[:-1]))])
        else:
            pairs_by_board.append(np.unique(turns[:, [LOG_READING, LOG_ANSWER]], axis=0))
    rows, counts = np.unique(
        np.concatenate(pairs_by_board), axis=None if can_pack else 0, return_counts=True
    )
    readings, answers = np.divmod(rows, 1 << shift) if can_pack else rows.T
    has_reading = readings >= 0
    return ReadingAnswerCounts(readings[has_reading], answers[has_reading], counts[has_reading])


def collect_reading_samples(
    controller: Controller, board_count: int, progress: Progress = None
) -> ReadingSamples:
    """Return the readings and recurrent states on the first `board_count` inspection boards.

    Each episode is sampled up to its last new state. The stride keeps it within
    `MAX_FRAMES_PER_EPISODE` frames and about `MAX_CLIP_BYTES`.
    """
    task = controller.task
    recorder = _EpisodeRecorder(controller, board_count, progress)
    max_frame_count = min(MAX_FRAMES_PER_EPISODE, MAX_CLIP_BYTES // task.board_layout.byte_count)
    step_count = task.settings.steps
    steps = np.append(np.arange(0, step_count, -(-step_count // max_frame_count)), step_count)
    recording = Recording.allocate(len(steps), recorder.rollout)
    rows_by_board, counts_by_board = [], []
    for frame_count in recorder.record_episodes(steps, recording):
        active_count = count_active_frames(
            recording.robots[:frame_count],
            recording.memory_bits[:frame_count],
            recording.memory[:frame_count],
            task.to_display_grids(recording.grids[:frame_count]),
        )
        readings = recording.turn_log[:active_count, :, LOG_READING]
        # Only robot 0's state is recorded. A stateless network uses every robot's readings.
        if recording.memory.size:
            rows = np.column_stack([readings[:, 0], recording.memory[:active_count]])
        else:
            rows = readings.reshape(-1, 1)
        rows, counts = _count_distinct_rows(rows[rows[:, 0] >= 0])
        rows_by_board.append(rows)
        counts_by_board.append(counts)
    rows, counts = _count_distinct_rows(
        np.concatenate(rows_by_board), np.concatenate(counts_by_board)
    )
    return ReadingSamples(rows[:, 0], rows[:, 1:], counts / max(counts.sum(), 1))


def _count_distinct_rows(rows: Ints, weights: Array | None = None) -> tuple[Ints, Array]:
    """Return the distinct rows of the 2-D array `rows`, and the count or total weight of each."""
    column_count = rows.shape[1]
    distinct_rows, inverse = np.unique(
        rows, axis=0 if column_count > 1 else None, return_inverse=True
    )
    counts = np.bincount(inverse.ravel(), weights, len(distinct_rows))
    return distinct_rows.reshape(-1, column_count), counts


class _ReadingSet(Struct):
    """A network, and a cache that is used as the set of readings passed to it."""

    network: Network
    cache: AnswerCache


@kernel
def _add_and_answer(reading_set: _ReadingSet, reading_count: int) -> None:
    """Add the first `reading_count` buffered readings to `reading_set`, and answer them."""
    for reading in reading_set.network.buffers.readings[:reading_count]:
        if not reading_set.cache.entries[reading]:
            store_cache_entry(reading_set.cache, reading, 1)
    call_kernel(reading_set.network.answer, reading_count)


def list_scored_readings(controller: Controller, boards: Boards) -> Ints | None:
    """Return the distinct readings that `controller` answers while it is scored on all `boards`.

    They include every reading whose answer affects a score, but may differ from those of a replay:
    tiling's batched rollout skips a robot with nothing to grip, and answers one that slips. Such a
    rollout is over ten times faster than logging the turns. Returns None if the task runs in
    Python, or a reading has more than `MAX_CACHED_READING_BITS` bits.
    """
    if controller.task.is_python or controller.interface.reading_bits > MAX_CACHED_READING_BITS:
        return None
    inner_network = controller.architecture.create_network(controller.task.robots)
    inner_network.develop(controller.genome, True)
    cache = allocate_answer_cache(controller.interface, True)
    answer_kernel = ANSWER_SIGNATURE.bind(_add_and_answer, _ReadingSet(inner_network, cache))
    network = Network(
        inner_network.buffers, inner_network.develop, answer_kernel, inner_network.action_count
    )
    run_batch, batch_size = controller.task.create_batch_runner(
        network, boards, boards.allocate_like(0), True
    )
    scores = np.zeros(len(boards))
    for start in range(0, len(boards), batch_size):
        run_batch(start, min(start + batch_size, len(boards)), start == 0, scores)
    return cache.cached_readings[: cache.count[0]].astype(np.int64)
