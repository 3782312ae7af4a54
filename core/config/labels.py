"""Labels for settings, and for the differences between two resolved configs."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from antlab.core.base.settings import START_FROM_KEY
from antlab.core.config.kinds import resolve_section_models
from antlab.core.config.raw_config import SECTIONS, RawConfig, flatten_config
from antlab.core.errors import InputError
from antlab.core.utils.formatting import format_brief


def diff_configs(base: RawConfig, other: RawConfig) -> dict[str, Any]:
    """Return the values of `other` that differ from those of `base`, by dotted key.

    Both configs must be complete. `start_from` and keys that `base` lacks are ignored, and for a
    section whose kind differs only the kind is listed.
    """
    base_values = flatten_config(base)
    changes = {}
    for key, value in flatten_config(other).items():
        kind_key = f"{key.partition('.')[0]}.kind"
        if (
            key != START_FROM_KEY
            and key in base_values
            and base_values[key] != value
            and (key == kind_key or kind_key not in changes)
        ):
            changes[key] = value
    return changes


def format_changes(changes: Mapping[str, Any]) -> str:
    """Return the dotted-key `changes` as a label, such as "regulation off, mutation 0.02"."""
    return ", ".join(
        f"{key.replace('.kind', '').rpartition('.')[2]} {format_brief(value)}"
        for key, value in changes.items()
    )


def get_setting_label(config: RawConfig, key: str) -> str:
    """Return the display label of the dotted `key`, or `key` itself if `config` lacks its model."""
    section, _, name = key.partition(".")
    if name == "kind":
        return section.capitalize()
    with suppress(InputError, KeyError):
        model = dict(zip(SECTIONS, resolve_section_models(config), strict=True))[section]
        return {entry.name: entry.label for entry in model.describe_fields()}[name]
    return key
