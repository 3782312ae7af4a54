"""A `CustomTask` works with evolution, analyses, exports and Gymnasium."""

import re
from pathlib import Path

import numpy as np
import pytest

import antlab
from antlab.core.evaluation.thread_evaluator import ThreadEvaluator
from antlab.core.jit.random import Purpose
from antlab.core.jit.thread_pool import ThreadPool
from tests.core.plugins.helpers import SETTINGS, load_edited_task
from tests.helpers import evolve_population, for_each_controller, make_small_config, run_cli

pytestmark = pytest.mark.usefixtures("isolated_task_registry")

ACT_FIRST_LINE = "        me = world.robots[robot]\n"


@pytest.fixture
def example_path():
    assert run_cli("new-task", "task.py").status == 0
    antlab.load_task_file("task.py")
    return Path("task.py")


def test_example_custom_task_passes_check_task_command(example_path):
    assert run_cli("check-task", example_path, "--json").json["ok"]


def test_example_task_is_learned_and_supports_analyses_and_exports(example_path):
    run = antlab.evolve({"task.kind": "foraging", "evolution.generations": 40})
    assert run.summary()["test_score"] > 0.5
    assert antlab.rank_lesions(run.champion, 50)[0].cost > 0
    assert antlab.survey(run.champion, 10)
    board = run.champion.task.board(1)
    assert antlab.load_board(antlab.export(board, "board.toml")) == board
    assert "SMELL_IS_FOOD" in antlab.export(run, "brain.h").read_text("utf-8")
    assert antlab.export(run, "world.png", figure="world").exists()


@pytest.mark.slow
@for_each_controller
def test_cycle_skipping_does_not_change_custom_task_scores(example_path, controller):
    controllers = evolve_population(
        make_small_config("foraging", controller, evolution__boards=5), 3
    )
    prototype, genomes = controllers[0], np.array([individual.genome for individual in controllers])
    boards = prototype.task.make_boards(Purpose.INSPECTION, 30)
    optimized, unoptimized = (
        ThreadEvaluator(
            prototype.task, prototype.architecture, boards, ThreadPool(1), is_optimized
        ).score_genomes(genomes)
        for is_optimized in (True, False)
    )
    assert np.array_equal(optimized, unoptimized)
    assert optimized.any()


@pytest.mark.parametrize("line", ["me = world.robots[robot]", "x, y = world.robots[robot, X], "])
def test_custom_task_kernels_and_their_helpers_can_allocate_arrays(line):
    antlab.write_example_task("plain.py")
    source = Path("plain.py").read_text("utf-8").replace('"foraging"', '"arrays"')
    changed = line.replace("robot]", "robot + np.zeros(2, np.int64)[0]]")
    changed = changed.replace("X]", "X + np.zeros(2, np.int64)[0]]")
    assert line in source
    source = source.replace(line, changed).replace("import numba", "import numba, numpy as np")
    Path("arrays.py").write_text(source)
    antlab.load_task_file("arrays.py")
    run = antlab.evolve({"task.kind": "arrays", "evolution.generations": 2})
    assert run.champion.test().score > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"            return 1\n": "            return 2\n"},
            "reading out of range: 2 for sensor number 4",
        ),
        (
            {"(*around, smells(world, robot, settings.smell))": "around"},
            "each of the 4 sensors; got 3",
        ),
        (
            {ACT_FIRST_LINE: ACT_FIRST_LINE + "        world.notes[4] = np.random.randint(999)\n"},
            "not deterministic",
        ),
        (
            {ACT_FIRST_LINE: ACT_FIRST_LINE + "        COUNT[0] += 1\n"},
            r"line \d+ .*keeps state outside the world",
        ),
        (
            {ACT_FIRST_LINE: "        global X\n        X = 0\n" + ACT_FIRST_LINE},
            "keeps state outside the world",
        ),
        ({"random.randrange(4)": "np.random.randint(4)"}, "make_board is not deterministic"),
        (
            {ACT_FIRST_LINE: ACT_FIRST_LINE + "        me[X] = nowhere\n"},
            "cannot compile act.*'nowhere' is not defined",
        ),
        (
            {"settings.smell": "settings.smel"},
            r"cannot compile sense at line \d+ \(`return .*Unknown attribute .smel",
        ),
        (
            {ACT_FIRST_LINE: ACT_FIRST_LINE + "        world.grid[99, 0] = 0\n"},
            "act reads or writes outside an array",
        ),
        (
            {
                ACT_FIRST_LINE: ACT_FIRST_LINE
                + "        world.robots[robot, 2] = 4\n        return 0\n"
            },
            "heading from 0 to 3; robot 0 has .* heading 4",
        ),
        (
            {"min(world.notes[EATEN] / settings.food, 1)": "world.notes[EATEN]"},
            "score must lie from 0 to 1",
        ),
        (
            {"        around = ": "        world.notes[5] += 1\n        around = "},
            "sense or score changes the world",
        ),
        (
            {
                ACT_FIRST_LINE: ACT_FIRST_LINE
                + "        world.notes[4] = 999 * antlab.chance(world, robot, 0)\n"
            },
            r"act at line \d+ of task.py stores [\d.]+ in the world",
        ),
        ({"def score(": "def scores("}, "lacks score"),
        ({"import numba": "import numba(("}, r"line \d+: SyntaxError"),
    ],
)
def test_check_task_command_reports_each_kind_of_task_file_error(example_path, changes, message):
    source = example_path.read_text("utf-8").replace(
        "import antlab\n", "import antlab\nimport numpy as np\nCOUNT = np.zeros(1)\n"
    )
    for old, new in changes.items():
        assert old in source
        source = source.replace(old, new, 1)
    example_path.write_text(source)
    status, _, error = run_cli("check-task", example_path)
    assert status == 2
    assert re.search(message, error), error


@pytest.mark.slow
def test_custom_task_sense_can_return_mixed_integer_and_boolean_types():
    load_edited_task()
    expected = antlab.evolve(SETTINGS).digest
    mixed = "np.uint8(around[0]), np.int32(around[1]), np.uint64(around[2]), 0 < smells"
    load_edited_task("import numba", "import numba, numpy as np", "*around, smells", mixed)
    assert antlab.evolve(SETTINGS).digest == expected


def test_explanation_result_is_empty_unless_task_reports_action_effects(champion):
    load_edited_task()
    forager = antlab.evolve(SETTINGS).champion
    assert antlab.explain(forager, antlab.Replay(forager).clip(), 0).result == ""
    clip = antlab.Replay(champion, 1).clip()
    assert antlab.explain(champion, clip, 0).result not in ("", "nothing happens")


def test_robot_disabled_flag_does_not_end_custom_task_episode():
    load_edited_task(
        "        me = world.robots[robot]\n",
        "        me = world.robots[robot]\n        me[5] = 1\n",
    )
    env = antlab.gymnasium_env("foraging", {"task.steps": 3})
    env.reset(seed=0)
    assert [env.step([1, 0, 0])[2] for _ in range(3)] == [False, False, True]
