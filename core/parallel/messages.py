"""The messages between a worker process and its parent, and the timeouts of its shutdown.

Each message is a pickled tuple:

- To the worker: `(call_id, (pickled_codes, payload))`, `(call_id, command)` or `(-1, ABORT)`.
- To the parent: `(call_id, kind, value)`, where `kind` is "update", "result" or "error".
"""

import pickle
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import IO, Any

ABORT = "abort"
"""Sent as the parent's last message: interrupt the running call, whose result is not needed."""
GRACE_PERIOD_SECONDS = 5.0
"""How long a call may take to save its work once the parent has closed the pipe."""
WORKER_EXIT_TIMEOUT_SECONDS = 2.0
"""How long a worker may then take to exit, after its call was interrupted."""


class WorkerCommand(Enum):
    """A command to a running call. `STOP` applies to any call, and the others to evolution."""

    STOP = auto()
    PAUSE = auto()
    STEP = auto()
    RESUME = auto()


@dataclass(frozen=True)
class RateLimit:
    """A command that limits the speed of a running evolution."""

    generations_per_second: float


class WorkerError(RuntimeError):
    """A worker crashed, or a call raised an unexpected exception."""


class CallCancelledError(Exception):
    """A call ended without a result because it received `WorkerCommand.STOP`."""


class Connection:
    """A running call's channel to the parent: it receives commands and sends updates."""

    def __init__(self, call_id: int, send_message: Callable[[Any], None]) -> None:
        self._call_id = call_id
        self._send_message = send_message
        self.commands: queue.SimpleQueue[WorkerCommand | RateLimit] = queue.SimpleQueue()
        self.stop_event = threading.Event()
        """Set once the call has received `WorkerCommand.STOP`."""
        self._next_progress_time = 0.0

    def send_update(self, update: object) -> None:
        """Send `update` to the call's `on_update` callback in the parent."""
        self._send_message((self._call_id, "update", update))

    def report_progress(self, done: int, total: int) -> None:
        """Send the update `(done, total)`, at most every 0.1 seconds.

        Raises:
            CallCancelledError: The call has been asked to stop.
        """
        if self.stop_event.is_set():
            raise CallCancelledError
        if time.monotonic() >= self._next_progress_time:
            self._next_progress_time = time.monotonic() + 0.1
            self.send_update((done, total))


def read_messages(pipe: IO[bytes]) -> Iterator[Any]:
    """Yield each unpickled message from the trusted `pipe`, until it is closed or corrupt."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)
