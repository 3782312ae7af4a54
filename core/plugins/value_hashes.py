"""Hashes of the data that a user's class holds or refers to, wherever that was read from.

A hash of the source misses a global that was loaded from a file at import. These hashes contain no
bytecode and no addresses, so they are equal in every process and under every Python version.
"""

import os
from collections.abc import Callable, Mapping
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any

from pydantic import BaseModel

from antlab.core.plugins.sources import hash_texts, is_library, is_unimportable
from antlab.core.plugins.walker import (
    ObjectWalker,
    get_class_members,
    list_closure_values,
    list_used_names,
)


class _ValueHasher(ObjectWalker):
    """Collects in `hashes` the data that code refers to. The description of code itself is None."""

    cycle_description = None

    def __init__(self, is_user_module: Callable[[str], bool]) -> None:
        super().__init__()
        self.hashes: dict[str, str] = {}
        self._is_user_module = is_user_module
        self._visited: set[object] = set()

    def describe_contents(self, value: Any) -> object:
        """Describe the data in `value`, except absolute paths, which change as a project moves."""
        match value:
            case str() if os.path.isabs(value) and "\n" not in value:  # noqa: PTH117
                return None
            case Enum():
                return self.describe(value.value)
            case bytearray() | range():
                return value
        return super().describe_contents(value)

    def describe_definition(self, definition: type | FunctionType) -> None:
        """Record the values that a user's class or function refers to, once per `definition`."""
        module = str(definition.__module__)
        is_script = is_unimportable(definition) and not is_library(module)
        if definition in self._visited or not (is_script or self._is_user_module(module)):
            return
        self._visited.add(definition)
        if isinstance(definition, FunctionType):
            self._visit_namespace(definition.__globals__, list_used_names(definition), ())
            defaults = definition.__defaults__, definition.__kwdefaults__
            for value in (*defaults, *list_closure_values(definition)):
                self._record_value(module, definition.__qualname__, value)
        elif not issubclass(definition, BaseModel):  # settings are stored with each run
            self.describe(definition.__bases__)
            for name, member in get_class_members(definition).items():
                self._record_value(module, f"{definition.__name__}.{name}", member)

    def describe_unknown(self, value: Any) -> object:
        """Describe a wrapped function or an instance of a user's class. Return None otherwise."""
        if callable(value) and hasattr(value, "__wrapped__"):
            return self.describe(value.__wrapped__)
        if self._is_user_module(type(value).__module__):
            return self.describe([type(value), getattr(value, "__dict__", None)])
        return None

    def _visit_namespace(
        self, namespace: Mapping[str, Any], names: list[str], ancestors: tuple[str, ...]
    ) -> None:
        """Record the values of `names` in `namespace`, and in the user's modules among them.

        `ancestors` names the modules that are being visited, to stop import cycles.
        """
        module = str(namespace.get("__name__"))
        for name in names:
            value = None if name.startswith("__") else namespace.get(name)
            if not isinstance(value, ModuleType):
                self._record_value(module, name, value)
            elif self._is_user_module(value.__name__) and value.__name__ not in ancestors:
                self._visit_namespace(vars(value), names, (*ancestors, value.__name__))

    def _record_value(self, module: str, name: str, value: object) -> None:
        """Traverse `value`, and hash its data into `hashes[name]` if `module` is the user's."""
        if value is None or (module, name, id(value)) in self._visited:
            return
        self._visited.add((module, name, id(value)))
        description = self.describe(value)
        if description is not None and self._is_user_module(module):
            # Several modules may have a global of this name.
            self.hashes[name] = hash_texts(self.hashes.get(name, ""), repr(description))


def hash_values(root: type | FunctionType, is_user_module: Callable[[str], bool]) -> dict[str, str]:
    """Return a hash for each global and class attribute with data that `root` can reach.

    Only the values in modules for whose name `is_user_module` returns True are included.
    """
    hasher = _ValueHasher(is_user_module)
    hasher.describe(root)
    return hasher.hashes
