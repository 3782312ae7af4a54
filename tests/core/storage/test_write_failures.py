"""Run files under SIGKILL, full disks, read-only directories and concurrent writers."""

import os
import signal
import time
from pathlib import Path

import pytest

import antlab
from tests.helpers import (
    for_each_controller,
    format_set_options,
    make_small_config,
    posix_only,
    run_cli,
    run_python,
    spawn_cli,
)

REPEATED_KILL_SCRIPT = """
import os, random, signal, sys, time
import antlab
from antlab.core.evolution import live_run

settings = eval(sys.argv[1])
run = antlab.evolve(settings | {"evolution.generations": 1}, out="run.antlab", threads=1)
antlab.resume(run, 2, threads=1)
live_run.SAVE_INTERVAL_SECONDS = 0  # most kills then occur during a save
generator, saved_count = random.Random(0), 0
for _ in range(100):
    ready, started = os.pipe()
    child = os.fork()
    if not child:
        antlab.resume("run.antlab", 100_000, threads=1, on_generation=lambda _: os.write(started, b"!"))
        os._exit(1)
    os.close(started)
    assert os.read(ready, 1)
    time.sleep(generator.random() * 0.012)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    os.close(ready)
    run = antlab.open("run.antlab")
    assert run.generations > saved_count and run.champion and run.digest
    saved_count = run.generations
print(antlab.resume(run, saved_count + 5).digest == antlab.evolve(settings | {"evolution.generations": saved_count + 5}).digest)
"""

FULL_DISK_SCRIPT = """
import resource, sys
import antlab
from antlab.app.cli import main

run = antlab.evolve(eval(sys.argv[1]), out="run.antlab")
antlab.resume(run)
resource.setrlimit(resource.RLIMIT_FSIZE, (run.path.stat().st_size, resource.RLIM_INFINITY))
sys.stderr = sys.stdout
print("status", main(["resume", "run.antlab", "--generations", "400"]))
"""

READ_ONLY_SCRIPT = """
import os, sys, tempfile
import antlab
from antlab.app.cli import main

with tempfile.TemporaryDirectory(dir="/tmp") as directory:
    os.chdir(directory)
    main(["run", "signs", "--out", "run.antlab", "--set", "evolution.generations=2"])
    for arguments in (["resume", "run.antlab"], ["export", "run.antlab", "--to", "history.csv"]):
        main(arguments)
    os.chmod("run.antlab", 0o444)
    os.chmod(directory, 0o555)
    user = os.geteuid()
    os.seteuid(user or 65534)
    sys.stderr = sys.stdout
    statuses = [
        main(arguments.split())
        for arguments in ("show run.antlab", "resume run.antlab --generations 5", "run signs --out new.antlab", "export run.antlab --to new.csv")
    ]
    os.seteuid(user)
    os.chmod(directory, 0o755)
    print(statuses, sorted(os.listdir()))
"""


@pytest.mark.slow
@for_each_controller
@posix_only
def test_run_file_survives_100_sigkills_and_resumes_to_same_digest(controller):
    assert (
        run_python(REPEATED_KILL_SCRIPT, make_small_config("tiling", controller)).strip() == "True"
    )


@pytest.mark.slow
@for_each_controller
@posix_only
def test_full_disk_is_reported_and_run_stays_resumable(controller):
    output = run_python(FULL_DISK_SCRIPT, make_small_config("tiling", controller))
    assert "run.antlab cannot be written" in output
    assert output.endswith("status 1\n")
    saved_count = antlab.open("run.antlab").generations
    assert (
        antlab.resume("run.antlab", saved_count + 3).digest
        == antlab.evolve(
            make_small_config("tiling", controller, evolution__generations=saved_count + 3)
        ).digest
    )


@posix_only
def test_read_only_directory_allows_reads_and_reports_write_errors():
    output = run_python(READ_ONLY_SCRIPT)
    assert output.count("cannot be written") == 3
    assert output.endswith("[0, 1, 1, 1] ['history.csv', 'run.antlab']\n")


@pytest.mark.slow
@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM])
@posix_only
def test_live_run_rejects_second_writer_allows_readers_and_stops_on_signal(stop_signal):
    """A run that is evolving in a CLI process saves and exits with status 130 on the signal."""
    process = spawn_cli(
        "run",
        "signs",
        "--out",
        "run.antlab",
        *format_set_options(make_small_config(evolution__generations=10_000_000)),
    )
    try:
        while not Path("run.antlab").exists() or not antlab.open("run.antlab").generations:
            assert process.poll() is None
            time.sleep(0.05)
        for arguments in (
            ["resume", "run.antlab"],
            ["run", "signs", "--out", "run.antlab", "--force"],
        ):
            status, _, message = run_cli(*arguments)
            assert (status, "another process" in message) == (2, True)
        assert run_cli("show", "run.antlab", "--json").json["status"] == "unfinished"
    finally:
        process.send_signal(stop_signal)
        _, errors = process.communicate()
    assert process.returncode == 130
    assert "Stopped at generation" in errors
    assert antlab.open("run.antlab").metadata.status == "stopped"
    assert os.listdir() == ["run.antlab"]
