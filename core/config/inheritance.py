"""The values that a config inherits from a preset or a default, and the kinds that they suit.

`resolve_section` adds the values of a config's preset. `find_inherited_keys` does the reverse for
resolved settings (a run's, a controller's, or a file that `antlab presets` printed), which list
every value and do not record which ones the user wrote. There, a value counts as written if no
default and no preset gives it.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from inspect import get_annotations
from typing import Any

from antlab.core.base.architecture import Architecture
from antlab.core.base.settings import Settings, normalize_config
from antlab.core.base.task import Task
from antlab.core.config.kinds import is_same_task, resolve_classes, resolve_section_models
from antlab.core.config.presets import get_preset, load_preset, presets
from antlab.core.config.raw_config import (
    KIND_KEYS,
    SECTIONS,
    RawConfig,
    flatten_config,
    remove_kind,
)
from antlab.core.errors import InputError

Section = Mapping[str, Any]

ENVIRONMENT_SPECIFIC_NAMES = frozenset({"env", "returns", "cuts"})
"""Gymnasium settings whose resolved values have a meaning for one environment only."""


def resolve_section(config: Mapping[str, Any], section: str) -> dict[str, Any]:
    """Return the values written in `section` of `config`, over its preset's applicable ones."""
    written = config.get(section, {})
    if not (preset := get_preset(config)):
        return dict(written)
    task_class, controller_class = resolve_classes(config)
    preset_controller = resolve_classes(preset)[1]
    values = preset[section]
    if section == "task":
        values = values if is_same_task(config, preset) else {"kind": task_class.kind}
    elif section == "controller":
        values = values if controller_class is preset_controller else {}
    elif task_class.is_python and not is_same_task(config, preset):
        values = {}  # its stop_at and population would not suit another environment
    else:
        values = _select_transferable_evolution(values, preset_controller, controller_class)
    return {**values, **written}


def expand_preset(config: Mapping[str, Any]) -> RawConfig:
    """Return a config equivalent to `config`, with the preset's values in place of its name."""
    sections = {section: resolve_section(config, section) for section in SECTIONS}
    return sections | {key: config[key] for key in config if key not in ("preset", *SECTIONS)}


def find_inherited_keys(config: RawConfig) -> set[str]:
    """Return the dotted keys whose values were copied into `config`, not written by the user.

    These are the default and preset values of each complete section, and a whole copy of the named
    preset's task and controller, as in the studies and window state that 0.2.0 stored.
    """
    preset_values = flatten_config(get_preset(config) | {"evolution": {}})
    values = flatten_config(config)
    keys = set()
    if preset_values.keys() <= values.keys():
        keys = {
            key
            for key, value in preset_values.items()
            if normalize_config(values[key]) == normalize_config(value)
        }
    task_class, controller_class = resolve_classes(config)
    models = resolve_section_models(config)
    has_evolution = _is_complete(models[2], config.get("evolution", {}), allow_earlier_release=True)
    for section, model in zip(SECTIONS, models, strict=True):
        section_values = config.get(section, {})
        if not _is_complete(model, section_values, has_evolution):
            continue
        sources = [load_preset(name)[section] for name in presets()]
        if section == "evolution":
            sources += _compute_evolution_defaults(task_class, controller_class, config)
            names = set()
        elif "kind" in section_values:
            sources = [source for source in sources if source["kind"] == section_values["kind"]]
            names = {"kind"}
            if section == "task" and task_class.is_python:
                names |= _find_environment_specific_names(task_class, section_values)
        else:
            continue
        names |= _find_inherited_names(model, section_values, sources)
        keys |= {f"{section}.{name}" for name in names}
    return keys


def find_kind_specific_keys(config: RawConfig, final: RawConfig) -> set[str]:
    """Return the dotted keys of `config` whose inherited values would not suit `final`."""
    task, controller = resolve_classes(config)
    final_task, final_controller = resolve_classes(final)
    keys = set()
    if not is_same_task(config, final):
        keys |= {f"task.{name}" for name in config.get("task", {})}
        if final_task.is_python:
            keys.add("evolution.stop_at")  # it depends on whether the environment has a goal
    if controller is not final_controller:
        keys |= {f"controller.{name}" for name in config.get("controller", {})}
        evolution = config.get("evolution", {})
        transferable = _select_transferable_evolution(evolution, controller, final_controller)
        keys |= {f"evolution.{name}" for name in evolution if name not in transferable}
        if _is_complete(controller.search.Settings, evolution, allow_earlier_release=True):
            _, defaults = _compute_evolution_defaults(task, controller, config)
            keys |= {f"evolution.{name}" for name in defaults}
    return keys - KIND_KEYS


def _is_complete(model: type[Settings], values: Section, allow_earlier_release: bool) -> bool:
    """Return whether `values` has every setting of `model`.

    With `allow_earlier_release`, settings that declare `earlier=` may be absent.
    """
    optional_names = model.get_option_values("earlier") if allow_earlier_release else {}
    return all(name in values or name in optional_names for name in model.model_fields)


def _find_inherited_names(
    model: type[Settings], values: Section, sources: Iterable[Section]
) -> set[str]:
    """Return the names in `values` whose value is a default, or is given by one of `sources`.

    A default may be derived from other settings, so it is evaluated both under each source and
    under the rest of `values`.
    """

    def resolve_values(section: Section) -> Section:
        """Return `section` with the defaults of `model` filled in, or {} if it is invalid."""
        with suppress(InputError):
            declared_values = {
                name: value for name, value in section.items() if name in model.model_fields
            }
            return model.parse(declared_values).to_dict()
        return {}

    resolved_sources = [resolve_values(source) for source in ({}, *sources)]
    inherited_names = set()
    for name in values.keys() & model.model_fields.keys():
        derived = resolve_values({key: value for key, value in values.items() if key != name})
        value = model.normalize_value(name, values[name])
        if any(name in source and source[name] == value for source in (derived, *resolved_sources)):
            inherited_names.add(name)
    return inherited_names


def _find_environment_specific_names(task_class: type[Task[Any]], values: Section) -> set[str]:
    """Return the names in a Gymnasium task's resolved `values` that describe its environment.

    They include `steps` if that is the environment's own limit, which 0.2.0 stored as a number.
    """
    names = set(ENVIRONMENT_SPECIFIC_NAMES)
    with suppress(InputError):
        task = task_class(task_class.Settings.parse(remove_kind(values) | {"steps": 0}))
        if task.settings.steps == values["steps"]:
            names.add("steps")
    return names


def _compute_evolution_defaults(
    task_class: type[Task[Any]],
    controller_class: type[Architecture[Any]],
    config: Mapping[str, Section],
) -> tuple[Section, Section]:
    """Return the `evolution_defaults` of the task and of the controller in `config`.

    They are read from instances, because some depend on the environment or the genome's size. If
    the settings are invalid, the class attributes are returned.
    """
    with suppress(InputError):
        task = task_class(task_class.Settings.parse(remove_kind(config.get("task", {}))))
        settings = controller_class.Settings.parse(remove_kind(config.get("controller", {})))
        controller = controller_class.from_settings(settings, task.interface)
        return task.evolution_defaults, controller.evolution_defaults
    return task_class.evolution_defaults, controller_class.evolution_defaults


def _select_transferable_evolution(
    values: Section, source: type[Architecture[Any]], target: type[Architecture[Any]]
) -> dict[str, Any]:
    """Return the inherited `[evolution]` values of `source` that also apply to `target`.

    A value transfers if both searches share its declaration, and neither kind of controller has
    its own default for it.
    """
    if source is target:
        return dict(values)

    def find_declaring_class(controller: type[Architecture[Any]], name: str) -> type | None:
        models = controller.search.Settings.__mro__
        return next((model for model in models if name in get_annotations(model)), None)

    return {
        name: value
        for name, value in values.items()
        if find_declaring_class(source, name) is find_declaring_class(target, name)
        and name not in {*source.evolution_defaults, *target.evolution_defaults}
    }
