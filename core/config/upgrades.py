"""Completing stored settings with those that were added after they were written."""

from typing import Any

from antlab.core.config.kinds import resolve_classes
from antlab.core.config.raw_config import SECTIONS, RawConfig
from antlab.core.controllers.registry import CONTROLLERS
from antlab.core.tasks.registry import TASKS


def add_missing_settings(stored: RawConfig) -> RawConfig:
    """Return the config `stored`, plus backward-compatible values for settings added since.

    A section whose kind is not loaded is left unchanged.
    """
    task_class, controller_class = (
        registry.get_loaded(stored.get(section, {}).get("kind"))
        for section, registry in (("task", TASKS), ("controller", CONTROLLERS))
    )
    owners: tuple[Any, ...] = (
        task_class,
        controller_class,
        getattr(controller_class, "search", None),
    )
    return stored | {
        section: owner.Settings.fill_missing_values(stored[section])
        for section, owner in zip(SECTIONS, owners, strict=True)
        if owner and section in stored
    }


def upgrade_stored_config(stored: RawConfig) -> RawConfig:
    """Return the config `stored` with explicit kinds and values for settings added since.

    Unlike `add_missing_settings`, it loads the kinds, and raises `InputError` for an unknown one.
    """
    task_class, controller_class = resolve_classes(stored)
    kind_by_section = {"task": task_class.kind, "controller": controller_class.kind}
    return add_missing_settings(
        stored | {s: {"kind": kind} | stored.get(s, {}) for s, kind in kind_by_section.items()}
    )
