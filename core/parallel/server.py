"""The worker process's side, which executes the parent's calls in order."""

import atexit
import gc
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import Any

from antlab.core.errors import InputError, SaveError, capture_warnings
from antlab.core.parallel.messages import (
    ABORT,
    GRACE_PERIOD_SECONDS,
    WORKER_EXIT_TIMEOUT_SECONDS,
    CallCancelledError,
    Connection,
    RateLimit,
    WorkerCommand,
    WorkerError,
    read_messages,
)
from antlab.core.parallel.signals import interrupt_main_thread, kill_process_group


def serve_calls() -> None:
    """Execute the parent's calls until it closes the pipe, then exit through the exit handlers."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    atexit.register(gc.freeze)  # runs last, and skips the final collection of numba's objects
    inbox = os.fdopen(os.dup(0), "rb")
    outbox = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a user's task prints must stay out of the pipe
    # On Windows, loading NumPy waits for as long as any thread is reading standard input's pipe.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    connections: dict[int, Connection] = {}
    send_lock = threading.Lock()

    def send_message(message: Any) -> None:
        data = pickle.dumps(message)
        with send_lock, suppress(OSError):
            outbox.write(data)
            outbox.flush()

    def deliver_command(connection: Connection, command: WorkerCommand | RateLimit) -> None:
        if command is WorkerCommand.STOP:
            connection.stop_event.set()
        connection.commands.put(command)

    def receive_messages() -> None:
        """Queue calls and deliver commands until the pipe closes, then force an exit."""
        is_aborted = False
        for call_id, content in read_messages(inbox):
            if content == ABORT:
                is_aborted = True
            elif not isinstance(content, WorkerCommand | RateLimit):
                connections[call_id] = Connection(call_id, send_message)
                calls.put((call_id, *content))
            elif connection := connections.get(call_id):
                deliver_command(connection, content)
        for connection in list(connections.values()):
            deliver_command(connection, WorkerCommand.STOP)
        calls.put(None)
        time.sleep(0 if is_aborted else GRACE_PERIOD_SECONDS)
        if connections:
            # An interrupt inside a library, such as the compiler, may print a traceback.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            interrupt_main_thread()
        time.sleep(WORKER_EXIT_TIMEOUT_SECONDS)
        kill_process_group(os.getpid())
        os._exit(1)

    threading.Thread(target=receive_messages, daemon=True).start()
    with suppress(KeyboardInterrupt):
        for call_id, pickled_codes, payload in iter(calls.get, None):
            reply = _execute_call(connections[call_id], pickled_codes, payload)
            del connections[call_id]
            send_message((call_id, *reply))
    sys.exit(0)


def _execute_call(connection: Connection, pickled_codes: bytes, payload: bytes) -> tuple[str, Any]:
    """Load `pickled_codes`, and call the pickled function and arguments in `payload`.

    Return ("result", value) or ("error", exception). An unexpected exception becomes `WorkerError`.
    """
    try:
        if connection.stop_event.is_set():
            raise CallCancelledError
        if pickled_codes:
            from antlab.core.tasks.custom.loading import register_task_codes

            register_task_codes(pickle.loads(pickled_codes))
        function, arguments = pickle.loads(payload)
        with capture_warnings(lambda _: None):  # the parent has already shown these warnings
            return "result", function(connection, *arguments)
    except (InputError, SaveError, CallCancelledError) as error:
        return "error", error
    except Exception as error:
        traceback.print_exc()
        return "error", WorkerError(f"{type(error).__name__}: {error}")
