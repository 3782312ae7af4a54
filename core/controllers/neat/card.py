"""Builds the editable `Card` of a NEAT network's node."""

from math import ceil, inf
from typing import Any

from antlab.core.base.card import Card, NumericField
from antlab.core.base.interface import Interface
from antlab.core.base.units import NetworkSnapshot, Unit, level_to_output
from antlab.core.controllers.cards import (
    list_sensor_inputs,
)
from antlab.core.controllers.neat.differences import format_node_name
from antlab.core.controllers.neat.encoding import KEY, MAX_WEIGHT, split_genome


def build_card(
    interface: Interface, snapshot: NetworkSnapshot, unit: Unit, gene: dict[str, Any]
) -> Card:
    """Return the card of `unit`, whose parameters are `gene`, in the timestep of `snapshot`.

    The sliders' range extends somewhat beyond the largest weight or bias, up to `MAX_WEIGHT`.
    """
    max_magnitude = max(
        abs(weight) for weight in [gene["bias"], *(weight for _, weight in gene["links"])]
    )
    limit = float(min(4 * ceil(max_magnitude / 3 + 0.01), MAX_WEIGHT))
    sources = {
        ~n: source for n, source in enumerate(list_sensor_inputs(interface, snapshot.reading))
    }
    for row, key in enumerate(split_genome(snapshot.genome)[0][:, KEY].tolist()):
        sources[key] = (
            "",
            format_node_name(key, interface),
            level_to_output(int(snapshot.activity[row])),
        )
    weights = []
    for index, (source, weight) in enumerate(gene["links"]):
        group, name, strength = sources[source]
        weights.append(
            NumericField(name, ("links", index, 1), weight, -limit, limit, 0, strength, group)
        )
    level = gene["bias"] + sum(field.value * field.input_value for field in weights)
    return Card(
        purpose="Passes its signal on."
        if unit.behaviour is None
        else f"Asks for “{interface.behaviours[unit.behaviour]}” if it fires.",
        firing_condition=(
            "Fires if its level, the bias plus the weights of inputs that are on, is 0 or more."
        ),
        firing_ranges=[(0, inf)],
        level=level if snapshot.reading >= 0 else None,
        numeric_fields=[NumericField("bias", ("bias",), gene["bias"], -limit, limit)],
        weights=weights,
    )
