"""The disk cache key for a user's compiled functions, which covers all that numba freezes in them.

The source is not enough: a global may have been read from a data file, or set by a script. Runs do
not store this key, so its format may change.
"""

from collections.abc import Mapping
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn

import numpy as np

from antlab.core.jit.numba_internals import disable_disk_cache, get_jit_options
from antlab.core.plugins.sources import hash_texts, is_library
from antlab.core.plugins.store import CODE_STORE
from antlab.core.plugins.walker import ObjectWalker, list_closure_values, list_used_names


class _UncacheableError(Exception):
    """A value cannot be described reliably, so the function must not be cached on disk."""


class _ConstantWalker(ObjectWalker):
    """Describes values in all the detail that numba's types have, or raises `_UncacheableError`."""

    def __init__(self) -> None:
        super().__init__()
        self._used_names: list[str] = []
        """The names in the innermost function, which select the members of a user's module."""

    def describe_contents(self, value: Any) -> object:
        """Describe `value` if numba can treat it as a constant. A library's is only named."""
        match value:
            case Enum():
                return type(value).__qualname__, self.describe(value.value)
            case np.ndarray() | np.generic():
                return repr(value.dtype), value.strides, super().describe_contents(value)
            case tuple():
                return getattr(value, "_fields", ()), super().describe_contents(value)
            case list() | set() | dict():
                raise _UncacheableError
            case slice():
                return "slice", self.describe((value.start, value.stop, value.step))
            case CodeType():
                names = value.co_names, value.co_varnames
                return value.co_code, names, self.describe(value.co_consts)
            case ModuleType() if is_library(value.__name__):
                return value.__name__
            case ModuleType():
                return value.__name__, self._describe_used_names(vars(value))
            case _ if callable(value) and is_library(getattr(value, "__module__", None)):
                if not hasattr(value, "__name__"):
                    raise _UncacheableError
                return getattr(value, "__module__", ""), value.__name__
        return super().describe_contents(value)

    def describe_helper(self, helper: Any) -> object:
        """Describe the options and the function of `helper`.

        A compiled helper has frozen the values that it saw then. So it is uncacheable unless the
        same description was recorded before it was compiled.
        """
        description = repr(get_jit_options(helper)), super().describe_helper(helper)
        if not helper.signatures:
            disable_disk_cache(helper)
            CODE_STORE.helper_descriptions[helper] = description
        if CODE_STORE.helper_descriptions.get(helper) != description:
            raise _UncacheableError
        return description

    def describe_definition(self, definition: type | FunctionType) -> object:
        """Describe a function, an enum or a named tuple class. Any other class is uncacheable."""
        if isinstance(definition, FunctionType):
            return self._describe_function(definition)
        if issubclass(definition, Enum):
            return self.describe(tuple(definition.__members__.items()))
        if issubclass(definition, tuple) and hasattr(definition, "_fields"):
            defaults = tuple(vars(definition).get("_field_defaults", {}).items())
            return definition.__name__, definition._fields, self.describe(defaults)
        raise _UncacheableError

    def describe_unknown(self, value: Any) -> NoReturn:
        """Raise `_UncacheableError`."""
        raise _UncacheableError

    def _describe_function(self, function: FunctionType) -> object:
        """Describe the code, defaults, closure and globals of `function`."""
        outer_names, self._used_names = self._used_names, list_used_names(function)
        closure = tuple(list_closure_values(function))
        parts = function.__module__, function.__code__, function.__defaults__, closure
        description = self.describe(parts), self._describe_used_names(function.__globals__)
        self._used_names = outer_names
        return description

    def _describe_used_names(self, namespace: Mapping[str, Any]) -> object:
        """Describe the entries of `namespace` that the innermost function names."""
        names = [name for name in self._used_names if name in namespace]
        return [(name, self.describe(namespace[name])) for name in names]


def compute_cache_digest(*parts: Any) -> str | None:
    """Return a hash of the functions and values in `parts`, and of all that they refer to.

    Return None if one of those cannot be hashed reliably.
    """
    try:
        return hash_texts(np.__version__, repr(_ConstantWalker().describe(parts)))
    except _UncacheableError:
        return None
