"""An episode whose answers come from the caller, such as the keyboard or an RL library."""

from typing import Any

from antlab.core.base.boards import Board, RobotColumn
from antlab.core.base.interface import select_action
from antlab.core.base.rollout import call_act, call_sense, run_turns
from antlab.core.base.task import Task
from antlab.core.base.world import (
    LOG_EFFECTS,
    NO_READING,
    Environment,
    TaskKernels,
    World,
    apply_memory_and_noise,
    reset_environment,
)
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Ints, scratch
from antlab.core.jit.compile import inline, kernel, to_int64
from antlab.core.utils.arguments import to_builtin

NEXT_READING, LAST_EFFECTS = range(2)  # indices into the kernels' `status` array


@inline
def _skip_sensing(kernels: TaskKernels, robot_index: int) -> int:
    """Return `NO_READING` as the reading, since `sense_next_reading` has already sensed."""
    return to_int64(NO_READING)


@inline
def _pass_answer_through(answer: int, reading: int, robot_index: int) -> int:
    """Return `answer` whatever the reading. This replaces the network in `run_turns`."""
    return answer


@kernel
def sense_next_reading(environment: Environment, status: Ints) -> None:
    """Write the reading of the robot whose turn it is to `status[NEXT_READING]`."""
    robot_index = environment.next_robot[0]
    status[NEXT_READING] = apply_memory_and_noise(
        environment, robot_index, call_sense(environment.kernels, robot_index)
    )


@kernel
def apply_answer(environment: Environment, status: Ints, answer: int) -> None:
    """Execute `answer` for the robot whose turn it is, and advance to the next turn.

    Writes the answer's effects and the next robot's reading to `status`, shape (2,).
    """
    robot_index = environment.next_robot[0]
    run_turns(
        environment, 1, _skip_sensing, call_act, environment.kernels, _pass_answer_through, answer
    )
    status[LAST_EFFECTS] = environment.turn_log[robot_index, LOG_EFFECTS]
    sense_next_reading(environment, status)


class Episode:
    """An episode of `task` that the caller steps, one robot's turn at a time.

    Read `robot` and `reading`, then pass that robot's answer to `act`. An integer `board` is the
    index of an inspection board.
    """

    def __init__(self, task: Task[Any], board: Board | int = 0) -> None:
        self.task = task
        self._status = scratch(2)
        self._environment: Environment | None = None
        self.restart(board)

    def __reduce__(self) -> tuple[Any, ...]:
        return (
            Episode,
            (self.task, self.board),
            [array.copy() for array in self._get_state_arrays()],
        )

    def __setstate__(self, state: list[Array]) -> None:
        for array, saved_array in zip(self._get_state_arrays(), state, strict=True):
            array[...] = saved_array

    def _get_state_arrays(self) -> tuple[Array, ...]:
        """Return the live arrays that hold the episode's whole mutable state."""
        assert self._environment
        return *self._environment.mutable_arrays, self._status

    def restart(self, board: Board | int) -> None:
        """Reset the episode to the start of `board`, or of the inspection board with that index."""
        self.board = board.copy() if isinstance(board, Board) else self.task.board(board)
        boards = self.task.pack_boards([self.board])
        shapes = boards.grids.shape[1:], boards.robots.shape[1:]
        if not self._environment or (self._world.grid.shape, self._world.robots.shape) != shapes:
            self._environment = self.task.create_environment(boards, logs_turns=True)
        self._world: World = self._environment.world
        self._turn = self._environment.next_robot
        self._ended_flag = self._environment.ended
        self._answer_count = 1 << len(self.task.interface.behaviours)
        self._action_count = self.task.interface.action_count
        reset_environment(self._environment, boards, 0)
        self._status[LAST_EFFECTS] = 0
        sense_next_reading(self._environment, self._status)

    @property
    def robot(self) -> int:
        """The index of the robot whose turn it is."""
        return self._turn.item(0)

    @property
    def reading(self) -> int:
        """That robot's packed sensor states, or −1 if it is disabled or slips in this step."""
        return self._status.item(NEXT_READING)

    @property
    def effects(self) -> int:
        """The effects of the last answer, as a bit mask over `task.effects`."""
        return self._status.item(LAST_EFFECTS)

    @property
    def step(self) -> int:
        """The number of completed timesteps."""
        return self._world.clock.item(0)

    @property
    def is_finished(self) -> bool:
        """Whether the step limit is reached, or the task has ended the episode early."""
        return bool(self.step >= self.task.settings.steps or self._ended_flag.item(0))

    @property
    def is_disabled(self) -> bool:
        """Whether the current robot is permanently disabled.

        It must also have no reading, since a user's task may set `RobotColumn.DISABLED` with no
        effect.
        """
        return self.reading < 0 and bool(self._world.robots.item(self.robot, RobotColumn.DISABLED))

    @property
    def score(self) -> float:
        """The score, from 0 to 1, that the episode would get if it ended now."""
        assert self._environment
        return float(self._environment.kernels.score())

    @property
    def current_board(self) -> Board:
        """A copy of the current grid, robots and notes."""
        world = self._world
        return Board(
            self.task.kind, self.task.to_display_grids(world.grid), world.robots, world.notes
        ).copy()

    def act(self, answer: int) -> None:
        """Execute `answer` for the current robot, and advance to the next turn.

        Bit b of `answer` requests behaviour b.

        Raises:
            InputError: `answer` is not an integer, or sets a bit that is not a behaviour.
        """
        answer = to_builtin(answer)
        if not isinstance(answer, int) or not 0 <= answer < self._answer_count:
            raise InputError(
                f"answer must be an integer from 0 to {self._answer_count - 1}, with one bit for "
                f"each of the task's behaviours; got {answer!r}."
            )
        if self._action_count:
            answer = select_action(answer, self._action_count)
        assert self._environment
        apply_answer(self._environment, self._status, int(answer))
