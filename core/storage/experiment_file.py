"""Writing an experiment as complete, commented TOML."""

import textwrap
from typing import Any

import tomlkit

from antlab.core.base.settings import START_FROM_KEY, Settings
from antlab.core.config.experiment import Experiment
from antlab.core.config.kinds import resolve_section_models
from antlab.core.config.raw_config import SECTIONS
from antlab.core.config.validation import SeedSettings
from antlab.core.controllers.registry import CONTROLLERS
from antlab.core.tasks.registry import TASKS


def _add_comment(table: Any, text: str) -> None:
    """Add `text` to the TOML `table` as wrapped comment lines."""
    for line in textwrap.wrap(text, 96):
        table.add(tomlkit.comment(line))


def _add_settings(table: Any, model: type[Settings], values: dict[str, Any]) -> None:
    """Add each setting of `model` to `table`, with its help text and its entry in `values`."""
    for entry in model.describe_fields():
        _add_comment(
            table, f"{entry.help} Give {entry.allowed_text}." if entry.allowed_text else entry.help
        )
        table.add(entry.name, values[entry.name])


def format_experiment(experiment: Experiment, title: str = "") -> str:
    """Return `experiment` as TOML, with each setting's help and allowed values in a comment.

    `title` becomes a comment at the top.
    """
    values = experiment.to_dict()
    document = tomlkit.document()
    if title:
        _add_comment(document, title)
        document.add(tomlkit.nl())
    _add_settings(document, SeedSettings, values)
    choices = {"task": TASKS.list_names(), "controller": CONTROLLERS.list_names()}
    for section, model in zip(SECTIONS, resolve_section_models(values), strict=True):
        table = tomlkit.table()
        if section in choices:
            _add_comment(table, f"One of {', '.join(choices[section])}.")
            table.add("kind", values[section]["kind"])
        _add_settings(table, model, values[section])
        document.add(section, table)
    if START_FROM_KEY in values:
        table = tomlkit.table()
        _add_comment(
            table, "The controller that the run starts from. Remove this table for random genes."
        )
        table.update(values[START_FROM_KEY])
        document.add(START_FROM_KEY, table)
    return document.as_string()
