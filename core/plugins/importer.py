"""Importing a user's modules from stored sources. No other module changes `sys.modules`.

A class executes exactly the source that was hashed, in this process and in every worker, even if
its files are edited meanwhile or do not exist on that machine.

Two loaded files may each have a module of the same name beside them, or need two versions of one
module, and a script may have imported yet another. An `import` inside a function,
`importlib.import_module` and `pickle` all look a module up in `sys.modules` by its plain name. So
private names would not do, and `SourceImporter.activate` swaps the entries while user code runs.
"""

import linecache
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType

from antlab.core.plugins.sources import PACKAGE_FILENAME
from antlab.core.plugins.user_code import SourceFile

_START_TIME = time.time()
_sys_modules_lock = threading.RLock()


def evict_modules(names: Iterable[str]) -> None:
    """Remove those of `names` that a `SourceImporter` executed from `sys.modules`."""
    for name in names:
        spec = getattr(sys.modules.get(name), "__spec__", None)
        if spec and isinstance(spec.loader_state, SourceFile):
            del sys.modules[name]


def _is_imported_from(name: str, module: SourceFile) -> bool:
    """Return whether `sys.modules[name]` is certain to have executed the source in `module`."""
    spec = getattr(sys.modules[name], "__spec__", None)
    if spec and isinstance(spec.loader_state, SourceFile):
        return spec.loader_state == module
    with suppress(OSError):
        file = Path(module.path)
        if (
            spec
            and spec.origin
            and file.samefile(spec.origin)
            and file.stat().st_mtime < _START_TIME
        ):
            return decode_source(file.read_bytes()) == module.source
    return False


class SourceImporter(MetaPathFinder, Loader):
    """An import hook that loads a user's modules from their stored sources.

    Modules that are already imported are reused, unless any of them comes from another file or an
    older source. In that case it executes private copies, and the imported ones stay unchanged.
    """

    def __init__(self, modules: Mapping[str, SourceFile]) -> None:
        self._modules = modules
        imported_names = [name for name in modules if name in sys.modules]
        can_reuse = all(_is_imported_from(name, modules[name]) for name in imported_names)
        self._imported = {name: sys.modules[name] for name in imported_names if can_reuse}

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Provide a context in which importing one of the modules gets its stored source."""
        with _sys_modules_lock:
            displaced_modules = {
                name: sys.modules.pop(name) for name in self._modules if name in sys.modules
            }
            sys.modules.update(self._imported)
            sys.meta_path.insert(0, self)
            try:
                yield
            finally:
                sys.meta_path.remove(self)
                self._imported = {n: sys.modules[n] for n in self._modules if n in sys.modules}
                sys.modules.update(displaced_modules)

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        """Return a spec for `name` if it is one of the stored modules, else None."""
        if not (module := self._modules.get(name)):
            return None
        spec = ModuleSpec(name, self, origin=module.path, loader_state=module)
        spec.has_location = True
        if Path(module.path).name == PACKAGE_FILENAME:
            spec.submodule_search_locations = [str(Path(module.path).parent)]
        return spec

    def exec_module(self, module: ModuleType) -> None:
        """Execute the stored source in `module`, and add it to `linecache` for tracebacks."""
        path, source = self._modules[module.__name__]
        linecache.cache[path] = (len(source), None, source.splitlines(keepends=True), path)
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
