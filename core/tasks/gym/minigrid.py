"""Sensors for MiniGrid, whose view of 7×7 squares has too many values for one sensor each."""

from typing import Any

import numpy as np

from antlab.core.base.interface import Sensor
from antlab.core.tasks.gym.driver import EnvDriver
from antlab.core.tasks.gym.sensors import SensorMapping

# MiniGrid's object ids. A door's state is 0 if it is open.
DOOR, KEY, BALL, BOX, GOAL, LAVA = range(4, 10)
SQUARE_STATES = ("free", "wall", "shut door", "key", "ball or box", "goal", "lava")
STATE_BY_OBJECT_ID = (1, 0, 1, 0, 2, 3, 4, 4, 5, 6, 0)
"""For each MiniGrid object id, its index in `SQUARE_STATES`."""
DIRECTION_STATES = ("unseen", "ahead", "left", "right")
SENSORS = (
    *(Sensor(name, SQUARE_STATES) for name in ("Ahead", "Left", "Right")),
    Sensor("Carrying", ("nothing", "key", "ball or box")),
    *(Sensor(name, DIRECTION_STATES) for name in ("Key", "Door", "Goal")),
)


def _get_image(observation: Any) -> Any:
    """Return the encoded view in `observation`, which is either a dict or the array itself."""
    return observation.get("image") if isinstance(observation, dict) else observation


def _compute_sensor_states(observation: Any) -> list[int]:
    """Return the state index of each of `SENSORS` for a MiniGrid `observation`."""
    image = _get_image(observation)
    side = len(image)
    x, y = side // 2, side - 1  # the robot's own square, which shows what it carries
    object_ids = bytearray(image[..., 0].tobytes())
    carried, object_ids[x * side + y] = object_ids[x * side + y], 0

    def get_square_state(x: int, y: int) -> int:
        """Return the index in `SQUARE_STATES` for the square at (`x`, `y`) of the view."""
        object_id = object_ids[x * side + y]
        return 0 if object_id == DOOR and not image[x, y, 2] else STATE_BY_OBJECT_ID[object_id]

    def find_direction(target_id: int) -> int:
        """Return the index in `DIRECTION_STATES` for the first object with `target_id`."""
        index = object_ids.find(target_id)
        return 0 if index < 0 else 1 if index // side == x else 2 if index // side < x else 3

    carrying = 1 if carried == KEY else 2 if carried in (BALL, BOX) else 0
    return [
        get_square_state(x, y - 1),
        get_square_state(x - 1, y),
        get_square_state(x + 1, y),
        carrying,
        *map(find_direction, (KEY, DOOR, GOAL)),
    ]


SENSOR_MAPPING = SensorMapping(SENSORS, _compute_sensor_states)


def is_minigrid(env: Any) -> bool:
    """Return whether `env` is a MiniGrid environment, wrapped or not."""
    return any(base.__name__ == "MiniGridEnv" for base in type(env.unwrapped).__mro__)


def has_agent_view(driver: EnvDriver) -> bool:
    """Return whether the observations hold MiniGrid's encoding of the agent's view, of any size."""
    if not is_minigrid(driver.env):
        return False
    env = driver.env.unwrapped
    if driver.env.observation_space is env.observation_space:
        return True
    image = _get_image(driver.reset(0))
    if np.ndim(image) != 3 or image.shape != (len(image), len(image), 3) or len(image) % 2 == 0:
        return False
    grid, visibility = env.gen_obs_grid(len(image))
    return image.dtype == np.uint8 and np.array_equal(image, grid.encode(visibility))
