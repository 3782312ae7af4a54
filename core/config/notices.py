"""Warnings about written settings that have no effect, or that suit another controller."""

from antlab.core.config.experiment import Experiment
from antlab.core.config.raw_config import flatten_config
from antlab.core.config.reading import Layer

SECTION_OWNERS = {"task": "task", "controller": "controller", "evolution": "search"}
"""For each section, the noun for what it configures."""


def list_warnings(experiment: Experiment, *layers: Layer) -> list[str]:
    """Return all warnings about the settings that the user wrote in `layers`, lowest first."""
    return list_inactive_warnings(experiment, *layers) + list_override_warnings(experiment, *layers)


def list_inactive_warnings(experiment: Experiment, *layers: Layer) -> list[str]:
    """Return a warning for each setting written in `layers` that has no effect."""
    written = {key: value for layer in layers for key, value in layer.written_values.items()}
    if written.get("evolution.boards") == experiment.evolution.boards:
        del written["evolution.boards"]
    if written.get("evolution.stop_at") == "never":
        del written["evolution.stop_at"]
    existing_keys = flatten_config(experiment.to_dict())
    reasons = experiment.find_inactive_settings() | {
        key: f"on a {owner} that lacks this setting"
        for key in written
        if key not in existing_keys and (owner := SECTION_OWNERS.get(key.partition(".")[0]))
    }
    return [f"{key} has no effect {reason}." for key, reason in reasons.items() if key in written]


def list_override_warnings(experiment: Experiment, *layers: Layer) -> list[str]:
    """Return a warning for each `[evolution]` value that overrides the controller's default.

    Only values written in an earlier one of `layers` than `controller.kind` count, since they
    were probably meant for another kind of controller.
    """
    layer_by_key = {
        key: index for index, layer in enumerate(layers) for key in layer.written_values
    }
    kind_layer = layer_by_key.get("controller.kind", 0)
    warnings = []
    for name, default in experiment.architecture.evolution_defaults.items():
        key = f"evolution.{name}"
        value = getattr(experiment.evolution, name, default)
        if layer_by_key.get(key, kind_layer) < kind_layer and value != default:
            warnings.append(
                f"{key} = {value} was set before controller.kind, and stays. "
                f"The default for {experiment.architecture.kind} is {default}."
            )
    return warnings
