"""The window's client for a worker process. Callbacks run on the GUI thread.

Each request belongs to a *channel*, a string that names its purpose. A new request on a channel
cancels the previous one, and starts after that has ended.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from antlab.app.jobs.compile_notification import CompilationStarted
from antlab.core.parallel.client import Worker, WorkerCall
from antlab.core.parallel.messages import CallCancelledError, RateLimit, WorkerCommand, WorkerError

NICENESS = 5  # workers have lower scheduling priority than the window
KILL_TIMEOUT_MS = 1500  # time allowed for jobs to stop after `cancel_all`
STREAM_STOP_TIMEOUT_MS = 10_000  # longer, because a cancelled stream first saves its work
STOP_TIMEOUT_MESSAGE = (
    f"The task did not respond to Stop within {STREAM_STOP_TIMEOUT_MS // 1000} s, so its worker "
    "process was terminated. Results that were already saved are intact."
)


def do_nothing(*_: object) -> None:
    """Accept any positional arguments and do nothing; the default callback."""


class JobProgress(NamedTuple):
    """A job's status bar label and progress: `done` of `total` work items."""

    label: str
    done: int = 0
    total: int = 0


@dataclass(eq=False)
class _JobRequest:
    """A submitted job with its arguments, callbacks and cancellation state."""

    job: Callable[..., Any]
    arguments: tuple[Any, ...]
    on_result: Callable[[Any], object]
    on_error: Callable[[BaseException], object] | None
    on_update: Callable[[Any], object]
    progress_label: str
    on_cancel: Callable[[], object] = do_nothing
    on_end: Callable[[], object] = do_nothing
    is_stream: bool = False
    progress: tuple[int, int] = 0, 0
    """The latest (done, total) that the job has reported."""
    is_cancelled: bool = False
    is_killed: bool = False


class WorkerClient(QObject):
    """A client for one worker process, which runs `job(connection, *arguments)` serially."""

    failed = Signal(object)
    """Emitted with the exception of a request that has no `on_error`."""
    changed = Signal()
    """Emitted when `progress` or `is_compiling` may have changed."""
    _callback_queued = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_compiling = False
        self._worker = Worker(NICENESS)
        self._running: dict[str, tuple[_JobRequest, WorkerCall]] = {}
        self._queued: dict[str, _JobRequest] = {}
        self._is_closed = False
        self._kill_timer = QTimer(self, singleShot=True, interval=KILL_TIMEOUT_MS)
        self._kill_timer.timeout.connect(self._kill_if_stuck)
        self._callback_queued.connect(self._invoke_callback, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        """Whether every request has ended."""
        return not self._running

    @property
    def progress(self) -> JobProgress | None:
        """The progress of the newest uncancelled request that has a label, or None."""
        requests = [*(request for request, _ in self._running.values()), *self._queued.values()]
        active = [
            JobProgress(request.progress_label, *request.progress)
            for request in requests
            if request.progress_label and not request.is_cancelled
        ]
        return active[-1] if active else None

    def is_busy(self, channel: str) -> bool:
        """Return whether a request on `channel` has not yet ended."""
        return channel in self._running

    def submit_job(
        self,
        channel: str,
        job: Callable[..., Any],
        *arguments: Any,
        on_result: Callable[[Any], object] = do_nothing,
        on_error: Callable[[BaseException], object] | None = None,
        on_cancel: Callable[[], object] = do_nothing,
        on_update: Callable[[Any], object] = do_nothing,
        progress_label: str = "",
    ) -> None:
        """Run `job(connection, *arguments)` in the worker, cancelling any request on `channel`.

        Args:
            on_result: Called with the job's return value.
            on_error: Called with the job's exception. By default, `failed` is emitted.
            on_cancel: Called if the request is cancelled. No other callback is called after it.
            on_update: Called with each message that the job sends.
            progress_label: If not empty, the job's progress is exposed as `progress` with this
                label.
        """
        request = _JobRequest(
            job, arguments, on_result, on_error, on_update, progress_label, on_cancel=on_cancel
        )
        self._enqueue_request(channel, request)

    def submit_stream(
        self,
        channel: str,
        job: Callable[..., Any],
        *arguments: Any,
        on_update: Callable[[Any], object] = do_nothing,
        on_result: Callable[[Any], object] = do_nothing,
        on_error: Callable[[BaseException], object] | None = None,
        on_end: Callable[[], object] = do_nothing,
        progress_label: str = "",
    ) -> None:
        """Run a job as `submit_job` does, but deliver its messages even after cancellation.

        A cancelled stream's updates, result and errors, other than `CallCancelledError`, still
        reach the callbacks. `on_end` is called when the job ends, before `on_result` or `on_error`.
        A stream that is cancelled while queued never starts, and calls no callback.
        """
        request = _JobRequest(
            job,
            arguments,
            on_result,
            on_error,
            on_update,
            progress_label,
            on_end=on_end,
            is_stream=True,
        )
        self._enqueue_request(channel, request)

    def send_command(self, channel: str, command: WorkerCommand | RateLimit) -> None:
        """Send `command` to the job that is running on `channel`, if there is one."""
        if channel in self._running:
            self._running[channel][1].send_command(command)

    def cancel(self, channel: str) -> None:
        """Request that the job on `channel` stop, and discard any request queued behind it.

        If a stream has not stopped after `STREAM_STOP_TIMEOUT_MS`, the worker process is killed.
        """
        self._request_stop(channel)
        if channel in self._running and self._running[channel][0].is_stream:
            self._schedule_stream_kill(self._running[channel][0])

    def _request_stop(self, channel: str) -> None:
        """Mark the requests on `channel` as cancelled, and send the stop command."""
        running = self._running[channel][0] if channel in self._running else None
        for request in filter(None, [running, self._queued.pop(channel, None)]):
            if not request.is_cancelled:
                request.is_cancelled = True
                request.on_cancel()
        self.send_command(channel, WorkerCommand.STOP)
        self.changed.emit()

    def cancel_all(self) -> None:
        """Cancel every request; kill the process if they outlast `KILL_TIMEOUT_MS`."""
        for channel in list(self._running):
            self.cancel(channel)
        self._kill_timer.start()

    def close(self, wait: bool) -> None:
        """Shut down the worker permanently. If `wait`, its job may save its work first."""
        self._is_closed = True
        self._worker.close(wait)

    def _enqueue_request(self, channel: str, request: _JobRequest) -> None:
        """Start `request`, or queue it behind the job on `channel` and cancel that job."""
        if self._is_closed:
            return
        if channel in self._running:
            self._request_stop(channel)
            self._queued[channel] = request
        else:
            self._start_request(channel, request)
        self.changed.emit()

    def _start_request(self, channel: str, request: _JobRequest) -> None:
        # Both callbacks run on a background thread; the queued signal defers to the GUI thread.
        def forward_update(message: Any) -> None:
            self._callback_queued.emit(partial(self._on_job_update, request, message))

        call = self._worker.submit(request.job, *request.arguments, on_update=forward_update)
        self._running[channel] = request, call
        call.add_done_callback(
            lambda _: self._callback_queued.emit(partial(self._on_job_ended, channel))
        )

    def _invoke_callback(self, callback: Callable[[], None]) -> None:
        if not self._is_closed:
            callback()

    def _on_job_update(self, request: _JobRequest, message: Any) -> None:
        """Handle a job's `message`: a compilation notice, a (done, total) tuple or an update."""
        self.is_compiling = isinstance(message, CompilationStarted)
        is_progress = type(message) is tuple
        if is_progress:
            request.progress = message
        self.changed.emit()
        if not (self.is_compiling or is_progress) and (
            request.is_stream or not request.is_cancelled
        ):
            request.on_update(message)

    def _on_job_ended(self, channel: str) -> None:
        """Start the next request on `channel`, then deliver the ended job's result or error."""
        request, call = self._running.pop(channel)
        self.is_compiling = False
        if queued := self._queued.pop(channel, None):
            self._start_request(channel, queued)
        self.changed.emit()
        request.on_end()
        if request.is_cancelled and not request.is_stream:
            return
        on_error = request.on_error or self.failed.emit
        if (error := call.exception()) is None:
            request.on_result(call.result())
        elif request.is_killed:
            on_error(WorkerError(STOP_TIMEOUT_MESSAGE))
        elif not isinstance(error, CallCancelledError):
            on_error(error)

    def _schedule_stream_kill(self, request: _JobRequest) -> None:
        """Kill the process if `request` outlasts the stop timeout, unless it is compiling."""

        def kill_if_running() -> None:
            if not any(request is running for running, _ in self._running.values()):
                return
            if self.is_compiling:
                self._schedule_stream_kill(request)
            else:
                request.is_killed = True
                self._worker.close(wait=False)

        QTimer.singleShot(STREAM_STOP_TIMEOUT_MS, self, kill_if_running)

    def _kill_if_stuck(self) -> None:
        """Kill the process if jobs are still running and all of them are cancelled."""
        if self._running and all(request.is_cancelled for request, _ in self._running.values()):
            self._worker.close(wait=False)  # the next request starts a new process
