"""The pool of worker processes and its work queue."""

import os
import time
from concurrent.futures import Future

import pytest

from antlab.core.errors import InputError
from antlab.core.parallel import pool as pool_module
from antlab.core.parallel.messages import WorkerError
from antlab.core.parallel.pool import WorkerPool, WorkQueue


class FakeWorker:
    """A worker without a process, whose calls the test finishes."""

    def __init__(self):
        self.calls = {}
        """The futures, by their first argument."""
        self.call_count = 0

    def submit(self, function, argument):
        self.call_count += 1
        self.calls[argument] = Future()
        return self.calls[argument]


@pytest.fixture
def closed_workers(monkeypatch):
    """Make pools use `FakeWorker`, and return a list that receives (worker, abort) on closing."""
    closed = []
    monkeypatch.setattr(pool_module, "Worker", FakeWorker)
    monkeypatch.setattr(
        pool_module,
        "close_workers",
        lambda workers, abort: closed.extend((worker, abort) for worker in workers),
    )
    return closed


def negate_or_crash(connection, value):
    return -value if value else os._exit(3)


def create_queue(items):
    return WorkQueue(negate_or_crash, items, lambda item: [item])


def list_finished(work_queue):
    return list(work_queue.iterate_finished(lambda: None, 0.01))


def test_worker_process_crash_fails_only_its_work_queue_item():
    with WorkerPool() as pool, create_queue([1, 0, 2]) as work_queue:
        work_queue.add_workers(pool.get_workers(1))
        calls = dict(list_finished(work_queue))
    assert (calls[1].result(), calls[2].result()) == (-1, -2)
    with pytest.raises(WorkerError, match="status 3"):
        calls[0].result()


def test_pool_worker_starts_no_process_for_empty_work_queue(monkeypatch):
    monkeypatch.delattr("subprocess.Popen")
    with WorkerPool() as pool, create_queue([]) as work_queue:
        work_queue.add_workers(pool.get_workers(2))
        assert list_finished(work_queue) == []


def test_work_queue_gives_worker_next_item_only_when_its_call_finishes():
    worker, work_queue = FakeWorker(), create_queue("abc")
    work_queue.add_workers([worker, worker])
    assert list(worker.calls) == ["a"]
    worker.calls["a"].set_result(None)
    assert list(worker.calls) == ["a", "b"]


def test_work_queue_does_not_wait_for_items_removed_by_take_pending():
    worker, work_queue = FakeWorker(), create_queue("abc")
    work_queue.add_workers([worker])
    assert list(work_queue.take_pending()) == ["c", "b"]
    worker.calls["a"].set_result(None)
    assert list_finished(work_queue) == [("a", worker.calls["a"])]


def test_work_queue_discards_pending_items_when_poll_callback_raises():
    worker = FakeWorker()
    with pytest.raises(ZeroDivisionError), create_queue("ab") as work_queue:
        work_queue.add_workers([worker])
        next(work_queue.iterate_finished(lambda: 1 / 0, 0.01))
    worker.calls["a"].set_result(None)
    assert list(worker.calls) == ["a"]


def test_work_queue_raises_error_from_submitting_next_item_in_waiting_thread():
    worker, work_queue = FakeWorker(), WorkQueue(negate_or_crash, [1, 0], lambda item: [1 // item])
    work_queue.add_workers([worker])
    worker.calls[1].set_result(None)
    with pytest.raises(ZeroDivisionError):
        list_finished(work_queue)


@pytest.mark.usefixtures("closed_workers")
def test_prepare_workers_returns_only_workers_whose_setup_succeeded():
    pool = WorkerPool()
    assert pool.prepare_workers(3, print, "setup") == []
    ready_worker, failed_worker, _ = pool.get_workers(3)
    ready_worker.calls["setup"].set_result(None)
    failed_worker.calls["setup"].set_exception(InputError("failed"))
    assert pool.prepare_workers(3, print, "setup") == [ready_worker]


@pytest.mark.usefixtures("closed_workers")
def test_prepare_workers_repeats_setup_only_for_new_arguments():
    pool = WorkerPool()
    for argument in ("first", "first", "second"):
        pool.prepare_workers(1, print, argument)
    assert pool.get_workers(1)[0].call_count == 2


@pytest.mark.parametrize("abort", [False, True])
def test_worker_pool_closes_workers_only_when_outermost_context_exits(closed_workers, abort):
    with WorkerPool(abort_on_close=abort) as pool:
        with pool:
            (worker,) = pool.get_workers(1)
        assert not closed_workers
    assert closed_workers == [(worker, abort)]


def test_worker_pool_reuses_workers_within_idle_timeout_and_closes_on_exception(closed_workers):
    with WorkerPool(idle_timeout_seconds=100) as pool:
        (worker,) = pool.get_workers(1)
    with pytest.raises(KeyboardInterrupt), pool:
        assert (pool.get_workers(1), closed_workers) == ([worker], [])
        raise KeyboardInterrupt
    assert closed_workers == [(worker, False)]


def test_worker_pool_closes_workers_after_idle_timeout(closed_workers):
    with WorkerPool(idle_timeout_seconds=0.01) as pool:
        pool.get_workers(1)
    deadline = time.monotonic() + 30
    while not closed_workers and time.monotonic() < deadline:
        time.sleep(0.01)
    assert (len(closed_workers), pool.has_workers) == (1, False)
