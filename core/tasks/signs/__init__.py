"""Sign following: find the first sign, follow the signs past blocks and mines, stop at the goal.

From Thangavelautham and D'Eleuterio, "Tackling Learning Intractability Through Topological
Organization and Regulation of Cortical Networks".

From the `settings`, `board_generator` generates boards that the `reference_policy` solves. `rules`
simulates a timestep on one board, and `batched` runs many boards in lockstep. `descriptions` holds
the text that the window shows.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from antlab.core.base.boards import Board, Boards, NoteIndex, RobotColumn, Square
from antlab.core.base.grid_task import GridTask
from antlab.core.base.interface import Interface
from antlab.core.base.network import Network
from antlab.core.base.rollout import BatchRunner
from antlab.core.base.world import TaskKernels, World
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Bytes, Ints
from antlab.core.tasks.signs import batched, board_generator, descriptions, reference_policy, rules
from antlab.core.tasks.signs.rules import BLOCK, MINE, encode_sign
from antlab.core.tasks.signs.settings import SignSettings

MAX_GOAL_SIGNS = 4
"""How many of a board's goal signs are tried when its goal is derived from its signs."""


class SignFollowing(GridTask[SignSettings]):
    """The sign-following task: one 2×2 robot, which scores 1 if it ends on the goal, else 0."""

    kind = "sign-following"
    title = "Sign following"
    Settings = SignSettings
    palette = (
        Square(0, ".", "clear"),
        Square(BLOCK, "#", "block", "#8d99ae", "block"),
        Square(MINE, "*", "mine", "#b5483f", "cross"),
        Square(BLOCK | MINE, "@", "block on a mine", "#b5483f", "cross", over=BLOCK),
        Square(encode_sign(1), "N", "north sign", "#e03131", "north"),
        Square(encode_sign(2), "E", "east sign", "#e8609e", "east"),
        Square(encode_sign(3), "S", "south sign", "#f08c00", "south"),
        Square(encode_sign(4), "W", "west sign", "#1b1b1f", "west"),
        Square(encode_sign(5), "G", "goal sign", "#2f9e44", "ring"),
    )
    effects = rules.EFFECTS
    about = descriptions.ABOUT
    idle_phrase = "stands still"
    editor_hints = descriptions.EDITOR_HINTS
    goal_square = encode_sign(rules.GOAL_SIGN)
    pool = 20_000
    robot_size = 2
    has_goal = True
    keeps_to_palette = True
    rules_keep_memory = True
    wall_code = rules.WALL

    @cached_property
    def interface(self) -> Interface:
        """The sensors (four squares ahead, gripper, sign, heading, memory) and behaviours."""
        return rules.create_interface(self.settings.memory_bits)

    @cached_property
    def phrases(self) -> dict[str, str]:  # type: ignore[override]
        """The phrases for explanations, which depend on the setting `random_order`.

        With that setting, clearing a memory bit does not always override setting it.
        """
        return descriptions.PHRASES | (
            descriptions.RANDOM_ORDER_PHRASES if self.settings.random_order else {}
        )

    @property
    def size(self) -> int:
        """The side length of a board in squares, from the setting `size`."""
        return self.settings.size

    @property
    def margin(self) -> int:
        """The wall thickness around a grid: one square, which the sensors V1 to V4 may read."""
        return rules.MARGIN

    def get_sensed_offsets(self, heading: int) -> list[tuple[int, int]]:
        """Return the (x, y) offsets of V1 to V4 from the top-left square, for `heading`."""
        return list(rules.FOOTPRINTS[heading])

    def get_sensor_squares(self, sensor_index: int) -> list[int]:
        """Return the indices of the sensed squares that a sensor reads: V2 and V3 for Sign."""
        is_sign = self.interface.sensors[sensor_index].name == "Sign"
        return [rules.V2, rules.V3] if is_sign else super().get_sensor_squares(sensor_index)

    def mask_unsensed_squares(self, grid: Bytes, robot: Ints) -> Bytes:
        """Return a copy of `grid` that holds only what `robot` senses.

        Mines are never sensed, and signs only on V2 and V3.
        """
        sensed_grid = np.pad(super().mask_unsensed_squares(grid, robot) & np.uint8(0xFF ^ MINE), 1)
        offsets = self.get_sensed_offsets(robot[RobotColumn.HEADING])
        for dx, dy in offsets[rules.V1], offsets[rules.V4]:
            sensed_grid[robot[RobotColumn.Y] + dy + 1, robot[RobotColumn.X] + dx + 1] &= BLOCK
        return sensed_grid[1:-1, 1:-1]

    def generate_boards(self, boards: Boards, key: int, indices: Ints) -> None:
        """Fill `boards` with random boards that the reference policy solves."""
        board_generator.generate_boards(self.settings, boards, key, indices)

    def bind_kernels(self, world: World) -> TaskKernels:
        """Return the sign-following kernels, bound to `world`."""
        return rules.bind_kernels(self.settings, world)

    def create_batch_runner(
        self, network: Network, boards: Boards, final_states: Boards, use_shortcuts: bool
    ) -> BatchRunner:
        """Return the batched runner if `use_shortcuts` and no noise, else the generic one."""
        if use_shortcuts and self.settings.is_deterministic:
            return batched.create_runner(
                self.settings.steps, self.interface, network, boards, final_states
            )
        return super().create_batch_runner(network, boards, final_states, use_shortcuts)

    def check_board(self, board: Board) -> None:
        """Raise `InputError` if `board` is invalid for sign following.

        Beyond the base checks, it needs exactly one robot, which overlaps no block, and a goal at
        which the robot fits inside the walls.
        """
        super().check_board(board)
        if len(board.robots) != 1:
            raise InputError(f"A sign-following board must have 1 robot; got {len(board.robots)}.")
        x, y = board.robots[0, : RobotColumn.HEADING]
        if np.any(board.grid[y : y + 2, x : x + 2] & BLOCK):
            raise InputError(f"The robot at [{x}, {y}] stands on a block.")
        goal = board.notes[[NoteIndex.GOAL_X, NoteIndex.GOAL_Y]].tolist()
        if not 0 <= min(goal) <= max(goal) <= board.size - 2:
            raise InputError(
                f"The goal must have x and y from 0 to {board.size - 2}, so that the robot fits; "
                f"got {goal}."
            )

    def script_solves(self, board: Board) -> bool:
        """Return whether the reference policy solves `board` within `settings.steps`."""
        scores = np.zeros(1)
        reference_policy.create_runner(self.pack_boards([board]), self.settings.steps).run_batch(
            0, 1, True, scores
        )
        return bool(scores[0])

    def fit_goal(self, board: Board) -> Board:
        """Return a copy of `board` whose goal is where its signs lead the reference policy.

        Blocks and mines are ignored. If the policy does not stop in front of a goal sign, `board`
        is returned unchanged.
        """
        signs_only = replace(board.copy(), grid=board.grid & np.uint8(rules.SIGN_MASK))
        front_offsets = [
            square for footprint in rules.FOOTPRINTS for square in footprint[rules.V2 : rules.V4]
        ]
        goal_signs = np.argwhere(signs_only.grid == self.goal_square)[:MAX_GOAL_SIGNS, ::-1]
        for x, y in (goal_signs[:, None] - front_offsets).reshape(-1, 2).tolist():
            signs_only.notes[[NoteIndex.GOAL_X, NoteIndex.GOAL_Y]] = x, y
            if 0 <= min(x, y) <= max(x, y) <= board.size - 2 and self.script_solves(signs_only):
                return replace(board.copy(), notes=signs_only.notes)
        return board

    def classify_outcome(self, final_board: Board, score: float, is_moving: bool) -> str:
        """Return "solved", "mine", "wandering", "stuck" or "wrong stop" for an episode."""
        if score == 1:
            return "solved"
        if final_board.robots[0, RobotColumn.DISABLED]:
            return "mine"
        if is_moving:
            return "wandering"
        x, y, heading = final_board.robots[0, : RobotColumn.HOLDING]
        padded_grid = np.pad(final_board.grid, 1, constant_values=self.wall_code)
        front_squares = [
            padded_grid[y + dy + 1, x + dx + 1] for dx, dy in self.get_sensed_offsets(heading)[1:3]
        ]
        return (
            "stuck" if any(square & rules.SOLID_MASK for square in front_squares) else "wrong stop"
        )
