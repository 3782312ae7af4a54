"""Listing, describing and undoing the differences between two genomes."""

from dataclasses import replace

import numpy as np
import pytest

import antlab
from antlab.core.evolution.engine import Engine
from antlab.core.jit.thread_pool import ThreadPool
from tests.helpers import evolve_population, make_small_config

KINDS_WITH_ANCESTRY = ["tissue", "experts", "recurrent", "lookup", "neat"]


@pytest.mark.parametrize("controller", KINDS_WITH_ANCESTRY)
def test_undoing_crossover_and_mutation_changes_restores_parent(controller):
    overrides = {"evolution.add_node": 0.5} if controller == "neat" else {}
    experiment = antlab.load_experiment(make_small_config("tiling", controller) | overrides)
    architecture, readings = experiment.architecture, experiment.task.interface.list_all_readings()
    births = []

    def record_births(search):
        births[:] = [(search.parents()[index], search.unmutated(index)) for index in range(24)]

    def compute_answers(genome):
        return (
            antlab.Controller(experiment.task, architecture, genome)
            .compute_answers(readings)
            .tolist()
        )

    with ThreadPool(1) as thread_pool:
        engine = Engine(experiment, thread_pool)
        for _ in range(3):
            engine.step()
        parent_genomes = engine.genomes.copy()
        engine.step(record_births)
    change_counts = np.zeros(2, int)
    for child, ((parent, mate), unmutated) in zip(engine.genomes, births, strict=True):
        for stage, (source, target) in enumerate(
            [(parent_genomes[parent], unmutated), (unmutated, child)]
        ):
            changes = architecture.changes(source, target)
            undone = architecture.undone(target, source, changes)
            assert architecture.changes(source, undone) == []
            assert compute_answers(undone) == compute_answers(source)
            assert not (changes and stage == 0 and mate == -1)
            change_counts[stage] += len(changes)
    assert change_counts.all()


def test_tissue_genome_diff_names_neuron_input_and_old_and_new_weight(champion):
    unit = next(unit for unit in champion.units if unit.gates)
    weights = champion.gene(unit)["weights"]
    edited = champion.edit(unit, weights=[weights[0], weights[1] ^ 1, *weights[2:]])
    (change,) = champion.architecture.changes(champion.genome, edited.genome)
    assert (change.gene, change.unit) == (unit.name, unit.number)
    assert change.text == f"its weight on V1: block went from {weights[1]} to {weights[1] ^ 1}"


def test_lookup_table_genome_diff_names_sensor_states_of_changed_entry():
    table = evolve_population(make_small_config("tiling", "lookup"))[0]
    flipped = replace(
        table, genome=table.genome ^ (np.arange(len(table.genome)) == 0) * np.uint8(4)
    )
    (change,) = table.architecture.changes(table.genome, flipped.genome)
    readings = table.interface.list_all_readings()
    (reading,) = readings[table.compute_answers(readings) != flipped.compute_answers(readings)]
    assert all(
        f"{sensor}: {state}" in change.gene
        for sensor, state in table.interface.describe(reading).items()
    )
