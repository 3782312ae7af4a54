"""The lock file that gives a run file or a study a single writer."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from antlab.core.errors import InputError, SaveError


@contextmanager
def hold_write_lock(path: Path) -> Iterator[None]:
    """Hold the lock file `path` + ".lock" for the `with` block, to exclude other writers.

    Raise `InputError` at once if it is already held. Killing the process releases the lock.
    """
    lock = FileLock(f"{path.resolve()}.lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
        lock_stat = Path(lock.lock_file).stat()
    except Timeout:
        raise InputError(f"{path} is being written by another process.") from None
    except OSError as error:
        raise SaveError(f"{path} cannot be written: {error.strerror}.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            # If the directory was renamed, this path may be another writer's lock file.
            if os.path.samestat(lock_stat, Path(lock.lock_file).stat()):
                Path(lock.lock_file).unlink()
        lock.release()
