"""Tests of `antlab.core.analysis.evidence`."""

from itertools import combinations

import numpy as np

import antlab
from antlab.core.analysis.evidence import mark_plausible_readings


def test_plausible_readings_contain_only_sampled_sensor_triples():
    """A reading is plausible iff the states of every three sensors co-occur in a sampled one."""
    controller = antlab.load_controller("tiling-2x2")
    interface = controller.interface
    readings = interface.list_all_readings()
    sampled = np.random.default_rng(1).choice(readings, 60)
    states, sampled_states = interface.unpack_readings(readings), interface.unpack_readings(sampled)
    expected = np.ones(len(readings), bool)
    for triple in map(list, combinations(range(len(interface.sensors)), 3)):
        expected &= (states[:, None, triple] == sampled_states[:, triple]).all(axis=2).any(axis=1)
    assert 60 < expected.sum() < len(readings)
    assert np.array_equal(mark_plausible_readings(interface, sampled), expected)
