"""Executing a Python file that the user names, with the modules that lie beside it."""

import importlib
import traceback
from collections.abc import Collection
from pathlib import Path
from types import ModuleType

from antlab.core.errors import InputError
from antlab.core.plugins.importer import SourceImporter, evict_modules
from antlab.core.plugins.sources import find_user_modules, hash_texts, iterate_imports
from antlab.core.plugins.store import CODE_STORE
from antlab.core.plugins.user_code import FILE_MODULE_PREFIX, SourceFile


def execute_file(file: SourceFile) -> tuple[ModuleType, dict[str, SourceFile]]:
    """Execute `file` as a new module. Return it, and its and its imports' sources by module name.

    If the file was loaded before, the user's modules that it imports are executed again too, so
    that they read their data again.

    Raises:
        InputError: The file raised an exception. The message has the line in the user's files.
    """
    imported = _find_imported_modules(file)
    module_name = FILE_MODULE_PREFIX + hash_texts(file.path, file.source, repr(imported))
    evict_modules([module_name, *(imported if CODE_STORE.has_loaded(file.path) else ())])
    try:
        with SourceImporter(imported | {module_name: file}).activate():
            module = importlib.import_module(module_name)
    except Exception as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        imported_paths = [imported_file.path for imported_file in imported.values()]
        location = _format_error_location(error, file.path, imported_paths)
        raise InputError(f"{location}{type(error).__name__}: {reason}") from None
    # The file may have extended `sys.path`, which makes more modules resolvable.
    imported = _find_imported_modules(file) | imported
    return module, {module_name: file} | dict(sorted(imported.items()))


def find_subclasses[Base](module: ModuleType, base: type[Base]) -> list[type[Base]]:
    """Return the subclasses of `base` that `module` defines, and does not merely import."""
    return [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, base)
        and value.__module__ == module.__name__
    ]


def _find_imported_modules(file: SourceFile) -> dict[str, SourceFile]:
    """Return the user's modules that `file` imports, from its directory or from `sys.path`."""
    return find_user_modules(iterate_imports("", file), [str(Path(file.path).parent)])


def _format_error_location(error: Exception, path: str, imported_paths: Collection[str]) -> str:
    """Return a message prefix with the innermost line of `error` in the user's files, or ""."""
    frames = traceback.extract_tb(error.__traceback__)
    locations = [(frame.filename, frame.lineno) for frame in frames]
    if isinstance(error, SyntaxError):
        locations.append((str(error.filename), error.lineno))
    for filename, line in reversed(locations):
        if filename == path:
            return f"line {line}: "
        if filename in imported_paths:
            return f"{Path(filename).name}, line {line}: "
    return ""
