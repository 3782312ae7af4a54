"""Search quality of the tuned presets. They were tuned on seeds from 1,000 up, on other boards."""

from statistics import median

import antlab
from tests.benchmarks.tools import print_header, print_row, run_yardstick

SEEDS = range(1, 21)


def main():
    print_header("`signs`, seeds 1 to 20, two threads", "Measured")
    runs = [antlab.evolve("signs", seed, threads=2).summary() for seed in SEEDS]
    print_row("Reach a validation score of 0.99", sum(run["status"] == "solved" for run in runs))
    print_row("Reach a test score of 0.98", sum(run["test_score"] >= 0.98 for run in runs))
    antlab_seconds = median(run["seconds"] for run in runs)
    print_row(
        "Median time",
        f"{antlab_seconds:.2f} s, {median(run['generations'] for run in runs):.0f} generations",
    )
    if all(c_results := [run_yardstick("signs", f"seed={seed}") for seed in SEEDS]):
        seconds = median(result["seconds"] for result in c_results)
        print_row(
            "The yardstick's median time",
            f"{seconds:.2f} s, {seconds / antlab_seconds:.1f} times as long",
        )
    runs = [
        antlab.evolve("signs", seed, settings={"evolution.stop_at": 1}, threads=2) for seed in SEEDS
    ]
    evolution = runs[0].experiment.evolution
    reached = sum(run.summary()["test_score"] >= 0.999 for run in runs)
    print_row(
        "With `stop_at = 1`, reach a test score of 0.999",
        f"{reached}, in "
        f"{evolution.population * evolution.boards * evolution.generations:,} "
        "episodes at most",
    )

    print_header("Preset, seeds 1 to 5", "Perfect test boards", "Median", "Seconds a run")
    champions = {}
    for preset in ("tiling-2x2", "tiling-3x3"):
        runs = [antlab.evolve(preset, seed, threads=2) for seed in range(1, 6)]
        shares, champions[preset] = (
            [run.summary()["test_solved"] for run in runs],
            [run.champion for run in runs],
        )
        print_row(
            preset,
            ", ".join(f"{share:.1%}" for share in shares),
            f"{median(shares):.1%}",
            median(run.metadata.seconds for run in runs),
        )

    steps = (10_000, 30_000, 100_000, 300_000, 1_000_000)
    print_header(
        "Perfect in the large world, 5 champions × 12 boards",
        *(f"{count:,} steps" for count in steps),
    )
    for preset, preset_champions in champions.items():
        results = [
            [
                champion.with_settings(
                    champion.task.get_large_world_settings() | {"task.steps": count}
                )
                .test(12)
                .solved
                for champion in preset_champions
            ]
            for count in steps
        ]
        print_row(preset, *(f"{sum(shares) / 5:.0%}" for shares in results))
