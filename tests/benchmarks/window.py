"""The window on a virtual screen with software OpenGL: start-up, frame rates and freezes."""

import json
import math
import os
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from statistics import median

from pyvirtualdisplay import Display

import antlab
from antlab.app.models.active_run import DEFAULT_RATE_LIMIT
from antlab.views.inspect.drive import DriveTab
from antlab.views.inspect.lesions import LesionsTab
from tests.benchmarks.tools import YARDSTICK_CASES, print_header, print_row

SIGNS = YARDSTICK_CASES["signs"][0]
NO_EARLY_STOP = {"preset": "signs", "evolution.stop_at": "never"}


class WindowBenchmark:
    """A main window with a 5 ms timer, whose late ticks measure event-loop stalls."""

    def __init__(self):
        self._display = (
            None if os.environ.get("ANTLAB_UNDER_XVFB") else Display(size=(1366, 768)).start()
        )
        os.environ.update(
            ANTLAB_RUNS=str(Path("runs").resolve()), XDG_CONFIG_HOME=str(Path("config").resolve())
        )
        from antlab.app.window.launch import open_window

        self.application, self.window = open_window([])
        from PySide6.QtCore import Qt, QTimer

        self.application.processEvents()
        self.context, self.ticks = self.window.context, []
        self.context.active_run.rate_limit = math.inf
        self.timer = QTimer(self.window, interval=5, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(lambda: self.ticks.append(time.perf_counter()))
        self.timer.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.window.close()
        self.application.shutdown()
        if self._display:
            self._display.stop()

    def wait_until(self, condition):
        from PySide6.QtCore import QEventLoop

        while not condition():
            self.application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def measure_action(self, action):
        """Call `action`, and return the seconds until its jobs have finished and been painted."""
        start = time.perf_counter()
        action()
        self.wait_until(lambda: self.context.is_idle)
        self.application.processEvents()
        return time.perf_counter() - start

    def pop_longest_stall(self):
        ticks, self.ticks = self.ticks, []
        return f"{1000 * max(b - a for a, b in pairwise(ticks)):.0f} ms"

    def measure_evolution(self, settings):
        self.window.switch_workspace("Watch")
        self.window.evolve_presenter.load_config(
            antlab.load_experiment(settings).to_dict(), "bench"
        )
        return self.measure_action(self.window.evolve_presenter.start_run)

    def measure_study(self, path):
        self.window.file_commands.open_file(path)
        return self.measure_action(self.window.study_presenter.builder.run_button.click)

    def measure_tab(self, run, tab):
        tabs = self.window.microscope_presenter
        tabs.tabs.setCurrentWidget(tabs.get_tab(DriveTab))
        self.measure_action(
            lambda: (
                self.window.file_commands.open_file(run.path),
                self.window.switch_workspace("Inspect"),
                self.context.commands.seek(0),
            )
        )
        return self.measure_action(lambda: tabs.tabs.setCurrentWidget(tab))

    def measure_frame_rate(self, widget, action=None, seconds=4):
        """Return `widget`'s paints per second, excluding the pauses between episodes."""
        from PySide6.QtCore import QEvent, QObject

        playback, gaps = self.context.playback, []

        class Counter(QObject):
            last = None

            def eventFilter(self, watched, event):
                if event.type() == QEvent.Type.Paint:
                    now = time.perf_counter()
                    gaps.extend([now - self.last] if self.last else [])
                    moving = playback.is_playing and playback.position < playback.episode.end_step
                    self.last = now if moving else None
                return False

        counter, start = Counter(), time.perf_counter()
        widget.installEventFilter(counter)
        if action:
            self.measure_action(action)
        else:
            self.wait_until(lambda: time.perf_counter() > start + seconds)
        return len(gaps) / sum(gaps) if gaps else 0


def measure_launch(start):
    """Print the start-up times since `start`, as JSON. It must run in a new process."""
    with WindowBenchmark() as bench:
        shown = time.time() - start
        ready = shown + bench.measure_action(bench.application.processEvents)
        print(json.dumps([f"{shown:.1f} s", f"{ready:.1f} s", bench.pop_longest_stall()]))


def read_resident_megabytes():
    return (
        int(Path("/proc/self/statm").read_text("utf-8").split()[1])
        * os.sysconf("SC_PAGE_SIZE")
        / 1e6
    )


def main():
    print_header("Launch", "Window shown", "Kernels ready", "Longest freeze")
    with Display(size=(1366, 768)):
        for name in ("first", "later"):
            source = (
                f"from tests.benchmarks.window import measure_launch; measure_launch({time.time()})"
            )
            environment = os.environ | {
                "ANTLAB_CACHE": str(Path("cache").resolve()),
                "ANTLAB_UNDER_XVFB": "1",
            }
            print_row(
                name,
                *json.loads(
                    subprocess.run(
                        [sys.executable, "-c", source],
                        env=environment,
                        stdout=subprocess.PIPE,
                        check=True,
                    ).stdout
                ),
            )
    with WindowBenchmark() as bench:
        print_header("In the window", "Measured", "Longest freeze")
        benchmark_animation(bench)
        benchmark_display_lag(bench)
        benchmark_selection(bench)
        benchmark_long_run(bench)


def benchmark_animation(bench):
    window, context, playback = bench.window, bench.context, bench.context.playback
    world, settings = (
        window.watch_presenter.world_panel.world_views[0],
        NO_EARLY_STOP | {"evolution.generations": 1500},
    )
    bench.measure_evolution(settings | {"evolution.generations": 1})
    timestamps = []  # the run's own seconds would leave out the worker's reports
    for signal in (context.active_run.run_started, context.active_run.run_ended):
        signal.connect(lambda _: timestamps.append(time.perf_counter()))
    for threads in (1, 2):
        context.active_run.thread_count = threads
        playback.set_playing(False)
        headless = antlab.evolve(settings, threads=threads).metadata.seconds
        bench.ticks.clear()
        rate = bench.measure_frame_rate(world, lambda: bench.measure_evolution(settings))
        print_row(
            f"Evolving on {threads} of 2 cores",
            f"{headless / (timestamps[-1] - timestamps[-2]):.0%} of the headless rate, {rate:.0f} frames/s",
            bench.pop_longest_stall(),
        )
    window.file_commands.load_preset("tiling-3x3")
    bench.measure_action(window.watch_presenter.world_panel.large_world_button.click)
    for speed in (1000, 50_000):
        playback.set_speed(speed)
        start, bench.ticks = playback.position, []
        rate = bench.measure_frame_rate(world)
        print_row(
            f"The large world at {speed:,} steps/s",
            f"{rate:.0f} frames/s, {(playback.position - start) / 4:,.0f} steps/s",
            bench.pop_longest_stall(),
        )
    big = {
        "task.kind": "tiling",
        "controller.kind": "tissue",
        "controller.lattice": [15, 14, 3],
        "controller.start": [15, 14, 3],
        "evolution.generations": 1,
    }
    bench.measure_evolution(big)
    playback.set_speed(30)
    bench.ticks.clear()
    rate = bench.measure_frame_rate(window.watch_presenter.network_panel.tissue_view.canvas.native)
    print_row(
        f"A tissue of {len(context.selection.controllers.current.units)} neurons at 30 steps/s",
        f"{rate:.0f} frames/s",
        bench.pop_longest_stall(),
    )


def benchmark_display_lag(bench):
    """Print the world's frame rate during a run, and the maximum age of the generation shown."""
    context, world = bench.context, bench.window.watch_presenter.world_panel.world_views[0]
    arrival_times, ages = {}, []

    def record_age():
        population = context.playback.request.population
        if population in arrival_times and context.active_run.entry:
            ages.append(time.perf_counter() - arrival_times[population])

    def record_arrival(_, population):
        arrival_times[population] = time.perf_counter()

    context.active_run.population_received.connect(record_arrival)
    bench.timer.timeout.connect(record_age)
    for name, settings, rate_limit in (
        ("The default run, at the first pace", {"preset": "signs"}, DEFAULT_RATE_LIMIT),
        (
            "`tiling-3x3` at full speed",
            {"preset": "tiling-3x3", "evolution.generations": 400},
            math.inf,
        ),
    ):
        context.active_run.rate_limit = rate_limit
        bench.measure_evolution(settings | {"evolution.generations": 1})
        bench.ticks.clear()
        ages.clear()
        start = time.perf_counter()
        rate = bench.measure_frame_rate(
            world, lambda settings=settings: bench.measure_evolution(settings)
        )
        print_row(
            name,
            f"{time.perf_counter() - start:.0f} s, {rate:.0f} frames/s, at most {max(ages):.1f} s behind",
            bench.pop_longest_stall(),
        )
    bench.timer.timeout.disconnect(record_age)
    context.active_run.population_received.disconnect(record_arrival)


def benchmark_selection(bench):
    selection, run = bench.context.selection, antlab.evolve("signs", out="signs.antlab")
    bench.measure_tab(run, bench.window.microscope_presenter.get_tab(LesionsTab))
    actions = {
        "a generation": lambda n: selection.run.select_generation(10 * n + 1),
        "a board": selection.boards.select,
        "a timestep": bench.context.commands.seek,
        "a neuron": lambda n: selection.units.select(selection.controllers.current.units[n].number),
        "a lesion": lambda n: selection.controllers.add_lesion(
            "", selection.controllers.base.silence(selection.controllers.base.units[n])
        ),
    }
    for name, action in [*actions.items(), ("a lesion in tiling", actions["a lesion"])]:
        if "tiling" in name:
            bench.measure_action(
                lambda: (
                    bench.window.file_commands.load_preset("tiling-3x3"),
                    bench.context.commands.seek(0),
                )
            )
        bench.ticks.clear()
        shown, seconds = [], []
        for n in range(20):
            start = time.perf_counter()
            action(n)
            bench.wait_until(lambda: bench.context.playback.is_current)
            bench.application.processEvents()
            shown.append(time.perf_counter() - start)
            seconds.append(shown[-1] + bench.measure_action(lambda: None))
        print_row(
            f"Choosing {name}",
            f"median {1000 * median(shown):.0f} ms, worst {1000 * max(shown):.0f} ms; "
            f"with its reasons and card, median {1000 * median(seconds):.0f} ms",
            bench.pop_longest_stall(),
        )


def benchmark_long_run(bench):
    memory = []

    def record_memory(entry):
        if entry.run.generations > 10_000:
            memory.append(read_resident_megabytes())

    bench.context.active_run.run_extended.connect(record_memory)
    bench.ticks.clear()
    bench.measure_evolution(
        SIGNS
        | {"evolution.generations": 100_000, "evolution.population": 20, "evolution.boards": 20}
    )
    print_row(
        "100,000 small generations",
        f"the window's memory goes from {memory[0]:.0f} to {memory[-1]:.0f} MB",
        bench.pop_longest_stall(),
    )
