"""The defaults and limits of a section, and the changes that an existing genome allows."""

import re

import pytest

import antlab
from antlab.core.base.settings import EvolutionSettings
from antlab.core.config.validation import validate_section


def test_validate_section_prefers_explicit_value_then_defaults_argument():
    """A setting that is in neither the config nor `defaults` gets its field's default."""
    config = {"evolution": {"population": 7, "stop_at": " Never"}}
    defaults = {"population": 8, "boards": 9, "undeclared": 1}
    settings = validate_section(config, "evolution", EvolutionSettings, defaults)
    assert settings == EvolutionSettings(population=7, boards=9, stop_at="never")


def test_kind_key_is_rejected_in_evolution_settings():
    with pytest.raises(antlab.InputError, match=r"evolution\.kind: there is no such key"):
        antlab.load_experiment({"evolution.kind": "esp"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"controller.kind": "neat"}, "controller.kind cannot change from tissue to neat"),
        ({"controller.lattice": [9, 9, 3]}, "to [9, 9, 3]: it determines the genome's shape"),
        ({"task.memory_bits": 2}, "the state counts must be ["),
    ],
)
def test_with_settings_that_changes_genome_shape_raises_error_naming_values(
    champion, settings, message
):
    with pytest.raises(antlab.InputError, match=re.escape(message)):
        champion.with_settings(settings)
