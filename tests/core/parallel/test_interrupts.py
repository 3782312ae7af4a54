"""A signal stops a command whose task hangs, and leaves no process running."""

import signal
import time
from pathlib import Path

import pytest
from filelock import FileLock

import antlab
from tests.core.parallel.helpers import FAULTY_EXPERIMENT, FAULTY_TASK_SOURCE
from tests.helpers import format_set_options, make_small_config, posix_only, run_python, spawn_cli

pytestmark = pytest.mark.usefixtures("isolated_task_registry")

TIMEOUT_SECONDS = 180

ENDLESS_TASK_SOURCE = """
import antlab

class Endless(antlab.CustomTask):
    kind = "endless"
    sensors = {"Input": ("off", "on")}
    behaviours = ("wait",)
    palette = (antlab.Square(0, ".", "clear"),)
    sense = staticmethod(lambda world, settings, robot: (0,))
    score = staticmethod(lambda world, settings: 0)
    def make_board(self, board, random): pass

    @staticmethod
    def act(world, settings, robot, answer):
        if settings.steps == 7:
            print("looping")
        while settings.steps == 7:
            world.notes[3] += 1
"""

ENDLESS_OPTIONS = format_set_options(FAULTY_EXPERIMENT | {"evolution.generations": 1_000_000})


def wait_until(process, predicate):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not predicate():
        assert time.monotonic() < deadline
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)


def stop_process(process, *signals):
    """Send the signals. Return stderr once the process and all that share its pipes have ended."""
    for signal_number in signals:
        process.send_signal(signal_number)
        time.sleep(0.2)
    errors = process.communicate(timeout=TIMEOUT_SECONDS)[1]
    for path in Path().glob("*.lock"):
        FileLock(path).acquire(timeout=TIMEOUT_SECONDS)
    assert "Traceback" not in errors
    return errors


@pytest.fixture
def start_command(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    Path("faulty.py").write_text(FAULTY_TASK_SOURCE, "utf-8")
    Path("endless.py").write_text(ENDLESS_TASK_SOURCE, "utf-8")
    Path("base.toml").write_text("seed = 1", "utf-8")
    processes = []
    # A process that pytest starts in the background would inherit SIG_IGN.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda *arguments: processes.append(spawn_cli(*arguments)) or processes[-1]
    signal.signal(signal.SIGINT, handler)
    for process in processes:
        process.kill()


@posix_only
def test_sigterm_to_forked_child_process_does_not_stop_parent():
    program = """
import os, signal, time
from antlab.core.parallel import interrupts
interrupts.STOP_TIMEOUT_SECONDS = 0
with interrupts.enforce_stop(lambda: None):
    if not os.fork():
        signal.raise_signal(signal.SIGTERM)
        os._exit(0)
    os.wait()
    time.sleep(0.3)
print("finished")
"""
    assert run_python(program) == "finished\n"


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize(
    ("trigger", "threads", "signals"),
    [
        ("hang", 1, [signal.SIGINT]),
        ("hang", 1, [signal.SIGTERM]),
        ("hang-worker", 2, [signal.SIGINT]),
    ],
)
def test_signal_stops_run_command_with_hung_gym_environment_with_status_130(
    start_command, trigger, threads, signals
):
    arguments = ["run", "base.toml", "--task-file", "faulty.py", "--out", "run.antlab", "--threads"]
    process = start_command(*arguments, threads, *ENDLESS_OPTIONS)
    wait_until(
        process, lambda: Path("run.antlab").exists() and antlab.open("run.antlab").generations
    )
    Path(trigger).touch()
    wait_until(process, Path("hung").exists)
    errors = stop_process(process, *signals)
    assert process.returncode == 130
    assert f"Stopped at generation {antlab.open('run.antlab').generations}," in errors


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM])
def test_signal_stops_study_and_its_hung_worker(start_command, stop_signal):
    Path("hang-worker").touch()
    Path("study.toml").write_text("study.seeds = 1", "utf-8")
    arguments = [
        "study",
        "study.toml",
        "--task-file",
        "faulty.py",
        "--out",
        "study",
        "--workers",
        "1",
    ]
    process = start_command(*arguments, *ENDLESS_OPTIONS)
    wait_until(process, Path("hung").exists)
    stop_process(process, stop_signal)
    assert process.returncode in (130, -signal.SIGTERM)


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "signals"),
    [
        ("run base.toml --out new.antlab --set task.kind=endless", [signal.SIGTERM]),
        ("test run.antlab", [signal.SIGINT, signal.SIGINT]),
    ],
)
def test_signal_stops_command_in_infinite_loop_of_compiled_task_function(
    start_command, command, signals
):
    antlab.load_task_file("endless.py")
    antlab.evolve(
        make_small_config("endless", "lookup", evolution__generations=1), out="run.antlab"
    )
    options = "--task-file endless.py --set task.steps=7 --threads 2"
    process = start_command(*command.split(), *options.split())
    wait_until(process, lambda: "looping" in process.stderr.readline())
    stop_process(process, *signals)
    assert process.returncode == 130
