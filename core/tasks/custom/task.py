"""The base class for user-defined grid tasks. `antlab new-task` writes an example."""

import math
import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from antlab.core.base.boards import (
    MAX_BOARD_SIZE,
    MAX_ROBOTS,
    NOTE_COUNT,
    Board,
    Boards,
    NoteIndex,
    RobotColumn,
    rotate_offset,
)
from antlab.core.base.grid_task import GridTask
from antlab.core.base.interface import Interface, Sensor
from antlab.core.base.rollout import Rollout
from antlab.core.base.score_unit import ScoreUnit
from antlab.core.base.settings import TaskSettings
from antlab.core.base.world import Environment, TaskKernels, World
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Ints
from antlab.core.jit.random import Purpose, make_key
from antlab.core.jit.structs import BoundKernel
from antlab.core.tasks.custom import binding
from antlab.core.tasks.custom.base import UserTaskBase
from antlab.core.tasks.custom.board_list import BoardList, hash_arrays
from antlab.core.tasks.custom.lossless import LosslessArray
from antlab.core.tasks.custom.score_isolation import isolate_score

MAX_EFFECTS = 30
HASHED_BOARD_COUNT = 100
NONDETERMINISTIC_BOARD_MESSAGE = (
    "make_board is not deterministic: two calls with the same seed gave different boards. It must "
    "keep no state between calls, and draw only from its argument `random`."
)


class CustomTask(UserTaskBase, GridTask[Any]):
    """The base class for a user-defined task on a grid, whose rules numba compiles.

    `required_attributes` lists what a subclass must define, and `docs/own-tasks.md` what it may.
    The settings `size` and `robots`, if declared, set a board's side length and robot count.
    """

    Settings: ClassVar[type[TaskSettings]] = TaskSettings
    required_attributes = (
        ("kind",),
        ("sensors",),
        ("behaviours", "actions"),
        ("palette",),
        ("make_board", "all_boards"),
        ("sense",),
        ("act",),
        ("score",),
    )
    sensors: Mapping[str, Sequence[str]]
    behaviours: Sequence[str]
    actions: Sequence[str]
    """The alternative to `behaviours`, if a robot takes exactly one action per timestep."""
    sensed: Sequence[tuple[int, int]] = ()
    """The square that each of the first sensors reads, as (ahead, right)."""
    pool = 4000
    held_out = 500

    def __init_subclass__(cls) -> None:
        cls.ends_early = hasattr(cls, "ended")
        cls.keeps_to_palette = cls.rules_keep_memory = False  # nothing would verify either
        if hasattr(cls, "all_boards"):
            cls.pool = 0
        super().__init_subclass__()

    @classmethod
    def has_actions(cls) -> bool:
        """Return whether the class defines mutually exclusive `actions`, not `behaviours`."""
        return not hasattr(cls, "behaviours")

    @classmethod
    def check_definition(cls) -> None:
        """Raise `InputError` if the subclass is invalid, including its `effects` and `palette`."""
        super().check_definition()
        if isinstance(cls.effects, str) or len(cls.effects) > MAX_EFFECTS:
            raise InputError(
                f"effects must be a tuple of up to {MAX_EFFECTS} names; got {cls.effects!r}."
            )
        codes = [square.code for square in cls.palette]
        characters = [square.character.lower() for square in cls.palette]
        if 0 not in codes or len(set(codes) & set(range(256))) < len(codes):
            raise InputError(
                f"palette: the codes must be distinct, from 0 to 255, and include 0; got {codes}."
            )
        valid_characters = {text for text in characters if len(text.strip(' "\\')) == 1}
        if len(valid_characters) < len(characters):
            raise InputError(
                "palette: the characters must be single, distinct whatever the case, and not a "
                f"space, quote or backslash; got {[square.character for square in cls.palette]}."
            )

    def __init__(self, settings: Any) -> None:
        super().__init__(settings)
        if not (2 <= self.size <= MAX_BOARD_SIZE and 1 <= self.robots <= MAX_ROBOTS):
            raise InputError(
                f"task.size must be from 2 to {MAX_BOARD_SIZE}, and task.robots from 1 to "
                f"{MAX_ROBOTS}; got {self.size} and {self.robots}."
            )
        if self.board_count:
            self.held_out = min(self.held_out, self.board_count)

    @cached_property
    def interface(self) -> Interface:
        """The interface built from `sensors`, `behaviours` or `actions`, and any `can_sense`."""
        sensors = tuple(Sensor(name, tuple(states)) for name, states in self.sensors.items())
        names = tuple(self.actions if self.has_actions() else self.behaviours)
        interface = Interface(sensors, names, action_count=len(names) * self.has_actions())
        if hasattr(self, "can_sense"):
            possible_readings = self._compute_cached(
                "can_sense", lambda: _list_possible_readings(self, interface)
            )
            interface = replace(interface, possible_readings=possible_readings)
        has_managed_memory = "memory_bits" in self.Settings.get_option_values("memory")
        return interface.with_memory(self.settings.memory_bits if has_managed_memory else 0)

    @cached_property
    def score_unit(self) -> ScoreUnit:
        """The unit defined by `score_range` and `unit`, or plain scores without `score_range`."""
        task: Any = self
        if not hasattr(task, "score_range"):
            return ScoreUnit()
        with suppress(TypeError, ValueError):
            low, high = map(float, task.score_range)
            if -math.inf < low < high < math.inf:
                return ScoreUnit(str(getattr(task, "unit", "") or "points"), low, high)
        raise InputError(
            f"{self.kind}: score_range must be two finite numbers (low, high) with low < high; "
            f"got {task.score_range!r}."
        )

    @property
    def board_count(self) -> int | None:
        """The number of boards in `all_boards`.

        None without such a list, or if sensor noise makes every episode different.
        """
        board_list = self._board_list
        return len(board_list) if board_list and not self.settings.sensor_noise else None

    @cached_property
    def _board_list(self) -> BoardList | None:
        """The cached result of `all_boards`, or None if the task does not define it."""
        if not (all_boards := getattr(self, "all_boards", None)):
            return None
        return self._compute_cached("all_boards", lambda: BoardList(self, *all_boards()))

    @property
    def data_hashes(self) -> dict[str, str]:
        """The base class's hashes, plus one of all listed or the first generated boards."""
        if not self.user_code:
            return {}
        if self._board_list:
            return super().data_hashes | {"its boards": self._board_list.digest}
        return super().data_hashes | {"its boards": self._hash_first_boards()}

    def _hash_first_boards(self) -> str:
        """Return a cached hash of the first `HASHED_BOARD_COUNT` validation boards of seed 0."""

        def compute_hash() -> str:
            key = make_key(0, Purpose.VALIDATION)
            boards = (self._generate_board(key, index) for index in range(HASHED_BOARD_COUNT))
            return hash_arrays(part for b in boards for part in (b.grid, b.robots, b.notes))

        return self._compute_cached("make_board", compute_hash)

    def get_sensed_offsets(self, heading: int) -> list[tuple[int, int]]:
        """Return the (x, y) offsets of the squares in `sensed`, for `heading`."""
        return [rotate_offset(heading, *square) for square in self.sensed]

    @property
    def size(self) -> int:
        """The side length of a board: the setting `size`, or 10 if there is none."""
        return int(getattr(self.settings, "size", 10))

    @property
    def robots(self) -> int:
        """The number of robots on a board: the setting `robots`, or 1 if there is none."""
        return int(getattr(self.settings, "robots", 1))

    def generate_boards(self, boards: Boards, key: int, indices: Ints) -> None:
        """Fill `boards` from the list of `all_boards`, or else by calling `make_board` for each."""
        if self._board_list:
            self._board_list.fill_boards(self, boards, key, indices)
            return
        with self._guard_user_code("make_board"):
            self._generate_boards(boards, key, indices)

    def _generate_boards(self, boards: Boards, key: int, board_indices: Ints) -> None:
        """Fill `boards` from `make_board`. Validate each, and test the first for determinism."""
        for index, board_index in enumerate(board_indices.tolist()):
            board = self._generate_board(key, board_index)
            self.check_board(board)
            if index == 0 and board != self._generate_board(key, board_index):
                raise InputError(NONDETERMINISTIC_BOARD_MESSAGE)
            boards.grids[index] = board.grid
            boards.robots[index] = board.robots
            boards.notes[index] = board.notes

    def _generate_board(self, key: int, board_index: int) -> Board:
        """Return the result of `make_board` for a generator seeded by `key` and `board_index`."""
        generator = random.Random(make_key(key, board_index) % (1 << 64))
        grid = np.zeros((self.size, self.size), np.uint8)
        robots = np.zeros((self.robots, len(RobotColumn)), np.int64)
        notes = np.zeros(NOTE_COUNT, np.int64)
        notes[NoteIndex.SEED] = generator.getrandbits(32)
        views = (array.view(LosslessArray) for array in (grid, robots, notes))
        self.make_board(Board(self.kind, *views), generator)  # type: ignore[attr-defined]
        return Board(self.kind, grid, robots, notes)

    def create_environment(self, boards: Boards, logs_turns: bool = False) -> Environment:
        """Allocate an environment for one episode on boards shaped like `boards`.

        With `logs_turns`, it is scored after each timestep, so its `score` is wrapped to undo
        any changes that the user's function makes to the world.
        """
        environment = super().create_environment(boards, logs_turns)
        if not logs_turns:
            return environment
        backup = World.allocate_for(boards)
        kernels = isolate_score(environment.kernels, environment.world, backup)
        return replace(environment, kernels=kernels)

    def bind_kernels(self, world: World) -> TaskKernels:
        """Return the user's rules as kernels, bound to `world`."""
        return binding.bind_kernels(self, world)

    def bind_advance(self, rollout: Rollout) -> BoundKernel:
        """Return the timestep loop bound to `rollout`, with the user's rules inlined."""
        return binding.bind_advance_kernel(self, rollout)


def _list_possible_readings(task: Any, interface: Interface) -> tuple[int, ...]:
    """Return the readings of `interface` that `task.can_sense` accepts. There must be one."""
    readings = interface.list_all_readings()
    pairs = zip(readings.tolist(), interface.unpack_readings(readings).tolist(), strict=True)
    if not (possible := tuple(reading for reading, states in pairs if task.can_sense(states))):
        raise InputError(f"it must accept at least one reading; got none of {len(readings):,}.")
    return possible
