"""Tiling: robots that share one controller arrange blocks into a regular lattice.

From Thangavelautham and D'Eleuterio, "A Neuroevolutionary Approach to Emergent Task
Decomposition".

From the `settings`, `board_generator` generates boards. `rules` simulates a timestep on one board,
and `entropy` scores the final grid. `batched` runs several boards in lockstep, and `packed` is its
faster SIMD variant for narrow grids.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from antlab.core.base.boards import Board, Boards, RobotColumn, Square, rotate_offset
from antlab.core.base.grid_task import GridTask
from antlab.core.base.interface import Interface, Sensor
from antlab.core.base.network import Network
from antlab.core.base.rollout import BatchRunner
from antlab.core.base.world import TaskKernels, World
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Ints
from antlab.core.tasks.tiling import batched, board_generator, packed, rules
from antlab.core.tasks.tiling.settings import TilingSettings

STATE_PHRASES = {"empty": "free floor", "block": "a block", "robot or wall": "a robot or wall"}
"""The noun phrase for each state of a sensed square."""


def format_square_name(ahead: int, right: int) -> str:
    """Return the sensor name for the offset (`ahead`, `right`), such as "1 ahead, 1 left"."""
    axes = ((ahead, "ahead", "behind"), (right, "right", "left"))
    labels = [
        f"{abs(distance)} {positive if distance > 0 else negative}"
        for distance, positive, negative in axes
        if distance
    ]
    return ", ".join(labels)


class Tiling(GridTask[TilingSettings]):
    """The tiling task: 1×1 robots, scored by how evenly the blocks are distributed at the end."""

    kind = "tiling"
    title = "Tiling"
    Settings = TilingSettings
    palette = (Square(0, ".", "empty"), Square(rules.BLOCK, "#", "block", "#8d99ae", "block"))
    effects = rules.EFFECTS
    about = (
        "The robots must spread the blocks into an even lattice, with one on each dotted square. "
        "All have the same controller. Each senses only the few squares that are tinted around "
        "it: it cannot see the dots, knows nothing of where it is, and cannot talk to the others."
    )
    phrases = {
        "manipulate": "works its gripper",
        "manipulate + manipulate: no square to work on": "tries to work its gripper",
        "manipulate + slipped into a random turn": "tries to work its gripper",
        "Gripper: empty": "it holds nothing",
        "Gripper: holding": "it holds a block",
    }
    idle_phrase = "leaves its gripper alone"
    default_controller = "experts"
    evolution_defaults = {
        "boards": 6,
        "generations": 200,
        "stop_at": "never",
        "validate_every": 10,
        "selection": "tournament",
        "tournament": 6,
        "mutation": 0.025,
        "nudge": 0.0,
    }
    held_out = 200
    wall_code = rules.OBSTACLE

    @cached_property
    def interface(self) -> Interface:
        """The sensors (each sensed square, gripper, memory) and behaviours (manipulate, memory)."""
        states = ("empty", "block", "robot or wall")
        squares = (Sensor(format_square_name(*square), states) for square in self.settings.sensors)
        sensors = (*squares, Sensor("Gripper", ("empty", "holding")))
        return Interface(sensors, ("manipulate",)).with_memory(self.settings.memory_bits)

    @property
    def size(self) -> int:
        """The side length of a board in squares, from the setting `size`."""
        return self.settings.size

    @property
    def robots(self) -> int:
        """The number of robots on a board, from the setting `robots`."""
        return self.settings.robots

    @property
    def margin(self) -> int:
        """The wall thickness around a grid: the distance to the furthest sensed square."""
        return max(abs(distance) for square in self.settings.sensors for distance in square)

    def get_sensed_offsets(self, heading: int) -> list[tuple[int, int]]:
        """Return the (x, y) offsets of the squares in the setting `sensors`, for `heading`."""
        return [rotate_offset(heading, *square) for square in self.settings.sensors]

    def describe_sensor_states(self, states: Mapping[str, str]) -> list[str]:
        """Return clauses that describe the sensors' states, grouping squares with equal states."""
        squares_by_state = defaultdict(list)
        internal_states = {name: state for name, state in states.items() if not name[0].isdigit()}
        for name, state in states.items():
            if name not in internal_states:
                squares_by_state[state].append(name.replace(",", ""))
        clauses = [
            f"it senses {STATE_PHRASES[state]} ({', '.join(names)})"
            for state, names in squares_by_state.items()
        ]
        return clauses + super().describe_sensor_states(internal_states)

    def get_target_squares(self, size: int) -> Array:
        """Return the (x, y) of each block in the only lattice that scores 1, shape (n, 2)."""
        return (
            np.mgrid[0 : size : self.settings.spacing, 0 : size : self.settings.spacing]
            .reshape(2, -1)
            .T
        )

    def get_large_world_settings(self) -> dict[str, Any]:
        """Return the settings of the paper's 76-robot world. `task.start` is left unchanged."""
        size = 100 if self.settings.spacing == 3 else 99
        return {"task.size": size, "task.robots": 76, "task.steps": 1_000_000}

    def generate_boards(self, boards: Boards, key: int, indices: Ints) -> None:
        """Fill `boards` with random boards: blocks scattered or piled, robots on free squares."""
        board_generator.generate_boards(self.settings, boards, key, indices)

    def bind_kernels(self, world: World) -> TaskKernels:
        """Return the tiling kernels, bound to `world`."""
        return rules.bind_kernels(self.settings, world)

    def create_batch_runner(
        self, network: Network, boards: Boards, final_states: Boards, use_shortcuts: bool
    ) -> BatchRunner:
        """Return a batched runner if `use_shortcuts` is set, else the generic one.

        Sensor noise, failed moves, memory bits and a network with state also need the generic one.
        """
        has_noise = self.settings.sensor_noise or self.settings.failed_moves
        has_memory = self.settings.memory_bits or network.buffers.memory.size
        if use_shortcuts and not has_noise and not has_memory:
            batch = batched.create_batch(self.settings, network, boards, final_states)
            if packed.can_pack(batch):
                return packed.create_runner(self.settings, batch)
            return batched.create_runner(batch)
        return super().create_batch_runner(network, boards, final_states, use_shortcuts)

    def check_board(self, board: Board) -> None:
        """Raise `InputError` if `board` is invalid for tiling.

        Beyond the base checks, its side must be one more than a multiple of `spacing`, and no robot
        may share a square with a block or another robot.
        """
        super().check_board(board)
        spacing = self.settings.spacing
        if board.size % spacing != 1:
            raise InputError(
                f"The grid's side, {board.size}, must be one more than a multiple "
                f"of task.spacing, {spacing}."
            )
        occupied = set()
        for number, (x, y) in enumerate(board.robots[:, : RobotColumn.HEADING].tolist(), 1):
            if board.grid[y, x] or (x, y) in occupied:
                raise InputError(f"Robot {number} at [{x}, {y}] stands on a block or a robot.")
            occupied.add((x, y))

    def classify_outcome(self, final_board: Board, score: float, is_moving: bool) -> str:
        """Return "solved", "blocks still held" or "flawed lattice" for an episode."""
        if score == 1:
            return "solved"
        return (
            "blocks still held"
            if final_board.robots[:, RobotColumn.HOLDING].any()
            else "flawed lattice"
        )
