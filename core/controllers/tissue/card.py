"""Builds the editable `Card` of a tissue's neuron."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from antlab.core.base.card import Card, ChoiceField, NumericField
from antlab.core.base.interface import Interface
from antlab.core.base.units import FIRING, IDLE, NetworkSnapshot
from antlab.core.controllers.cards import (
    FiringRule,
    build_threshold_card,
    list_sensor_inputs,
    make_weight_fields,
)
from antlab.core.controllers.tissue import genes
from antlab.core.controllers.tissue.genes import TissueLayout
from antlab.core.controllers.tissue.settings import TissueSettings

SHAPE_OPTIONS = {
    "below a threshold": "down",
    "above a threshold": "up",
    "outside two thresholds": "ditch",
    "between two thresholds": "mound",
}
"""The card's menu of activation shapes: each label with its value in a controller file."""


def _describe_firing_rule(cell: dict[str, Any]) -> FiringRule:
    """Return the levels at which `cell` fires."""
    first, second = cell["thresholds"]
    low, high = sorted((first, second))
    return {
        "down": FiringRule(f"below {first}", [(0, first)], [0]),
        "up": FiringRule(f"above {second}", [(second, 255)], [1]),
        "ditch": FiringRule(f"below {low}, or {high} or more", [(0, low), (high, 255)], [0, 1]),
        "mound": FiringRule(f"above {low} and at most {high}", [(low, high)], [0, 1]),
    }[cell["shape"]]


def _iter_window_sources(
    layout: TissueLayout, window_side: int, position: list[int], snapshot: NetworkSnapshot
) -> Iterator[tuple[str, str, float]]:
    """Yield (group, name, strength) for each site in the window below the neuron at `position`.

    Sites come in weight order. The strength is 1 if a motor neuron fires there, else 0. Group and
    name are empty for a site without a living motor neuron.
    """
    width, height, _ = layout.lattice
    is_motor = layout.get_living_types(snapshot.genome) == genes.MOTOR
    margin = (window_side - 1) // 2
    for row, column in product(range(window_side), repeat=2):
        x, y, z = position[0] + column - margin, position[1] + row - margin, position[2] - 1
        site = int(np.dot((x, y, z), (1, width, width * height)))
        if 0 <= x < width and 0 <= y < height and is_motor[site]:
            yield "motor", f"{x},{y},{z}", float(snapshot.activity[site] == FIRING)
        else:
            yield "", "", 0


def build_card(
    layout: TissueLayout,
    settings: TissueSettings,
    interface: Interface,
    snapshot: NetworkSnapshot,
    site: int,
) -> Card:
    """Return the card of the neuron at `site`.

    Its reach, concentration and behaviour fields are omitted where they cannot affect answers.
    """
    cell = layout.read_cell(snapshot.genome, site)
    is_motor = cell["type"] == "motor"
    if is_motor and cell["at"][2]:
        sources = list(_iter_window_sources(layout, settings.window, cell["at"], snapshot))
    else:
        sources = list_sensor_inputs(interface, snapshot.reading)
    weights = [field for field in make_weight_fields(cell["weights"], sources) if field.name]
    choice_fields = [ChoiceField("Fires", ("shape",), cell["shape"], SHAPE_OPTIONS)]
    numeric_fields = []
    if not is_motor and settings.regulation == "off":
        purpose = "Has no effect: regulation is off, so it emits no field."
    elif not is_motor:
        field_size = "×".join(str(2 * reach + 1) for reach in cell["reach"][:2])
        purpose = (
            f"Emits a field of {field_size} sites, with a concentration of {cell['concentration']}."
        )
        max_concentration = max(settings.concentration[1], cell["concentration"], 2)
        if settings.regulation == "coarse":
            numeric_fields.append(
                NumericField(
                    "concentration", ("concentration",), cell["concentration"], 1, max_concentration
                )
            )
        for axis, (name, reach) in enumerate(zip("xyz", cell["reach"], strict=True)):
            max_reach = max(layout.lattice[axis] - 1, reach, 1)
            numeric_fields.append(
                NumericField(f"reach along {name}", ("reach", axis), reach, 0, max_reach)
            )
    elif layout.get_voted_behaviours(snapshot.genome)[site] < 0:
        purpose = "Passes its signal to the layer above. Only the top layer votes."
    else:
        purpose = (
            f"When awake, votes on “{interface.behaviours[cell['behaviour']]}”: yes if it fires."
        )
        behaviours = {name: index for index, name in enumerate(interface.behaviours)}
        choice_fields.append(ChoiceField("Votes on", ("behaviour",), cell["behaviour"], behaviours))
    if is_motor and cell["at"][2]:
        purpose += " Its inputs are the motor neurons in the blue frame below it."
    return build_threshold_card(
        purpose,
        cell,
        _describe_firing_rule(cell),
        weights,
        is_evaluated=snapshot.activity[site] != IDLE,
        choice_fields=choice_fields,
        numeric_fields=numeric_fields,
    )
