"""Tests of `antlab.core.base.capabilities`."""

import pytest

from antlab.core.base.capabilities import HasExperts, HasLattice, HasRemovableUnits, HasVoters
from antlab.core.controllers.registry import CONTROLLERS
from tests.helpers import CONTROLLER_KINDS


@pytest.mark.parametrize(
    ("capability", "expected_kinds"),
    [
        (HasVoters, {"tissue"}),
        (HasLattice, {"tissue"}),
        (HasRemovableUnits, {"tissue"}),
        (HasExperts, {"experts", "esp"}),
    ],
)
def test_only_expected_controller_kinds_have_each_capability_mixin_and_methods(
    capability, expected_kinds
):
    for kind in CONTROLLER_KINDS:
        architecture_class = CONTROLLERS[kind]
        assert issubclass(architecture_class, capability) == (kind in expected_kinds)
        for name in capability.__abstractmethods__:
            assert hasattr(architecture_class, name) == (kind in expected_kinds)
