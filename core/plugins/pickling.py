"""Pickling a class by value, for a script or notebook that another process cannot import."""

import io
from typing import Any

import numba

from antlab.core.jit.numba_internals import get_jit_options, is_compiled
from antlab.core.plugins.sources import is_unimportable


def pickle_class(user_class: type) -> bytes:
    """Return `user_class` pickled by value, so that its numba helpers are compiled afresh."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # numba's pickling would reuse a helper that the worker compiled with older globals.
            if is_compiled(value) and is_unimportable(value.py_func):
                return _unpickle_helper, (value.py_func, get_jit_options(value))
            return super().reducer_override(value)

    Pickler(stream := io.BytesIO()).dump(user_class)
    return stream.getvalue()


def _unpickle_helper(function: Any, options: dict[str, Any]) -> Any:
    """Return `function` wrapped in a new numba dispatcher with `options`."""
    return numba.jit(**options)(function)
