"""Timing, table output and subprocess helpers for the benchmarks."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.helpers import SHARED_DIRECTORY

# By name: antlab's settings, the C program, and its arguments for the same settings.
YARDSTICK_CASES = {
    "signs": ({"task.kind": "sign-following", "evolution.stop_at": "never"}, "signs", "stop=2"),
    "signs-paper": ({"preset": "signs-paper", "task.legs": [1, 3]}, "signs", "paper=1 cmax=1"),
    "tiling-2x2": ({"task.kind": "tiling"}, "tiling", "l=2"),
    "tiling-3x3": ({"task.kind": "tiling", "task.spacing": 3}, "tiling", "l=3"),
}


def print_header(*names):
    print(f"\n| {' | '.join(names)} |\n|{'---|' * len(names)}")


def print_row(*cells):
    def format_cell(cell):
        return f"{cell:,.{'3g' if cell < 1000 else '0f'}}" if isinstance(cell, float) else str(cell)

    print(f"| {' | '.join(map(format_cell, cells))} |", flush=True)


def measure_seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def run_yardstick(name, *arguments):
    """Return the JSON that the C program prints, or None if its source is not available."""
    source = SHARED_DIRECTORY / "yardsticks" / f"{name}.c"
    if not source.exists():
        return None
    program = Path(f"{name}-yardstick").resolve()  # a file named `signs` would hide the preset
    if not program.exists():
        subprocess.run(["gcc", "-O3", "-march=native", source, "-lm", "-o", program], check=True)
    return json.loads(subprocess.run([program, *arguments], capture_output=True, check=True).stdout)


def measure_command(*arguments, **environment):
    """Run an antlab command, and return its wall-clock seconds and peak resident megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [Path(sys.executable).with_name("antlab"), *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | environment,
    )
    peak_megabytes = 0.0
    while process.poll() is None:
        # The figure that wait4 gives would include this process's memory from before the fork.
        rows = Path(f"/proc/{process.pid}/status").read_text("utf-8").splitlines()
        peak_megabytes = max(
            [
                peak_megabytes,
                *(int(row.split()[1]) / 1000 for row in rows if row.startswith("VmHWM")),
            ]
        )
        time.sleep(0.01)
    assert process.returncode == 0, arguments
    return time.perf_counter() - start, peak_megabytes
