"""Controller files: JSON with the keys `format`, `task`, `controller` and `genome`.

For a user's task or a Gymnasium environment, whose sensors may change, the key `wiring` holds the
interface signature: the names of the sensors, their states and the behaviours.
"""

import json
from pathlib import Path
from typing import Any

from antlab.core.base.settings import ValidatedModel
from antlab.core.config.experiment import build_architecture, build_task
from antlab.core.config.interface_signature import InterfaceSignature
from antlab.core.config.upgrades import upgrade_stored_config
from antlab.core.errors import InputError, emit_warnings, prefix_errors
from antlab.core.evaluation.controller import Controller
from antlab.core.utils.files import PathArgument, read_json

CONTROLLER_FORMAT_VERSION = 1


class ControllerDocument(ValidatedModel):
    """The schema of a controller file."""

    format: int
    task: dict[str, Any]
    controller: dict[str, Any]
    wiring: InterfaceSignature | None = None
    genome: dict[str, Any]


def parse_controller(data: Any) -> Controller:
    """Return the controller in `data`, the decoded JSON of a controller file."""
    version = data.get("format") if isinstance(data, dict) else None
    if isinstance(version, int) and version > CONTROLLER_FORMAT_VERSION:
        raise InputError(
            f"it has format {version}, from a newer antlab. "
            f"This version reads format {CONTROLLER_FORMAT_VERSION}."
        )
    document = ControllerDocument.parse(data)
    if document.format != CONTROLLER_FORMAT_VERSION:
        raise InputError(f"format must be {CONTROLLER_FORMAT_VERSION}; got {document.format}.")
    settings = upgrade_stored_config({"task": document.task, "controller": document.controller})
    task = build_task(settings, signature=document.wiring)
    if document.wiring:
        renames = document.wiring.check_compatibility(task.interface)
        emit_warnings(*(f"The task has new names: {rename}." for rename in renames))
    architecture = build_architecture(settings, task)
    return Controller(task, architecture, architecture.from_json(document.genome))


def read_controller(path: PathArgument) -> Controller:
    """Return the controller in the file `path`. Error messages start with the path."""
    with prefix_errors(path):
        return parse_controller(read_json(Path(path)))


def format_controller(controller: Controller) -> str:
    """Return the JSON text of the controller file for `controller`."""
    genome = controller.architecture.to_json(controller.genome)
    can_interface_change = controller.task.user_code or controller.task.is_python
    signature = {"wiring": controller.interface.to_json()} if can_interface_change else {}
    return (
        _format_json(
            {
                "format": CONTROLLER_FORMAT_VERSION,
                **controller.settings,
                **signature,
                "genome": genome,
            },
            "",
        )
        + "\n"
    )


def _can_format_inline(value: Any) -> bool:
    """Return whether `value` has no dict nested in it, and so is written on one line."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return all(not isinstance(item, dict) and _can_format_inline(item) for item in items)
    return True


def _format_json(value: Any, indent: str) -> str:
    """Return `value` as JSON with one neuron on each line, for reading and diffing."""
    if _can_format_inline(value):
        return json.dumps(value)
    inner_indent = indent + " "
    if isinstance(value, list):
        return (
            "[\n"
            + ",\n".join(inner_indent + _format_json(item, inner_indent) for item in value)
            + f"\n{indent}]"
        )
    lines = (
        f"{inner_indent}{json.dumps(key)}: {_format_json(item, inner_indent)}"
        for key, item in value.items()
    )
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
