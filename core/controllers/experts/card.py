"""Builds the editable `Card` of a decider or of an expert's neuron."""

from typing import Any

from antlab.core.base.card import Card, ChoiceField
from antlab.core.base.interface import Interface
from antlab.core.base.units import IDLE, NetworkSnapshot, Unit, level_to_output
from antlab.core.controllers.cards import (
    FiringRule,
    build_threshold_card,
    list_sensor_inputs,
    make_weight_fields,
)
from antlab.core.controllers.experts.genes import ExpertsLayout

SHAPE_OPTIONS = {
    "up to a threshold": "below",
    "from a threshold up": "above",
    "between two thresholds": "between",
    "above the middle": "half",
}
"""The card's menu of activation shapes: each label with its value in a controller file."""
PURPOSES = {
    "decider": "Helps to choose the expert that answers.",
    "hidden": "Passes its signal to its expert's outputs.",
}


def _describe_firing_rule(activation: str, gene: dict[str, Any]) -> FiringRule:
    """Return the levels at which `gene` fires. Its shape applies if `activation` is "modular"."""
    first, second = gene["thresholds"]
    low, high = sorted((first, second))
    return {
        "below": FiringRule(f"at most {first}", [(0, first)], [0]),
        "above": FiringRule(f"{second} or more", [(second, 255)], [1]),
        "between": FiringRule(f"between {low} and {high}", [(low, high)], [0, 1]),
        "half": FiringRule("above 127.5", [(127.5, 255)], []),
        "threshold": FiringRule(f"above {first}", [(first, 255)], [0]),
        "sigmoid": FiringRule(f"{first} or more, and the more the stronger", [(first, 255)], [0]),
    }[gene["shape"] if activation == "modular" else activation]


def build_card(
    layout: ExpertsLayout,
    activation: str,
    interface: Interface,
    snapshot: NetworkSnapshot,
    unit: Unit,
    gene: dict[str, Any],
) -> Card:
    """Return the card of `unit`, whose parameters are `gene`, in the timestep of `snapshot`.

    `activation` is the setting `neuron`. `gene` is empty for a whole expert.
    """
    if not gene:
        return Card(purpose="Answers alone whenever the gate picks it.")
    is_evaluated = snapshot.activity[unit.number] != IDLE
    if unit.behaviour is None:
        purpose = PURPOSES[unit.role]
        sources = list_sensor_inputs(interface, snapshot.reading)
    else:
        purpose = f"Asks for “{interface.behaviours[unit.behaviour]}” if it fires."
        first_hidden = unit.number - unit.behaviour - layout.hidden_count
        outputs = map(
            level_to_output,
            snapshot.activity[first_hidden : first_hidden + layout.hidden_count].tolist(),
        )
        sources = [
            (f"hidden {index}", state, strength * is_evaluated)
            for index, output in enumerate(outputs)
            for state, strength in (("silent", 1 - output), ("firing", output))
        ]
    shape_field = ChoiceField("Fires", ("shape",), gene["shape"], SHAPE_OPTIONS)
    return build_threshold_card(
        purpose,
        gene,
        _describe_firing_rule(activation, gene),
        make_weight_fields(gene["weights"], sources),
        is_evaluated=is_evaluated,
        choice_fields=[shape_field] if activation == "modular" else [],
    )
