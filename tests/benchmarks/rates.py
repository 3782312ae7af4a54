"""Generations per second beside the C yardsticks, and start-up costs."""

import math
from pathlib import Path

import antlab
from tests.benchmarks.tools import (
    YARDSTICK_CASES,
    measure_command,
    measure_seconds,
    print_header,
    print_row,
    run_yardstick,
)

SEEDS = (1, 2, 3)
GENERATIONS = {"signs": 500, "signs-paper": 1000, "tiling-2x2": 30, "tiling-3x3": 30}


def main():
    print_header(
        "Settings", "Generations", "C, /s", "One thread, /s", "× C", "Two threads, /s", "× one"
    )
    for name, (settings, program, argument) in YARDSTICK_CASES.items():
        generation_count, seconds = GENERATIONS[name], [0.0, 0.0, 0.0]
        for seed in SEEDS:
            result = run_yardstick(
                program, *argument.split(), f"seed={seed}", f"gens={generation_count}"
            )
            seconds[0] += result["ms_per_gen"] * generation_count / 1000 if result else math.nan
            for threads in (1, 2):
                run = antlab.evolve(
                    settings,
                    seed,
                    settings={"evolution.generations": generation_count},
                    threads=threads,
                )
                seconds[threads] += run.metadata.seconds
        c_rate, serial_rate, parallel_rate = (
            generation_count * len(SEEDS) / total for total in seconds
        )
        print_row(
            name,
            generation_count,
            c_rate,
            serial_rate,
            serial_rate / c_rate,
            parallel_rate,
            parallel_rate / serial_rate,
        )

    print_header("Fixed costs", "Measured")
    print_row("`antlab --help`", f"{measure_command('--help')[0]:.2f} s")
    arguments = ["run", "signs", "--out", "a.antlab", "--force", "--set", "evolution.generations=1"]
    cold, warm = (
        measure_command(*arguments, ANTLAB_CACHE=str(Path("cache").resolve())) for _ in range(2)
    )
    print_row("A first run's compiling", f"{cold[0] - warm[0]:.1f} s, {cold[1]:.0f} MB")
    print_row("A later run's start and end", f"{warm[0]:.1f} s")
    for preset in ("signs", "signs-paper"):
        _, peak = measure_command(
            "run",
            preset,
            *arguments[2:-1],
            "evolution.generations=5000",
            "--set",
            "evolution.stop_at=never",
        )
        print_row(
            f"5,000 generations of `{preset}`",
            f"{peak:.0f} MB of memory, a file of {Path('a.antlab').stat().st_size / 1e6:.1f} MB",
        )
    champion = antlab.load_controller("signs")
    antlab.rank_lesions(champion, 1)
    print_row(
        f"Ranking {len(champion.units)} neurons on 2,000 boards",
        f"{measure_seconds(lambda: antlab.rank_lesions(champion, 2000)):.2f} s",
    )
