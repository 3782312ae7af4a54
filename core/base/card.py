"""Cards: the data with which the window shows one unit and edits its gene."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

GenePath = tuple[Any, ...]
"""The keys and list indices that lead to one value in a unit's gene."""


class NumericField(NamedTuple):
    """An editable number in a gene, shown as a bar from `low` to `high`."""

    name: str
    path: GenePath
    value: float
    low: float = 0
    high: float = 255
    neutral: float = 0
    """The value at which the bar has zero length."""
    input_value: float = 1
    """For a weight, the current value of its input, from 0 to 1."""
    group: str = ""
    """For a weight, the name of the sensor or other group that its input belongs to."""


class ChoiceField(NamedTuple):
    """An editable value in a gene: chosen from `options` by label, or typed if there are none."""

    name: str
    path: GenePath
    value: Any
    options: Mapping[str, Any] = {}


class Card(NamedTuple):
    """The description and the editable fields of one unit in one timestep."""

    purpose: str = ""
    """A description of the unit's function."""
    firing_condition: str = ""
    """A description of the levels at which the unit fires."""
    firing_ranges: Sequence[tuple[float, float]] = ()
    """The (low, high) ranges of levels at which the unit fires."""
    level: float | None = None
    """The unit's current input level, or None if it was not evaluated."""
    choice_fields: Sequence[ChoiceField] = ()
    numeric_fields: Sequence[NumericField] = ()
    weights: Sequence[NumericField] = ()


def make_gene_change(gene: Mapping[str, Any], path: GenePath, value: Any) -> dict[str, Any]:
    """Return the `changes` for `Architecture.edited` that set `value` at `path` in `gene`."""
    change = container = {path[0]: deepcopy(gene[path[0]])}
    for key in path[:-1]:
        container = container[key]
    container[path[-1]] = value
    return change


def build_default_card(gene: Mapping[str, Any]) -> Card:
    """Return a card with a field for each value in `gene`, chosen by the value's type."""
    choice_fields, numeric_fields = [], []

    def add_fields(name: str, path: GenePath, value: Any) -> None:
        if isinstance(value, list):
            for index, item in enumerate(value):
                add_fields(f"{name} {index}", (*path, index), item)
        elif isinstance(value, bool):
            choice_fields.append(ChoiceField(name, path, value, {"yes": True, "no": False}))
        elif isinstance(value, int) and 0 <= value <= 255:
            numeric_fields.append(NumericField(name, path, value))
        else:
            choice_fields.append(ChoiceField(name, path, value))

    for key, value in gene.items():
        add_fields(key, (key,), value)
    return Card(choice_fields=choice_fields, weights=numeric_fields)
