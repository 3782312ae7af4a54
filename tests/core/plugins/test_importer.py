"""Modules that a task file imports."""

from pathlib import Path

import pytest

import antlab
from tests.core.plugins.helpers import (
    FOOD_LINE,
    SETTINGS,
    STUDY,
    TASK_SOURCE,
    count_food_squares,
    load_edited_task,
)
from tests.helpers import collect_notices, run_python

pytestmark = pytest.mark.usefixtures("isolated_task_registry")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "module"),
    [
        ("from helper import BITE", "helper.py"),
        ("from tools import BITE", "tools/deep.py"),
        ("import sys; sys.path.append('{}/far'); from distant import BITE", "far/distant.py"),
    ],
)
def test_modules_imported_by_task_file_are_hashed_and_sent_to_study_workers(
    monkeypatch, statement, module
):
    monkeypatch.syspath_prepend("nowhere")  # restores sys.path after the test
    Path("tasks/tools").mkdir(parents=True)
    Path("tasks/far").mkdir()
    Path("tasks/tools/__init__.py").write_text("from .deep import BITE")
    Path("tasks/numba.py").write_text("1 / 0")
    statement, results = statement.format(Path("tasks").resolve()), []
    for bite in (1, 2, 1):
        Path("tasks", module).write_text(f"BITE = {bite}")
        load_edited_task(
            "import numba", f"import numba\n{statement}", "+= 1", "+= BITE", path="tasks/task.py"
        )
        Path("tasks", module).write_text("edited since it was loaded")
        messages = collect_notices(lambda: results.extend(antlab.run_study(STUDY, "study")))
        assert any(f"(in {module.removeprefix('far/')})" in message for message in messages) == (
            bite == 2
        )
        assert results[-1]["digest"] == antlab.evolve(SETTINGS, results[-1]["seed"]).digest
    assert [run["reused"] for run in results] == [False, False, True]
    assert results[0]["test_score"] < results[1]["test_score"]


def test_error_in_module_imported_by_task_file_reports_its_file_and_line():
    Path("helper.py").write_text("\n1 / 0")
    with pytest.raises(antlab.InputError, match=r"helper\.py, line 2: ZeroDivisionError"):
        load_edited_task("import numba", "import numba, helper")


def test_task_files_in_different_directories_import_own_modules_of_same_name():
    for kind, food in (("a", 5), ("b", 1)):
        Path(kind).mkdir()
        Path(kind, "layout.py").write_text(f"FOOD = {food}")
        lazy_import = "import layout; size, food = 10, layout.FOOD"
        load_edited_task('"foraging"', f'"{kind}"', FOOD_LINE, lazy_import, path=f"{kind}/task.py")
    assert [count_food_squares(kind) for kind in "baba"] == [1, 5, 1, 5]


def test_task_file_shares_module_already_imported_by_script():
    """The module object stays in `sys.modules`, and an edit to its file reaches the task."""
    Path("config.py").write_text("FOOD = 12")
    Path("task.py").write_text(
        "import config\n" + TASK_SOURCE.replace(FOOD_LINE, "size, food = 10, config.FOOD")
    )
    program = """
import sys, antlab, config
for edit in (False, True):
    config.FOOD = 3
    if edit:
        open("config.py", "w").write("FOOD = 7")
    antlab.load_task_file("task.py")
    print((antlab.load_experiment({"task.kind": "foraging"}).task.board(0).grid == 1).sum(), sys.modules["config"] is config)
"""
    assert run_python(program).split() == ["3", "True", "7", "True"]
