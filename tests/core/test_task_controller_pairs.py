"""Saving, evaluating, explaining and editing, for every built-in task and controller."""

from functools import cache

import numpy as np
import pytest

import antlab
from antlab.core.evaluation.thread_evaluator import ThreadEvaluator
from antlab.core.jit.random import Purpose
from antlab.core.jit.thread_pool import ThreadPool
from tests.helpers import evolve_population, for_each_controller, for_each_task, make_small_config

pytestmark = [for_each_task, for_each_controller]


@pytest.fixture(scope="module")
def evolve_champion():
    """A cached function that returns the champion of a small run for a task and a controller."""
    return cache(
        lambda task, controller: antlab.evolve(make_small_config(task, controller)).champion
    )


def test_exported_champion_and_settings_reproduce_run(task, controller, tmp_path):
    run = antlab.evolve(make_small_config(task, controller), out="run.antlab")
    champion = antlab.load_controller(antlab.export(run, "champion.json"))
    assert champion == antlab.open("run.antlab").champion
    assert champion.test().score == run.summary()["test_score"]
    validation = champion.scores(champion.task.held_out, Purpose.VALIDATION).mean()
    assert validation == pytest.approx(np.nanmax(run.history["validation"]), abs=1e-11)
    assert antlab.evolve(antlab.export(run, "settings.toml")).digest == run.digest
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "champion.json",
        "run.antlab",
        "settings.toml",
    ]


def test_evaluator_optimizations_do_not_change_scores(task, controller):
    controllers = evolve_population(make_small_config(task, controller), 10)
    prototype, genomes = controllers[0], np.array([individual.genome for individual in controllers])
    boards = prototype.task.make_boards(Purpose.INSPECTION, 300 if task == "sign-following" else 29)
    with ThreadPool(2) as thread_pool:
        optimized, unoptimized = (
            ThreadEvaluator(
                prototype.task, prototype.architecture, boards, thread_pool, is_optimized
            ).score_genomes(genomes)
            for is_optimized in (True, False)
        )
    assert np.array_equal(optimized, unoptimized)
    assert optimized.any()


def test_explanation_lists_behaviours_that_controller_output_requests(
    task, controller, evolve_champion
):
    champion = evolve_champion(task, controller)
    clip = antlab.Replay(champion).clip()
    explanation = antlab.explain(champion, clip, int((clip.readings[:, 0] >= 0).argmax()))
    assert explanation.lines
    assert explanation.asked == [
        champion.interface.behaviours[index]
        for index in champion.interface.unpack_answer(
            clip.answers[(clip.readings[:, 0] >= 0).argmax(), 0]
        )
    ]


def test_champion_exports_as_png(task, controller, evolve_champion):
    champion = evolve_champion(task, controller)
    assert antlab.export(champion, "picture.png").stat().st_size > 5000


def test_forced_neuron_fires_and_silenced_neuron_does_not(task, controller, evolve_champion):
    champion = evolve_champion(task, controller)
    readings = champion.interface.list_all_readings()[::7]
    levels = champion.observe_readings(readings)[1]
    # Only a neuron that contributes to some answer has a non-zero activity level.
    units = [
        candidate
        for candidate in champion.units
        if candidate.role != "expert" and levels[:, candidate.number].any()
    ]
    assert bool(units) == (controller != "lookup")
    for unit in units[:: max(len(units) // 6, 1)]:
        forced, silenced = champion.force(unit), champion.silence(unit)
        levels = forced.observe_readings(readings)[1][:, forced.get_unit(unit).number]
        assert levels[levels > 0].min() > 250
        if controller == "tissue":
            assert unit not in silenced.units
        else:
            assert silenced.observe_readings(readings)[1][
                :, silenced.get_unit(unit).number
            ].max() in range(1, 5)
