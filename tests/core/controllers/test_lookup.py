"""The lookup table, plain and as a finite-state machine."""

import json
from pathlib import Path

import numpy as np
import pytest

import antlab
from tests.helpers import (
    evolve_population,
    make_small_config,
)
from tests.reference.brains import create_reference_policy


def test_oversized_lookup_table_is_rejected():
    with pytest.raises(antlab.InputError, match="lookup table for this task's 995,328 readings"):
        antlab.load_experiment(make_small_config(controller="lookup", task__memory_bits=8))


@pytest.mark.parametrize("task", ["tiling", "tartarus"])
def test_state_machine_controller_outputs_match_reference_implementation(task):
    settings = make_small_config(task, "lookup", controller__machine=True, task__memory_bits=2)
    controller = evolve_population(settings, 3)[5]
    readings = controller.interface.list_all_readings()[::3]
    reference = create_reference_policy(controller)
    behaviours = [
        controller.interface.unpack_answer(answer)
        for answer in controller.compute_answers(readings)
    ]
    assert behaviours == [
        reference(states) for states in controller.interface.unpack_readings(readings).tolist()
    ]


@pytest.mark.parametrize("task", ["tiling", "tartarus"])
def test_state_machine_exports_to_png_and_json_and_loading_rejects_bad_state(task):
    settings = make_small_config(task, "lookup", controller__machine=True, task__memory_bits=2)
    controller = evolve_population(settings, 3)[5]
    assert antlab.load_controller(antlab.export(controller, "machine.json")) == controller
    assert antlab.export(controller, "machine.png").stat().st_size > 5000
    data = json.loads(Path("machine.json").read_text("utf-8"))
    data["genome"]["machine"][1]["next"][0] = 4
    Path("machine.json").write_text(json.dumps(data))
    with pytest.raises(antlab.InputError, match="next must be from 0 to 3"):
        antlab.load_controller("machine.json")


def test_state_machine_crossover_takes_each_table_row_from_one_parent():
    first, second = evolve_population(
        make_small_config("tartarus", "lookup", controller__machine=True)
    )[:2]
    rows = [
        individual.genome.reshape(407, -1)
        for individual in (first.crossed(second, 1), first, second)
    ]
    from_first, from_second = ((rows[0] == parent).all(axis=1) for parent in rows[1:])
    assert (from_first ^ from_second).all()
    assert 150 < from_first.sum() < 250


def test_state_machine_mutations_are_listed_and_can_be_undone():
    first = evolve_population(make_small_config("tartarus", "lookup", controller__machine=True))[0]
    child, architecture = first.mutated(1), first.architecture
    changes = architecture.changes(first.genome, child.genome)
    assert 1 <= len(changes) <= 15
    assert np.array_equal(architecture.undone(child.genome, first.genome, changes), first.genome)
