"""What a task file can declare, and the errors for invalid declarations."""

import copy
import os
from pathlib import Path

import pytest

import antlab
from tests.helpers import evolve_population, make_small_config, run_cli, run_python

pytestmark = pytest.mark.usefixtures("isolated_task_registry")

EVOLVE_SCRIPT = """
import antlab
from antlab.core.jit.compile import notify_on_first_compile
antlab.load_task_file("task.py")
with notify_on_first_compile(lambda: print("compiling")):
    print(antlab.evolve({"task.kind": "foraging", "evolution.generations": 2}).digest)
"""


def load_edited_example(example_name, *changes):
    """Load the example task with `changes` (old, new, old, new, …) applied, and return its kind."""
    kind = antlab.write_example_task("task.py", True, example_name)
    text = Path("task.py").read_text("utf-8")
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    Path("task.py").write_text(text)
    antlab.load_task_file("task.py")
    return kind


@pytest.mark.slow
@pytest.mark.parametrize("benchmark", ["santa-fe", "tartarus"])
def test_task_file_copied_from_benchmark_gives_same_run_digest(benchmark):
    kind = run_cli("new-task", "task.py", "--like", benchmark, "--json").json["kind"]
    assert run_cli("check-task", "task.py", "--json").json["ok"]
    settings = make_small_config(benchmark, "rules")
    assert antlab.evolve(settings | {"task.kind": kind}).digest == antlab.evolve(settings).digest


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "size = 32",
            "size = 31",
            r"all_boards fails: grids must have shape \(n, 31, 31\).*\(1, 32, 32\)",
        ),
        ("[[(0, 0, EAST)]]", "[(0, 0, EAST)]", r"robots must have shape \(1, 1, 3\).*got \(1, 3\)"),
        ("[[(0, 0, EAST)]]", "[[(0, 32, EAST)]]", r"x and y from 0 to 31.*got \[0, 32, 1\]"),
        ("[[FOOD if", "[[7 if", "of the palette of .*; got 7"),
        ("return [grid],", "return [grd],", "all_boards fails: NameError"),
        ("(0, PELLET_COUNT)", "PELLET_COUNT", "score_range must be"),
        ("    actions =", "    action =", "lacks behaviours"),
    ],
)
def test_invalid_task_file_boards_score_range_or_actions_raise_specific_error(old, new, message):
    with pytest.raises(antlab.InputError, match=message):
        assert antlab.load_experiment(
            {"task.kind": load_edited_example("santa-fe", old, new)}
        ).task.score_unit


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "(0, PELLET_COUNT)",
            "(1, PELLET_COUNT)",
            "score gives 0.0, but a score must lie from 1 to 89",
        ),
        (
            "world.notes[EATEN] >= PELLET_COUNT",
            "world.eaten >= PELLET_COUNT",
            "cannot compile ended at line",
        ),
    ],
)
def test_check_task_reports_out_of_range_score_and_uncompilable_task_method(old, new, message):
    load_edited_example("santa-fe", old, new)
    assert message in antlab.check_task("task.py")["my-santa-fe"][0]


def test_task_file_can_shadow_benchmark_without_affecting_loaded_controllers():
    bundled = antlab.load_controller("tartarus")
    load_edited_example("foraging", 'kind = "foraging"', 'kind = "tartarus"')
    assert antlab.load_experiment({"task.kind": "tartarus"}).task.settings.food == 12
    assert copy.deepcopy(bundled).task.board_count == 297_040


def test_custom_task_with_five_boards_indexes_them_cyclically_and_trains_on_all():
    kind = load_edited_example(
        "santa-fe", "[grid], [[(0, 0, EAST)]]", "[grid] * 5, [[(x, 0, 1)] for x in range(5)]"
    )
    experiment = antlab.load_experiment({"task.kind": kind})
    assert [experiment.task.board(index).robots[0, 0] for index in range(6)] == [0, 1, 2, 3, 4, 0]
    assert experiment.evolution.boards == 5
    for first in (0, 5, 10):
        boards = experiment.task.make_boards(1, 5, seed=3, start=first)
        assert sorted(boards.robots[:, 0, 0]) == [0, 1, 2, 3, 4]


def test_memory_bits_setting_adds_memory_behaviours_to_custom_task():
    settings = {"task.kind": load_edited_example("foraging"), "task.memory_bits": 2}
    assert antlab.load_experiment(settings).task.interface.behaviours[-1] == "clear memory 2"


def test_user_defined_task_setting_named_memory_bits_adds_no_memory():
    settings = {"task.kind": "foraging", "task.memory_bits": 2}
    load_edited_example(
        "foraging",
        "        rocks: int",
        '        memory_bits: int = setting(1, "User setting.")\n        rocks: int',
    )
    assert antlab.load_experiment(settings).task.interface.memory_bits == 0


@pytest.mark.slow
def test_fork_that_changes_score_range_keeps_unscaled_values_of_earlier_history():
    changes = (
        "    behaviours =",
        "    unit = 'meals'\n    score_range = property(lambda self: (0, self.settings.food))\n    behaviours =",
    )
    kind = load_edited_example(
        "foraging", *changes, "min(world.notes[EATEN] / settings.food, 1)", "world.notes[EATEN]"
    )
    run = antlab.evolve(make_small_config(kind, evolution__boards=5))
    fork = antlab.fork(run, 6, settings={"task.food": 30})
    assert fork.history["best_value"][:6] == pytest.approx(run.history["best_value"][:6])
    assert fork.history["best_value"][6:] == pytest.approx(30 * fork.history["best"][6:])
    assert evolve_population(make_small_config(kind))[0].test().unit == "meals"


@pytest.mark.slow
def test_compiled_task_kernels_are_cached_until_constant_read_from_file_changes():
    Path("reward.txt").write_text("1")
    # The random comment guarantees a cache miss on the first run.
    declaration = f"REWARD = int(open('reward.txt').read())  # {os.urandom(8).hex()}\nEATEN ="
    load_edited_example("foraging", "EATEN =", declaration, "[EATEN] += 1", "[EATEN] += REWARD")
    first, second = run_python(EVOLVE_SCRIPT).split(), run_python(EVOLVE_SCRIPT).split()
    assert first == ["compiling", *second]
    Path("reward.txt").write_text("2")
    changed = run_python(EVOLVE_SCRIPT).split()
    assert (changed[0], changed[1] != first[1]) == ("compiling", True)
