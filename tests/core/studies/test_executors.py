"""Running a study on a Dask cluster."""

import os
import subprocess
import sys

import pytest

import antlab
from antlab.core.errors import capture_warnings
from antlab.core.studies import executors
from tests.core.studies.helpers import STUDY, get_digests
from tests.helpers import make_small_config, run_cli, spawn_cli

SCHEDULER_SCRIPT = """
import asyncio, sys
from distributed import Scheduler

sys.modules["antlab"] = None  # importing it now raises

async def serve():
    async with Scheduler(host="127.0.0.1", port=0, dashboard=False, dashboard_address="127.0.0.1:0") as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()

asyncio.run(serve())
"""


@pytest.mark.slow
def test_dask_study_warns_of_no_workers_and_finishes_when_one_connects(monkeypatch):
    """The scheduler's process cannot import antlab."""
    monkeypatch.setattr(executors, "WORKER_CHECK_INTERVAL_SECONDS", 0.1)
    processes, messages = [], []

    def start_python(*arguments):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        processes.append(subprocess.Popen([sys.executable, *arguments], **options))
        return processes[-1]

    def start_worker(message):
        messages.append(message)
        options = "--nthreads=1 --no-nanny --no-dashboard --host=127.0.0.1"
        start_python("-m", "distributed.cli.dask_worker", address, *options.split())

    try:
        address = start_python("-c", SCHEDULER_SCRIPT).stdout.readline().strip()
        with capture_warnings(start_worker):
            (entry,) = antlab.run_study(
                make_small_config() | {"study": {"seeds": 1}}, "study", scheduler=address
            )
    finally:
        for process in processes:
            process.kill()
            process.communicate()
    assert messages == [executors.NO_WORKERS_MESSAGE]
    assert entry["digest"] == antlab.evolve(make_small_config(), entry["seed"]).digest


@pytest.mark.slow
def test_study_command_exits_with_one_error_line_if_dask_scheduler_dies():
    import socket

    with socket.socket() as probe_socket:
        probe_socket.bind(("127.0.0.1", 0))
        port = probe_socket.getsockname()[1]
    command = f"-m distributed.cli.dask_scheduler --host 127.0.0.1 --port {port} --no-dashboard --dashboard-address 127.0.0.1:0"
    scheduler = subprocess.Popen(
        [sys.executable, *command.split()], stderr=subprocess.PIPE, text=True
    )
    try:
        assert any("Scheduler at" in line for line in scheduler.stderr)
        arguments = "--out", "study", "--seeds", 1000, "--scheduler", f"tcp://127.0.0.1:{port}"
        study = spawn_cli("study", "ant-fig9", *arguments)
        assert study.stderr.readline().startswith("run 0 of 1,000")
    finally:
        scheduler.kill()
        scheduler.communicate()
    lines = [line for line in study.communicate()[1].splitlines() if not line.startswith("run 0")]
    assert (study.returncode, len(lines)) == (1, 1), lines[:5]
    assert "scheduler is lost" in lines[0]


@pytest.mark.slow
def test_cluster_study_without_shared_directory_survives_killed_worker(tmp_path):
    from distributed import Client, LocalCluster

    settings, killed = {"evolution.generations": 1500}, []
    with (
        LocalCluster(
            n_workers=0, host="127.0.0.1", dashboard_address=None, processes=True
        ) as cluster,
        Client(cluster) as client,
    ):
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            "--nthreads=1",
            "--no-nanny",
            "--no-dashboard",
            "--host=127.0.0.1",
        ]
        (tmp_path / "worker_directory").mkdir()
        workers = [
            subprocess.Popen(
                [*command, f"--name={index}"], cwd="worker_directory", stderr=subprocess.DEVNULL
            )
            for index in range(2)
        ]
        try:
            client.wait_for_workers(2, timeout=120)

            def kill_first_worker(progress):
                if progress.done and not killed and all(client.processing().values()):
                    killed.append(progress.done)
                    workers[0].kill()

            runs = antlab.run_study(
                STUDY,
                "study",
                4,
                settings,
                scheduler=cluster.scheduler_address,
                on_progress=kill_first_worker,
            )
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert killed
    assert get_digests(runs) == get_digests(antlab.run_study(STUDY, "local", 4, settings))
    assert not list((tmp_path / "worker_directory").rglob("*.antlab"))


@pytest.mark.slow
def test_study_command_reports_unreachable_dask_scheduler_and_writes_nothing():
    import socket

    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        status, _, message = run_cli(
            "study",
            "ant-fig9",
            "--out",
            "study",
            "--scheduler",
            f"tcp://127.0.0.1:{bound_socket.getsockname()[1]}",
        )
    assert (status, "No Dask scheduler answers" in message, os.listdir()) == (2, True, [])
