"""Hashing the code of a class that is defined in a script or a notebook.

Such a class has no file to hash, and the rest of the script must not affect its hash. So the hash
covers the class and the functions and values that it refers to, transitively.
"""

import dis
import sys
from collections.abc import Mapping
from operator import itemgetter
from types import CodeType, FunctionType, ModuleType
from typing import Any

from pydantic import BaseModel

from antlab.core.plugins.sources import hash_texts, is_in_package, is_library, is_unimportable
from antlab.core.plugins.stable_names import (
    HASHED_INHERITED_FIELDS,
    UNHASHED_ATTRIBUTES,
    format_stable_repr,
    get_stable_module,
)
from antlab.core.plugins.walker import (
    ObjectWalker,
    get_class_members,
    iterate_code_objects,
    list_closure_values,
)


class ClassFingerprint(ObjectWalker):
    """Hashes of a class and of all that it refers to, computed on construction."""

    def __init__(self, user_class: type) -> None:
        super().__init__()
        self.part_hashes: dict[str, str] = {}
        """A hash of the class and of each global that it refers to, by name."""
        self.imported_names: set[str] = set()
        """The names of the modules that it may depend on."""
        self.helpers: list[Any] = []
        """The script's numba functions that it uses, callees before callers."""
        self._bindings: list[tuple[dict[str, Any], str, object]] = []
        """The namespace, name and value of each hashed global."""
        self._class_members: dict[type, dict[str, Any]] = {}
        self._hashed_fields: dict[str, list[str]] = {}
        """The hashed fields of each settings class, by the `repr` of a getter of all its fields."""
        self._add_part(user_class.__name__, user_class)

    @property
    def is_stale(self) -> bool:
        """Whether a global or class attribute has been rebound since, as by rerunning a cell."""
        bindings = self._bindings + [
            (old_members, name, member)
            for visited_class, old_members in self._class_members.items()
            for name, member in _get_hashed_members(visited_class).items()
        ]
        return any(namespace.get(name) is not value for namespace, name, value in bindings)

    def describe_contents(self, value: Any) -> object:
        """Describe `value`, including bytecode. A module is only named, and recorded."""
        match value:
            case float() | complex() | str() | bytes():  # including NumPy's subclasses
                return value
            case Mapping():
                return self.describe(list(value.items()))
            case CodeType():
                return value.co_code, value.co_names, self.describe(value.co_consts)
            case ModuleType():
                package = value.__name__
                self.imported_names |= {
                    name for name in sys.modules if is_in_package(name, package)
                }
                return package
            case itemgetter() if names := self._hashed_fields.get(repr(value)):
                return repr(itemgetter(*names))  # in the `__hash__` that pydantic generates
        return super().describe_contents(value)

    def describe_helper(self, helper: Any) -> object:
        """Describe the function in `helper`, and add it to `helpers` if it is the script's."""
        description = super().describe_helper(helper)
        if is_unimportable(helper.py_func):
            self.helpers.append(helper)
        return description

    def describe_definition(self, definition: type | FunctionType) -> object:
        """Describe the code of a definition in the script, or the name of an importable one."""
        if not _is_script_definition(definition):
            module_name, name = definition.__module__, definition.__qualname__
            self.imported_names.add(module_name)
            return get_stable_module(module_name, name), name
        if isinstance(definition, type):
            return self._describe_class(definition)
        return self._describe_function(definition)

    def describe_unknown(self, value: Any) -> object:
        """Describe a wrapped function, an instance of a script's class, or else the `repr`."""
        if hasattr(value, "__wrapped__"):
            return self.describe(value.__wrapped__)
        if _is_script_definition(type(value)):
            return self.describe([type(value), getattr(value, "__dict__", None)])
        return format_stable_repr(value)

    def _add_part(self, name: str, value: object) -> None:
        """Store a hash of `value` in `part_hashes[name]`."""
        self.part_hashes[name] = ""  # so that a recursive function is visited only once
        self.part_hashes[name] = hash_texts(repr(self.describe(value)))

    def _describe_function(self, function: FunctionType) -> object:
        """Describe the code, defaults and closure of `function`. Record its globals and imports."""
        namespace = function.__globals__
        package = ""
        for code in iterate_code_objects(function.__code__):
            for instruction in dis.get_instructions(code):
                name = instruction.argval
                match instruction.opname:
                    case "IMPORT_NAME":
                        self.imported_names.add(package := name)
                    case "IMPORT_FROM":
                        self.imported_names.add(f"{package}.{name}")
                    case "LOAD_GLOBAL" if name in namespace and name not in self.part_hashes:
                        self._bindings.append((namespace, name, namespace[name]))
                        self._add_part(name, namespace[name])
        defaults = function.__defaults__, function.__kwdefaults__
        return self.describe([function.__code__, defaults, list_closure_values(function)])

    def _describe_class(self, target_class: type) -> object:
        """Describe the bases and members of `target_class`, and record them for `is_stale`."""
        members = self._class_members[target_class] = _get_hashed_members(target_class)
        if issubclass(target_class, BaseModel):
            # Values are stored with each run, but compiled code sees a choice as its index.
            fields = _describe_fields(target_class)
            members = members | {"fields": fields}
            if fields:
                self._hashed_fields[repr(itemgetter(*target_class.model_fields))] = list(fields)
        return self.describe([target_class.__bases__, members])


def _is_script_definition(definition: type | FunctionType) -> bool:
    """Return whether `definition` is user code that another process could not import."""
    package = str(definition.__module__).partition(".")[0]
    is_bundled = package in sys.stdlib_module_names or package == "antlab"
    return not is_bundled and is_unimportable(definition)


def _get_hashed_members(target_class: type) -> dict[str, Any]:
    """Return the members of `target_class`, except those that pydantic and antlab assign."""
    return {
        name: member
        for name, member in get_class_members(target_class).items()
        if name not in UNHASHED_ATTRIBUTES
        and (not name.startswith("model_") or isinstance(member, FunctionType))
    }


def _describe_fields(model: type[BaseModel]) -> dict[str, str]:
    """Return the type of each field of `model`, except those that antlab added after 0.2.0."""
    inherited_fields = [
        (name, field.annotation)
        for base in model.__mro__
        if is_library(base.__module__)
        for name, field in getattr(base, "model_fields", {}).items()
    ]
    return {
        name: format_stable_repr(field.annotation)
        for name, field in model.model_fields.items()
        if name in HASHED_INHERITED_FIELDS or (name, field.annotation) not in inherited_fields
    }
