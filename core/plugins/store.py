"""What this process knows about users' classes: their code, their hashes and their modules."""

import importlib
import pickle
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakKeyDictionary

from antlab.core.errors import InputError
from antlab.core.plugins.fingerprint import ClassFingerprint
from antlab.core.plugins.importer import SourceImporter, evict_modules
from antlab.core.plugins.pickling import pickle_class
from antlab.core.plugins.sources import (
    create_module_code,
    find_user_modules,
    hash_sources,
    hash_texts,
    is_in_package,
    is_plugin,
    is_unimportable,
    read_module_sources,
)
from antlab.core.plugins.user_code import FILE_MODULE_PREFIX, SourceFile, UserCode
from antlab.core.plugins.value_hashes import hash_values

type CompileContext = Callable[[], AbstractContextManager[object]]


@dataclass
class _ClassRecord:
    """The code of a class, and what shows whether that is still current."""

    code: UserCode
    fingerprint: ClassFingerprint | None = None
    """Set if the class was hashed in this process, as part of a script or notebook."""
    module_specs: dict[str, object] = field(default_factory=dict)
    """The spec of each imported module of `code`, when it was hashed. A reload replaces it."""

    def is_stale(self, user_class: type) -> bool:
        """Return whether a reload or a rebound name has outdated the code of `user_class`."""
        current_specs = _get_module_specs(self.code)
        is_reloaded = any(
            current_specs.get(name, spec) is not spec for name, spec in self.module_specs.items()
        )
        if self.fingerprint:
            return is_reloaded or self.fingerprint.is_stale
        # If the class's module was reloaded, the new source belongs to the class that replaced it.
        module = sys.modules.get(user_class.__module__)
        return is_reloaded and getattr(module, user_class.__name__, None) is user_class


class CodeStore:
    """Converts a user's class to a `UserCode` and back, and caches both directions."""

    def __init__(self) -> None:
        self.file_codes: dict[str, UserCode] = {}
        """The current code from each loaded file, by `UserCode.key`. Workers load it too."""
        self.data_file_hashes: defaultdict[type, dict[str, str]] = defaultdict(dict)
        """For each class, a hash of each data file that it has read, by path."""
        self.helper_descriptions: WeakKeyDictionary[Any, object] = WeakKeyDictionary()
        """For each numba helper, its part of a cache key when it was last seen uncompiled."""
        self._records: dict[type, _ClassRecord] = {}
        self._classes: dict[tuple[str, str], type] = {}
        self._importers: dict[tuple[str, str], SourceImporter] = {}
        """Like `_classes`, by `UserCode.version`."""
        self._local_pickle_hashes: set[int] = set()
        """The hash of each `UserCode.pickled_class` that this process has created."""
        self._hashes: dict[tuple[object, ...], dict[str, str]] = {}
        """The results of `get_value_hashes` and `get_plugin_hashes`, by their arguments."""

    def get_code(self, user_class: Any, compile_context: CompileContext = nullcontext) -> UserCode:
        """Return the current code of `user_class`, hashing it unless that is cached.

        Hashing a class in a script recompiles its numba helpers, inside `compile_context()`.
        """
        record = self._records.get(user_class)
        if record and not record.is_stale(user_class):
            return record.code
        fingerprint = None
        if is_unimportable(user_class):
            fingerprint = ClassFingerprint(user_class)
            with compile_context():
                for helper in fingerprint.helpers:
                    helper.recompile()  # numba keeps the values that globals had at compilation
            code = self._create_script_code(user_class, fingerprint)
        else:
            module_name = user_class.__module__
            sources = read_module_sources(module_name)
            code = create_module_code(user_class.kind, module_name, sources)
        self._add_record(user_class, _ClassRecord(code, fingerprint, _get_module_specs(code)))
        return code

    def add_file_class(self, user_class: Any, sources: Mapping[str, SourceFile]) -> None:
        """Record the code of `user_class`, from the `sources` that `execute_file` returned."""
        code = create_module_code(user_class.kind, user_class.__module__, sources)
        code = replace(code, data_digest=hash_texts(repr(self.get_value_hashes(user_class, code))))
        self._add_record(user_class, _ClassRecord(code))
        self.file_codes[code.key] = code

    def has_loaded(self, path: str) -> bool:
        """Return whether the file at `path` is part of any code in `file_codes`."""
        codes = self.file_codes.values()
        return any(file.path == path for code in codes for file in code.modules.values())

    def load_class(self, code: UserCode) -> Any:
        """Return the class for `code`, importing or unpickling it unless it is cached.

        Raises:
            InputError: The class could not be pickled, or another version is installed here.
        """
        if user_class := self._classes.get(code.version):
            if self._can_reuse(user_class, code):
                return user_class
        elif any(digest == code.digest for digest, _ in self._classes):
            evict_modules(code.modules)  # the same source has loaded other data
        if code.pickle_error:
            raise InputError(
                f"The class of kind {code.kind!r} cannot be sent to another process, because "
                f"pickling it fails: {code.pickle_error}. Define it in a file, and load that."
            )
        with self.use_modules(code):
            user_class = (
                pickle.loads(code.pickled_class) if code.pickled_class else _import_class(code)
            )
        is_transferred = code.pickled_class or code.module_name in code.modules
        if not is_transferred and (digest := self.get_code(user_class).digest) != code.digest:
            raise InputError(
                f"Another version of {code.module_name}, which defines the kind {code.kind!r}, is "
                f"installed here: expected the code hash {code.digest}; got {digest}."
            )
        previous = self._records.get(user_class)
        self._add_record(user_class, _ClassRecord(code, previous.fingerprint if previous else None))
        return user_class

    def use_modules(self, code: UserCode) -> AbstractContextManager[None]:
        """Return a context in which import statements get the module sources in `code`."""
        if code.version not in self._importers:
            self._importers[code.version] = SourceImporter(code.modules)
        return self._importers[code.version].activate()

    def execute_module(self, code: UserCode) -> None:
        """Execute the module of `code` for its side effects, even if it was executed before."""
        self._importers.pop(code.version, None)
        evict_modules([code.module_name])
        with self.use_modules(code):
            importlib.import_module(code.module_name)

    def get_value_hashes(self, definition: Any, code: UserCode) -> dict[str, str]:
        """Return a hash of each value in the modules of `code` that `definition` refers to.

        `definition` is a class or a function. The hashes are those of the first call with this
        `code.digest`. Values in a script are omitted, since that digest covers them.
        """
        package = code.module_name.partition(".")[0]

        def is_user_module(name: str) -> bool:
            return name in code.modules or (bool(package) and is_in_package(name, package))

        if (key := (definition, code.digest)) not in self._hashes:
            self._hashes[key] = hash_values(definition, is_user_module)
        return self._hashes[key]

    def get_plugin_hashes(self, user_class: type, *related_classes: type) -> dict[str, str]:
        """Return a hash of each source file and value that an importable `user_class` depends on.

        The files include those of its bases, and of `related_classes`. The result is empty for one
        of antlab's classes. It is that of the first call, even if the files are edited later.
        """
        if not is_plugin(user_class):
            return {}
        if (key := (user_class, *related_classes)) not in self._hashes:
            modules: dict[str, SourceFile] = {}
            for base in (base for root in key for base in root.__mro__):
                if is_plugin(base) and not is_unimportable(base) and base.__module__ not in modules:
                    modules |= read_module_sources(base.__module__)
            value_hashes = hash_values(user_class, modules.__contains__)
            self._hashes[key] = hash_sources(modules) | value_hashes
        return self._hashes[key]

    def _can_reuse(self, user_class: type, code: UserCode) -> bool:
        """Return whether `user_class`, which has had `code`, can be used without unpickling it."""
        record = self._records[user_class]
        # cloudpickle restores a pickle from this process into the notebook's own class.
        if not code.pickled_class or hash(code.pickled_class) in self._local_pickle_hashes:
            return True
        # The notebook, or the unpickling of another version, may have changed the class since.
        return record.code.digest == code.digest and not record.is_stale(user_class)

    def _add_record(self, user_class: type, record: _ClassRecord) -> None:
        self._records[user_class] = record
        self._classes[record.code.version] = user_class

    def _create_script_code(self, user_class: Any, fingerprint: ClassFingerprint) -> UserCode:
        """Return the code of a `user_class` from a script or notebook, with its pickle."""
        modules = find_user_modules(fingerprint.imported_names)
        for record in self._records.values():  # it may subclass a class from a file
            name = record.code.module_name
            if name.startswith(FILE_MODULE_PREFIX) and name in fingerprint.imported_names:
                modules |= record.code.modules
        part_hashes = fingerprint.part_hashes | hash_sources(modules)
        digest = hash_texts(repr(sorted(part_hashes.items())))
        code = UserCode(user_class.kind, digest, part_hashes, modules)
        try:
            pickled_class = pickle_class(user_class)
        except (pickle.PicklingError, TypeError) as error:
            return replace(code, pickle_error=str(error))
        self._local_pickle_hashes.add(hash(pickled_class))
        return replace(code, pickled_class=pickled_class)


def _get_module_specs(code: UserCode) -> dict[str, object]:
    """Return the spec of each module of `code` that is imported, by name."""
    return {name: sys.modules[name].__spec__ for name in code.modules if name in sys.modules}


def _import_class(code: UserCode) -> type:
    """Import the module of `code`, and return its last class whose `kind` is `code.kind`."""
    for member in reversed(vars(importlib.import_module(code.module_name)).values()):
        if isinstance(member, type) and getattr(member, "kind", "") == code.kind:
            return member
    raise InputError(f"The module {code.module_name} defines no class of kind {code.kind!r} here.")


CODE_STORE = CodeStore()
"""The store of this process."""
