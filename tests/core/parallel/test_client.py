"""The client of a worker process."""

import atexit
import os
import time
from pathlib import Path
from threading import Event

import pytest

from antlab.core.parallel.client import Worker, close_workers


def read_standard_input(connection):
    return os.read(0, 1)


def echo_value(connection, value):
    return value


def register_exit_handler(connection, path, sleep_seconds):
    atexit.register(path.touch)
    connection.send_update("registered")
    time.sleep(sleep_seconds)


def test_worker_commands_do_not_use_standard_input():
    """A job that reads standard input gets EOF, and the worker still receives the next job."""
    worker = Worker()
    try:
        assert worker.submit(read_standard_input).result(timeout=120) == b""
        assert worker.submit(echo_value, 3).result(timeout=120) == 3
    finally:
        worker.close(wait=False)


@pytest.mark.parametrize("sleep_seconds", [0, 1000], ids=["idle", "hung"])
def test_aborted_worker_process_runs_atexit_handlers_when_idle_or_hung(tmp_path, sleep_seconds):
    worker, registered = Worker(), Event()
    arguments = tmp_path / "exited", sleep_seconds
    worker.submit(register_exit_handler, *arguments, on_update=lambda _: registered.set())
    assert registered.wait(120)
    close_workers([worker], abort=True)
    assert Path("exited").exists()
