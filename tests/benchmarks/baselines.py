"""Milliseconds per generation for each controller, under the papers' settings, on one thread."""

import time

import numpy as np

import antlab
from antlab.core.evolution.engine import Engine
from antlab.core.jit.thread_pool import ThreadPool
from tests.benchmarks.tools import measure_seconds, print_header, print_row
from tests.helpers import get_gene_lists
from tests.reference import neat_python

# Each paper's own controller comes first, then the baselines that it is compared with.
COMPARISONS = {
    "signs-paper": (5000, ("tissue", "neat", "recurrent", "h-esp")),
    "tiling-3x3-paper": (200, ("experts", "lookup", "esp")),
}
SETTINGS = {"signs-paper": {"task.legs": [1, 3]}}  # as in the yardstick


def record_durations(function, durations_ms):
    def wrapper(argument):
        start, result = time.perf_counter(), function(argument)
        durations_ms.append(1000 * (time.perf_counter() - start))
        return result

    return wrapper


def measure_neat_python_evaluation(experiment, search, genome_count=5):
    """Return neat-python's seconds to answer one generation's readings, without simulation."""
    interface, seconds = experiment.task.interface, 0.0
    pairs = zip(search.state().arrays["genomes"], get_gene_lists(search), strict=True)
    for genome, genes in list(pairs)[:genome_count]:
        controller = antlab.Controller(experiment.task, experiment.architecture, genome)
        clips = [
            replay.clip()
            for replay in antlab.Replay.iterate_boards(controller, experiment.evolution.boards)
        ]
        readings = np.concatenate([clip.readings[: clip.active_frame_count, 0] for clip in clips])
        inputs = [
            np.isin(range(interface.inputs), interface.first_inputs + s).tolist()
            for s in interface.unpack_readings(readings[readings >= 0])
        ]
        network, start = neat_python.create_network(genes, experiment), time.perf_counter()
        for row in inputs:
            network.activate(row)
        seconds += time.perf_counter() - start
    return seconds * experiment.evolution.population / genome_count


def measure_neat_python_breeding(experiment, generation_count=20):
    """Return neat-python's mean seconds to breed one of the first generations."""

    def assign_fitness(genomes, _):
        for key, genome in genomes:
            genome.fitness = key * 0.618 % 1

    population = neat_python.neat.Population(neat_python.create_config(experiment))
    return (
        measure_seconds(lambda: population.run(assign_fitness, generation_count)) / generation_count
    )


def main():
    print_header(
        "Preset", "Controller", "First tenth, ms", "×", "Whole run, ms", "×", "Breeding's share"
    )
    notes = []
    for preset, (generations, kinds) in COMPARISONS.items():
        reference_ms = None
        for kind in kinds:
            settings = {"controller.kind": kind} | SETTINGS.get(preset, {})
            experiment = antlab.load_experiment(preset, settings=settings)
            engine, breeding_ms, generation_ms = Engine(experiment, ThreadPool(1)), [], []
            engine.search.ask = record_durations(engine.search.ask, breeding_ms)
            step = record_durations(lambda _, engine=engine: engine.step(), generation_ms)
            for generation in range(generations):
                step(generation)
            early_ms, overall_ms = (
                np.mean(generation_ms[: generations // 10]),
                np.mean(generation_ms),
            )
            reference_ms = reference_ms or (early_ms, overall_ms)
            breeding_share = f"{sum(breeding_ms) / sum(generation_ms):.0%}"
            print_row(
                preset,
                kind,
                early_ms,
                early_ms / reference_ms[0],
                overall_ms,
                overall_ms / reference_ms[1],
                breeding_share,
            )
            if kind == "neat":
                ratios = (
                    1000
                    * measure_neat_python_evaluation(experiment, engine.search)
                    / (generation_ms[-2] - breeding_ms[-2]),
                    1000 * measure_neat_python_breeding(experiment) / np.mean(breeding_ms[1:21]),
                )
                notes.append(
                    "neat-python takes {:,.0f} times as long to evaluate, and {:,.0f} to breed.".format(
                        *ratios
                    )
                )
    print("", *notes, sep="\n")
