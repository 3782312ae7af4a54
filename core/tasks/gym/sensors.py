"""Mapping observations to sensors: integers become states directly, and floats are binned."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import isnan, prod
from typing import Any, NamedTuple

import numpy as np

from antlab.core.base.interface import MAX_READING_BITS, MAX_STATES, Sensor
from antlab.core.errors import InputError
from antlab.core.tasks.gym.actions import get_subspaces
from antlab.core.tasks.gym.bins import format_bins

MAX_ELEMENT_COUNT = 10 * MAX_READING_BITS
CUSTOM_SENSORS_HINT = (
    "A task file can map it to sensors of its own: see the manual's page on Gymnasium."
)
CONSTANT_SENSOR = Sensor("Constant", ("on", "off"))
"""The placeholder if an observation yields no sensor, since a controller needs an input."""


class ObservationElement(NamedTuple):
    """One scalar of a flattened observation, with its inclusive bounds."""

    name: str
    low: float
    high: float
    is_discrete: bool
    """Whether its values map to states directly. Otherwise it is binned."""


class SensorMapping(NamedTuple):
    """Sensors, and the function that returns their state indices for an observation."""

    sensors: tuple[Sensor, ...]
    sense: Callable[[Any], Sequence[int]]


def list_elements(space: Any, name: str = "") -> list[ObservationElement]:
    """Return the scalars of an observation in `space`, in the order of `create_flattener`.

    `name` is the prefix of their names. A non-numeric or too large space raises `InputError`.
    """
    from gymnasium import spaces

    if (subspaces := get_subspaces(space)) is not None:
        parts = subspaces.items()
        prefix = name or ("" if isinstance(space, spaces.Dict) else "Observation")
        return [
            element
            for key, part in parts
            for element in list_elements(part, f"{prefix} {key}".strip())
        ]
    if isinstance(space, spaces.Discrete):
        return [
            ObservationElement(
                name or "State", int(space.start), int(space.start + space.n - 1), True
            )
        ]
    if isinstance(space, spaces.Box):
        lows, highs = space.low, space.high
    elif isinstance(space, spaces.MultiDiscrete):
        lows, highs = space.start, space.start + space.nvec - 1
    elif isinstance(space, spaces.MultiBinary):
        lows, highs = np.zeros(space.shape), np.ones(space.shape)
    else:
        raise InputError(
            f"the observation space must be numeric; got a {type(space).__name__}. "
            f"{CUSTOM_SENSORS_HINT}"
        )
    if prod(space.shape) > MAX_ELEMENT_COUNT:
        shape = "×".join(map(str, space.shape))
        raise InputError(
            f"an observed array must have at most {MAX_ELEMENT_COUNT} values; got {shape}. "
            f"{CUSTOM_SENSORS_HINT}"
        )
    is_box = isinstance(space, spaces.Box)
    bounds = zip(np.ravel(lows).tolist(), np.ravel(highs).tolist(), strict=True)
    return [
        ObservationElement(
            name=name if name and lows.size == 1 else f"{name or 'Observation'} {index}",
            low=low,
            high=high,
            is_discrete=not is_box or (space.dtype.kind != "f" and high - low < MAX_STATES),
        )
        for index, (low, high) in enumerate(bounds)
    ]


def create_flattener(space: Any) -> Callable[[Any], list[Any]]:
    """Return a function that converts an observation in `space` to a flat list of numbers."""
    from gymnasium import spaces

    if (subspaces := get_subspaces(space)) is not None:
        parts = [(key, create_flattener(part)) for key, part in subspaces.items()]
        return lambda observation: [
            value for key, flatten in parts for value in flatten(observation[key])
        ]
    if isinstance(space, spaces.Discrete):
        return lambda state: [int(state)]
    return lambda array: np.asarray(array).ravel().tolist()


def _extract_digit(element: ObservationElement, place_value: int, base: int, value: int) -> int:
    """Return the digit at `place_value` of `value - element.low`, written in `base`."""
    if not element.low <= value <= element.high:
        raise ValueError(
            f"{element.name} must be from {element.low} to {element.high}, as its space "
            f"declares; got {value}"
        )
    return int(value - element.low) // place_value % base


def _iterate_discrete_sensors(
    element: ObservationElement,
) -> Iterator[tuple[Sensor, Callable[[Any], int]]]:
    """Yield each sensor for a discrete `element`, with a function from its value to the state.

    An element with over `MAX_STATES` values gets a sensor per digit, least significant first. An
    element with a single value gets none.
    """
    low, value_count = int(element.low), int(element.high - element.low) + 1
    if value_count <= MAX_STATES:
        states = tuple(map(str, range(low, low + value_count)))
        yield from [
            (Sensor(element.name, states), partial(_extract_digit, element, 1, value_count))
        ] * (value_count > 1)
        return
    digit_count = -(-(value_count - 1).bit_length() // 4)
    base = next(base for base in range(2, MAX_STATES + 1) if base**digit_count >= value_count)
    for place_value in (base**power for power in range(digit_count)):
        sensor = Sensor(f"{element.name}, {place_value:,}s", tuple(map(str, range(base))))
        yield sensor, partial(_extract_digit, element, place_value, base)


def create_sensor_mapping(
    space: Any, elements: Sequence[ObservationElement], cuts: Sequence[Sequence[float]]
) -> SensorMapping:
    """Return the sensors for the `elements` of `space`, and the function that evaluates them.

    `cuts` has the bin boundaries of each element that is not discrete. An empty list omits it.
    """
    if len(cuts) != (binned_count := sum(not element.is_discrete for element in elements)):
        raise InputError(
            f"task.cuts must have {binned_count} lists, one for each real-valued observation; "
            f"got {len(cuts)}.",
            ("task.cuts",),
        )
    remaining_cuts = list(cuts[::-1])
    parts: list[tuple[int, Sensor, Callable[[Any], int]]] = []
    for element_index, element in enumerate(elements):
        if element.is_discrete:
            parts += [(element_index, *part) for part in _iterate_discrete_sensors(element)]
        elif element_cuts := remaining_cuts.pop():
            sensor = Sensor(element.name, format_bins(element_cuts))
            parts.append((element_index, sensor, partial(bisect_right, list(element_cuts))))
    flatten = create_flattener(space)

    def sense(observation: Any) -> list[int]:
        """Return the state index of each mapped sensor for `observation`."""
        values = flatten(observation)
        if len(values) != len(elements):
            raise ValueError(f"an observation must have {len(elements)} values; got {len(values)}")
        if isnan(sum(values)):  # quicker than testing each value
            for index, _, _ in parts:
                if isnan(values[index]):
                    raise InputError(f"{elements[index].name} is NaN, which lies in no bin.")
        return [to_state(values[element_index]) for element_index, _, to_state in parts]

    return SensorMapping(tuple(sensor for _, sensor, _ in parts) or (CONSTANT_SENSOR,), sense)
