"""Sending signals to a thread or to a process group, on POSIX and on Windows."""

import os
import signal
import sys
import threading
from contextlib import suppress


def interrupt_main_thread() -> None:
    """Send SIGINT to the main thread, so that it also returns from a blocking system call."""
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def kill_process_group(pid: int) -> None:
    """Kill the worker `pid` and, on POSIX, the processes that its task has started."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)
