"""The lock that excludes a second writer."""

from pathlib import Path

import pytest

import antlab
from antlab.core.storage.write_lock import hold_write_lock
from tests.helpers import posix_only, run_python

NO_FLOCK_SCRIPT = """
import errno, fcntl, os, sys
from pathlib import Path

def flock(*_):
    raise OSError(errno.ENOSYS, "Function not implemented")

fcntl.flock = flock
import antlab
from antlab.core.storage.write_lock import hold_write_lock

with hold_write_lock(Path("run.antlab")):
    try:
        with hold_write_lock(Path("run.antlab")):
            print("two writers")
    except antlab.InputError as error:
        print(error, flush=True)
    if sys.argv[1] == "crash":
        os._exit(0)
"""


@posix_only
def test_writer_lock_without_flock_is_exclusive_and_recovers_from_crash():
    for exit_mode in ("crash", "finish"):
        assert "being written by another process" in run_python(NO_FLOCK_SCRIPT, exit_mode)
    assert not Path("run.antlab.lock").exists()


def test_writer_lock_is_exclusive_and_released_on_exit():
    for _ in range(2):
        with (
            hold_write_lock(Path("a.antlab")),
            pytest.raises(antlab.InputError),
            hold_write_lock(Path("a.antlab")),
        ):
            pass
