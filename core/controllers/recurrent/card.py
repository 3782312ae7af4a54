"""Builds the editable `Card` of a recurrent network's neuron."""

from typing import Any

import numpy as np

from antlab.core.base.card import Card, NumericField
from antlab.core.base.interface import Interface
from antlab.core.base.units import NetworkSnapshot, Unit, level_to_output
from antlab.core.controllers.cards import (
    compute_mean_weight,
    list_sensor_inputs,
    make_weight_fields,
)
from antlab.core.controllers.recurrent.network import MAX_OUTPUT
from antlab.core.searches.variation import NEUTRAL_VALUE


def build_card(
    interface: Interface,
    hidden_count: int,
    snapshot: NetworkSnapshot,
    unit: Unit,
    gene: dict[str, Any],
) -> Card:
    """Return the card of `unit`, whose parameters are `gene`, in the timestep of `snapshot`.

    A hidden neuron's level uses the hidden outputs of the previous timestep, and an output neuron's
    uses those of this timestep.
    """
    if unit.behaviour is None:
        purpose = "Passes its signal to the outputs, and to every hidden neuron in the next step."
        input_weights = make_weight_fields(
            gene["weights"], list_sensor_inputs(interface, snapshot.reading)
        )
        outputs = (
            np.zeros(hidden_count) if snapshot.memory is None else snapshot.memory / MAX_OUTPUT
        )
    else:
        purpose = f"Asks for “{interface.behaviours[unit.behaviour]}” if it fires."
        input_weights = []
        outputs = (
            2 * np.array(list(map(level_to_output, snapshot.activity[:hidden_count].tolist()))) - 1
        )
    sources = (("hidden", str(n), (output + 1) / 2) for n, output in enumerate(outputs.tolist()))
    hidden_weights = make_weight_fields(gene["weights"], sources, len(input_weights))
    hidden_sum = float(outputs @ [field.value - NEUTRAL_VALUE for field in hidden_weights])
    level = (
        compute_mean_weight(input_weights) + hidden_sum / len(interface.sensors)
        if input_weights
        else NEUTRAL_VALUE + hidden_sum / hidden_count
    )
    threshold = gene["threshold"]
    return Card(
        purpose=purpose,
        firing_condition=f"Fires if its level is above {threshold}. A hidden neuron pulls that "
        "towards its weight when firing, and away from it when silent.",
        firing_ranges=[(threshold, np.inf)],
        level=level if snapshot.reading >= 0 else None,
        numeric_fields=[NumericField("threshold", ("threshold",), threshold)],
        weights=input_weights + hidden_weights,
    )
