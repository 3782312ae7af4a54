"""The simulation contract of a task: its boards, and the kernels that run an episode on one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from antlab.core.base.boards import Board, BoardLayout, Boards
from antlab.core.base.interface import Interface
from antlab.core.base.network import Network
from antlab.core.base.rollout import (
    ADVANCE_SIGNATURE,
    BatchRunner,
    Rollout,
    advance_episode,
    bind_batch_runner,
    create_rollout,
)
from antlab.core.base.score_unit import ScoreUnit
from antlab.core.base.settings import TaskSettings
from antlab.core.base.task_definition import TaskDefinition
from antlab.core.base.task_display import TaskText
from antlab.core.base.world import Environment, TaskKernels, World
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Bytes, Ints
from antlab.core.jit.random import Purpose, make_key
from antlab.core.jit.structs import BoundKernel
from antlab.core.utils.arguments import convert_numpy_arguments

MAX_BOARD_NUMBER = (1 << 31) - 1
MIN_SAMPLE_BOARDS = 10


class Task[Section: TaskSettings](TaskDefinition[Section], TaskText, ABC):
    """A robot problem under one choice of its settings.

    A subclass implements `interface`, `board_layout`, `generate_boards` and `bind_kernels`.
    `GridTask` adds the geometry of a grid, and `PythonTask` the hooks for rules in plain Python.
    """

    held_out: int = 2000
    """The number of validation boards; and of test boards, unless the task lists them all."""
    pool: ClassVar[int] = 0
    """The minimum size of a pregenerated pool of training boards, or 0 to generate each anew.

    Set it if generating a board costs more than running an episode on it.
    """
    timeless: ClassVar[bool] = False
    """Whether to detect cycles. One is skipped only if `TaskKernels.step_dependence` stayed 0."""
    ends_early: ClassVar[bool] = False
    """Whether the `act` kernel may return `ENDED`."""
    rules_keep_memory: ClassVar[bool] = False
    """Whether the task's kernels store the memory bits, as a batched rollout requires."""
    is_python: ClassVar[bool] = False
    """Whether this is a `PythonTask`, which is slow and needs processes instead of threads."""

    @property
    @abstractmethod
    def interface(self) -> Interface:
        """The task's sensors and behaviours."""

    @property
    def score_unit(self) -> ScoreUnit:
        """The mapping from scores to values in the task's unit."""
        return ScoreUnit()

    @property
    def robots(self) -> int:
        """The number of robots on each generated board."""
        return 1

    @property
    @abstractmethod
    def board_layout(self) -> BoardLayout:
        """The dimensions of the arrays in which generated boards are stored."""

    @property
    def board_count(self) -> int | None:
        """The length of the task's fixed list of boards, which all sets use, or None."""
        return None

    @property
    def test_board_count(self) -> int:
        """The number of test boards."""
        return self.board_count or self.held_out

    @abstractmethod
    def generate_boards(self, boards: Boards, key: int, indices: Ints) -> None:
        """Fill `boards` with the boards at `indices` in the infinite sequence for `key`."""

    @convert_numpy_arguments
    def make_boards(self, purpose: Purpose, count: int, seed: int = 0, start: int = 0) -> Boards:
        """Return `count` boards of the sequence for `seed` and `purpose`, from index `start` on."""
        boards = self.board_layout.allocate_boards(count)
        self.generate_boards(boards, make_key(seed, purpose), np.arange(start, start + count))
        return boards

    @convert_numpy_arguments
    def board(self, number: int = 0) -> Board:
        """Return inspection board `number`, which is used for neither training nor testing."""
        if not 0 <= number <= MAX_BOARD_NUMBER:
            raise InputError(
                f"A board's number must be from 0 to {MAX_BOARD_NUMBER:,}; got {number}."
            )
        return self.make_boards(Purpose.INSPECTION, 1, start=number).unpack_board(0, self.kind)

    def check_board(self, board: Board) -> None:
        """Raise `InputError` if the kernels could not run safely on `board`.

        This checks only `board.task`. A subclass checks the arrays that its kernels index.
        """
        if board.task != self.kind:
            raise InputError(f"The board's task must be {self.kind}; got {board.task}.")

    def pack_boards(self, boards: Sequence[Board]) -> Boards:
        """Validate `boards`, which have one size and robot count, and return them as `Boards`."""
        for board in boards:
            self.check_board(board)
        return self.board_layout.pack_boards(boards)

    def script_solves(self, board: Board) -> bool | None:
        """Return whether the task's reference solver solves `board`, or None if it has none."""
        return None

    @abstractmethod
    def bind_kernels(self, world: World) -> TaskKernels:
        """Return the task's `sense`, `act` and `score` kernels, bound to `world`."""

    def create_environment(self, boards: Boards, logs_turns: bool = False) -> Environment:
        """Allocate the state of one episode on boards of the same shape as `boards`.

        If `logs_turns`, the environment records each robot's last turn in `turn_log`.
        """
        world = World.allocate_for(boards)
        return Environment.allocate(
            world,
            self.bind_kernels(world),
            self.interface,
            sensor_noise=self.settings.sensor_noise,
            stores_memory_bits=not self.rules_keep_memory,
            logs_turns=logs_turns,
        )

    def bind_advance(self, rollout: Rollout) -> BoundKernel:
        """Return the timestep loop bound to `rollout`, with `ADVANCE_SIGNATURE`.

        An override may inline the task's kernels into the loop.
        """
        return ADVANCE_SIGNATURE.bind(advance_episode, rollout)

    def create_batch_runner(
        self, network: Network, boards: Boards, final_states: Boards, use_shortcuts: bool
    ) -> BatchRunner:
        """Return the fastest runner that scores `network` on `boards`.

        Every override must give the same scores as this implementation.

        Args:
            final_states: Receives each episode's final state at its board's index, unless empty.
            use_shortcuts: Whether to use exact optimisations, such as skipping cycles.
        """
        environment = self.create_environment(boards)
        rollout = create_rollout(network, environment, self.interface, use_shortcuts)
        return bind_batch_runner(
            rollout,
            self.bind_advance(rollout),
            boards,
            final_states,
            step_count=self.settings.steps,
            skips_cycles=use_shortcuts and self.timeless and not self.settings.sensor_noise,
        )

    def to_display_grids(self, grids: Bytes) -> Bytes:
        """Return a copy of the kernels' `grids`, shape (..., side, side), as replays show them."""
        return grids.copy()


def get_sample_board_count(task: Task[Any], divisor: int) -> int:
    """Return the default board count of a slow analysis: `task.held_out // divisor`.

    The result is at least `MIN_SAMPLE_BOARDS`, or `task.held_out` if that is smaller.
    """
    return max(task.held_out // divisor, min(task.held_out, MIN_SAMPLE_BOARDS))
