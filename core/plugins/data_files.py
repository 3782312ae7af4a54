"""Tracking the files that a user's code reads, so that a run can report a change to them."""

import hashlib
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from antlab.core.plugins.sources import is_installed
from antlab.core.plugins.user_code import UserCode

CODE_SUFFIXES = (".py", ".pyc", ".nbi", ".nbc")
SYSTEM_DIRECTORIES = ("/proc", "/sys", "/dev", "/etc", "/usr/share")

_opened_paths: ContextVar[set[str] | None] = ContextVar("opened_paths", default=None)


@cache
def _install_audit_hook() -> None:
    """Install, once, an audit hook that adds files opened for reading to `_opened_paths`."""

    def record_open(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (paths := _opened_paths.get()) is not None:
            path, _, flags = arguments
            if not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_RDWR):
                paths.add(os.fsdecode(path))

    sys.addaudithook(record_open)


@lru_cache(4096)
def _hash_contents(path: Path, modified_ns: int, size: int) -> str:
    """Return a hash of the file at `path`. `modified_ns` and `size` are only cache keys."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _hash_file(path: Path) -> str:
    """Return a hash of the contents of `path`, or "" if it is not a readable regular file."""
    with suppress(OSError, ValueError):
        if path.is_file():
            status = path.stat()
            return _hash_contents(path, status.st_mtime_ns, status.st_size)
    return ""


def _get_base_directory(code: UserCode) -> Path:
    """Return the directory of the module that defines `code`, or else the working directory.

    Data files are named relative to it, so that their names stay valid when a project moves.
    """
    module = code.modules.get(code.module_name)
    return Path(module.path).parent if module else Path.cwd()


def _is_data_file(path: Path) -> bool:
    """Return whether `path` is neither code, a system file, nor part of an installed library."""
    is_system = any(map(path.is_relative_to, SYSTEM_DIRECTORIES))
    return not (is_system or is_installed(str(path)) or path.suffix in CODE_SUFFIXES)


@contextmanager
def track_data_files(code: UserCode, file_hashes: dict[str, str]) -> Iterator[None]:
    """Add to `file_hashes` each data file that this thread opens for reading in the context."""
    _install_audit_hook()
    names: set[str] = set()
    with _opened_paths.set(names):
        yield
    for path in filter(_is_data_file, (Path(name).resolve() for name in sorted(names))):
        base = _get_base_directory(code)
        name = (path.relative_to(base) if path.is_relative_to(base) else path).as_posix()
        if name not in file_hashes and (digest := _hash_file(path)):
            file_hashes[name] = digest


def list_changed_files(code: UserCode | None, file_hashes: Mapping[str, str]) -> list[str]:
    """Return the names in `file_hashes` whose files are missing or have other contents."""
    if not code or not file_hashes:
        return []
    base = _get_base_directory(code)
    return [name for name, digest in file_hashes.items() if _hash_file(base / name) != digest]
