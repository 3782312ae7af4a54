"""A work-stealing thread pool that runs numbered work items without returning to Python.

A generation takes about a millisecond, and waking a Python thread a twentieth of that. So worker
threads spin inside a kernel for a short time before they sleep. Each thread starts on its own range
of items, which keeps genomes in one core's cache, and then steals from the others.

The queue is an int64 array with a row for each thread:

    column   0           1     2        3 .. 7    8           9 .. 15
             REMAINING   END   KERNEL   padding   COMPLETED   padding

The unclaimed items of a thread are `range(END - REMAINING, END)`. KERNEL is the address of its
bound kernel, and COMPLETED counts the items that it has run since the pool was created.
"""

import math
import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numba import types

from antlab.core.errors import InputError
from antlab.core.jit.arrays import Ints, scratch
from antlab.core.jit.cgroups import CGROUP_MEMBERSHIP, CGROUP_ROOT, read_cpu_quota
from antlab.core.jit.compile import inline, kernel, to_int64
from antlab.core.jit.intrinsics import LLVM_WORD, llvm_intrinsic
from antlab.core.jit.structs import BoundKernel, KernelSignature, emit_call

ITEM_SIGNATURE = KernelSignature(types.none, types.int64)
"""`function(state, item)` runs the work item with the index `item`."""

MAX_THREADS = 256
MAX_SPIN_COUNT = 500_000  # polls before a worker thread sleeps: a few tenths of a millisecond
SLICE_SECONDS = 0.05  # how often the calling thread returns to Python to handle signals
# The columns of the queue. COMPLETED has its own cache line.
REMAINING, END, KERNEL, COMPLETED, COLUMN_COUNT = 0, 1, 2, 8, 16


def count_available_cpus() -> int:
    """Return the number of CPUs for this process, capped by the cgroup quota rounded up."""
    quota = read_cpu_quota(CGROUP_ROOT, CGROUP_MEMBERSHIP)
    return math.ceil(min(os.process_cpu_count() or 1, quota))


def _emit_cell_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Emit a pointer to `queue[thread_index, column]`, given as the first three `values`."""
    queue = context.make_array(signature.args[0])(context, builder, values[0])
    index = builder.add(builder.mul(values[1], LLVM_WORD(COLUMN_COUNT)), values[2])
    return builder.gep(queue.data, [index])


@llvm_intrinsic
def _load_atomic(typing_context: Any, queue: Any, thread_index: Any, column: Any) -> Any:
    """Return `queue[thread_index, column]`, loaded with acquire ordering."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(
            _emit_cell_pointer(context, builder, signature, values), "acquire", 8
        )

    return types.int64(queue, types.int64, types.int64), emit


@llvm_intrinsic
def _compare_and_swap(
    typing_context: Any, queue: Any, thread_index: Any, column: Any, expected: Any, new: Any
) -> Any:
    """Atomically set a cell of `queue` to `new` if it is `expected`, and return whether it was."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        cell = _emit_cell_pointer(context, builder, signature, values)
        return builder.extract_value(builder.cmpxchg(cell, values[3], values[4], "seq_cst"), 1)

    return types.boolean(queue, *[types.int64] * 4), emit


@llvm_intrinsic
def _run_item(typing_context: Any, kernel_address: Any, item: Any) -> Any:
    """Call the bound kernel at `kernel_address` with `item`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bound = builder.inttoptr(values[0], LLVM_WORD.as_pointer())
        return emit_call(context, builder, ITEM_SIGNATURE.numba_type, bound, [values[1]])

    return types.none(types.int64, types.int64), emit


@inline
def _add_completed(queue: Ints, thread_index: int, item_count: int) -> None:
    """Add `item_count` to the COMPLETED counter, which only its own thread may write."""
    completed = queue[thread_index, COMPLETED]
    _compare_and_swap(queue, thread_index, COMPLETED, completed, completed + item_count)


@kernel
def _run_items(queue: Ints, thread_index: int, max_count: int) -> int:
    """Run up to `max_count` items, this thread's first, and return how many were run."""
    run_count = 0
    for offset in range(len(queue)):
        owner = (thread_index + offset) % len(queue)
        while run_count < max_count:
            remaining = _load_atomic(queue, owner, REMAINING)
            if not remaining:
                break
            if _compare_and_swap(queue, owner, REMAINING, remaining, remaining - 1):
                _run_item(queue[thread_index, KERNEL], queue[owner, END] - remaining)
                _add_completed(queue, thread_index, 1)
                run_count += 1
    return run_count


@kernel
def _spin_for_items(queue: Ints, thread_index: int) -> None:
    """Run items on a worker thread until `MAX_SPIN_COUNT` consecutive polls find none."""
    spin_count = 0
    while spin_count < MAX_SPIN_COUNT:
        spin_count += 1
        if _load_atomic(queue, thread_index, REMAINING) > 0:
            _run_items(queue, thread_index, to_int64(1 << 62))
            spin_count = 0


@kernel
def _run_slice(
    queue: Ints, kernel_addresses: Ints, new_count: int, max_count: int, target_count: int
) -> bool:
    """Enqueue `new_count` items, and run up to `max_count` items on the calling thread.

    Return True if all threads together then reach `target_count` completed items, within
    `MAX_SPIN_COUNT` polls. Return False at once if `max_count` items were run.
    """
    thread_count = len(queue)
    if new_count:
        for index in range(thread_count):
            queue[index, KERNEL] = kernel_addresses[index]
            queue[index, END] = new_count * (index + 1) // thread_count
        for index in range(thread_count):
            _compare_and_swap(
                queue, index, REMAINING, 0, queue[index, END] - new_count * index // thread_count
            )
    if _run_items(queue, to_int64(0), max_count) == max_count:
        return False
    for _ in range(MAX_SPIN_COUNT):
        completed = 0
        for index in range(thread_count):
            completed += _load_atomic(queue, index, COMPLETED)
        if completed == target_count:
            return True
    return False


@kernel
def _cancel_pending_items(queue: Ints) -> None:
    """Remove every unclaimed item from `queue`, and count it as completed."""
    for owner in range(len(queue)):
        remaining = _load_atomic(queue, owner, REMAINING)
        while not _compare_and_swap(queue, owner, REMAINING, remaining, 0):
            remaining = _load_atomic(queue, owner, REMAINING)
        _add_completed(queue, 0, remaining)


class ParallelLoop:
    """One kernel, bound to separate working memory for each thread of a pool."""

    def __init__(self, kernels: Sequence[BoundKernel]) -> None:
        self.kernels = kernels
        self.addresses = np.array([bound.address for bound in kernels], np.int64)
        self.slice_size = 1
        """The number of items that the calling thread runs before it returns to Python."""


class ThreadPool:
    """The calling thread plus worker threads. Close it, or use it as a context manager."""

    def __init__(self, threads: int | None = None) -> None:
        """Start a pool of `threads` threads, including the caller; by default one per CPU."""
        self.thread_count = min(count_available_cpus(), MAX_THREADS) if threads is None else threads
        if not 1 <= self.thread_count <= MAX_THREADS:
            raise InputError(f"threads must be from 1 to {MAX_THREADS}, not {threads}.")
        self.on_slice: Callable[[], None] = lambda: None
        """Called between the slices of a long loop. It may raise to abort the loop."""
        self._queue = scratch((self.thread_count, COLUMN_COUNT))
        self._target_count = 0
        self._is_closed = False
        self._error: Exception | None = None
        self._wake_events: list[threading.Event] = []
        self._workers = [
            threading.Thread(
                target=self._run_worker, args=(index,), name="antlab-pool", daemon=True
            )
            for index in range(1, self.thread_count)
        ]
        # Compile now, not in the middle of a run.
        _cancel_pending_items(self._queue)
        _spin_for_items.compile((types.int64[:, ::1], types.int64))  # type: ignore[attr-defined]
        _run_slice(self._queue, self._queue[0], 0, 1, 0)
        for worker in self._workers:
            worker.start()

    def create_loop(
        self, function: Callable[..., None], make_state: Callable[[], Any]
    ) -> ParallelLoop:
        """Return a loop of the kernel `function(state, item)`, with a new state for each thread."""
        return ParallelLoop(
            [ITEM_SIGNATURE.bind(function, make_state()) for _ in range(self.thread_count)]
        )

    def run_loop(self, loop: ParallelLoop, item_count: int) -> None:
        """Run `loop` on the items in `range(item_count)`, in any order, and wait for all of them.

        An exception in any thread closes the pool, and is raised here.
        """
        self._target_count += item_count
        self._wake_workers()
        try:
            while True:
                start_time = time.perf_counter()
                if _run_slice(
                    self._queue, loop.addresses, item_count, loop.slice_size, self._target_count
                ):
                    break
                item_count = 0
                self._wake_workers()
                if not self._queue[:, REMAINING].any():
                    time.sleep(1e-4)  # a worker runs the last item, and may need this CPU
                elif time.perf_counter() - start_time < SLICE_SECONDS:
                    loop.slice_size *= 2
                else:
                    loop.slice_size = max(loop.slice_size // 2, 1)
                self.on_slice()
        except BaseException:
            self.close()
            raise
        if self._error:
            self.close()
            raise self._error

    def close(self) -> None:
        """Cancel unclaimed items, wait for running ones, and stop the worker threads.

        The pool remains usable, but runs everything on the calling thread.
        """
        self._is_closed = True
        self.on_slice = lambda: None  # break any reference cycle through the callback
        _cancel_pending_items(self._queue)
        for worker in self._workers:
            while worker.is_alive():
                self._wake_workers()
                worker.join(0.001)
        self._target_count = int(self._queue[:, COMPLETED].sum())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _wake_workers(self) -> None:
        while self._wake_events:
            self._wake_events.pop().set()

    def _run_worker(self, thread_index: int) -> None:
        """Alternate between sleeping and running items, until the pool is closed."""
        wake_event = threading.Event()
        while not self._is_closed:
            wake_event.clear()
            self._wake_events.append(wake_event)
            if not self._queue[thread_index, REMAINING]:
                wake_event.wait()
            try:
                _spin_for_items(self._queue, thread_index)
            except Exception as error:
                self._error = error
                self._queue[thread_index, COMPLETED] += 1
