"""The Santa Fe trail: an ant that senses one square must eat a winding trail that has gaps.

The trail is from Koza, Genetic Programming (1992). This is an ordinary task file, which can be
copied as the start of a new task.
"""

from typing import Any, Literal

import numba

import antlab
from antlab import STEP_X, STEP_Y, Square, World, setting

X, Y, HEADING = 0, 1, 2  # the first columns of world.robots; y runs south
EAST = 1
CLEAR, FOOD = 0, 1  # the codes in world.grid[y, x]
EATEN = 3  # the index of the pellet counter; world.notes[3] to [7] are free and start at 0
MOVE, LEFT, RIGHT = 0, 1, 2  # the indices into `actions`
ATE, MOVED, TURNED_LEFT, TURNED_RIGHT = 1, 2, 4, 8  # one bit for each effect
TRAIL = """
.###............................
...#............................
...#.....................###....
...#....................#....#..
...#....................#....#..
...####.#####........##.........
............#................#..
............#.......#...........
............#.......#...........
............#.......#........#..
....................#...........
............#...................
............#................#..
............#.......#...........
............#.......#.....###...
.................#.....#........
................................
............#...................
............#...#.......#.......
............#...#..........#....
............#...#...............
............#...#...............
............#.............#.....
............#..........#........
...##..#####....#...............
.#..............#...............
.#..............#...............
.#......#######.................
.#.....#........................
.......#........................
..####..........................
................................
"""
PELLET_COUNT = TRAIL.count("#")
# The (x, y) of the pellets that the ant example of the DEAP library has one row further north.
DEAP_SHIFTED_PELLETS = (
    *((29, 9), (29, 12), (26, 14), (27, 14), (28, 14)),
    *((23, 15), (24, 18), (27, 19), (26, 22), (23, 23)),
)


@numba.njit
def get_position_ahead(world: World, robot: int) -> tuple[int, int]:
    """Return the (x, y) of the square in front of the ant with index `robot`, wrapping around."""
    ant, size = world.robots[robot], len(world.grid)
    return (ant[X] + STEP_X[ant[HEADING]]) % size, (ant[Y] + STEP_Y[ant[HEADING]]) % size


class SantaFe(antlab.CustomTask):
    """The Santa Fe trail task, with one board, one sensor and three actions."""

    kind = "santa-fe"
    title = "Santa Fe trail"
    about = (
        "The ant must eat all 89 pellets. It senses only whether there is food on the square "
        "ahead, so it needs its memory to get across the gaps. The world wraps round."
    )

    class Settings(antlab.TaskSettings):
        """The `[task]` section."""

        steps: int = setting(
            600, "Timesteps in an episode.", 1, 100_000, basic=True, label="Timesteps"
        )
        memory_bits: int = antlab.memory_setting(3)
        trail: Literal["standard", "deap"] = setting(
            "standard",
            "Koza's trail, or the variant in DEAP's example, which differs in 10 pellets.",
            earlier="deap",  # the value of stored runs and controllers that lack this setting
            words={"deap": "DEAP's variant"},
        )

    size = 32
    wraps = True
    timeless = True  # the rules use neither randomness nor the clock, so cycles can be skipped
    carries = False
    palette = (Square(CLEAR, ".", "clear"), Square(FOOD, "#", "pellet", "#2f9e44", "disc"))
    sensors = {"Ahead": ("clear", "food")}
    sensed = ((1, 0),)
    actions = ("move", "turn left", "turn right")
    effects = ("ate a pellet", "moved forward", "turned left", "turned right")
    phrases = {"move": "moves", "turn left": "turns left", "turn right": "turns right"}
    unit = "pellets"
    score_range = (0, PELLET_COUNT)
    # Used unless the experiment overrides them. Lexicase selection needs more than one board.
    evolution_defaults = {"selection": "tournament", "stop_at": 1, "validate_every": 1}

    def all_boards(self) -> tuple[Any, Any]:
        """Return the grids, and each board's robots as (x, y, heading). There is one board."""
        grid = [[FOOD if character == "#" else CLEAR for character in row] for row in TRAIL.split()]
        if self.settings.trail == "deap":
            for x, y in DEAP_SHIFTED_PELLETS:
                grid[y][x], grid[y - 1][x] = CLEAR, FOOD
        return [grid], [[(0, 0, EAST)]]

    # numba compiles the methods below. All mutable state must be stored in `world`.

    @staticmethod
    def sense(world: World, settings: Any, robot: int) -> tuple[int]:
        """Return the state index of the only sensor: the code of the square ahead."""
        x, y = get_position_ahead(world, robot)
        return (world.grid[y, x],)

    @staticmethod
    def act(world: World, settings: Any, robot: int, action: int) -> int:
        """Apply the action with index `action` to the ant `robot`, and return its effect bit."""
        ant = world.robots[robot]
        if action != MOVE:
            ant[HEADING] = (ant[HEADING] + (3 if action == LEFT else 1)) % 4
            return TURNED_LEFT if action == LEFT else TURNED_RIGHT
        ant[X], ant[Y] = get_position_ahead(world, robot)
        if world.grid[ant[Y], ant[X]] == CLEAR:
            return MOVED
        world.grid[ant[Y], ant[X]] = CLEAR
        world.notes[EATEN] += 1
        return ATE

    @staticmethod
    def ended(world: World, settings: Any) -> bool:
        """Return whether all pellets have been eaten."""
        return world.notes[EATEN] >= PELLET_COUNT

    @staticmethod
    def score(world: World, settings: Any) -> int:
        """Return the number of pellets eaten so far, capped at the top of `score_range`."""
        return min(world.notes[EATEN], PELLET_COUNT)
