"""Tests of `antlab.core.controllers.neat.search`."""

from pathlib import Path

import numpy as np
import pytest

import antlab
from antlab.core.controllers.neat.genes import BIAS_SOURCE, ENABLED, SOURCE, TARGET
from antlab.core.evolution.engine import Engine
from antlab.core.jit.thread_pool import ThreadPool
from tests.core.controllers.neat.helpers import HIGH_MUTATION_RATES, make_engine
from tests.helpers import get_gene_lists
from tests.reference import neat_python


@pytest.mark.slow
@pytest.mark.usefixtures("isolated_task_registry")
def test_neat_solves_xor_on_every_seed():
    antlab.load_task_file(Path(__file__).with_name("xor.py"))
    settings = {
        "task": {"kind": "xor", "steps": 4},
        "controller": {"kind": "neat"},
        "evolution": {"population": 150, "boards": 1, "generations": 500, "validate_every": 1},
    }
    for seed in range(1, 31):
        run = antlab.evolve(settings, seed, threads=1)
        assert run.champion.test().score == 1, seed
        assert run.history["hidden_neurons"][-1] > 0


@pytest.mark.parametrize(
    ("preset", "overrides"),
    # Where nearly all score 0, as on L-shaped paths at first, one species may get all offspring.
    [("signs-paper", {"task.legs": [1, 3]}), ("tiling-2x2-paper", {})],
)
def test_default_neat_settings_keep_several_species_and_small_networks(preset, overrides):
    changes = {"controller.kind": "neat", "task.steps": 40} | overrides
    experiment = antlab.load_experiment(preset, settings=changes)
    engine, species_counts = Engine(experiment, ThreadPool(1)), []
    for _ in range(200):
        engine.step()
        species_counts.append(len(set(engine.search.state().arrays["species"])))
    assert min(species_counts[50:]) > 1
    assert np.median(species_counts) == pytest.approx(experiment.evolution.species, abs=1)
    assert engine.search.state().arrays["counts"].max() < 500


def test_evolved_networks_match_neat_python_library():
    experiment, engine = make_engine(6, **HIGH_MUTATION_RATES)
    interface, compared_count = experiment.task.interface, 0
    readings, genomes = (
        interface.list_all_readings()[::5000],
        engine.search.state().arrays["genomes"],
    )
    for genotype, genome in zip(get_gene_lists(engine.search), genomes, strict=True):
        reference = neat_python.create_network(genotype, experiment)
        answers = antlab.Controller(
            experiment.task, experiment.architecture, genome
        ).compute_answers(readings)
        # neat-python omits nodes without inputs, and every node that depends on them.
        if set(genotype[:, TARGET]) > set(
            genotype[(genotype[:, SOURCE] != BIAS_SOURCE) & (genotype[:, ENABLED] > 0), TARGET]
        ):
            continue
        for states, answer in zip(interface.unpack_readings(readings), answers, strict=True):
            inputs = np.isin(range(interface.inputs), interface.first_inputs + states)
            for behaviour, output in enumerate(reference.activate(inputs.tolist())):
                if abs(output - 0.5) > 0.03:
                    assert (output > 0.5) == answer >> behaviour & 1
                    compared_count += 1
    assert compared_count > 1000


@pytest.mark.parametrize(
    ("name", "index", "value"),
    [
        ("genes", (1, SOURCE), 5000),
        ("genes", (0, SOURCE), -1),
        ("genes", (3, TARGET), 7),
        ("counts", 0, 1),
        ("species", 0, 90),
    ],
)
def test_corrupt_neat_checkpoint_is_rejected_on_restore(name, index, value):
    checkpoint = make_engine(3)[1].create_checkpoint()
    checkpoint.state.arrays[name][index] = value
    with pytest.raises(antlab.InputError, match="checkpoint of generation 3 is damaged"):
        make_engine()[1].restore_checkpoint(checkpoint)
