"""Tests of `antlab.app.window.launch`."""

import subprocess
import sys

import pytest

from tests.helpers import posix_only

BLOCKED_WINDOW = """
import time
from antlab.app.window import launch

def block_event_loop():
    print("blocked", flush=True)
    while True:  # one long sleep would miss a signal that comes just before it
        time.sleep(0.1)

def open_blocked_window(task_files, open_window=launch.open_window):
    application, window = open_window(task_files)
    from PySide6.QtCore import QTimer
    QTimer.singleShot(0, block_event_loop)
    return application, window

launch.open_window = open_blocked_window
launch.run_application(None, [])
"""


@posix_only
@pytest.mark.slow
def test_sigterm_terminates_window_with_blocked_event_loop(qapp, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    command = [sys.executable, "-c", BLOCKED_WINDOW]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "blocked\n"
            process.terminate()
            assert process.wait(60) == 130
        finally:
            process.kill()
