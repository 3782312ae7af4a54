"""Reservation of standard output for a command's result, whatever users' code prints."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from contextvars import ContextVar
from typing import TextIO

_result_stream: ContextVar[TextIO] = ContextVar("result_stream")


@contextmanager
def reserve_stdout(until_exit: bool) -> Iterator[None]:
    """Redirect standard output to standard error, except for `print_output`, in this context.

    With `until_exit`, file descriptor 1 stays redirected afterwards, because C libraries flush
    their buffers, and environments are closed, only when the process exits.
    """
    stream: TextIO = sys.stdout
    with ExitStack() as stack:
        if stream and sys.stderr and stream is sys.__stdout__:
            stream.flush()
            duplicate = os.fdopen(os.dup(1), "w", encoding="utf-8", errors=stream.errors)
            stream = stack.enter_context(duplicate)
            os.dup2(2, 1)
            if not until_exit:
                stack.callback(os.dup2, duplicate.fileno(), 1)
        with _result_stream.set(stream), redirect_stdout(sys.stderr):
            yield


def print_output(text: object) -> None:
    """Print `text` as part of the command's result."""
    print(text, file=_result_stream.get(), flush=True)
