"""The Santa Fe trail and Tartarus."""

import csv
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import antlab
from antlab.core.evolution.training_boards import TrainingBoards
from antlab.core.jit.random import Purpose
from tests.helpers import (
    CONTROLLER_KINDS,
    FIXTURES,
    SHARED_DIRECTORY,
    collect_notices,
    evolve_population,
    make_small_config,
    run_cli,
)
from tests.reference import benchmarks
from tests.reference.brains import create_reference_policy

REFERENCE_IMPLEMENTATIONS = {
    "santa-fe": benchmarks.play_santa_fe,
    "tartarus": benchmarks.play_tartarus,
}


def assert_episodes_match_reference(controller, board_count):
    task, scores = controller.task, controller.scores(board_count)
    for index in range(board_count):
        policy = benchmarks.add_memory_bits(
            create_reference_policy(controller), task.settings.memory_bits
        )
        score, poses = REFERENCE_IMPLEMENTATIONS[task.kind](task.board(index), policy)
        assert task.score_unit.to_value(scores[index]) == score
        assert antlab.Replay(controller, index).clip().robots[1:, 0, :3].tolist() == poses


@pytest.fixture(scope="module")
def tartarus_champion():
    return antlab.load_controller("tartarus")


@pytest.mark.parametrize("task", REFERENCE_IMPLEMENTATIONS)
def test_santa_fe_and_tartarus_champion_episodes_match_reference(task):
    assert_episodes_match_reference(antlab.load_controller(task), 1 if task == "santa-fe" else 20)


@pytest.mark.slow
@pytest.mark.parametrize("task", REFERENCE_IMPLEMENTATIONS)
@pytest.mark.parametrize("controller", CONTROLLER_KINDS)
def test_santa_fe_and_tartarus_episodes_of_every_controller_kind_match_reference(task, controller):
    for individual in evolve_population(
        make_small_config(task, controller, task__memory_bits=2), 4
    )[:3]:
        assert_episodes_match_reference(individual, 2)


@pytest.mark.skipif(not SHARED_DIRECTORY.exists(), reason="needs the shared cases")
def test_santa_fe_trail_matches_published_trail():
    grid = antlab.load_controller("santa-fe").task.board().grid
    rows = ["".join(".#"[code] for code in row) for row in grid]
    assert rows == (SHARED_DIRECTORY / "cases" / "santa-fe-trail.txt").read_text("utf-8").split()


def test_deap_variant_of_santa_fe_trail_has_ten_pellets_one_row_north():
    standard, deap = (
        benchmarks.find_occupied_squares(
            antlab.load_experiment("santa-fe", settings={"task.trail": trail}).task.board()
        )
        for trail in ("standard", "deap")
    )
    assert (len(standard), len(deap), len(standard - deap)) == (89, 89, 10)
    assert deap - standard == {(x, y - 1) for x, y in standard - deap}


def test_old_santa_fe_files_without_trail_setting_keep_deap_trail_and_score():
    directory = Path(shutil.copytree(FIXTURES / "format-2", "released"))
    run = antlab.open(directory / "machine.antlab")
    for controller in (run.champion, antlab.load_controller(directory / "machine.json")):
        assert (controller.settings["task"]["trail"], controller.test().value) == ("deap", 77)
    assert antlab.fork(run, 5).digest == run.digest


def test_tartarus_test_set_contains_every_start_configuration_once(tartarus_champion):
    boards = tartarus_champion.task.make_boards(
        Purpose.TEST, tartarus_champion.task.test_board_count
    )
    blocks = boards.grids.reshape(-1, 36) @ (1 << np.arange(36))
    starts = np.unique(blocks * 256 + boards.robots[:, 0, :3] @ [32, 4, 1])
    assert len(starts) == len(boards) == 297_040
    assert (boards.grids[:, 1:5, 1:5].sum(axis=(1, 2)) == 6).all()


def test_exhaustive_tartarus_test_has_confidence_interval_only_with_noise(tartarus_champion):
    exhaustive, sample = tartarus_champion.test(), tartarus_champion.test(500)
    assert (exhaustive.boards, exhaustive.interval, exhaustive.unit) == (297_040, None, "points")
    assert exhaustive.value == pytest.approx(10 * exhaustive.score)
    assert sample.value_interval == pytest.approx((exhaustive.value, exhaustive.value), abs=0.3)
    noisy = tartarus_champion.with_settings({"task.sensor_noise": 0.01}).test()
    assert noisy.interval[1] < exhaustive.score


def test_tartarus_possible_readings_include_all_observed_readings():
    controller = evolve_population(
        make_small_config("tartarus", "lookup", controller__machine=True)
    )[0]
    episode, rng, observed = antlab.Episode(controller.task), np.random.default_rng(0), set()
    for board in range(150):
        episode.restart(board)
        while not episode.is_finished:
            observed.add(episode.reading & 0xFFFF)
            episode.act(1 << rng.choice([0, 0, 0, 1, 2]))
    assert len(observed) > 250
    assert observed <= set(controller.interface.possible_readings)
    assert len(controller.interface.possible_readings) == 407


def test_tartarus_training_boards_are_resampled_each_generation():
    training = TrainingBoards(antlab.load_controller("tartarus").task, 50, seed=1)
    first_grids = training.boards.grids.copy()
    training.load_generation(1)
    assert len(np.unique(np.concatenate([first_grids, training.boards.grids]), axis=0)) > 90


def test_single_board_task_runs_one_episode_per_individual():
    run = antlab.evolve("santa-fe", settings={"evolution.generations": 3})
    assert run.episodes.tolist() == [100, 200, 300]


def test_single_board_task_warns_about_evolution_boards_setting():
    (notice,) = collect_notices(
        lambda: antlab.load_experiment("santa-fe", settings={"evolution.boards": 9})
    )
    assert "single board" in notice


def test_santa_fe_run_reports_pellets_in_cli_csv_plot_and_rule_list_summary():
    summary = run_cli("run", "santa-fe", "--seed", 2, "--out", "a.antlab", "--json").json
    assert (summary["test_score"], summary["test_value"], summary["unit"]) == (1, 89, "pellets")
    test_result = run_cli("test", "a.antlab", "--json").json
    assert (
        test_result["boards"],
        test_result["score"],
        test_result["value"],
        test_result["interval"],
    ) == (1, 1, 89, None)
    rows = list(csv.DictReader(antlab.export("a.antlab", "a.csv").read_text("utf-8").splitlines()))
    assert all(float(row["best_value"]) == round(89 * float(row["best"])) for row in rows)
    axes = antlab.plot_curves(antlab.open("a.antlab")).axes[0]
    assert axes.get_ylabel() == "pellets"
    assert 89 <= axes.get_ylim()[1] < 95
    assert "89 pellets" in antlab.find_rules(antlab.load_controller("a.antlab")).summary


def test_santa_fe_study_reports_scores_in_pellets():
    study = {"preset": "santa-fe", "evolution.generations": 3, "study": {"seeds": 3}}
    runs = antlab.run_study(study, "study", workers=1)
    summary = antlab.summarise_study("study")
    mean = np.mean([run["test_value"] for run in runs])
    assert summary.results[0].test_value[0] == pytest.approx(mean)
    assert 20 < mean == pytest.approx(89 * np.mean([run["test_score"] for run in runs]))
    assert summary.curves[0].name == "validation score, in pellets"
    assert summary.curves[0].mean[-1] == pytest.approx(mean, abs=0.01)
    assert "pellets (" in antlab.write_report("study").read_text("utf-8")
    assert "test_value" in Path("study/conditions.csv").read_text("utf-8")


def test_santa_fe_episode_ends_at_last_pellet():
    champion = antlab.load_controller("santa-fe")
    steps = run_cli("trace", "santa-fe", "--board", 0, "--json").json["steps"]
    assert [step["value"] for step in steps[-2:]] == [88, 89]
    replay = antlab.Replay(champion)
    assert len(steps) == replay.end < 600
    trailing_clip = replay.clip(replay.end, 600)
    assert (trailing_clip.readings == -1).all()
    assert (trailing_clip.robots == trailing_clip.robots[0]).all()
    assert antlab.explain(champion, replay.clip(), replay.end - 1).effects == ["ate a pellet"]


def test_episode_continues_after_pickling():
    champion = antlab.load_controller("santa-fe")
    replay = antlab.Replay(champion)
    episode, policy = antlab.Episode(champion.task), antlab.Policy(champion)
    while not episode.is_finished:
        episode.act(policy.compute_answer(champion.interface.unpack_readings(episode.reading)))
        if episode.step == 100:
            episode = pickle.loads(pickle.dumps(episode))
    assert (episode.step, episode.score) == (replay.end, 1)


def test_santa_fe_board_file_may_be_smaller_than_default_grid():
    Path("board.toml").write_text(
        'task = "santa-fe"\nrobots = [{at = [2, 0], heading = "east"}]\ngrid = """\n#..\n...\n...\n"""'
    )
    first_step = run_cli("trace", "santa-fe", "--board", "board.toml", "--json").json["steps"][0]
    assert (first_step["robots"][0]["at"], first_step["value"]) == ([0, 0], 1)
