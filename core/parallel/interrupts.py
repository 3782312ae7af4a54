"""Stopping on SIGINT and SIGTERM, even while a user's code blocks or loops forever.

Python runs signal handlers only between bytecodes of the main thread, which a kernel never
returns to if it loops. So a watchdog thread learns of signals from `signal.set_wakeup_fd`.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from antlab.core.parallel.client import kill_all_workers
from antlab.core.parallel.signals import interrupt_main_thread

STOP_TIMEOUT_SECONDS = 5.0
REPEAT_TIMEOUT_SECONDS = 1.0
EXIT_TIMEOUT_SECONDS = 3.0
INTERRUPTED_STATUS = 130
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)

_wakeup_sockets: list[socket.socket] = []


def _detach_forked_child() -> None:
    """Keep a signal to a forked child from reaching its parent's watchdog."""
    if _wakeup_sockets:
        signal.set_wakeup_fd(-1)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_detach_forked_child)


class _ContextExited(Exception):
    """The `enforce_stop` context has exited, which ends the watchdog thread."""


class _Watchdog:
    """Escalates from a request to stop, through `KeyboardInterrupt`, to ending the process."""

    def __init__(self, receiver: socket.socket, get_exit_message: Callable[[], str]) -> None:
        self.is_overdue = False
        """Whether the stop timeout has passed, so that the handler raises `KeyboardInterrupt`."""
        self._receiver = receiver
        self._get_exit_message = get_exit_message

    def run(self) -> None:
        """Wait for a stop signal, then escalate until the context exits or the process ends."""
        with suppress(_ContextExited):
            first_signal = self._wait_for_signal(None)
            is_repeated = bool(self._wait_for_signal(STOP_TIMEOUT_SECONDS))
            if is_repeated:
                self._sleep(REPEAT_TIMEOUT_SECONDS)
            self.is_overdue = True
            interrupt_main_thread()
            self._wait_for_signal(EXIT_TIMEOUT_SECONDS)  # the signal that was just sent
            # One Ctrl+C never ends the process, which may be a notebook's kernel.
            if first_signal == signal.SIGINT and not is_repeated:
                self._wait_for_signal(None)
            self._sleep(EXIT_TIMEOUT_SECONDS)
            try:
                kill_all_workers()
                print(f"antlab: {self._get_exit_message()}", file=sys.stderr, flush=True)
            finally:
                os._exit(INTERRUPTED_STATUS)

    def _sleep(self, seconds: float) -> None:
        """Wait for `seconds`, discarding signals. Raise `_ContextExited` if the context exits."""
        deadline = time.monotonic() + seconds
        while self._wait_for_signal(deadline - time.monotonic()):
            pass

    def _wait_for_signal(self, timeout: float | None) -> int:
        """Return the number of the next stop signal, or 0 after `timeout` seconds."""
        deadline = None if timeout is None else time.monotonic() + timeout
        with suppress(TimeoutError):
            while deadline is None or time.monotonic() < deadline:
                self._receiver.settimeout(deadline and max(deadline - time.monotonic(), 1e-3))
                if not (data := self._receiver.recv(1)):
                    raise _ContextExited
                if data[0] in STOP_SIGNALS:
                    return data[0]
        return 0


@contextmanager
def enforce_stop(
    on_signal: Callable[[], object] | None = None,
    get_exit_message: Callable[[], str] = lambda: "Terminated, because it did not stop.",
) -> Iterator[None]:
    """Make SIGINT and SIGTERM end the context. It has no effect outside the main thread.

    A signal calls `on_signal`, or the existing handler if that is None. If the context has not
    ended after `STOP_TIMEOUT_SECONDS`, or soon after a second signal, `KeyboardInterrupt` is
    raised. If that does not end it either, SIGTERM or a second SIGINT ends the process.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def handle_signal(*_: object) -> None:
        assert on_signal
        on_signal()
        if watchdog.is_overdue:
            raise KeyboardInterrupt

    with ExitStack() as stack:
        receiver, sender = socket.socketpair()
        stack.enter_context(receiver)
        watchdog = _Watchdog(receiver, get_exit_message)
        for signal_number in STOP_SIGNALS if on_signal else ():
            stack.callback(
                signal.signal, signal_number, signal.signal(signal_number, handle_signal)
            )
        thread = threading.Thread(target=watchdog.run, name="antlab-watchdog", daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.enter_context(sender)
        stack.callback(sender.shutdown, socket.SHUT_WR)  # a forked child may hold it open
        sender.setblocking(False)
        stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(sender.fileno()))
        _wakeup_sockets.append(sender)
        stack.callback(_wakeup_sockets.remove, sender)
        yield
