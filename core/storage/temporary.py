"""Temporary files for runs without an output path. Each exists while a `Run` refers to it."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path

_live_files: weakref.WeakValueDictionary[Path, TemporaryRunFile] = weakref.WeakValueDictionary()


def _remove_directory(directory: Path, owner_pid: int) -> None:
    """Delete `directory` and its contents, if this is the process `owner_pid`."""
    if os.getpid() == owner_pid:  # a forked process has only a copy of its parent's object
        shutil.rmtree(directory, ignore_errors=True)


class TemporaryRunFile:
    """A run file's path in a new directory, which is deleted when this object is collected."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="antlab-"), "run.antlab").resolve()
        self.finalizer = weakref.finalize(self, _remove_directory, self.path.parent, os.getpid())
        _live_files[self.path] = self

    def make_permanent(self) -> None:
        """Cancel the deletion, for a file whose path has been shown to the user."""
        self.finalizer.detach()
        del _live_files[self.path]


def find_temporary_file(path: Path) -> TemporaryRunFile | None:
    """Return the `TemporaryRunFile` that owns `path`, or None if the path is not temporary."""
    return _live_files.get(path)
