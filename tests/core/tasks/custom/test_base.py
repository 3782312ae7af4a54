"""The checks on the definition of a user's task class."""

import pytest

import antlab


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('kind = "foraging"', 'kind = "Foraging"', "kind must be a lower-case .* got 'Foraging'"),
        ('kind = "foraging"', "kind = 3", "kind must be a lower-case .* got 3"),
        ("rocks: int", "Rocks: int", r"Settings\.Rocks: .* lower-case.* got 'Rocks'"),
        ("behaviours =", "moves =", "Foraging lacks behaviours or actions"),
    ],
)
def test_invalid_custom_task_class_error_names_attribute_and_value(
    load_template, old, new, message
):
    with pytest.raises(antlab.InputError, match=message):
        load_template({old: new})
