"""Exports a controller as source code for a real robot: a C99 header or a MicroPython module.

Both consist of byte tables and a short function that interprets them. `Architecture.robot_code`
supplies those, and the templates in `resources/templates` wrap them.
"""

import re
import textwrap
from collections.abc import Iterable
from pathlib import Path
from string import Template

from antlab.core.analysis.pruning import prune
from antlab.core.base.architecture import RobotCode
from antlab.core.base.capabilities import HasRemovableUnits
from antlab.core.base.interface import MAX_LISTED_READINGS
from antlab.core.evaluation.controller import Controller
from antlab.core.utils.version import VERSION
from antlab.resources import RESOURCE_DIRECTORY

MAX_AVR_ARRAY_BYTES = 32_767
MAX_PRUNING_COST = 100_000_000  # neurons × readings


def _build_robot_code(controller: Controller) -> RobotCode:
    """Return the architecture's `RobotCode`, plus the interface's constants and `state_counts`.

    The controller is pruned first if that shortens its code and the cost is within limits.
    """
    interface = controller.interface
    reading_count = controller.interface.reading_count
    can_prune = (
        reading_count <= MAX_LISTED_READINGS
        and reading_count * len(controller.units) <= MAX_PRUNING_COST
    )
    if isinstance(controller.architecture, HasRemovableUnits) and can_prune:
        controller, _ = prune(controller)
    code = controller.architecture.robot_code(controller.genome)
    sizes = {
        "SENSORS": len(interface.sensors),
        "INPUTS": interface.inputs,
        "BEHAVIOURS": len(interface.behaviours),
        "ACTIONS": interface.action_count,
    }
    state_counts = {"state_counts": bytes(interface.state_counts.tolist())}
    return code._replace(constants=code.constants | sizes, tables=code.tables | state_counts)


def _to_identifier(name: str) -> str:
    """Return `name` reduced to capitals, digits and underscores, so that it is safe in source."""
    name = re.sub(r"(?<!\S)-(?=\d)", "minus ", name)
    return re.sub(r"[^A-Z0-9]+", "_", name.upper()).strip("_") or "X"


def _iter_named_constants(controller: Controller) -> Iterable[tuple[str, int]]:
    """Yield a unique (identifier, value) for each sensor, sensor state and behaviour mask."""
    entries = []
    seen = set()
    for sensor_index, (sensor, states) in enumerate(controller.interface.sensors):
        entries.append((f"SENSOR_{_to_identifier(sensor)}", sensor_index))
        prefix = (
            _to_identifier(sensor)
            if _to_identifier(sensor)[0].isalpha()
            else f"AT_{_to_identifier(sensor)}"
        )
        entries += [
            (f"{prefix}_IS_{_to_identifier(state)}", index) for index, state in enumerate(states)
        ]
    entries += [
        (f"DO_{_to_identifier(name)}", 1 << n)
        for n, name in enumerate(controller.interface.behaviours)
    ]
    for name, value in entries:
        while name in seen:
            name += "_2"
        seen.add(name)
        yield name, value


def _render_source(
    controller: Controller, code: RobotCode, suffix: str, **substitutions: str
) -> str:
    """Return the architecture's template for `suffix`, filled in and wrapped in the common one."""

    def load_template(directory: Path) -> Template:
        return Template((directory / f"robot{suffix}.txt").read_text("utf-8"))

    table_bytes = sum(map(len, code.tables.values()))
    header_lines = (
        f"A {controller.architecture.kind} controller for "
        f"{controller.task.kind}, from antlab {VERSION}.",
        f"Size: {table_bytes:,} bytes of constant tables, and about "
        f"{code.working_bytes + 64:,} bytes of working memory.",
    )
    body = load_template(code.folder).substitute(substitutions)
    return load_template(RESOURCE_DIRECTORY / "templates").substitute(
        substitutions, title=header_lines[0], size=header_lines[1], body=body.strip()
    )


def format_c_header(controller: Controller, name: str = "controller") -> str:
    """Return `controller` as the text of a C99 header.

    Every identifier has a prefix derived from `name`, so that one program can include several
    controllers.
    """
    code = _build_robot_code(controller)
    prefix = (
        _to_identifier(name) if _to_identifier(name)[0].isalpha() else f"C_{_to_identifier(name)}"
    )
    constant_lines = [
        f"#define {prefix}_{key} {int(value)}" for key, value in code.constants.items()
    ]
    name_lines = [
        f"#define {prefix}_{key} {value}{'UL' * key.startswith('DO_')}"
        for key, value in _iter_named_constants(controller)
    ]
    in_flash = f" {prefix}_FLASH"
    attributes = {"state_counts": ""}  # not in flash, so that programs can index it directly
    tables = [
        f"static const uint8_t {prefix.lower()}_{key}[]{attributes.get(key, in_flash)} = {{\n"
        + textwrap.fill(
            ", ".join(map(str, data or b"\0")), 100, initial_indent="    ", subsequent_indent="    "
        )
        + "\n};"
        for key, data in code.tables.items()
    ]
    if (max_table_size := max(map(len, code.tables.values()))) > MAX_AVR_ARRAY_BYTES:
        error_directive = (
            f'#error "A table of {max_table_size:,} bytes is more than an AVR can hold."'
        )
        tables.insert(0, f"#ifdef __AVR__\n{error_directive}\n#endif")
    substitutions = {
        "names": "\n".join(name_lines),
        "constants": "\n".join(constant_lines),
        "tables": "\n".join(tables),
    }
    return _render_source(controller, code, ".h", P=prefix, p=prefix.lower(), **substitutions)


def format_micropython_module(controller: Controller, name: str = "controller") -> str:
    """Return `controller` as the text of a MicroPython module without imports.

    `name` is unused, since a module's identifiers need no prefix.
    """
    code = _build_robot_code(controller)
    tables = []
    for key, data in code.tables.items():
        rows = (
            "".join(f"\\x{byte:02x}" for byte in data[n : n + 23])
            for n in range(0, len(data) or 1, 23)
        )
        tables.append(f"_{key} = (\n" + "".join(f'    b"{row}"\n' for row in rows) + ")")
    constants = "\n".join(f"{key} = {int(value)}" for key, value in code.constants.items())
    names = "\n".join(f"{key} = {value}" for key, value in _iter_named_constants(controller))
    return _render_source(
        controller, code, ".py", names=names, constants=constants, tables="\n".join(tables)
    )
