"""Timings of each feature through the API, the command line and the window, at 1× and 10× size."""

import shutil
from pathlib import Path

import antlab
from antlab.views.inspect.gallery import GalleryTab
from antlab.views.inspect.lesions import LesionsTab
from antlab.views.inspect.modules import ModulesTab
from antlab.views.inspect.robustness import RobustnessTab
from antlab.views.inspect.timeline import TimeTab
from tests.benchmarks.tools import (
    YARDSTICK_CASES,
    measure_command,
    measure_seconds,
    print_header,
    print_row,
)
from tests.benchmarks.window import WindowBenchmark

SIGNS = YARDSTICK_CASES["signs"][0] | {"evolution.generations": 200}
TILING = YARDSTICK_CASES["tiling-3x3"][0] | {"evolution.generations": 5}
TARTARUS = {"preset": "tartarus", "evolution.generations": 20}
TRAIL = {"preset": "santa-fe", "evolution.generations": 100, "evolution.stop_at": "never"}
POLE = {"preset": "cartpole", "evolution.generations": 5, "evolution.stop_at": "never"}
RULES = SIGNS | {"controller.kind": "rules"}
SCALED_SETTINGS = {
    "population": (SIGNS, {"evolution.population": 1000}),
    "boards": (SIGNS, {"evolution.boards": 2000}),
    "lattice": (SIGNS, {"controller.lattice": [32, 31, 3], "controller.start": [26, 25, 3]}),
    "world": (SIGNS, {"task.size": 63, "task.blocks": 800, "task.mines": 400}),
    "steps": (SIGNS, {"task.steps": 1000}),
    "generations": (SIGNS, {"evolution.generations": 2000}),
    "tiling's world": (TILING, {"task.size": 49, "task.robots": 110}),
    "tiling's steps": (TILING, {"task.steps": 30_000}),
    "Tartarus's boards": (TARTARUS, {"evolution.boards": 320}),
    "Santa Fe's generations": (TRAIL, {"evolution.generations": 1000}),
    "CartPole's population": (POLE, {"evolution.population": 1000}),
    "rules in a list": (RULES, {"controller.rules": 160}),
}


def format_growth(usual, large, unit="s"):
    return f"{usual:,.3g} → {large:,.3g} {unit} (×{large / usual:.1f})"


def measure_evolution(bench, settings):
    Path("run.toml").unlink(missing_ok=True)
    api = measure_seconds(lambda: antlab.export(antlab.evolve(settings), "run.toml"))
    seconds, peak = measure_command("run", "run.toml", "--out", "run.antlab", "--force")
    return api, seconds, bench.measure_evolution(settings), peak


def measure_study(bench, seed_count):
    study = SIGNS | {"study": {"seeds": seed_count}}
    Path("study.toml").write_text(antlab.load_study(study).to_toml())
    api = measure_seconds(lambda: antlab.run_study(study, f"api-{seed_count}"))
    seconds, peak = measure_command("study", "study.toml", "--out", f"cli-{seed_count}")
    shutil.rmtree(bench.context.library.directory, ignore_errors=True)
    return api, seconds, bench.measure_study(Path("study.toml")), peak


def measure_inspection(bench, run):
    """Return each feature's seconds through the API, a command and the window; None if absent."""
    champion, tabs = run.champion, bench.window.microscope_presenter
    lesions_tab = tabs.get_tab(LesionsTab)
    board = antlab.export(champion.task.board(0), "board.toml", force=True)

    def measure_figure(name):
        return measure_command(
            "export", run.path, "--to", "figure.png", "--figure", name, "--force"
        )[0]

    def measure_lesion_button(button):
        bench.measure_tab(run, lesions_tab)
        return bench.measure_action(button.click)

    return {
        "open a run": (
            measure_seconds(lambda: antlab.open(run.path).champion),
            measure_command("show", run.path)[0],
            bench.measure_action(lambda: bench.window.file_commands.open_file(run.path)),
        ),
        "test": (measure_seconds(champion.test), measure_command("test", run.path)[0], None),
        "trace": (
            measure_seconds(lambda: list(antlab.Replay(champion).lines())),
            measure_command("trace", run.path, "--board", board)[0],
            bench.measure_action(lambda: bench.context.selection.boards.select(7)),
        ),
        "modules": (
            measure_seconds(lambda: antlab.find_modules(champion)),
            measure_figure("raster"),
            bench.measure_tab(run, tabs.get_tab(ModulesTab)),
        ),
        "rank lesions": (
            measure_seconds(lambda: antlab.rank_lesions(champion)),
            None,
            measure_lesion_button(lesions_tab.rank_button),
        ),
        "prune": (
            measure_seconds(lambda: antlab.prune(champion)),
            measure_command("export", run.path, "--to", "brain.h", "--force")[0],
            measure_lesion_button(lesions_tab.prune_button),
        ),
        "gallery": (
            measure_seconds(lambda: antlab.survey(champion)),
            None,
            bench.measure_tab(run, tabs.get_tab(GalleryTab)),
        ),
        "map of boards": (
            measure_seconds(lambda: antlab.board_map(run)),
            measure_figure("boards"),
            bench.measure_tab(run, tabs.get_tab(TimeTab)),
        ),
        "robustness": (
            measure_seconds(lambda: antlab.robustness_over(run)),
            measure_figure("robustness"),
            bench.measure_tab(run, tabs.get_tab(RobustnessTab)),
        ),
    }


def main():
    with WindowBenchmark() as bench:
        print_header("Evolving, ten times the…", "API", "Command", "Window", "Command's memory")
        wide = TILING | SCALED_SETTINGS["tiling's world"][1]  # which has a kernel of its own
        for settings in (SIGNS, TILING, wide, TARTARUS, TRAIL, POLE, RULES):
            bench.measure_evolution(settings | {"evolution.generations": 1})
            antlab.evolve(settings | {"evolution.generations": 1})
        rows = {
            name: (measure_evolution(bench, base), measure_evolution(bench, base | overrides))
            for name, (base, overrides) in SCALED_SETTINGS.items()
        }
        rows["runs in a study"] = measure_study(bench, 4), measure_study(bench, 40)
        for name, (usual, large) in rows.items():
            print_row(name, *map(format_growth, usual, large, ("s", "s", "s", "MB"), strict=False))

        print_header("Inspecting, ten times the lattice", "API", "Command", "Window")
        runs = [
            antlab.evolve(SIGNS | overrides, out=f"{len(overrides)}.antlab")
            for overrides in ({}, SCALED_SETTINGS["lattice"][1])
        ]
        _, usual, large = (measure_inspection(bench, run) for run in (runs[0], *runs))
        for name in usual:
            print_row(
                name,
                *(
                    format_growth(a, b) if a else "–"
                    for a, b in zip(usual[name], large[name], strict=True)
                ),
            )
