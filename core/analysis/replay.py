"""Recording episodes timestep by timestep, with the same kernels that evolution uses."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from antlab.core.base.boards import HEADINGS, Board, Boards, RobotColumn
from antlab.core.base.rollout import Rollout, advance_episode, create_rollout
from antlab.core.base.world import reset_environment
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Array, Bytes, Floats, Ints, copy_array
from antlab.core.jit.compile import inline, kernel
from antlab.core.jit.random import Purpose
from antlab.core.jit.structs import Struct, call_kernel
from antlab.core.utils.arguments import convert_numpy_arguments

MAX_KEYFRAME_BYTES = 32 << 20
"""The memory budget for all the keyframes of one replay."""
MAX_KEYFRAME_COUNT = 2000
MAX_CLIP_BYTES = 1 << 30


@dataclass(frozen=True)
class Clip:
    """Recorded frames of an episode.

    A frame holds the world after `steps[frame]` timesteps, and the readings, answers and effects of
    the next timestep. The field names are keys in the bundled recording of the window's first
    episode.
    """

    steps: Ints
    """The number of completed timesteps at each frame, shape (frame,)."""
    grids: Bytes
    """The visible grids, shape (frame, y, x)."""
    robots: Ints
    """The robot states, shape (frame, robot, column), with the columns of `RobotColumn`."""
    scores: Floats
    """The score if the episode ended at each frame, shape (frame,)."""
    readings: Ints
    """The packed readings, shape (frame, robot); −1 where the controller was not called."""
    answers: Ints
    """The bit masks of requested behaviours, shape (frame, robot)."""
    effects: Ints
    """The bit masks over `task.effects`, shape (frame, robot)."""
    bits: Ints
    """The memory bits that are not part of `robots`, shape (frame, robot)."""
    memory: Array
    """The recurrent network state of robot `watched`, shape (frame, memory_size)."""
    activity: Array
    """The network activity of robot `watched`, shape (frame, activity_size)."""
    watched: int
    """The index of the robot whose network is recorded."""

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def active_frame_count(self) -> int:
        """The number of frames up to and including the last one with a new state."""
        return count_active_frames(self.robots, self.bits, self.memory, self.grids)


def count_active_frames(*states: Array) -> int:
    """Return the number of frames up to and including the last that repeats no earlier frame.

    `states` are the contiguous arrays that make up a frame's state, each of shape (frame, ...).
    """
    frame_count = len(states[0])
    rows = np.hstack([array.reshape(frame_count, -1).view(np.uint8) for array in states])
    # In reverse order, so that each state keeps the number of its first frame.
    return max(dict(zip(map(bytes, rows[::-1]), range(frame_count, 0, -1), strict=True)).values())


class Recording(Struct):
    """The arrays that `record_frames` fills, from which a `Clip` is built."""

    grids: Bytes
    robots: Ints
    scores: Floats
    turn_log: Ints
    """The reading, answer and effects, shape (frame, robot, 3), as in `Environment.turn_log`."""
    memory_bits: Ints
    memory: Array

    @classmethod
    def allocate(cls, frame_count: int, rollout: Rollout, records_states: bool = True) -> Recording:
        """Return zeroed arrays for `frame_count` frames of `rollout`.

        Without `records_states`, all arrays but `turn_log` are empty.
        """
        world = rollout.environment.world
        state_count = frame_count if records_states else 0
        return cls(
            grids=np.zeros((state_count, *world.grid.shape), np.uint8),
            robots=np.zeros((state_count, *world.robots.shape), np.int64),
            scores=np.zeros(state_count),
            turn_log=np.zeros((frame_count, len(world.robots), 3), np.int64),
            memory_bits=np.zeros((state_count, len(world.robots)), np.int64),
            memory=np.zeros((state_count, rollout.network.buffers.memory.shape[1]), np.int16),
        )


@inline
def record_state(rollout: Rollout, recording: Recording, frame: int, watched_robot: int) -> None:
    """Copy the world, the memory bits and the network state of `watched_robot` into `frame`."""
    environment = rollout.environment
    copy_array(environment.world.grid, recording.grids[frame])
    copy_array(environment.world.robots, recording.robots[frame])
    copy_array(environment.memory.bits, recording.memory_bits[frame])
    copy_array(rollout.network.buffers.memory[watched_robot], recording.memory[frame])


@kernel
def record_frames(rollout: Rollout, recording: Recording, steps: Ints, watched_robot: int) -> None:
    """Advance `rollout` through the ascending `steps`, writing one frame of `recording` for each.

    A frame holds the world after that step, and the turn log of the next timestep. Only the network
    state of robot `watched_robot` is recorded.
    """
    environment = rollout.environment
    for frame, step in enumerate(steps):
        advance_episode(rollout, step)
        record_state(rollout, recording, frame, watched_robot)
        recording.scores[frame] = call_kernel(environment.kernels.score)
        advance_episode(rollout, step + 1)
        copy_array(environment.turn_log, recording.turn_log[frame])


class Replay:
    """The episode of `controller` on `board`, with random access to its timesteps.

    Keyframes make seeking fast in bounded memory. An integer `board` is the index of an inspection
    board.
    """

    def __init__(self, controller: Controller, board: Board | int = 0) -> None:
        task = controller.task
        self.controller = controller
        self.board = board.copy() if isinstance(board, Board) else task.board(board)
        self.step_count: int = task.settings.steps
        network = controller.architecture.create_network(len(self.board.robots))
        network.develop(controller.genome, True)
        boards = task.pack_boards([self.board])
        self._rollout = create_rollout(
            network, task.create_environment(boards, logs_turns=True), task.interface
        )
        memory = network.buffers.memory[: len(self.board.robots)]
        self._state_arrays: tuple[Array, ...] = *self._rollout.environment.mutable_arrays, memory
        self._frame_bytes = sum(array.nbytes for array in self._state_arrays)
        keyframe_capacity = min(max(MAX_KEYFRAME_BYTES // self._frame_bytes, 1), MAX_KEYFRAME_COUNT)
        self._end_step: int | None = None
        self._keyframe_interval = max(-(-self.step_count // keyframe_capacity), 100)
        self._reset(boards)

    def __reduce__(self) -> tuple[Any, ...]:
        return Replay, (self.controller, self.board)

    @classmethod
    def iterate_boards(cls, controller: Controller, board_count: int) -> Iterator[Replay]:
        """Yield a replay of `controller` on each of the first `board_count` inspection boards.

        The same object is reset and yielded each time.
        """
        task = controller.task
        replay = cls(controller)
        for board_index in range(board_count):
            boards = task.make_boards(Purpose.INSPECTION, 1, start=board_index)
            replay.board = boards.unpack_board(0, task.kind)
            replay._reset(boards)
            yield replay

    @property
    def end(self) -> int:
        """The step at which the episode ends: the step limit, unless the task ends it earlier."""
        environment = self._rollout.environment
        if self._end_step is None:
            self._restore_keyframe(-1)
            advance_episode(self._rollout, self.step_count)
            self._end_step = int(environment.world.clock[0])
        return self._end_step

    @convert_numpy_arguments
    def clip(
        self, start: int = 0, stop: int | None = None, stride: int = 1, robot: int = 0
    ) -> Clip:
        """Record and return every `stride`-th frame from step `start` to `stop`, both included.

        `stop` defaults to `end`. `robot` is the index of the robot whose network activity is
        recorded.

        Raises:
            InputError: An argument is out of range, or the clip would exceed `MAX_CLIP_BYTES`.
        """
        stop = min(max(self.end, start) if stop is None else stop, self.step_count)
        if not 0 <= start <= stop:
            raise InputError(
                f"start must be from 0 to stop, which is at most {self.step_count:,}; "
                f"got start = {start:,} and stop = {stop:,}."
            )
        if stride < 1:
            raise InputError(f"stride must be at least 1; got {stride}.")
        if not 0 <= robot < len(self.board.robots):
            raise InputError(f"robot must be from 0 to {len(self.board.robots) - 1}; got {robot}.")
        bytes_per_frame = self._frame_bytes + 2 * self.controller.architecture.activity_size
        frame_count, max_frame_count = (stop - start) // stride, MAX_CLIP_BYTES // bytes_per_frame
        if frame_count > max_frame_count:
            raise InputError(
                f"A clip must have at most {max_frame_count:,} frames to fit in memory; "
                f"got {frame_count:,}. Give a larger stride or fewer steps."
            )
        steps = np.unique([*range(start, stop, stride), stop])
        recording = Recording.allocate(len(steps), self._rollout)
        while len(self._keyframes) <= start // self._keyframe_interval:
            self.add_keyframe()
        self._restore_keyframe(start // self._keyframe_interval)
        record_frames(self._rollout, recording, steps, robot)
        readings, answers, effects = np.moveaxis(recording.turn_log, 2, 0).copy()
        return Clip(
            steps=steps,
            grids=self.controller.task.to_display_grids(recording.grids),
            robots=recording.robots,
            scores=recording.scores,
            readings=readings,
            answers=answers,
            effects=effects,
            bits=recording.memory_bits,
            memory=recording.memory,
            activity=self.controller.observe_readings(readings[:, robot], recording.memory)[1],
            watched=robot,
        )

    def add_keyframe(self) -> bool:
        """Simulate up to the next keyframe and store it. Return False if all are already stored."""
        step = len(self._keyframes) * self._keyframe_interval
        if step > self.step_count:
            return False
        self._restore_keyframe(-1)
        advance_episode(self._rollout, step)
        self._keyframes.append([array.copy() for array in self._state_arrays])
        self._keyframe_scores.append(float(self._rollout.environment.kernels.score()))
        return True

    def get_keyframe_scores(self) -> tuple[Ints, Floats]:
        """Return the steps and scores of the keyframes stored so far, both shape (keyframe,)."""
        return np.arange(len(self._keyframe_scores)) * self._keyframe_interval, np.array(
            self._keyframe_scores
        )

    def outcome(self) -> str:
        """Return the task's name for how the episode ends: "solved", or a cause of failure."""
        final_clip = self.clip(max(self.end - 8, 0))
        is_moving = np.ptp(final_clip.robots[..., : RobotColumn.HEADING], axis=0).any()
        final_board = Board(
            self.board.task, final_clip.grids[-1], final_clip.robots[-1], self.board.notes
        )
        return self.controller.task.classify_outcome(
            final_board, float(final_clip.scores[-1]), bool(is_moving)
        )

    def lines(self) -> Iterator[dict[str, Any]]:
        """Yield the robots and the score after each step, as dicts that `antlab trace` prints."""
        list_behaviours = self.controller.interface.unpack_answer
        unit = self.controller.task.score_unit
        for start in range(0, self.end, self._keyframe_interval):
            clip = self.clip(start, min(start + self._keyframe_interval, self.end))
            for frame in range(1, len(clip)):
                rows_and_answers = zip(
                    clip.robots[frame].tolist(), clip.answers[frame - 1].tolist(), strict=True
                )
                robots = [
                    {
                        "at": row[: RobotColumn.HEADING],
                        "heading": HEADINGS[row[RobotColumn.HEADING]],
                        "holding": bool(row[RobotColumn.HOLDING]),
                        "behaviours": list_behaviours(answer),
                    }
                    for row, answer in rows_and_answers
                ]
                score = unit.to_report(float(clip.scores[frame]))
                yield {"step": start + frame, "robots": robots, **score}

    def _reset(self, boards: Boards) -> None:
        """Reset to the start of the first of `boards`, and make that the only keyframe."""
        reset_environment(self._rollout.environment, boards, 0)
        self._state_arrays[-1].fill(0)
        self._end_step = None if self.controller.task.ends_early else self.step_count
        self._keyframes = [[array.copy() for array in self._state_arrays]]
        self._keyframe_scores = [float(self._rollout.environment.kernels.score())]

    def _restore_keyframe(self, index: int) -> None:
        for array, saved_array in zip(self._state_arrays, self._keyframes[index], strict=True):
            array[...] = saved_array
