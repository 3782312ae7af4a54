"""Users' code whose hashes `test_stable_names` pins. Any edit to a source changes its hashes."""

GRID_TASK = """
import enum, functools, typing
import numba, numpy as np
import antlab
from antlab import STEP_X, Board, InputError, Square, World, chance, load_board, scratch, setting
import layout

class Colour(enum.IntEnum):
    RED = 1

class Shade(enum.Enum):
    DARK = "dark"

class Pair(antlab.Struct):
    first: int

class Options:
    def __init__(self):
        self.limits = {"low": np.float64(0.5), "high": [1, 2.5, None, b"x", 1j]}

TABLE = np.arange(6, dtype=np.int16).reshape(2, 3)
MISC = {frozenset({1, 2}), range(3)}, bytearray(2), Colour.RED, Shade.DARK, np.int8(3), Options()
CYCLE = [1]
CYCLE.append(CYCLE)
scale = functools.partial(lambda factor, value=2, *, offset=1: factor * value + offset, 3)

@functools.cache
def get_limit():
    return layout.LIMIT, scale(), MISC, CYCLE, Pair, Board, World, load_board, scratch

@numba.njit
def draw(world, robot):
    return chance(world, robot, 0) < TABLE[0, 1] * STEP_X[1] / 2

class Golden(antlab.CustomTask):
    kind = "golden"
    sensors = {"Coin": ("heads", "tails")}
    behaviours = ("wait",)
    palette = (Square(0, ".", "clear"), Square(1, "#", "block", "#000000", "block"))

    class Settings(antlab.TaskSettings):
        mode: typing.Literal["near", "far"] = setting("near", "Mode.")
        weights: tuple[float, ...] = setting((1.0,), "Weights.")

    @property
    def score_range(self):
        return 0, get_limit()[0]

    @functools.cached_property
    def side(self):
        return self.get_side()

    @classmethod
    def get_side(cls):
        if not cls.kind:
            raise InputError(Square)
        return 10

    def make_board(self, board, random):
        board.grid[0, random.randrange(self.side)] = 1

    @staticmethod
    def sense(world, settings, robot):
        return (draw(world, robot),)

    act = staticmethod(lambda world, settings, robot, answer: None)
    score = staticmethod(lambda world, settings: 0)
"""

LISTED_TASK = """
import antlab

class Golden(antlab.CustomTask):
    kind = "golden"
    size = 2
    sensors = {"Input": ("off", "on")}
    actions = ("wait", "go")
    palette = (antlab.Square(0, ".", "clear"),)
    all_boards = lambda self: ([[[0, 0], [0, 0]]], [[(0, 0, 0)]])
    sense = staticmethod(lambda world, settings, robot: (0,))
    act = staticmethod(lambda world, settings, robot, action: None)
    score = staticmethod(lambda world, settings: 0)
    ended = staticmethod(lambda world, settings: False)
"""

ENVIRONMENT = """
import gymnasium

REWARD = 3.0

class GoldenEnv(gymnasium.Env):
    def __init__(self):
        self.observation_space = self.action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 1, REWARD * action, True, False, {}
"""

GYM_TASK = f"""{ENVIRONMENT}
import antlab

class Golden(antlab.GymTask):
    kind = "golden"

    class Settings(antlab.GymSettings):
        length: int = antlab.setting(5, "Length.", 3, 100)
        memory_bits: int = antlab.memory_setting(1)

    def make_env(self, render_mode):
        return GoldenEnv()
"""

REGISTERED_ENVIRONMENT = f"""{ENVIRONMENT}
gymnasium.register("Golden-v0", GoldenEnv)
"""

CONTROLLER = """
import antlab
import layout

GAIN = 2

class Search(antlab.GeneticAlgorithm):
    pass

class Golden(antlab.FlatArchitecture):
    kind = "golden"
    search = Search
    weights = (0.5, 1.5)

    def get_gain(self):
        return GAIN * layout.LIMIT
"""

LAYOUT = "LIMIT = 4\n"
