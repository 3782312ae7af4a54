"""A task's sensors and behaviours, which are all that a controller knows of the task.

A *reading* is one integer that holds the state of every sensor, the first in the lowest bits. Each
sensor takes as few bits as it needs, and none crosses a nibble boundary. Memory bits are the last
sensors. For sensors A, B and C with 5, 3 and 2 states, and one memory bit M:

    bit   7   6   5 4   3         2 1 0
          M   C    B    padding     A

An *answer* has bit b set if behaviour b is requested. The task's behaviours come first, then two
bits for each memory bit. For three behaviours and two memory bits:

    bit   6         5       4         3       2 1 0
          clear 2   set 2   clear 1   set 1   task behaviours

If the task's behaviours are *actions*, exactly one is taken in each timestep: the lowest that is
requested, or the last action if none is.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np

from antlab.core.errors import InputError, format_suggestion
from antlab.core.jit.arrays import Array, Ints
from antlab.core.utils.arguments import convert_numpy_arguments

MAX_BEHAVIOURS = 30
MAX_READING_BITS = 60
NIBBLE_BITS = 4
MAX_STATES = 1 << NIBBLE_BITS
MAX_LISTED_READINGS = 1 << 21


def select_action(answer: Any, action_count: int) -> Any:
    """Return `answer` with only the action that is taken set among its low `action_count` bits.

    That is the lowest set bit, or the last action if none is set. Higher bits are unchanged.
    `answer` may be an array, and kernels compile this function too.
    """
    requested = answer | 1 << action_count - 1
    return answer >> action_count << action_count | requested & -requested


class Sensor(NamedTuple):
    """A named input that is in exactly one of its `states`."""

    name: str
    states: tuple[str, ...]


def _compute_end_bits(sensors: Sequence[Sensor]) -> list[int]:
    """Return, for each sensor, the exclusive end of its bit range in a reading."""
    ends = [0]
    for width in ((len(sensor.states) - 1).bit_length() for sensor in sensors):
        used_bits = ends[-1]
        ends.append(
            used_bits
            + width
            + (-used_bits % NIBBLE_BITS if used_bits % NIBBLE_BITS + width > NIBBLE_BITS else 0)
        )
    return ends[1:]


def count_reading_bits(sensors: Sequence[Sensor]) -> int:
    """Return the width of a reading of `sensors` in bits, including padding."""
    return max(_compute_end_bits(sensors), default=0)


@dataclass(frozen=True)
class Interface:
    """A task's sensors and behaviours, and their packing into readings and answers."""

    sensors: tuple[Sensor, ...]
    behaviours: tuple[str, ...]
    memory_bits: int = 0
    """The number of trailing sensors that are memory bits. Each adds two trailing behaviours."""
    action_count: int = 0
    """The number of leading behaviours that are mutually exclusive: 0 or `task_behaviour_count`."""
    possible_readings: tuple[int, ...] = ()
    """The readings that can occur, without memory bits. Empty if the task does not list them."""

    def __post_init__(self) -> None:
        if not 1 <= len(self.behaviours) <= MAX_BEHAVIOURS:
            hint = ", including two for each of task.memory_bits" * bool(self.memory_bits)
            raise InputError(
                f"A task must have from 1 to {MAX_BEHAVIOURS} behaviours; "
                f"got {len(self.behaviours)}{hint}."
            )
        for name, states in self.sensors:
            if not 2 <= len(states) <= MAX_STATES:
                raise InputError(
                    f"The sensor {name} must have from 2 to {MAX_STATES} states; got {len(states)}."
                )
        if not self.sensors or self.reading_bits > MAX_READING_BITS:
            raise InputError(
                f"The sensors must fit in 1 to {MAX_READING_BITS} bits; got {self.reading_bits}."
            )

    def with_memory(self, bit_count: int) -> Interface:
        """Return a copy with `bit_count` memory bits, each adding a sensor and two behaviours."""
        numbers = range(1, bit_count + 1)
        sensors = (Sensor(f"Memory {number}", ("clear", "set")) for number in numbers)
        behaviours = (f"{verb} memory {number}" for number in numbers for verb in ("set", "clear"))
        return replace(
            self,
            sensors=(*self.sensors, *sensors),
            behaviours=(*self.behaviours, *behaviours),
            memory_bits=bit_count,
        )

    def without_memory(self) -> Interface:
        """Return a copy without the sensors and behaviours of memory bits."""
        sensors = self.sensors[: len(self.sensors) - self.memory_bits]
        return replace(
            self,
            sensors=sensors,
            behaviours=self.behaviours[: self.task_behaviour_count],
            memory_bits=0,
        )

    def to_json(self) -> dict[str, Any]:
        """Return the sensor, state and behaviour names, as stored with a run or a controller."""
        sensors = [[name, list(states)] for name, states in self.sensors]
        return {"sensors": sensors, "behaviours": list(self.behaviours)}

    @cached_property
    def state_counts(self) -> Ints:
        """The number of states of each sensor."""
        return np.array([len(sensor.states) for sensor in self.sensors], np.int64)

    @cached_property
    def widths(self) -> Ints:
        """The number of bits of each sensor in a reading."""
        return np.array([int(size - 1).bit_length() for size in self.state_counts], np.int64)

    @cached_property
    def shifts(self) -> Ints:
        """The index of each sensor's lowest bit in a reading."""
        return np.array(_compute_end_bits(self.sensors), np.int64) - self.widths

    @cached_property
    def first_inputs(self) -> Ints:
        """The index of each sensor's first one-hot input."""
        return np.cumsum(self.state_counts) - self.state_counts

    @cached_property
    def reading_bits(self) -> int:
        """The width of a reading, in bits."""
        return count_reading_bits(self.sensors)

    @property
    def inputs(self) -> int:
        """The number of one-hot network inputs: one for each state of each sensor."""
        return int(self.state_counts.sum())

    @property
    def task_behaviour_count(self) -> int:
        """The number of behaviours, excluding those that set and clear memory bits."""
        return len(self.behaviours) - 2 * self.memory_bits

    @property
    def input_names(self) -> list[str]:
        """The name of each one-hot input, such as "Sign: north"."""
        return [f"{name}: {state}" for name, states in self.sensors for state in states]

    @property
    def reading_count(self) -> int:
        """The number of combinations of sensor states."""
        return prod(self.state_counts.tolist())

    def unpack_readings(self, readings: int | Array) -> Ints:
        """Return the sensor states in `readings`, shape (*readings.shape, sensor_count)."""
        return (np.asarray(readings)[..., None] >> self.shifts) & ((1 << self.widths) - 1)

    def pack_states(self, states: Sequence[int] | Array) -> Ints:
        """Return the readings for `states`, which has shape (..., sensor_count)."""
        return np.asarray((np.asarray(states, np.int64) << self.shifts).sum(axis=-1))

    def make_reading(self, state_names: Mapping[str, str], base_reading: int = 0) -> int:
        """Return `base_reading` with the sensors in `state_names`, such as {"Sign": "goal"}, set.

        Raises `InputError` for an unknown sensor or state.
        """
        states = self.unpack_readings(base_reading)
        names = [sensor.name for sensor in self.sensors]
        for name, state in state_names.items():
            if name not in names:
                raise InputError(f"There is no sensor {name}. {format_suggestion(name, names)}")
            valid_states = self.sensors[names.index(name)].states
            if state not in valid_states:
                raise InputError(
                    f"{name} has no state {state}. {format_suggestion(state, valid_states)}"
                )
            states[names.index(name)] = valid_states.index(state)
        return int(self.pack_states(states))

    @convert_numpy_arguments
    def describe(self, reading: int) -> dict[str, str]:
        """Return the name of each sensor's state in `reading`, by sensor name."""
        pairs = zip(self.sensors, self.unpack_readings(reading), strict=True)
        return {sensor.name: sensor.states[state] for sensor, state in pairs}

    @convert_numpy_arguments
    def unpack_answer(self, answer: int) -> list[int]:
        """Return the indices of the behaviours that `answer` requests."""
        return [index for index in range(len(self.behaviours)) if answer >> index & 1]

    def normalize_answers(self, answers: int | Ints) -> Ints:
        """Return `answers` without the requests that have no effect.

        One action remains if the task has actions, and a memory bit that is both set and cleared is
        only cleared.
        """
        if self.action_count:
            answers = select_action(answers, self.action_count)
        set_mask = sum(
            1 << index for index in range(self.task_behaviour_count, len(self.behaviours), 2)
        )
        return np.asarray(answers & ~(answers >> 1 & set_mask))

    def check_readings(self, readings: Ints) -> None:
        """Raise `InputError` if any of `readings` is not a packing of valid sensor states."""
        states = self.unpack_readings(readings)
        is_invalid = self.pack_states(states) != readings
        if is_invalid.any() or (states >= self.state_counts).any():
            is_invalid |= (states >= self.state_counts).any(axis=-1)
            raise InputError(
                "readings must hold only states that the sensors have, whose state counts are "
                f"{self.state_counts.tolist()}; got {np.extract(is_invalid, readings)[0]}."
            )

    def list_all_readings(self) -> Ints:
        """Return the reading for every combination of states, the first sensor varying fastest.

        Raises `InputError` if there are more than `MAX_LISTED_READINGS`.
        """
        if self.reading_count > MAX_LISTED_READINGS:
            raise InputError(
                f"The task has {self.reading_count:,} readings; "
                f"at most {MAX_LISTED_READINGS:,} can be enumerated."
            )
        readings = np.zeros(1, np.int64)
        for size, shift in zip(self.state_counts, self.shifts, strict=True):
            readings = ((np.arange(size)[:, None] << shift) | readings).ravel()
        return readings
