"""Reading settings into layers."""

import pytest

import antlab
from antlab.core.config.reading import parse_value, read_layer


def test_read_layer_merges_dotted_and_nested_keys_and_normalizes_their_case():
    layer = read_layer({" Task.Kind": " Tiling", "TASK": {"Label": "Free Text"}, "Seed": 3})
    assert layer.config == {"task": {"kind": "tiling", "label": "Free Text"}, "seed": 3}
    assert layer.values == {"task.kind": "tiling", "task.label": "Free Text", "seed": 3}


def test_read_layer_counts_only_overrides_in_resolved_experiment_as_explicit():
    resolved = antlab.load_experiment("signs", 3, {"task.steps": 77}).to_dict()
    assert read_layer(resolved).written_values == {"seed": 3, "task.steps": 77}


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        ({"task": 3, "study": {}}, {}),
        ({"study": {}}, {"task": 3}),
        ({"study": {"arms": {"a": {"task": 3}}}}, {}),
        ({"study": {"vary": {"task": ["tiling"]}}}, {}),
    ],
)
def test_non_table_task_section_is_rejected_in_study_file_override_arm_and_vary(source, settings):
    with pytest.raises(antlab.InputError, match="task must be a table"):
        antlab.load_study(source, settings=settings)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"True"', "True"),
        (" TRUE ", True),
        ("1E3", 1000),
        ('[True, "A\\"B", \'Cd\']', [True, 'A"B', "Cd"]),
        ("It's Bare", "It's Bare"),
    ],
)
def test_parse_value_reads_booleans_and_numbers_and_keeps_case_of_strings(text, expected):
    assert parse_value(text) == expected
