"""Finding the task, controller and settings classes that a raw config selects."""

from collections.abc import Mapping
from typing import Any

from antlab.core.base.architecture import Architecture
from antlab.core.base.settings import Settings
from antlab.core.base.task import Task
from antlab.core.config.presets import get_preset
from antlab.core.config.raw_config import (
    KIND_KEYS,
    SECTIONS,
    TOP_LEVEL_KEYS,
    RawConfig,
    overlay_configs,
)
from antlab.core.controllers.registry import CONTROLLERS
from antlab.core.tasks.registry import TASKS

DEFAULT_TASK = "sign-following"


def resolve_classes(config: Mapping[str, Any]) -> tuple[type[Task[Any]], type[Architecture[Any]]]:
    """Return the task class and the controller class that `config` selects."""
    values = overlay_configs(get_preset(config), config)
    task_class = TASKS[values["task"].get("kind", DEFAULT_TASK)]
    return task_class, CONTROLLERS[values["controller"].get("kind", task_class.default_controller)]


def resolve_section_models(
    config: RawConfig,
) -> tuple[type[Settings], type[Settings], type[Settings]]:
    """Return the `Settings` classes of the task, controller and search that `config` selects."""
    task_class, controller_class = resolve_classes(config)
    return task_class.Settings, controller_class.Settings, controller_class.search.Settings


def list_setting_keys(config: RawConfig) -> set[str]:
    """Return the dotted keys that exist for the kinds in `config`, such as `task.size`."""
    models = zip(SECTIONS, resolve_section_models(config), strict=True)
    keys = {f"{section}.{name}" for section, model in models for name in model.model_fields}
    return keys | KIND_KEYS | set(TOP_LEVEL_KEYS)


def resolve_task_id(config: Mapping[str, Any]) -> str:
    """Return the kind of the task that `config` selects, or its Gymnasium environment id."""
    task_class, preset = resolve_classes(config)[0], get_preset(config)
    preset_values = preset["task"] if preset and resolve_classes(preset)[0] is task_class else {}
    return task_class.get_identity(
        task_class.Settings.normalize(preset_values | config.get("task", {}))
    )


def is_same_task(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    """Return whether both configs select the same task class and, if any, environment id."""
    if resolve_classes(first)[0] is not resolve_classes(second)[0]:
        return False
    return resolve_task_id(first) == resolve_task_id(second)
