"""Timings of replayed populations and ancestries, and of the API for user-written searches."""

import time
from itertools import pairwise
from pathlib import Path

import antlab
from tests.benchmarks.sizes import format_growth
from tests.benchmarks.tools import measure_command, measure_seconds, print_header, print_row
from tests.benchmarks.window import NO_EARLY_STOP, WindowBenchmark

BATCH, BOARDS = 250, 50


def find_slowest_generation(run):
    """Return the generation that ends the longest gap between checkpoints."""
    with run.open_tables() as tables:
        starts = [0, *tables.list_checkpoints(allow_partial=True)]
    return max(pairwise(starts), key=lambda pair: pair[1] - pair[0])[1]


def benchmark_replays():
    print_header(
        "Run", "Generations", "Its own time", "Slowest population", "Ancestry", "×", "Leaps"
    )
    full_length = NO_EARLY_STOP | {
        "evolution.validate_every": 3200
    }  # whose champion is its last generation
    for name, settings, seed in (
        ("`signs`, seed 1", "signs", 1),
        ("`signs`, seed 2", "signs", 2),
        ("`signs` to its end", full_length, 3),
        ("`tiling-3x3`", "tiling-3x3", 1),
    ):
        run = antlab.evolve(settings, seed)
        slowest = measure_seconds(lambda run=run: run.population(find_slowest_generation(run)))
        start = time.perf_counter()
        ancestry = run.ancestry()
        seconds = time.perf_counter() - start
        leaps = measure_seconds(lambda ancestry=ancestry: antlab.find_leaps(ancestry))
        run_seconds = run.metadata.seconds
        print_row(
            name, run.generations, run_seconds, slowest, seconds, seconds / run_seconds, leaps
        )


def measure_inspection(bench, settings):
    """Return the costs of a population and an ancestry through the API, a command and the window."""
    run = antlab.evolve(settings, out=f"{len(list(Path().glob('*.antlab')))}.antlab")
    details, middle = bench.window.details_presenter, run.generations // 2
    details.tabs.setCurrentWidget(details.population_tab)
    bench.measure_action(lambda: bench.window.file_commands.open_file(run.path))
    bench.context.playback.set_playing(False)
    return (
        measure_seconds(lambda: run.population(middle)),
        bench.measure_action(
            lambda: bench.context.generation_commands.play_generation(middle // 2)
        ),
        measure_seconds(lambda: antlab.find_leaps(run)),
        *measure_command("ancestry", run.path),
        bench.measure_action(lambda: details.tabs.setCurrentWidget(details.ancestry_tab)),
    )


def benchmark_scaling():
    names = (
        "Population, API",
        "In the window",
        "Ancestry and leaps, API",
        "Command",
        "Its memory",
        "In the window",
    )
    print_header("Ten times the…", *names, "Longest freeze")
    base = NO_EARLY_STOP | {"evolution.generations": 100}
    larger = {
        "population": {"evolution.population": 2500},
        "generations": {"evolution.generations": 1000},
        "lattice": {"controller.lattice": [32, 31, 2], "controller.start": [26, 25, 2]},
    }
    with WindowBenchmark() as bench:
        measure_inspection(bench, base)
        usual = measure_inspection(bench, base)
        for name, overrides in larger.items():
            large = measure_inspection(bench, base | overrides)
            bench.ticks.clear()
            for generation in (10, 90, 50):
                bench.measure_action(
                    lambda n=generation: bench.context.generation_commands.play_generation(n)
                )
            units = "s", "s", "s", "s", "MB", "s"
            print_row(
                name,
                *map(format_growth, usual, large, units, strict=False),
                bench.pop_longest_stall(),
            )


def benchmark_long_lineage():
    print_header("`antlab ancestry`, 20 individuals", "Memory")
    small = NO_EARLY_STOP | {"evolution.population": 20, "evolution.boards": 20}
    for generation_count in (10_000, 100_000):
        overrides = {
            "evolution.generations": generation_count,
            "evolution.validate_every": generation_count,
        }
        run = antlab.evolve(small | overrides)
        print_row(
            f"{generation_count:,} generations",
            f"{measure_command('ancestry', run.path)[1]:.0f} MB",
        )


def benchmark_search_api():
    names = "The engine, /s", "`evaluate`", "With `ends`", "And `mutated`", "And `crossed`"
    print_header(f"Controllers on {BOARDS} fresh boards, {BATCH} at a time", *names)
    run = antlab.evolve(NO_EARLY_STOP | {"evolution.generations": 100})
    parents, rates = list(run.population(100)), {"evolution.mutation": 0.008}
    for threads in (1, 2):

        def score_batch(seed, ends, controllers=parents, threads=threads):
            antlab.evaluate(controllers, BOARDS, seed, ends=ends, threads=threads)

        def mutate_batch(seed, controllers=parents):
            score_batch(
                seed,
                True,
                [controller.mutated(seed + n, rates) for n, controller in enumerate(controllers)],
            )

        def cross_batch(seed):
            mutate_batch(
                seed,
                (
                    controller.crossed(parents[n // 2], seed + n)
                    for n, controller in enumerate(parents)
                ),
            )

        before = run.metadata.seconds
        longer = antlab.fork(run, 100, settings={"evolution.generations": 300}, threads=threads)
        engine_seconds = (longer.metadata.seconds - before) / 200
        shares = []
        for action in (
            lambda seed: score_batch(seed, False),
            lambda seed: score_batch(seed, True),
            mutate_batch,
            cross_batch,
        ):
            action(0)
            seconds = measure_seconds(lambda action=action: list(map(action, range(1, 201)))) / 200
            shares.append(f"{engine_seconds / seconds:.0%}")
        print_row(f"{threads} of 2 cores", BATCH / engine_seconds, *shares)


def main():
    antlab.find_leaps(antlab.evolve("signs", 1000, settings={"evolution.generations": 50}))
    antlab.evolve("tiling-3x3", settings={"evolution.generations": 1})
    benchmark_replays()
    benchmark_search_api()
    benchmark_scaling()
    benchmark_long_lineage()
