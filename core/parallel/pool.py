"""A pool of worker processes, and a queue that distributes work items among its workers.

Example:
    with pool, WorkQueue(function, items, get_arguments) as work_queue:
        work_queue.add_workers(pool.get_workers(worker_count))
        for item, call in work_queue.iterate_finished(poll, poll_seconds):
            ...
"""

import atexit
import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, Self

from antlab.core.parallel.client import Worker, WorkerCall, close_workers


class WorkerPool:
    """Workers whose processes start on their first call. Use it as a context manager.

    Several threads may be in its context at once. The last one to exit closes the workers.

    Args:
        idle_timeout_seconds: If positive, workers stay open for this long after the last exit, for
            reuse. An exception still closes them at once, since one may be hung.
        abort_on_close: Whether closing interrupts running calls at once, instead of letting them
            save their work.
    """

    def __init__(self, idle_timeout_seconds: float = 0.0, abort_on_close: bool = False) -> None:
        self._idle_timeout_seconds = idle_timeout_seconds
        self._abort_on_close = abort_on_close
        self._reset_state()
        if idle_timeout_seconds:
            atexit.register(self.close)
            if hasattr(os, "register_at_fork"):  # a forked child lacks the workers' I/O threads
                os.register_at_fork(after_in_child=self._reset_state)

    def _reset_state(self) -> None:
        self._lock = threading.RLock()
        self._workers: list[Worker] = []
        self._setup_calls: dict[Worker, tuple[object, WorkerCall]] = {}
        """For each worker, the function and arguments of its latest setup call, and that call."""
        self._open_context_count = 0
        self._idle_timer: threading.Timer | None = None

    @property
    def has_workers(self) -> bool:
        """Whether any worker has been created and not closed."""
        return bool(self._workers)

    def __enter__(self) -> Self:
        with self._lock:
            self._open_context_count += 1
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        should_close = error_type or not self._idle_timeout_seconds
        with self._lock:
            self._open_context_count -= 1
            if self._idle_timer:
                self._idle_timer.cancel()
            if self._workers and not should_close:
                self._idle_timer = threading.Timer(self._idle_timeout_seconds, self.close)
                self._idle_timer.daemon = True
                self._idle_timer.start()
        if should_close:
            self.close()

    def get_workers(self, worker_count: int) -> list[Worker]:
        """Return the first `worker_count` workers, creating any that are missing."""
        with self._lock:
            self._workers += [Worker() for _ in range(worker_count - len(self._workers))]
            return self._workers[:worker_count]

    def prepare_workers(
        self, worker_count: int, setup: Callable[..., object], *arguments: object
    ) -> list[Worker]:
        """Have `worker_count` workers call `setup`, and return those in which it has succeeded.

        This does not block, so call it again to get workers that are ready later. A worker whose
        latest setup call had the same `setup` and `arguments` does not repeat it.
        """
        key = setup, arguments
        ready_workers = []
        with self._lock:
            for worker in self.get_workers(worker_count):
                if worker not in self._setup_calls or self._setup_calls[worker][0] != key:
                    self._setup_calls[worker] = key, worker.submit(setup, *arguments)
                _, call = self._setup_calls[worker]
                if call.done() and not call.exception():
                    ready_workers.append(worker)
        return ready_workers

    def close(self) -> None:
        """End the workers' processes, unless a thread is in the context. The pool stays usable."""
        with self._lock:
            if self._open_context_count:
                return
            workers, self._workers, self._setup_calls = self._workers, [], {}
        close_workers(workers, self._abort_on_close)


class WorkQueue[Item]:
    """Runs `function(connection, *get_arguments(item))` for each of `items`, in workers.

    A worker gets its next item as soon as it finishes one, from a background thread, even if that
    call failed or crashed. Exiting the context discards the items that have not been started.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        items: Iterable[Item],
        get_arguments: Callable[[Item], Iterable[object]],
    ) -> None:
        self._function = function
        self._get_arguments = get_arguments
        self._pending_items = deque(items)
        self._remaining_count = len(self._pending_items)
        """The number of items that neither `take_pending` nor `iterate_finished` has yielded."""
        self._workers: set[Worker] = set()
        self._outcomes: queue.SimpleQueue[tuple[Item, WorkerCall] | Exception] = queue.SimpleQueue()
        """Each finished item with its call, or an error that prevented submitting an item."""
        self._submit_lock = threading.RLock()
        """Prevents a submission after the context's exit, which would restart a closed worker."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._submit_lock:
            self._pending_items.clear()

    def add_workers(self, workers: Iterable[Worker]) -> None:
        """Start giving items, from the first, to those of `workers` that were not added before."""
        for worker in workers:
            if worker not in self._workers:
                self._workers.add(worker)
                self._submit_next_item(worker)

    def take_pending(self) -> Iterator[Item]:
        """Remove and yield items that no worker has started, from the last, to run them locally."""
        with suppress(IndexError):
            while True:
                item = self._pending_items.pop()
                self._remaining_count -= 1
                yield item

    def iterate_finished(
        self, poll: Callable[[], object], poll_seconds: float
    ) -> Iterator[tuple[Item, WorkerCall]]:
        """Yield each remaining item with its finished call, in order of completion.

        If items are pending, a worker must have been added. For `poll`, see `wait_for_item`.
        """
        while self._remaining_count:
            outcome = wait_for_item(self._outcomes, poll, poll_seconds)
            if isinstance(outcome, Exception):
                raise outcome
            self._remaining_count -= 1
            yield outcome

    def _submit_next_item(self, worker: Worker) -> None:
        """Submit the first pending item to `worker`, and repeat this when its call finishes."""
        with self._submit_lock:
            try:
                item = self._pending_items.popleft()
            except IndexError:
                return
            try:
                call = worker.submit(self._function, *self._get_arguments(item))
            except Exception as error:  # a future's callback cannot raise to the waiting thread
                self._outcomes.put(error)
                return

        def on_done(finished_call: Any) -> None:
            self._outcomes.put((item, finished_call))
            self._submit_next_item(worker)

        call.add_done_callback(on_done)


def wait_for_item[Item](
    items: queue.SimpleQueue[Item], poll: Callable[[], object], poll_seconds: float
) -> Item:
    """Return the next of `items`. Call `poll`, which may raise, first and every `poll_seconds`."""
    while True:
        poll()
        with suppress(queue.Empty):
            return items.get(timeout=poll_seconds)
