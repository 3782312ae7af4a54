"""Tartarus: a robot that senses only its neighbours must push six blocks against the walls.

This is an ordinary task file, which can be copied as the start of a new task.
"""

from itertools import combinations
from typing import Any

import numba
import numpy as np

import antlab
from antlab import STEP_X, STEP_Y, Square, World, setting

X, Y, HEADING = 0, 1, 2  # the first columns of world.robots; y runs south
CLEAR, BLOCK, WALL = 0, 1, 2  # a sensor's states; the first two are also codes in world.grid[y, x]
FORWARD, LEFT, RIGHT = 0, 1, 2  # the indices into `actions`
MOVED, PUSHED, BLOCKED, TURNED_LEFT, TURNED_RIGHT = 1, 2, 4, 8, 16  # one bit for each effect
BLOCK_COUNT = 6
OFFSET_BY_SENSOR = {  # each sensor's square, as (ahead, right)
    "Ahead": (1, 0),
    "Ahead right": (1, 1),
    "Right": (0, 1),
    "Behind right": (-1, 1),
    "Behind": (-1, 0),
    "Behind left": (-1, -1),
    "Left": (0, -1),
    "Ahead left": (1, -1),
}
SENSOR_OFFSETS = tuple(OFFSET_BY_SENSOR.values())


@numba.njit
def read_square(world: World, robot: int, ahead: int, right: int) -> int:
    """Return `CLEAR`, `BLOCK` or `WALL` for the square at (`ahead`, `right`) from `robot`."""
    robot_state = world.robots[robot]
    dx, dy = STEP_X[robot_state[HEADING]], STEP_Y[robot_state[HEADING]]
    x, y = robot_state[X] + ahead * dx - right * dy, robot_state[Y] + ahead * dy + right * dx
    size = len(world.grid)
    return int(world.grid[y, x]) if 0 <= x < size and 0 <= y < size else WALL


class Tartarus(antlab.CustomTask):
    """The Tartarus task, with 297,040 boards, eight sensors and three actions."""

    kind = "tartarus"
    about = (
        "The robot must push the six blocks to the walls: each scores a point for every wall that "
        "it touches, so 10 is the most. It senses only the eight squares around it. It cannot "
        "pull, nor push two blocks at once."
    )

    class Settings(antlab.TaskSettings):
        """The `[task]` section."""

        steps: int = setting(
            80, "Timesteps in an episode.", 1, 100_000, basic=True, label="Timesteps"
        )
        memory_bits: int = antlab.memory_setting(4)

    size = 6
    carries = False
    palette = (Square(CLEAR, ".", "clear"), Square(BLOCK, "#", "block", "#8d99ae", "block"))
    sensors = dict.fromkeys(OFFSET_BY_SENSOR, ("clear", "block", "wall"))
    sensed = SENSOR_OFFSETS
    actions = ("forward", "turn left", "turn right")
    effects = ("moved forward", "pushed a block", "forward: blocked", "turned left", "turned right")
    phrases = {"forward": "goes forward", "turn left": "turns left", "turn right": "turns right"}
    unit = "points"
    score_range = (0, 10)
    held_out = 4000

    def all_boards(self) -> tuple[Any, Any]:
        """Return the grids and robots of every start on the inner 4×4 without a 2×2 of blocks."""
        block_indices = np.array(list(combinations(range(16), BLOCK_COUNT)))
        inner = (block_indices[:, :, None] == np.arange(16)).any(axis=1).reshape(-1, 4, 4)
        is_2x2 = inner[:, 1:, 1:] & inner[:, 1:, :-1] & inner[:, :-1, 1:] & inner[:, :-1, :-1]
        inner = inner[~is_2x2.any(axis=(1, 2))]
        layout, y, x, heading = np.nonzero(np.repeat(~inner[..., None], 4, axis=3))
        grids = np.pad(inner, ((0, 0), (1, 1), (1, 1)))[layout]
        return grids, np.stack([x + 1, y + 1, heading], axis=1)[:, None]

    def can_sense(self, states: list[int]) -> bool:
        """Return whether the sensor `states` can occur together, which shrinks state machines.

        Walls lie along no side of the robot, along one, or along two adjacent sides.
        """
        walls = [state == WALL for state in states]
        corners_match = all(walls[n] == (walls[n - 1] or walls[(n + 1) % 8]) for n in (1, 3, 5, 7))
        has_opposite_walls = (walls[0] and walls[4]) or (walls[2] and walls[6])
        return corners_match and not has_opposite_walls and states.count(BLOCK) <= BLOCK_COUNT

    # numba compiles the methods below. All mutable state must be stored in `world`.

    @staticmethod
    def sense(world: World, settings: Any, robot: int) -> tuple[int, ...]:
        """Return the state index of each of the eight sensors."""
        return (
            read_square(world, robot, *SENSOR_OFFSETS[0]),
            read_square(world, robot, *SENSOR_OFFSETS[1]),
            read_square(world, robot, *SENSOR_OFFSETS[2]),
            read_square(world, robot, *SENSOR_OFFSETS[3]),
            read_square(world, robot, *SENSOR_OFFSETS[4]),
            read_square(world, robot, *SENSOR_OFFSETS[5]),
            read_square(world, robot, *SENSOR_OFFSETS[6]),
            read_square(world, robot, *SENSOR_OFFSETS[7]),
        )

    @staticmethod
    def act(world: World, settings: Any, robot: int, action: int) -> int:
        """Apply the action with index `action` to `robot`, and return its effect bit."""
        robot_state = world.robots[robot]
        if action != FORWARD:
            robot_state[HEADING] = (robot_state[HEADING] + (3 if action == LEFT else 1)) % 4
            return TURNED_LEFT if action == LEFT else TURNED_RIGHT
        front = read_square(world, robot, 1, 0)
        if front == WALL or (front == BLOCK and read_square(world, robot, 2, 0) != CLEAR):
            return BLOCKED
        dx, dy = STEP_X[robot_state[HEADING]], STEP_Y[robot_state[HEADING]]
        robot_state[X] += dx
        robot_state[Y] += dy
        if front == CLEAR:
            return MOVED
        world.grid[robot_state[Y], robot_state[X]] = CLEAR
        world.grid[robot_state[Y] + dy, robot_state[X] + dx] = BLOCK
        return PUSHED

    @staticmethod
    def score(world: World, settings: Any) -> int:
        """Return a point for each wall that each block touches, capped at 10.

        Only an edited board with extra blocks can exceed the cap.
        """
        points = 0
        for index in range(len(world.grid)):
            for edge in (0, -1):
                points += world.grid[edge, index] + world.grid[index, edge]
        return min(points, 10)
