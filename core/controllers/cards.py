"""The parts of a neuron's `Card` that several controllers share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from antlab.core.base.card import Card, ChoiceField, NumericField
from antlab.core.base.interface import Interface
from antlab.core.searches.variation import NEUTRAL_VALUE


class FiringRule(NamedTuple):
    """The levels at which a neuron fires."""

    text: str
    """The end of the sentence "Fires if its level is ...", such as "above 90"."""
    ranges: Sequence[tuple[float, float]]
    """The same levels as (low, high) ranges."""
    threshold_indices: Sequence[int]
    """The indices of the thresholds that the rule depends on."""


def make_weight_fields(
    weights: Sequence[int], sources: Iterable[tuple[str, str, float]], start: int = 0
) -> list[NumericField]:
    """Return a field for each of `sources`, for the byte `weights` from index `start` on.

    Each source is a tuple of its group, name and input value.
    """
    return [
        NumericField(
            name,
            ("weights", index),
            weights[index],
            neutral=NEUTRAL_VALUE,
            input_value=input_value,
            group=group,
        )
        for index, (group, name, input_value) in enumerate(sources, start)
    ]


def list_sensor_inputs(interface: Interface, reading: int) -> list[tuple[str, str, float]]:
    """Return (sensor name, state name, value) for each one-hot input of `reading`.

    This is the format of `make_weight_fields`. All values are 0 if `reading` is negative.
    """
    current_states = interface.describe(reading) if reading >= 0 else {}
    return [
        (name, state, float(current_states.get(name) == state))
        for name, states in interface.sensors
        for state in states
    ]


def compute_mean_weight(weights: Sequence[NumericField]) -> float:
    """Return the mean of `weights`, weighted by their input values, or 0 if all inputs are 0."""
    total = sum(weight.input_value for weight in weights)
    return sum(weight.value * weight.input_value for weight in weights) / total if total else 0


def build_threshold_card(
    purpose: str,
    gene: Mapping[str, Any],
    rule: FiringRule,
    weights: Sequence[NumericField],
    *,
    is_evaluated: bool,
    choice_fields: Sequence[ChoiceField] = (),
    numeric_fields: Sequence[NumericField] = (),
) -> Card:
    """Return the card of a neuron that compares its mean weight with `gene["thresholds"]`.

    The thresholds that `rule` depends on get fields, before `numeric_fields`. The card has a level
    only if the neuron `is_evaluated` in this timestep.
    """
    threshold_fields = [
        NumericField("threshold", ("thresholds", index), gene["thresholds"][index])
        for index in rule.threshold_indices
    ]
    return Card(
        purpose=purpose,
        firing_condition=(
            f"Fires if its level, the mean weight of the inputs that are on, is {rule.text}."
        ),
        firing_ranges=rule.ranges,
        level=compute_mean_weight(weights) if is_evaluated else None,
        choice_fields=choice_fields,
        numeric_fields=[*threshold_fields, *numeric_fields],
        weights=weights,
    )
