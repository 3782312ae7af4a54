"""Stage 1, read: from settings as the user gave them to a `Layer` with normalized keys."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from antlab.core.base.settings import (
    MAX_NESTING_DEPTH,
    normalize_config,
)
from antlab.core.base.task import Task
from antlab.core.config.inheritance import (
    find_inherited_keys,
)
from antlab.core.config.kinds import (
    resolve_section_models,
)
from antlab.core.config.presets import create_preset_config
from antlab.core.config.raw_config import (
    SECTIONS,
    TOP_LEVEL_KEYS,
    RawConfig,
    flatten_config,
)
from antlab.core.errors import InputError, format_suggestion
from antlab.core.tasks.registry import TASKS
from antlab.core.utils.formatting import format_brief, format_value


@dataclass(frozen=True)
class Layer:
    """The settings from one source, such as a file, an arm, `vary`, `--set` or the form."""

    config: RawConfig
    """The settings, nested and with normalized keys. They must not be modified."""

    @cached_property
    def values(self) -> dict[str, Any]:
        """The settings by dotted key, such as `task.size`."""
        return flatten_config(self.config)

    @cached_property
    def inherited_keys(self) -> set[str]:
        """The dotted keys whose values were copied from a default or a preset."""
        return find_inherited_keys(self.config)

    @property
    def written_values(self) -> dict[str, Any]:
        """The `values` that the user wrote, which are those that are not inherited."""
        return {key: value for key, value in self.values.items() if key not in self.inherited_keys}


def read_layer(settings: Mapping[str, Any]) -> Layer:
    """Return the layer for `settings`, which has dotted keys, nested tables or both.

    Keys and kinds are stripped and lower-cased, and task classes are replaced by their kinds. The
    other values of a section are normalized by `validate_section`, which has their declarations.
    """
    config: RawConfig = {}
    for key, value in normalize_config(replace_task_classes(settings)).items():
        section, dot, name = map(str.strip, str(key).partition("."))
        if not dot and section not in SECTIONS:
            config[key] = value
            continue
        entries = {name: value} if dot else value
        for table in (config.setdefault(section, {}), entries):
            if not isinstance(table, dict):
                raise InputError(
                    f"{section} must be a table of settings, set as {section}.KEY = VALUE; "
                    f"got {format_brief(format_value(table))}."
                )
        config[section] |= entries
    return Layer(config)


def check_top_level_keys(layer: Layer, lower_config: RawConfig) -> None:
    """Raise `InputError` if `layer` has an unknown preset or top-level key.

    `lower_config` holds the layers beneath it, whose kinds determine the hint for an unknown key.
    """
    if "preset" in layer.config:
        lower_config = lower_config | create_preset_config(layer.config["preset"])
    for key in layer.config:
        if key not in (*SECTIONS, *TOP_LEVEL_KEYS):
            hint = _suggest_top_level_key(lower_config, key)
            raise InputError(f"{format_brief(key)}: there is no such key. {hint}")


def _suggest_top_level_key(config: RawConfig, key: str) -> str:
    """Return a hint for the unknown top-level `key`, such as the section that it belongs in."""
    for section, model in zip(SECTIONS, resolve_section_models(config), strict=True):
        if key in model.model_fields:
            return f"Did you mean {section}.{key}?"
    if key == "study":
        return "A study is run with antlab study."
    return format_suggestion(str(key), (*TOP_LEVEL_KEYS, *SECTIONS))


def replace_task_classes(settings: Mapping[str, Any]) -> RawConfig:
    """Return a copy of `settings` in which each task class is replaced by its `kind`.

    Each class is registered under that kind. Two classes with the same kind raise `InputError`.
    """
    classes: dict[str, type[Task[Any]]] = {}

    def replace_classes(value: Any, depth: int) -> Any:
        if isinstance(value, type) and issubclass(value, Task):
            if not hasattr(value, "kind"):
                raise InputError(f"The task class {value.__name__} must define the attribute kind.")
            if (first_class := classes.setdefault(value.kind, value)) is not value:
                raise InputError(
                    f"The classes {first_class.__name__} and {value.__name__} both have the kind "
                    f"{value.kind}. Give each a different kind."
                )
            return value.kind
        if isinstance(value, Mapping) and depth <= MAX_NESTING_DEPTH:
            return {key: replace_classes(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple) and depth <= MAX_NESTING_DEPTH:
            return [replace_classes(item, depth + 1) for item in value]
        return value

    result: RawConfig = replace_classes(settings, 0)
    for kind, task_class in classes.items():
        if TASKS.get_loaded(kind) is not task_class:
            TASKS.register(task_class)
    return result


def parse_value(text: str) -> Any:
    """Parse `text` as a TOML value, or else return it as a string.

    Strings keep their letter case. Keywords such as `TRUE` are accepted in any case.
    """
    text = text.strip()
    quoted_or_bare = r"""("(?:\\.|[^"\\])*"|'[^']*')|[^"']+"""
    for candidate in (text, re.sub(quoted_or_bare, lambda part: part[1] or part[0].lower(), text)):
        with suppress(ValueError, RecursionError):
            return tomllib.loads(f"value = {candidate}")["value"]
    return text
