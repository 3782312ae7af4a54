"""Tests of `antlab.app.jobs.client`."""

import pytest
from PySide6.QtCore import QObject

from antlab.app.jobs.client import JobProgress, WorkerClient
from tests.app.jobs import sample_jobs


@pytest.fixture
def client(qtbot):
    parent = QObject()
    worker_client = WorkerClient(parent)
    yield worker_client
    worker_client.close(wait=False)


def test_worker_client_cancels_earlier_jobs_on_channel_of_new_job(client, qtbot):
    results = []
    for name in "abc":
        client.submit_job(
            "channel",
            sample_jobs.count_until_stopped if name == "a" else sample_jobs.echo,
            name,
            on_result=results.append,
            on_cancel=lambda name=name: results.append(f"cancelled {name}"),
        )
    client.submit_job("other channel", sample_jobs.echo, "d", on_result=results.append)
    qtbot.waitUntil(lambda: client.is_idle, timeout=60_000)
    assert (results[:2], sorted(results[2:])) == (["cancelled a", "cancelled b"], ["c", "d"])


def test_cancelled_streaming_job_still_delivers_end_callback_and_result(client, qtbot):
    updates, final_events = [], []
    client.submit_stream(
        "channel",
        sample_jobs.count_until_stopped,
        "saved",
        on_update=updates.append,
        on_result=final_events.append,
        on_end=lambda: final_events.append(client.is_busy("channel")),
    )
    qtbot.waitUntil(lambda: len(updates) > 1, timeout=60_000)
    client.cancel("channel")
    qtbot.waitUntil(lambda: client.is_idle)
    assert final_events == [False, "saved"]


@pytest.mark.slow
def test_worker_client_runs_next_job_without_error_after_cancelling_hung_job(client, qtbot):
    results = []
    client.failed.connect(results.append)
    client.submit_job("channel", sample_jobs.hang, progress_label="Hanging")
    qtbot.waitUntil(lambda: client.progress == JobProgress("Hanging", 1, 2), timeout=60_000)
    client.cancel_all()
    assert client.progress is None
    client.submit_job("channel", sample_jobs.echo, "next", on_result=results.append)
    qtbot.waitUntil(lambda: client.is_idle, timeout=60_000)
    assert results == ["next"]


@pytest.mark.slow
def test_cancelling_hung_streaming_job_reports_error_after_timeout(client, qtbot, monkeypatch):
    monkeypatch.setattr("antlab.app.jobs.client.STREAM_STOP_TIMEOUT_MS", 100)
    errors = []
    client.submit_stream(
        "channel", sample_jobs.hang, on_error=errors.append, progress_label="Hanging"
    )
    qtbot.waitUntil(lambda: client.progress == JobProgress("Hanging", 1, 2), timeout=60_000)
    client.cancel("channel")
    qtbot.waitUntil(lambda: client.is_idle, timeout=60_000)
    assert ["did not respond to Stop" in str(error) for error in errors] == [True]
