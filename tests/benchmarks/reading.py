"""Length, accuracy and speed of induced rules and of reasons, and how their times scale."""

from statistics import median

import antlab
from antlab.views.inspect.rules import RulesTab
from antlab.views.watch.card import NeuronCard
from tests.benchmarks.tools import measure_command, measure_seconds, print_header, print_row
from tests.benchmarks.window import WindowBenchmark

BASE_SETTINGS = {"evolution.generations": 100, "evolution.stop_at": "never"}
SCALED_SETTINGS = {
    "usual": {},
    "lattice": {"controller.lattice": [32, 32, 2], "controller.start": [25, 25, 2]},
    "world": {"task.size": 63, "task.blocks": 800, "task.mines": 400},
    "steps": {"task.steps": 1000},
}


def benchmark_rules():
    print_header("Champions", "Rules", "Test score, less the original's", "Agreement", "Seconds")
    antlab.find_rules(antlab.load_controller("signs"))
    groups = {"`signs`, seeds 1 to 20": [antlab.evolve("signs", n).champion for n in range(1, 21)]}
    groups |= {
        f"`{name}`": [antlab.load_controller(name)]
        for name in antlab.presets()
        if name.startswith(("signs", "tiling"))
    }
    for name, controllers in groups.items():
        rule_lists = []
        seconds = [
            measure_seconds(
                lambda controller=controller, rule_lists=rule_lists: rule_lists.append(
                    antlab.find_rules(controller)
                )
            )
            for controller in controllers
        ]
        columns = (
            ("d", list(map(len, rule_lists))),
            ("+.3f", [rules.score - rules.original_score for rules in rule_lists]),
            (".0%", [rules.agreement for rules in rule_lists]),
            (".2f", seconds),
        )
        print_row(
            name,
            *(
                " to ".join(dict.fromkeys(f"{end(v):{form}}" for end in (min, max)))
                for form, v in columns
            ),
        )


def benchmark_reasons():
    champion = antlab.load_controller("signs")
    sizes, seconds = [], []
    for board in range(50):
        clip = antlab.Replay(champion, board).clip()
        for frame in range(clip.active_frame_count):
            explanations = []
            seconds.append(
                measure_seconds(
                    lambda c=clip, f=frame, explanations=explanations: explanations.append(
                        antlab.explain(champion, c, f)
                    )
                )
            )
            sizes += [
                len(reason)
                for name, reason in explanations[0].because.items()
                if "memory" not in name
            ]
    print_header("`explain` on the bundled champion, 50 boards", "Measured")
    print_row(
        "Sensors in a reason",
        ", ".join(f"{n}: {sizes.count(n) / len(sizes):.0%}" for n in sorted(set(sizes))),
    )
    print_row(
        "First call, and the median later",
        f"{1000 * seconds[0]:.0f} ms, {1000 * median(seconds):.1f} ms",
    )


def benchmark_scaling():
    print_header(
        "Ten times the…",
        "Rules, API",
        "Command",
        "Its memory",
        "Window",
        "A neuron's card",
        "First `explain`",
    )
    with WindowBenchmark() as bench:
        window = bench.window
        tab = window.microscope_presenter.get_tab(RulesTab)
        for name, settings in [("", {}), *SCALED_SETTINGS.items()]:  # the first only warms up
            run = antlab.evolve("signs", 1, settings=BASE_SETTINGS | settings)
            champion = run.champion
            clip = antlab.Replay(champion).clip()
            cells = [
                measure_seconds(lambda c=champion: antlab.find_rules(c)),
                *measure_command("rules", run.path),
            ]
            cells.append(bench.measure_tab(run, tab))
            unit = champion.units[5].number
            cells.append(
                bench.measure_action(
                    lambda unit=unit: window.watch_presenter.network_panel.unit_selected.emit(unit)
                )
            )
            assert (
                window.details_presenter.tabs.findChild(NeuronCard)
                .firing_label.text()
                .startswith("It")
            )
            antlab.what_if(antlab.load_controller("signs-paper"), {})
            cells.append(measure_seconds(lambda c=champion, clip=clip: antlab.explain(c, clip, 0)))
            window.context.selection.units.select(None)
            if name:
                print_row(name, *cells)


def main():
    benchmark_rules()
    benchmark_reasons()
    benchmark_scaling()
