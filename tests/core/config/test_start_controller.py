"""The `start_from` setting, which seeds the first generation with a controller."""

from pathlib import Path

import numpy as np
import pytest

import antlab
from tests.helpers import (
    collect_notices,
    evolve_population,
    for_each_controller,
    format_set_options,
    make_small_config,
    run_cli,
)


@for_each_controller
def test_first_generation_is_start_from_controller_and_its_mutants(controller):
    settings = make_small_config("tiling", controller, evolution__generations=4)
    start = antlab.evolve(settings).champion
    run = antlab.evolve(settings | {"task.robots": 5}, 2, start_from=start)
    first = run.population(1)
    readings = start.interface.list_all_readings()
    assert np.array_equal(first[0].compute_answers(readings), start.compute_answers(readings))
    assert (first.parents == -1).all()
    assert len(np.unique(first.genomes, axis=0)) > 3
    random_population = evolve_population(settings | {"seed": 2})
    distances = [
        np.mean([individual.genome != first[0].genome for individual in group])
        for group in (first, random_population)
    ]
    assert distances[0] < distances[1]
    short_run = antlab.evolve(run.settings, settings={"evolution.generations": 2})
    assert antlab.resume(short_run, 4).digest == run.digest


@pytest.mark.parametrize("regulation", ["coarse", "no-overlap"])
def test_start_from_tissue_controller_gives_same_answers_on_larger_lattice(champion, regulation):
    start = champion.with_settings({"controller.regulation": regulation})
    larger = make_small_config(controller__lattice=[13, 12, 3], controller__regulation=regulation)
    grown = antlab.evolve(larger | {"evolution.generations": 1}, start_from=start).population(1)[0]
    readings = start.interface.list_all_readings()[::7]
    assert np.array_equal(grown.compute_answers(readings), start.compute_answers(readings))
    assert len(grown.units) == len(start.units)


def test_start_controller_is_embedded_in_run_so_its_file_can_be_deleted(champion):
    Path("Controllers").mkdir()
    controller_path = antlab.export(
        champion.silence(champion.units[0]), "Controllers/Lesioned.json"
    )
    settings = make_small_config(evolution__generations=3)
    options = [*format_set_options(settings), "--start-from", controller_path, "--json"]
    digest = run_cli("run", "signs", "--out", "a.antlab", *options).json["digest"]
    Path("Controllers/experiment.toml").write_text(
        'preset = "signs"\nStart_From = " Lesioned.json"'
    )
    assert antlab.evolve("Controllers/experiment.toml", settings=settings).digest == digest
    controller_path.unlink()
    run = antlab.open("a.antlab")
    assert run.settings["start_from"]["title"] == "Lesioned.json"
    assert antlab.evolve(antlab.export(run, "exported.toml")).digest == digest
    assert antlab.fork(run, 1).digest == digest
    with pytest.raises(antlab.InputError, match="start_from cannot change"):
        antlab.fork(run, 1, settings={"start_from": "signs"})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"controller.kind": "neat"}, "controller.kind must be tissue"),
        ({"controller.lattice": [9, 10, 2]}, r"must be \[10, 10, 2\].* or larger"),
        ({"controller.window": 4}, "controller.window must be 3"),
        ({"start_from": "signs-paper"}, "controller.lattice|controller.voters"),
        ({"controller.voters": "top"}, 'controller.voters must be "all"'),
        (
            {
                "preset": "signs-paper",
                "start_from": "signs-paper",
                "controller.lattice": [10, 10, 3],
            },
            "keep its 2 layers",
        ),
        ({"task.memory_bits": 2}, "other sensors or behaviours"),
        ({"start_from": "nowhere.json"}, "start_from: nowhere.json"),
        ({"start_from": 7}, "expected a preset's name, .*; got 7"),
        ({"start_from": {"genome": "00"}}, "start_from.title is missing"),
    ],
)
def test_start_from_controller_that_is_invalid_or_incompatible_is_rejected(settings, message):
    with pytest.raises(antlab.InputError, match=message):
        antlab.load_experiment("signs", settings={"start_from": "signs"} | settings)


def test_initialization_setting_warns_when_start_controller_is_given():
    source = {"preset": "signs", "start_from": "signs"}
    (notice,) = collect_notices(
        lambda: antlab.load_experiment(source, 1, {"controller.start": [2, 2, 2]})
    )
    assert "controller.start has no effect" in notice


def test_corrupt_genome_embedded_in_start_from_setting_is_rejected():
    settings = antlab.load_experiment({"preset": "signs", "start_from": "signs"}).to_dict()
    for genome in ("zz", settings["start_from"]["genome"][:200]):
        settings["start_from"]["genome"] = genome
        with pytest.raises(antlab.InputError, match="start_from: "):
            antlab.load_experiment(settings)


@pytest.mark.slow
def test_study_arm_uses_and_embeds_start_controller(champion):
    antlab.export(champion, "Best.json")
    Path("study.toml").write_text(
        'preset = "signs"\nevolution = { generations = 1, population = 8 }\n[study]\nseeds = 1\n'
        '[study.arms.fresh]\n[study.arms.warm]\nstart_from = "Best.json"'
    )
    fresh, warm = antlab.run_study("study.toml", "out", workers=1)
    assert fresh["test_score"] < 0.2 < 0.9 < warm["test_score"]
    Path("Best.json").unlink()
    Path("again.toml").write_text(antlab.summarise_study("out").text)
    assert all(run["reused"] for run in antlab.run_study("again.toml", "out"))
