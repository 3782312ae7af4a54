"""The raw config, nested tables of unvalidated settings, and operations on its keys."""

from collections.abc import Collection, Mapping
from typing import Any

from antlab.core.base.settings import SECTION_NAMES, START_FROM_KEY

RawConfig = dict[str, Any]
"""Unvalidated settings: a table for each section, and keys such as `preset` and `seed`."""

SECTIONS = SECTION_NAMES
TOP_LEVEL_KEYS = ("preset", "seed", START_FROM_KEY)
"""The keys that belong to no section."""
KIND_KEYS = frozenset({"task.kind", "controller.kind"})


def flatten_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of `config` by dotted key, such as `task.size`."""
    flat = {key: value for key, value in config.items() if key not in SECTIONS}
    return flat | {f"{s}.{k}": value for s in SECTIONS for k, value in config.get(s, {}).items()}


def overlay_configs(*configs: Mapping[str, Any]) -> RawConfig:
    """Return the union of `configs`, section by section. For the same key, the later one wins."""
    result: RawConfig = {section: {} for section in SECTIONS}
    for config in configs:
        result |= {**config} | {s: result[s] | config.get(s, {}) for s in SECTIONS}
    return result


def remove_keys(config: RawConfig, keys: Collection[str]) -> RawConfig:
    """Return a copy of `config` without the section settings whose dotted keys are in `keys`."""
    return config | {
        section: {name: value for name, value in values.items() if f"{section}.{name}" not in keys}
        for section, values in config.items()
        if section in SECTIONS
    }


def remove_kind(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of a section without its `kind` key."""
    return {name: value for name, value in values.items() if name != "kind"}
