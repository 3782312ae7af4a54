"""Tests of `antlab.core.base.architecture`, and of the defaults that it inherits."""

import inspect

import numpy as np
import pytest

import antlab
from antlab.core.base.interface import Interface, Sensor
from antlab.core.drawing.theme import LIGHT_THEME
from tests.core.controllers.helpers import list_texts

DOCUMENTED_OVERRIDES = """
    genome_size activity_size make_state to_json from_json check units links gene edited clamped
    explain unit_state sketch legend robot_code memory_size census changes undone adopted
"""


class MinimalArchitecture(antlab.Architecture):
    """An architecture with only the abstract members."""

    kind = "minimal"
    genome_size = 3
    activity_size = 0
    make_state = to_json = from_json = None


@pytest.fixture
def architecture():
    interface = Interface((Sensor("Light", ("off", "on")),), ("move",))
    return MinimalArchitecture(antlab.NeuronSettings(), interface)


@pytest.mark.parametrize("name", DOCUMENTED_OVERRIDES.split())
def test_overridable_architecture_members_have_docstrings(name):
    assert inspect.getdoc(getattr(antlab.Architecture, name))


def test_default_architecture_sketch_labels_sensors_and_draws_no_units(architecture):
    snapshot = antlab.NetworkSnapshot(np.zeros(3, np.uint8), 1, 0, np.zeros(0, np.int16))
    sketch = architecture.sketch(snapshot, LIGHT_THEME)
    assert "Light: on" in list_texts(sketch)
    assert not sketch.spots


def test_default_architecture_undoes_genome_changes_byte_by_byte(architecture):
    old, new = np.array([[1, 2, 3], [9, 2, 8]], np.uint8)
    first_change, _ = architecture.changes(old, new)
    assert architecture.undone(new, old, [first_change]).tolist() == [1, 2, 8]
