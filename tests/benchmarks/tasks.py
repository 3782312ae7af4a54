"""The two benchmark tasks beside their published results, and a task file's start-up time."""

import numpy as np

import antlab
from tests.benchmarks.tools import measure_command, print_header, print_row

BEST_KNOWN_EFFORT = 20_696  # Christensen and Oppacher, GECCO 2007
TARTARUS_SEEDS = (1, 2, 3)


def compute_effort(evaluations):
    """Return Koza's computational effort: the fewest evaluations, with restarts, for 99% success."""
    times = np.sort(evaluations)
    shares = np.arange(1, len(times) + 1) / len(times)
    runs = np.ceil(np.log(0.01) / np.log(1 - np.minimum(shares, 0.99)) - 1e-9)
    return (times * runs).min()


def benchmark_santa_fe():
    runs = [antlab.evolve("santa-fe", seed) for seed in range(1, 101)]
    counts = np.array([r.episodes[-1] if r.metadata.status == "solved" else np.inf for r in runs])
    solved = np.isfinite(counts)
    print_row(
        "`santa-fe` eats all 89", f"{solved[:20].sum()} of seeds 1 to 20, {solved.sum()} of 100"
    )
    seconds = np.median([run.metadata.seconds for run in runs])
    print_row("Median", f"{np.median(counts):,.0f} evaluations, {seconds:.2f} s")
    ratio = compute_effort(counts) / BEST_KNOWN_EFFORT
    print_row(
        "Effort",
        f"{compute_effort(counts):,.0f}, {ratio:.1f} times the best known, {BEST_KNOWN_EFFORT:,}",
    )


def benchmark_tartarus():
    for seed in TARTARUS_SEEDS:
        run = antlab.evolve("tartarus", seed)
        first = int((run.history["validation_value"] > 8.54).argmax()) + 1
        value, seconds = run.summary()["test_value"], run.metadata.seconds
        passing = f"validation passes 8.54 after {seconds * first / run.generations:.0f} s"
        print_row(f"`tartarus`, seed {seed}", f"{value:.3f} points in {seconds:.0f} s; {passing}")


def benchmark_start_up():
    antlab.write_example_task("task.py", force=True)
    arguments = "run", "signs", "--force", "--out", "a.antlab", "--set", "evolution.generations=1"
    task_file_arguments = "--task-file", "task.py", "--set", "task.kind=foraging"
    measure_command(*arguments)
    first, later, built_in = (
        measure_command(*arguments, *extra)[0]
        for extra in (task_file_arguments, task_file_arguments, ())
    )
    print_row(
        "A task file's start", f"{first:.1f} s at first, then {later:.1f} s; signs {built_in:.1f} s"
    )


def main():
    print_header("What", "Measured")
    benchmark_santa_fe()
    benchmark_start_up()
    benchmark_tartarus()
