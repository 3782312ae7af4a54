"""The smallest set of sensors whose present states determine a behaviour.

The *support* of a set of sensors is the number of sampled (board, reading) pairs that match it. A
set that no sampled pair contradicts is still often false, because a search over all subsets favours
those that are merely rare. So a reason must also meet one of these conditions:

- It is *proved*: every possible reading that matches it gives the same behaviour.
- Every matching plausible reading does (see `Evidence`), and it has `MIN_SUPPORT`.
- The controller has no answer table, and the set has `MIN_SUPPORT_WITHOUT_TABLE`.

Sets of sensors are bit masks. Arrays over all of them are indexed by the mask of *free* sensors,
which are those that a set leaves out.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from antlab.core.analysis.action_phrases import list_action_phrases
from antlab.core.analysis.evidence import MAX_EXACT_SENSORS, Evidence
from antlab.core.base.interface import Interface
from antlab.core.base.task import Task
from antlab.core.jit.arrays import Array, Ints
from antlab.core.utils.formatting import join_words

MIN_SUPPORT = 100
MIN_SUPPORT_WITHOUT_TABLE = 2000
MAX_NAMED_SENSORS = 8
"""A sentence gives only the sensor count of a longer reason."""


class Reason(NamedTuple):
    """Something that a robot does in a timestep, and why."""

    action: str
    """The verb phrase, such as "turns left"."""
    because: str
    """The clause that follows it, such as "because the sign says south"."""
    sensors: list[int]
    """The indices of the sensors that determine the action."""
    is_outward: bool
    """Whether the action concerns the world, and not only the robot's memory bits."""

    def __str__(self) -> str:
        return f"{self.action} {self.because}"


def list_outward_sensors(reasons: Sequence[Reason]) -> list[int]:
    """Return the sorted sensor indices of `reasons`, except those that only explain memory bits."""
    return sorted({sensor for reason in reasons if reason.is_outward for sensor in reason.sensors})


def _list_set_bits(mask: int) -> list[int]:
    """Return the indices of the set bits of `mask`, ascending."""
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]


def _find_hitting_set(masks: Ints) -> int:
    """Return a small bit mask that intersects each of `masks`, which must all be non-zero.

    Bits are added greedily, and redundant ones are then removed.
    """
    selected_mask = 0
    while len(remaining_masks := masks[masks & selected_mask == 0]):
        selected_mask |= 1 << int(
            (remaining_masks[:, None] >> np.arange(63) & 1).sum(axis=0).argmax()
        )
    for sensor in _list_set_bits(selected_mask):
        if (masks & selected_mask & ~(1 << sensor)).all():
            selected_mask &= ~(1 << sensor)
    return selected_mask


def _reduce_subsets(operator: np.ufunc, masks: Ints, values: Ints, sensor_count: int) -> Ints:
    """Return, indexed by free mask, `operator` over the `values` whose `masks` are its subsets."""
    totals = np.zeros(1 << sensor_count, np.int64)
    operator.at(totals, masks, values)
    for sensor in range(sensor_count):
        halves = totals.reshape(-1, 2, 1 << sensor)
        operator(halves[:, 1], halves[:, 0], out=halves[:, 1])
    return totals


def _mark_possible_readings(task: Task[Any], reading: int) -> Array:
    """Return a mask over all readings that is True for those that `task` can produce.

    It is the scalar True if there is sensor noise, or if `reading` is not listed as possible.
    """
    interface = task.interface
    base_interface = interface.without_memory()
    possible = np.array(interface.possible_readings, np.int64)
    # Sensor noise and `what_if` both produce readings that the task itself cannot.
    if task.settings.sensor_noise or reading % (1 << base_interface.reading_bits) not in possible:
        return np.array(True)
    is_possible = np.zeros(base_interface.state_counts[::-1], bool)
    is_possible[tuple(base_interface.unpack_readings(possible).T[::-1])] = True
    return np.tile(is_possible.ravel(), 1 << interface.memory_bits)


def _reduce_table(interface: Interface, table: Array, reading: int) -> Array:
    """Return, indexed by free mask, the OR of the `table` entries that match `reading`.

    An entry matches if it has the same state on every sensor that is not free.
    """
    # Each pass reduces the slowest axis to (fixed, free), and makes it the fastest.
    for size, state in zip(
        interface.state_counts[::-1], interface.unpack_readings(reading)[::-1], strict=True
    ):
        rows = table.reshape(size, -1)
        table = np.stack([rows[state], np.bitwise_or.reduce(rows)], axis=1)
    return table.ravel()


class ReasonFinder:
    """Finds the sensors that determine `answer` for one `reading`. Runs no kernel."""

    def __init__(self, task: Task[Any], evidence: Evidence, reading: int, answer: int) -> None:
        self._task = task
        self._answer = answer
        self._is_stateless = evidence.is_stateless
        interface = task.interface
        self._sensor_states = list(interface.describe(reading).items())
        sensor_count = len(self._sensor_states)
        self._all_sensors_mask = (1 << sensor_count) - 1
        readings, answers, self._counts = evidence.answer_counts
        differs = interface.unpack_readings(readings ^ reading) != 0
        # For each sampled pair: the sensors and answer bits that differ from the arguments.
        self._sensor_differences = differs @ (1 << np.arange(sensor_count))
        self._answer_changes = answers ^ answer
        if sensor_count > MAX_EXACT_SENSORS:
            return
        self._support, self._sampled_changes = (
            _reduce_subsets(operator, self._sensor_differences, values, sensor_count)
            for operator, values in ((np.add, self._counts), (np.bitwise_or, self._answer_changes))
        )
        # The sampled, plausible and possible changes give the bits of `answer` that may differ,
        # indexed by free mask.
        if evidence.answer_table is None:
            self._min_support = MIN_SUPPORT_WITHOUT_TABLE
            self._plausible_changes = self._sampled_changes
            self._possible_changes = np.full(1 << sensor_count, -1)
            self._possible_changes[0] = 0 if evidence.is_stateless else -1
        else:
            assert evidence.is_plausible is not None
            self._min_support = MIN_SUPPORT
            changes = evidence.answer_table ^ np.int32(answer)
            self._possible_changes, self._plausible_changes = (
                _reduce_table(interface, changes * is_included, reading)
                for is_included in (_mark_possible_readings(task, reading), evidence.is_plausible)
            )

    def find_sensors(self, answer_mask: int) -> list[int] | None:
        """Return the fewest sensors that determine the answer's bits in `answer_mask`, or None.

        Ties go to a proved set, and then to the one with most support.
        """
        if len(self._sensor_states) > MAX_EXACT_SENSORS:
            return self._find_sensors_greedily(answer_mask)
        is_proved = self._possible_changes & answer_mask == 0
        is_supported = self._support >= self._min_support
        is_accepted = is_proved | (is_supported & (self._plausible_changes & answer_mask == 0))
        free_masks = np.flatnonzero(is_accepted & (self._sampled_changes & answer_mask == 0))
        if not len(free_masks):
            return None
        best_index = np.lexsort(
            (self._support[free_masks], is_proved[free_masks], np.bitwise_count(free_masks))
        )[-1]
        return _list_set_bits(self._all_sensors_mask ^ int(free_masks[best_index]))

    def map_behaviours_to_states(
        self, behaviour_indices: Sequence[int]
    ) -> dict[str, dict[str, str]]:
        """Return {behaviour name: {sensor name: state name}} for behaviours with a reason."""
        names = self._task.interface.behaviours
        sensors_by_name = {
            names[index]: self.find_sensors(1 << index) for index in behaviour_indices
        }
        return {
            name: dict(self._sensor_states[sensor] for sensor in sensors)
            for name, sensors in sensors_by_name.items()
            if sensors is not None
        }

    def list_reasons(self, effects: int = 0) -> list[Reason]:
        """Return the robot's actions grouped by reason. `effects` selects failure phrases."""
        outward_mask = (1 << self._task.interface.task_behaviour_count) - 1
        groups = defaultdict(list)
        for phrase in list_action_phrases(self._task, self._answer, effects):
            sensors = self.find_sensors(phrase.answer_mask)
            because = self._describe_reason(sensors, phrase.answer_mask)
            groups[because, tuple(sensors or ())].append(phrase)
        return [
            Reason(
                action=join_words([phrase.text for phrase in phrases], "and"),
                because=because,
                sensors=list(indices),
                is_outward=bool(phrases[0].answer_mask & outward_mask),
            )
            for (because, indices), phrases in groups.items()
        ]

    def _find_sensors_greedily(self, answer_mask: int) -> list[int] | None:
        """Approximate `find_sensors` from the samples, above `MAX_EXACT_SENSORS` sensors."""
        masks = np.unique(self._sensor_differences[self._answer_changes & answer_mask != 0])
        if masks.all():
            cover = _find_hitting_set(masks)
            if self._counts @ (self._sensor_differences & cover == 0) >= MIN_SUPPORT_WITHOUT_TABLE:
                return _list_set_bits(cover)
        return _list_set_bits(self._all_sensors_mask) if self._is_stateless else None

    def _describe_reason(self, sensors: Sequence[int] | None, answer_mask: int) -> str:
        """Return the clause that gives `sensors` as the reason for the bits in `answer_mask`."""
        if sensors is None:
            if (self._answer_changes[self._sensor_differences == 0] & answer_mask).any():
                return "because of its past: the same readings have also led to another choice"
            return "for an unknown reason: too few similar cases were seen"
        if len(sensors) > MAX_NAMED_SENSORS:
            return f"because of {len(sensors)} readings together; no shorter reason is known"
        if sensor_phrases := self._task.describe_sensor_states(
            dict(self._sensor_states[index] for index in sensors)
        ):
            return f"because {join_words(sensor_phrases, 'and')}"
        is_exact = len(self._sensor_states) <= MAX_EXACT_SENSORS
        is_constant = is_exact and not self._possible_changes[-1] & answer_mask
        return "whatever it senses" if is_constant else "as in every case that was seen"
