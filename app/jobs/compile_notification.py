"""The message that notifies the window that a job is compiling kernels."""

from contextlib import AbstractContextManager

from antlab.core.jit.compile import notify_on_first_compile
from antlab.core.parallel.messages import Connection


class CompilationStarted:
    """An update sent when compilation starts. The job's next update, or its end, clears it."""


def notify_on_compile(connection: Connection | None) -> AbstractContextManager[None]:
    """Return a context manager that sends `CompilationStarted` on a kernel cache miss.

    Nothing is sent if `connection` is None.
    """
    return notify_on_first_compile(
        lambda: connection.send_update(CompilationStarted()) if connection else None
    )
