"""The traversal of object graphs, as its policies use it."""

import numpy as np
import pytest

from antlab.core.plugins.cache_key import compute_cache_digest
from antlab.core.plugins.fingerprint import ClassFingerprint
from antlab.core.plugins.value_hashes import hash_values

POLICIES = {
    "fingerprint": lambda root: ClassFingerprint(root).part_hashes,
    "values": lambda root: hash_values(root, lambda name: name == __name__),
}


def create_class(value):
    class Holder:
        data = value

    return Holder


def create_cycle(item):
    cycle = [item]
    cycle.append(cycle)
    return cycle


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize(
    "create_value",
    [
        create_cycle,
        lambda item: np.array([item, 0]),
        lambda item: np.array([[item], None], dtype=object),
        lambda item: {"key": ({item, "text"},)},
    ],
    ids=["cycle", "array", "object-array", "nested"],
)
def test_class_hash_depends_on_attribute_contents_and_not_on_identity(policy, create_value):
    classes = [create_class(create_value(item)) for item in (1, 1, 2)]
    first, equal, different = map(POLICIES[policy], classes)
    assert first == equal != different


@pytest.mark.parametrize("policy", POLICIES)
def test_class_hash_accepts_unassigned_closure_variable_and_changes_on_assignment(policy):
    holder = create_class(lambda: late)
    before = POLICIES[policy](holder)
    late = 1
    assert POLICIES[policy](holder) != before


@pytest.mark.parametrize("value", [[1], {1}, {1: 2}, np.array([None]), object(), create_class(1)])
def test_closure_over_value_that_numba_cannot_freeze_has_no_jit_cache_key(value):
    assert compute_cache_digest(lambda: value) is None
