"""Evolving on Gymnasium environments, in one process or several."""

import copy
import re
from concurrent.futures import wait
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import antlab
from antlab.core.evaluation import process_evaluator
from antlab.core.parallel.client import Worker
from antlab.core.tasks.gym import episodes
from antlab.core.tasks.gym.novelty import add_novelty_bonus
from tests.core.tasks.gym.helpers import RandomObservationEnv, assert_returns_match_reference
from tests.helpers import CONTROLLER_KINDS, evolve_population, make_small_config, run_cli


@pytest.mark.slow
@pytest.mark.parametrize("controller", CONTROLLER_KINDS)
def test_gym_evolution_improves_returns_below_score_range_and_fork_is_identical(controller):
    settings = make_small_config("gymnasium", controller, task__returns=[100, 101], task__bins=3)
    run = antlab.evolve(settings, threads=1)
    assert run.history["mean_value"][-3:].mean() > run.history["mean_value"][0]
    assert (run.summary()["test_score"], run.summary()["test_value"] > 10) == (0, True)
    assert antlab.fork(run, 5, threads=1).digest == run.digest


@pytest.mark.slow
def test_gym_evaluation_in_worker_processes_matches_serial_results(monkeypatch):
    settings = {"task.env": "MountainCar-v0", "task.steps": 30, "evolution.generations": 4}
    settings = make_small_config("gymnasium") | settings
    serial_run = antlab.evolve(settings, threads=1)
    monkeypatch.setattr(process_evaluator, "WORKER_START_DELAY_SECONDS", -1)
    submitted_functions, submit = [], Worker.submit

    def submit_and_wait(worker, function, *arguments):
        call = submit(worker, function, *arguments)
        submitted_functions.append(function)
        if function is process_evaluator._prepare_worker:
            call.result()
        return call

    monkeypatch.setattr(Worker, "submit", submit_and_wait)
    assert antlab.evolve(settings, threads=3).digest == serial_run.digest
    assert submitted_functions.count(process_evaluator._evaluate_in_worker) >= 8
    individuals = list(serial_run.population(4))
    final_grids = [
        antlab.evaluate(individuals, 3, ends=True, threads=thread_count)[1].grids
        for thread_count in (1, 2)
    ]
    assert np.array_equal(*final_grids)


@pytest.mark.parametrize("returns", [[-50, -40], [0, 1], [100, 200]])
@pytest.mark.parametrize("selection", ["lexicase", "tournament"])
def test_evolved_gym_returns_are_independent_of_task_returns_range_setting(
    register_random_env, returns, selection
):
    settings = (
        make_small_config(controller="lookup", evolution__mutation=0.05) | register_random_env()
    )
    settings |= {"evolution.selection": selection, "evolution.boards": 3}
    run = antlab.evolve(settings | {"task.returns": returns, "task.explore": False}, threads=1)
    reference_run = antlab.evolve(
        settings | {"task.returns": [0, 16], "task.explore": False}, threads=1
    )
    assert run.history["best_value"] == pytest.approx(reference_run.history["best_value"])
    assert (run.summary()["test_value"], run.champion.test().value) == (12, 12)
    assert run.summary()["test_score"] == (returns[0] < 100)
    low, high = antlab.plot_curves(run).axes[0].get_ylim()
    assert low < run.history["mean_value"].min() < 12 <= high


def test_repeated_gym_episode_is_served_from_cache_without_stepping_environment(
    register_random_env, monkeypatch
):
    controller = evolve_population(make_small_config() | register_random_env())[0]
    initial_step_count = RandomObservationEnv.total_step_count
    scores = antlab.evaluate([controller] * 10, 3, threads=1)
    assert RandomObservationEnv.total_step_count - initial_step_count == 3 * 6
    monkeypatch.setattr(episodes, "MAX_NODE_COUNT", 0)
    assert np.array_equal(antlab.evaluate([controller] * 10, 3, threads=1), scores)
    assert RandomObservationEnv.total_step_count - initial_step_count > 10 * 3 * 6


def test_gym_explore_setting_changes_run_digest():
    settings = make_small_config("gymnasium", task__env="MountainCar-v0")
    exploring_run, plain_run = (
        antlab.evolve(settings | {"task.explore": enabled}, threads=1) for enabled in (True, False)
    )
    assert exploring_run.digest != plain_run.digest


def test_novelty_bonus_breaks_ties_without_reordering_scores():
    notes = np.zeros((3, 1, 8), np.int64)
    notes[:, 0, -1] = 0b111, 0b001, 0b001
    assert add_novelty_bonus(np.array([[0], [0], [1e-6]]), notes).ravel().argsort().tolist() == [
        1,
        0,
        2,
    ]
    assert add_novelty_bonus(np.array([[0], [0], [1e-10]]), notes).argmax() == 2


@pytest.mark.slow
def test_reregistered_gym_env_id_applies_to_workers_and_changes_task_revision(monkeypatch):
    settings = make_small_config("gymnasium", "lookup", task__env="FrozenLake-v1")
    original_run = antlab.evolve(settings, threads=1)
    spec = copy.deepcopy(gymnasium.spec("FrozenLake-v1"))
    spec.kwargs = {"map_name": "8x8"}
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    assert antlab.load_experiment(settings).task.interface.reading_count == 64
    spec = gymnasium.registry[spec.id] = copy.deepcopy(spec)
    spec.kwargs = {"is_slippery": False}
    assert "task revision" in original_run.find_replay_problem()
    monkeypatch.setattr(process_evaluator, "WORKER_START_DELAY_SECONDS", -1)
    submit = Worker.submit
    monkeypatch.setattr(Worker, "submit", lambda *arguments: wait([submit(*arguments)]).done.pop())
    assert antlab.evolve(settings, threads=2).digest == antlab.evolve(settings, threads=1).digest
    assert "revisions" in antlab.run_study(settings | {"study": {"seeds": 1}}, "study")[0]["error"]


@pytest.mark.slow
def test_cartpole_run_supports_analyses_and_exports():
    """Covers explanations, rule extraction, lesions, populations, ancestry, C export and plots."""
    run = antlab.evolve("cartpole", settings={"task.steps": 60, "task.returns": [0, 60]}, threads=1)
    champion = run.champion
    explanation = antlab.explain(champion, antlab.Replay(champion).clip(), 5)
    assert set(explanation.because[explanation.asked[0]]) <= {"Lean", "Spin"}
    assert antlab.find_rules(champion).controller.test().value > 55
    assert antlab.rank_lesions(champion, 10)[0].cost > 0.1
    assert len(run.population(2)) == 100
    assert run.ancestry()[-1].controller == champion
    assert "LEAN_IS_MINUS_0_03_TO_0_03" in antlab.export(run, "brain.h").read_text("utf-8")
    assert antlab.plot_world(champion).axes[0].images[0].get_size() == (400, 600)


@pytest.mark.slow
def test_gym_study_reports_reward_as_score_unit():
    study = {"preset": "frozenlake", "evolution.generations": 2, "study": {"seeds": 2}}
    assert [run["unit"] for run in antlab.run_study(study, "study")] == ["reward"] * 2


@pytest.mark.slow
def test_example_gym_task_passes_check_task_and_is_solved_reproducibly_in_study():
    """`check_task` also reports the example once `sense` returns a state out of range."""
    assert run_cli("new-task", "task.py", "--like", "gymnasium").status == 0
    assert run_cli("check-task", "task.py", "--json").json["ok"]
    settings = {"task.kind": "corridor", "controller.kind": "lookup", "evolution.generations": 60}
    settings |= {"evolution.mutation": 0.1}
    run = antlab.evolve(settings)
    assert run.summary()["test_value"] == 1
    assert_returns_match_reference(run.champion, env=run.champion.task.make_env(None))
    (study_run,) = antlab.run_study(settings | {"study": {"seeds": 1}}, "study")
    assert study_run["digest"] == antlab.evolve(settings, study_run["seed"]).digest
    Path("task.py").write_text(
        Path("task.py").read_text("utf-8").replace("return lamp,", "return lamp + 1,")
    )
    assert re.search(r"sense must return .*; got \[3, 0\]", str(antlab.check_task("task.py")))
