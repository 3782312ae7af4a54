"""The traversal of the objects that a user's code refers to, for hashing them."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from types import CodeType, FunctionType, NoneType
from typing import Any, ClassVar

import numpy as np

from antlab.core.jit.numba_internals import is_compiled

_SCALAR_TYPES = frozenset({NoneType, bool, int, float})


class ObjectWalker(ABC):
    """Converts an object graph to a description: nested data whose `repr` is equal in any process.

    This class handles cycles, data, containers and function wrappers. A subclass is a policy for
    one kind of hash: it decides what a function and an unknown object contribute, and overrides
    `describe_contents` for the types that it treats differently. Runs store hashes of
    descriptions, so their format must not change.
    """

    cycle_description: ClassVar[object] = "itself"
    """The description of an object inside itself."""

    def __init__(self) -> None:
        self._ancestor_ids: set[int] = set()

    def describe(self, value: Any) -> object:
        """Return the description of `value` and of all that it refers to."""
        if type(value) in _SCALAR_TYPES:
            return value
        if id(value) in self._ancestor_ids:
            return self.cycle_description
        self._ancestor_ids.add(id(value))
        description = self.describe_contents(value)
        self._ancestor_ids.remove(id(value))
        return description

    def describe_contents(self, value: Any) -> object:
        """Describe `value` according to its type, calling `describe` for the objects in it."""
        match value:
            case np.ndarray() | np.generic() if not value.dtype.hasobject:
                return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()
            case np.ndarray():
                return self.describe(value.tolist())
            case int() | float() | complex() | str() | bytes():
                return value
            case list() | tuple():
                return [self.describe(item) for item in value]
            case set() | frozenset():
                return sorted(repr(self.describe(item)) for item in value)
            case dict():
                return self.describe(list(value.items()))
            case staticmethod() | classmethod():
                return self.describe(value.__func__)
            case property():
                return self.describe(value.fget)
            case cached_property():
                return self.describe(value.func)
            case partial():
                return self.describe([value.func, value.args, value.keywords])
            case type() | FunctionType():
                return self.describe_definition(value)
            case _ if is_compiled(value):
                return self.describe_helper(value)
        return self.describe_unknown(value)

    def describe_helper(self, helper: Any) -> object:
        """Describe the numba function `helper`, by default as the Python function in it."""
        return self.describe(helper.py_func)

    @abstractmethod
    def describe_definition(self, definition: type | FunctionType) -> object:
        """Describe a class or a Python function."""

    @abstractmethod
    def describe_unknown(self, value: Any) -> object:
        """Describe a `value` whose type `describe_contents` has no case for."""


def iterate_code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yield `code`, then the code of the functions and classes that are nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from iterate_code_objects(constant)


def list_used_names(function: FunctionType) -> list[str]:
    """Return the sorted global and attribute names in `function` and in its nested functions."""
    code_objects = iterate_code_objects(function.__code__)
    return sorted({name for code in code_objects for name in code.co_names})


def list_closure_values(function: FunctionType) -> list[object]:
    """Return the values of the closure variables of `function`, omitting unassigned ones."""
    values = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            values.append(cell.cell_contents)
    return values


def get_class_members(target_class: type) -> dict[str, Any]:
    """Return the attributes that `target_class` itself defines, except Python's bookkeeping."""
    return {
        name: member
        for name, member in vars(target_class).items()
        # The generated annotation function refers to the whole class, and to its line number.
        if not name.startswith(("__annotate", "_abc_"))
        and (not name.startswith("__") or isinstance(member, FunctionType))
    }
