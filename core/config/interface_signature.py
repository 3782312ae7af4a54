"""Checking whether a stored genome still fits its task's sensors and behaviours.

A genome refers to sensors, states and behaviours only by index. If one has moved, or their number
has changed, the genome has a different meaning. A new name at the same index is harmless.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict

from antlab.core.base.interface import Interface, Sensor
from antlab.core.base.settings import normalize_config
from antlab.core.base.task import Task
from antlab.core.errors import InputError


def _describe_change(label: str, old_names: Sequence[str], new_names: Sequence[str]) -> str:
    """Return a clause that lists the old and the new names of the items that `label` names."""
    return f"{label} were {', '.join(old_names)}, and are now {', '.join(new_names)}"


class InterfaceSignature(BaseModel):
    """The names of the sensors, their states and the behaviours that a genome was evolved for.

    Files store it under the key `wiring`.
    """

    model_config = ConfigDict(extra="forbid", defer_build=True)

    sensors: list[tuple[str, list[str]]]
    behaviours: list[str]

    @classmethod
    def from_task(cls, task: Task[Any]) -> InterfaceSignature:
        """Return the signature of the current interface of `task`."""
        return cls(**task.interface.to_json())

    def get_sensors(self) -> list[Sensor]:
        """Return `sensors` in the form that an `Interface` has."""
        return [Sensor(name, tuple(states)) for name, states in self.sensors]

    def find_difference(self, interface: Interface) -> str:
        """Describe the first list of names that differs in `interface`, or return ""."""
        for label, stored_names, current_names in self._iterate_name_lists(interface):
            if normalize_config(stored_names) != normalize_config(current_names):
                return _describe_change(label, stored_names, current_names)
        return ""

    def check_compatibility(self, interface: Interface) -> list[str]:
        """Return a description of each list of names in which `interface` only has renames.

        Raises:
            InputError: A sensor, state or behaviour has moved, or their number has changed.
        """
        renames = []
        for label, stored_names, current_names in self._iterate_name_lists(interface):
            old, new = normalize_config(stored_names), normalize_config(current_names)
            if old == new:
                continue
            change = _describe_change(label, stored_names, current_names)
            has_moved = any(a != b and a in new for a, b in zip(old, new, strict=False))
            if has_moved or len(old) != len(new):
                raise InputError(
                    f"it was evolved for another version of the task: {change}. "
                    "Load that version, or evolve again."
                )
            renames.append(change)
        return renames

    def _iterate_name_lists(
        self, interface: Interface
    ) -> Iterator[tuple[str, Sequence[str], Sequence[str]]]:
        """Yield (label, stored names, current names) for sensors, their states, and behaviours."""
        names = [sensor.name for sensor in interface.sensors]
        yield "the sensors", [name for name, _ in self.sensors], names
        for (_, states), sensor in zip(self.sensors, interface.sensors, strict=True):
            yield f"the states of {sensor.name}", states, sensor.states
        yield "the behaviours", self.behaviours, interface.behaviours
