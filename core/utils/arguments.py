"""Conversion and validation of the arguments of public functions.

SQLite, JSON and numba each treat NumPy scalars differently from Python's numbers, and the narrow
types overflow. Public functions therefore convert them on entry.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import numpy as np

from antlab.core.errors import InputError

MAX_BOARDS = 100_000
"""The maximum `boards` argument of an analysis."""


def to_builtin(value: Any) -> Any:
    """Return a NumPy scalar as the equivalent built-in type, and any other `value` unchanged."""
    return value.item() if isinstance(value, np.generic) else value


def convert_numpy_arguments[Function: Callable[..., Any]](function: Function) -> Function:
    """Decorate `function` so that `to_builtin` is applied to each of its arguments."""

    @wraps(function)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return function(
            *map(to_builtin, args), **{key: to_builtin(value) for key, value in kwargs.items()}
        )

    return cast(Function, wrapper)


def check_count(name: str, count: int, max_count: int) -> None:
    """Raise `InputError` unless `count`, the argument `name`, is from 1 to `max_count`."""
    if not 1 <= count <= max_count:
        raise InputError(f"{name} must be from 1 to {max_count:,}, not {count:,}.")


def resolve_board_count(requested_count: int | None, default_count: int) -> int:
    """Return `requested_count`, or `default_count` if it is None.

    Raises `InputError` unless `requested_count` is None or from 1 to `MAX_BOARDS`.
    """
    if requested_count is None:
        return default_count
    check_count("boards", requested_count, MAX_BOARDS)
    return requested_count
