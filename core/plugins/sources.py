"""Finding, classifying and hashing the source files that a user's class depends on."""

import ast
import hashlib
import importlib
import linecache
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import decode_source, resolve_name
from itertools import accumulate
from pathlib import Path
from types import FunctionType

from antlab.core.plugins.user_code import FILE_MODULE_PREFIX, SourceFile, UserCode

PACKAGE_FILENAME = "__init__.py"
SCRIPT_MODULE_NAMES = ("__main__", "__mp_main__")
LIBRARY_PACKAGES = {*sys.stdlib_module_names, "numpy", "numba"}


def hash_texts(*texts: str) -> str:
    """Return the first 16 hexadecimal digits of the SHA-256 of the concatenated `texts`."""
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]


def is_in_package(module_name: str, package: str) -> bool:
    """Return whether `module_name` is `package` or one of its submodules."""
    return f"{module_name}.".startswith(f"{package}.")


def is_unimportable(definition: type | FunctionType) -> bool:
    """Return whether `definition` is local, or belongs to a script or a module without a file.

    Another process cannot import such a class or function.
    """
    if definition.__module__ in SCRIPT_MODULE_NAMES or "<locals>" in definition.__qualname__:
        return True
    return not getattr(sys.modules.get(definition.__module__), "__file__", None)


def is_library(module_name: str | None) -> bool:
    """Return whether `module_name` is in the standard library, NumPy, numba or antlab's core.

    Their code is not hashed with a user's. A hash of antlab's code already names the cache
    directory.
    """
    name = module_name or "numpy"  # NumPy's ufuncs have no module
    return (
        name.partition(".")[0] in LIBRARY_PACKAGES
        or name == "antlab"
        or is_in_package(name, "antlab.core")
    )


def is_plugin(candidate: type) -> bool:
    """Return whether the class `candidate` is defined outside antlab and the libraries it uses."""
    return not is_library(candidate.__module__)


def is_installed(path: str) -> bool:
    """Return whether the file at `path` belongs to an installed library."""
    in_bundle = getattr(sys, "frozen", False) and Path(path).is_relative_to(sys.prefix)
    return in_bundle or bool({"site-packages", "dist-packages"} & set(Path(path).parts))


def iterate_imports(module_name: str, module: SourceFile) -> Iterator[str]:
    """Yield the absolute name of every module that an import statement in `module` may load.

    Nested statements count too, and `from a import b` yields both "a" and "a.b". Relative imports
    are resolved against `module_name`.
    """
    package = (
        module_name
        if Path(module.path).name == PACKAGE_FILENAME
        else module_name.rpartition(".")[0]
    )
    with suppress(SyntaxError, ValueError):  # reported when the module is imported
        for node in ast.walk(ast.parse(module.source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    base = resolve_name("." * node.level + (node.module or ""), package)
                    yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _read_module(name: str, search_directories: Sequence[str]) -> SourceFile | None:
    """Return the source of module `name` from `search_directories`, or None if there is none."""
    spec = PathFinder.find_spec(name.rpartition(".")[2], search_directories)
    if spec and spec.origin and spec.origin.endswith(".py"):
        with suppress(OSError, SyntaxError, UnicodeError):
            return SourceFile(spec.origin, decode_source(Path(spec.origin).read_bytes()))
    if spec and not spec.origin and spec.submodule_search_locations:  # a namespace package
        return SourceFile(
            str(Path(next(iter(spec.submodule_search_locations)), PACKAGE_FILENAME)), ""
        )
    return None


def _read_top_level_module(
    name: str, search_directories: Sequence[str], user_package: str
) -> SourceFile | None:
    """Return the source of the user's top-level module `name`, or None for a library.

    An installed library other than `user_package` takes precedence over `search_directories`, so
    that a user's file cannot shadow it.
    """
    if name in sys.stdlib_module_names or name in ("antlab", "__main__"):
        return None
    spec = PathFinder.find_spec(name)
    locations = (spec.submodule_search_locations or [str(spec.origin)]) if spec else []
    if name != user_package and any(map(is_installed, locations)):
        return None
    return _read_module(name, [*search_directories, *sys.path])


def find_user_modules(
    names: Iterable[str], search_directories: Sequence[str] = (), user_package: str = ""
) -> dict[str, SourceFile]:
    """Return the sources of the non-library modules in `names` and in their transitive imports.

    They are searched for in `search_directories`, then on `sys.path`. `user_package` counts as the
    user's code even if it is installed. The result is sorted by module name.
    """
    importlib.invalidate_caches()
    sources: dict[str, SourceFile | None] = {}
    pending_names = list(names)
    while pending_names:
        for name in accumulate(pending_names.pop().split("."), lambda a, b: f"{a}.{b}"):
            if name in sources:
                continue
            if "." not in name:
                module = _read_top_level_module(name, search_directories, user_package)
            elif (parent := sources[name.rpartition(".")[0]]) and parent.path.endswith(
                PACKAGE_FILENAME
            ):
                module = _read_module(name, [str(Path(parent.path).parent)])
            else:
                module = None
            sources[name] = module
            pending_names += iterate_imports(name, module) if module else ()
    file_module_names = [
        name for name, module in sources.items() if module and Path(module.path).is_file()
    ]
    return {
        name: module
        for name, module in sorted(sources.items())
        if module
        and any(is_in_package(file_module_name, name) for file_module_name in file_module_names)
    }


def read_module_sources(name: str) -> dict[str, SourceFile]:
    """Return the sources of the imported module `name` and of the user's modules it imports."""
    path = str(sys.modules[name].__file__)
    linecache.checkcache(path)
    module = SourceFile(path, "".join(linecache.getlines(path)))
    root = Path(path).parents[name.count(".") + path.endswith(PACKAGE_FILENAME)]
    imported = find_user_modules(iterate_imports(name, module), [str(root)], name.partition(".")[0])
    return imported | {name: module}


def hash_sources(modules: Mapping[str, SourceFile]) -> dict[str, str]:
    """Return a hash of each module's source, by its path relative to its top-level package."""

    def get_relative_path(name: str, module: SourceFile) -> str:
        depth = name.count(".") + 1 + module.path.endswith(PACKAGE_FILENAME)
        return "/".join(Path(module.path).parts[-depth:])

    return {get_relative_path(*item): hash_texts(item[1].source) for item in modules.items()}


def create_module_code(kind: str, module_name: str, sources: Mapping[str, SourceFile]) -> UserCode:
    """Return the code for a class of `kind` that the module `module_name` defines.

    `sources` has that module and the user's modules that it imports. Installed ones are hashed but
    not transferred, except for a file that the user has named.
    """
    module = sources[module_name]
    imported = {name: file for name, file in sources.items() if name != module_name}
    imported_texts = (f"\0{name}\0{file.source}" for name, file in imported.items())
    digest = hash_texts(kind, module.source, *imported_texts)
    modules = {module_name: module} | imported
    transferred = {
        name: file
        for name, file in modules.items()
        if name.startswith(FILE_MODULE_PREFIX) or not is_installed(file.path)
    }
    return UserCode(kind, digest, hash_sources(modules), transferred, module_name)
