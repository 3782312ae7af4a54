"""Turning numba's errors into messages that name the user's rule, its line and a remedy."""

import linecache
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from antlab.core.errors import InputError
from antlab.core.jit.numba_internals import (
    COMPILE_ERRORS,
    find_inference_line,
)


@contextmanager
def explain_compile_errors(kind: str, rule_name: str, rules: Mapping[str, Any]) -> Iterator[None]:
    """Provide a context in which a failure to compile the rule `rule_name` raises `InputError`.

    `kind` is the task's, and `rules` has its Python functions by name. "act" includes "ended".
    """
    try:
        yield
    except COMPILE_ERRORS as error:
        name = "ended" if "user_ended" in str(error) else rule_name
        details = _format_details(error, rules[name].__code__.co_filename)
        raise InputError(f"{kind}: numba cannot compile {name}{details}") from error
    except AttributeError as error:
        if not (line := find_inference_line(error)):
            raise
        raise InputError(
            f"{kind}: numba cannot compile {rule_name} at line {line}: the operand types do "
            "not match, as when a float is added to a slice of the world's integer arrays."
        ) from error


def _format_details(error: Exception, filename: str) -> str:
    """Return the end of a message for numba's `error`: the line in `filename`, cause and advice."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    at_line = ""
    if match := re.search(rf"{re.escape(filename)} \((\d+)\)", text):
        at_line = f" at line {match[1]} (`{linecache.getline(filename, int(match[1])).strip()}`)"
    if ("readonly" in text and "setitem" in text) or "STORE_GLOBAL" in text:
        return (
            f"{at_line}: it keeps state outside the world, in a global or a setting. Keep it "
            "in world.grid, world.robots or world.notes."
        )
    lines = (
        line for line in text.splitlines() if line.strip() and not line.startswith("Failed in")
    )
    cause = re.sub(r" of type .*", "", next(lines, type(error).__name__)).strip(" :.")
    return (
        f"{at_line}: {cause}. Use only numbers, tuples, arrays and functions "
        "marked @numba.njit; sense must return a tuple."
    )
