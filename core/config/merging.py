"""Stage 2, merge: from layers to one raw config, with the written values and a preset's name.

- A written value applies wherever its key exists, whichever layer chooses the kinds. If two
  layers write the same key, the later one wins.
- An inherited value has lower precedence than any written one, and applies only to the kind that
  it came with. It is from the preset, or is part of resolved settings (see `inheritance`).

The config keeps the preset's name instead of its values, so it can be a layer of a later merge.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from antlab.core.base.settings import START_FROM_KEY
from antlab.core.config.inheritance import find_kind_specific_keys
from antlab.core.config.kinds import list_setting_keys
from antlab.core.config.raw_config import (
    RawConfig,
    flatten_config,
    overlay_configs,
    remove_keys,
)
from antlab.core.config.reading import Layer, check_top_level_keys, read_layer


def merge_layers(*layers: Layer, keep_obsolete_keys: bool = False) -> RawConfig:
    """Return the config that results from `layers`, which are given lowest precedence first.

    A key that the final kinds lack is *obsolete* if the kinds in force in the layer that wrote it
    have it. It is dropped, unless `keep_obsolete_keys` is set because a later merge may select a
    kind that has it. Any other unknown key stays, and validation rejects it.
    """
    stack = _stack_layers(layers)
    overlay = overlay_configs(*(layer.config for layer in stack))
    config = overlay_configs(*(_select_applicable_values(layer, overlay) for layer in stack))
    if config.get(START_FROM_KEY) is None:
        config.pop(START_FROM_KEY, None)
    return config if keep_obsolete_keys else remove_keys(config, _find_obsolete_keys(config, stack))


def apply_overrides(config: Mapping[str, Any], overrides: Mapping[str, Any]) -> RawConfig:
    """Read `config` and `overrides` as two layers, and return their merged config."""
    return merge_layers(read_layer(config), read_layer(overrides))


def find_obsolete_keys(config: RawConfig, layers: Iterable[Layer]) -> set[str]:
    """Return the obsolete keys in `config`, which was merged from `layers` and has kept them."""
    return _find_obsolete_keys(config, _stack_layers(layers))


def _stack_layers(layers: Iterable[Layer]) -> list[Layer]:
    """Return the checked `layers`, without inherited values beneath one that changes the preset."""
    stack: list[Layer] = []
    for layer in layers:
        lower_config = overlay_configs(*(lower.config for lower in stack))
        if "preset" in layer.config and layer.config["preset"] != lower_config.get("preset"):
            stack = [Layer(remove_keys(lower.config, lower.inherited_keys)) for lower in stack]
        check_top_level_keys(layer, lower_config)
        stack.append(layer)
    return stack


def _select_applicable_values(layer: Layer, final: RawConfig) -> RawConfig:
    """Return the config of `layer`, without values inherited for other kinds than `final` has."""
    keys = find_kind_specific_keys(layer.config, final)
    return remove_keys(layer.config, keys & layer.inherited_keys) if keys else layer.config


def _find_obsolete_keys(config: RawConfig, stack: Sequence[Layer]) -> set[str]:
    """Return the keys that the kinds of `config` lack, but that existed where last written."""
    unknown_keys = flatten_config(config).keys() - list_setting_keys(config)
    obsolete_keys: set[str] = set()
    for count, layer in enumerate(stack, 1):
        if keys := unknown_keys & layer.values.keys():
            config_in_force = overlay_configs(*(lower.config for lower in stack[:count]))
            obsolete_keys = (obsolete_keys - keys) | (keys & list_setting_keys(config_in_force))
    return obsolete_keys
