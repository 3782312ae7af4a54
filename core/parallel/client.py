"""The parent's side of a worker process, which executes functions for it.

A worker is a fresh interpreter, so a script that starts one needs no `__main__` guard. If it
crashes, only its pending calls fail, and the next call starts a new process. It exits when its
parent does.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from typing import Any

from antlab.core.parallel import WORKER_FLAG
from antlab.core.parallel.messages import (
    ABORT,
    GRACE_PERIOD_SECONDS,
    WORKER_EXIT_TIMEOUT_SECONDS,
    RateLimit,
    WorkerCommand,
    WorkerError,
    read_messages,
)
from antlab.core.parallel.signals import kill_process_group

_processes: weakref.WeakSet[_WorkerProcess] = weakref.WeakSet()


class WorkerCall(Future[Any]):
    """The future of a function that a worker executes, with a channel for commands to it."""

    def __init__(
        self,
        send_command: Callable[[WorkerCommand | RateLimit], None],
        on_update: Callable[[Any], object] | None,
    ) -> None:
        super().__init__()
        self.send_command = send_command
        """The function that sends a command, such as `WorkerCommand.STOP`, to this call."""
        self.on_update = on_update


class Worker:
    """A worker process that is started on the first call, and restarted if it has exited.

    `niceness` lowers its scheduling priority relative to this process.
    """

    def __init__(self, niceness: int = 0) -> None:
        self._niceness = niceness
        self._process: _WorkerProcess | None = None

    def submit(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        on_update: Callable[[Any], object] | None = None,
    ) -> WorkerCall:
        """Queue `function(connection, *arguments)` in the worker, and return its future.

        Calls are executed in order. `on_update` receives each value that the function sends through
        its `Connection`. It and the future's callbacks are called on a background thread.
        """
        if self._process is None or self._process.has_exited:
            self._process = _WorkerProcess(self._niceness)
        return self._process.submit(pickle.dumps((function, arguments)), on_update)

    def close(self, wait: bool = True) -> None:
        """Stop the running call and end the process. Without `wait`, kill it immediately."""
        if wait:
            close_workers([self])
        elif process := self._detach_process():
            process.close_input(abort=False)
            process.join(timeout=0)

    def _detach_process(self) -> _WorkerProcess | None:
        """Remove and return the current process, so that the next call starts a new one."""
        process, self._process = self._process, None
        return process


def close_workers(workers: Iterable[Worker], abort: bool = False) -> None:
    """Shut down `workers` concurrently, and kill those that are still running after a timeout.

    A running call is asked to stop and may save its work. With `abort`, it is interrupted at once.
    """
    processes = [process for worker in workers if (process := worker._detach_process())]
    deadline = (
        time.monotonic() + WORKER_EXIT_TIMEOUT_SECONDS + (0 if abort else GRACE_PERIOD_SECONDS)
    )
    try:
        for process in processes:
            process.close_input(abort)
        for process in processes:
            process.join(deadline - time.monotonic())
    finally:
        for process in processes:
            process.kill()


def kill_all_workers() -> None:
    """Kill every worker that this process has started."""
    for process in list(_processes):
        process.kill()


def _start_process(niceness: int) -> subprocess.Popen[bytes]:
    """Start a worker with piped stdin and stdout, and lower its priority by `niceness`.

    It gets a separate process group, so that Ctrl+C reaches only the parent, which then shuts it
    down.
    """
    python_arguments = [
        "-P",
        "-c",
        "from antlab.core.parallel.server import serve_calls; serve_calls()",
    ]
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
        flags |= subprocess.BELOW_NORMAL_PRIORITY_CLASS if niceness else 0
    process = subprocess.Popen(
        [sys.executable, *([WORKER_FLAG] if getattr(sys, "frozen", False) else python_arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={
            "OPENBLAS_NUM_THREADS": "1",
            **os.environ,
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        },
        creationflags=flags,
        process_group=0 if os.name == "posix" else None,
    )
    if os.name == "posix":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + niceness)
    return process


class _WorkerProcess:
    """One operating-system process, with its pending calls and a thread for each pipe."""

    def __init__(self, niceness: int) -> None:
        self._process = _start_process(niceness)
        self.has_exited = False
        self._calls: dict[int, WorkerCall] = {}
        self._call_ids = count()
        self._lock = threading.Lock()
        self._outbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._threads = [
            threading.Thread(target=loop, name="antlab-worker", daemon=True)
            for loop in (self._write_messages, self._dispatch_replies)
        ]
        _processes.add(self)
        for thread in self._threads:
            thread.start()

    def submit(self, payload: bytes, on_update: Callable[[Any], object] | None) -> WorkerCall:
        """Queue `payload`, a pickled (function, arguments) pair, and return its future."""
        call_id = next(self._call_ids)
        call = WorkerCall(lambda command: self._outbox.put((call_id, command)), on_update)
        pickled_codes = _pickle_file_codes()
        with self._lock:
            self._calls[call_id] = call
            self._outbox.put((call_id, (pickled_codes, payload)))
            if self.has_exited:
                call.set_exception(WorkerError("The worker process has ended."))
        return call

    def close_input(self, abort: bool) -> None:
        """Close the worker's input after the queued messages. With `abort`, send `ABORT` first."""
        if abort:
            self._outbox.put((-1, ABORT))
        self._outbox.put(None)

    def kill(self) -> None:
        """Kill the process and its process group, unless it has exited."""
        if self._process.poll() is None:
            kill_process_group(self._process.pid)

    def join(self, timeout: float) -> None:
        """Wait for the process to exit, and kill it after `timeout` seconds."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(max(timeout, 0))
        self.kill()
        for thread in self._threads:
            thread.join()

    def _write_messages(self) -> None:
        """Pickle queued messages to the worker's stdin, until None is queued."""
        assert self._process.stdin
        with suppress(OSError), self._process.stdin as pipe:
            for message in iter(self._outbox.get, None):
                pickle.dump(message, pipe)
                pipe.flush()

    def _dispatch_replies(self) -> None:
        """Pass the worker's messages to their calls until it exits, then fail the pending calls."""
        assert self._process.stdout
        with self._process.stdout as pipe:
            for call_id, kind, value in read_messages(pipe):
                call = self._calls[call_id] if kind == "update" else self._calls.pop(call_id)
                if kind == "result":
                    call.set_result(value)
                elif kind == "error":
                    call.set_exception(value)
                elif call.on_update:
                    call.on_update(value)
        status = self._process.wait()
        self._outbox.put(None)
        with self._lock:
            self.has_exited = True
            calls = list(self._calls.values())
            self._calls = {}
        for call in calls:
            call.set_exception(WorkerError(f"The worker process ended with status {status}."))


def _pickle_file_codes() -> bytes:
    """Return the pickled code of the users' files that this process has loaded, or b"" if none."""
    from antlab.core.plugins.store import CODE_STORE  # not at start-up: it imports numba

    codes = list(CODE_STORE.file_codes.values())
    return pickle.dumps(codes) if codes else b""
