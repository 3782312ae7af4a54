"""Tests of `antlab.core.analysis.unit_description`."""

import numpy as np

from antlab.core.analysis.readings import count_reading_answers
from antlab.core.analysis.unit_description import describe_firing


def test_neuron_firing_description_gives_frequency_and_sensor_condition(champion):
    unit = next(unit for unit in champion.units if unit.gates)
    weights = [255 * (name == "Sign: goal") for name in champion.interface.input_names]
    edited = champion.edit(unit, weights=weights, shape="up", thresholds=[0, 10])
    readings, _, counts = count_reading_answers(edited, 100)
    fraction = np.average(
        [edited.interface.describe(reading)["Sign"] == "goal" for reading in readings],
        weights=counts,
    )
    assert (
        describe_firing(edited, unit)
        == f"It fires on {fraction:.0%} of the readings that it meets: when Sign is goal."
    )
    assert (
        describe_firing(champion.force(unit), unit) == "It fires on all the readings that it meets."
    )
