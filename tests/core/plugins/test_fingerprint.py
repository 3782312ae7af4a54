"""Hashing a task's code, and what happens to stored runs when the code changes."""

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
from tests.helpers import make_small_config

pytestmark = pytest.mark.usefixtures("isolated_task_registry")


@pytest.mark.slow
def test_study_reuses_runs_only_while_task_code_is_unchanged():
    load_edited_task()
    example_path = Path("task.py")
    study = make_small_config("foraging") | {"study": {"seeds": 1}}
    (first,) = antlab.run_study(study, "study")
    assert first["digest"] == antlab.evolve(make_small_config("foraging"), first["seed"]).digest
    assert antlab.run_study(study, "study")[0]["reused"]
    example_path.write_text(example_path.read_text("utf-8").replace("+= 1", "+= 2"))
    antlab.load_task_file(example_path)
    assert not antlab.run_study(study, "study")[0]["reused"]
    assert "code has changed" in antlab.open(Path("study", first["file"])).find_replay_problem()


@pytest.mark.slow
def test_resume_without_new_generations_after_code_edit_keeps_results():
    """After a comment is added, finished run files are unchanged and the champion warns on load."""
    load_edited_task()
    finished = antlab.evolve(SETTINGS, out="a.antlab")
    solved = antlab.evolve(SETTINGS | {"evolution.stop_at": 0}, out="b.antlab")
    stopped = antlab.evolve(
        SETTINGS, out="c.antlab", on_generation=lambda report: report.generation == 11
    )
    before = [run.path.read_bytes() for run in (finished, solved)]
    load_edited_task("import numba", "import numba  # a comment")
    assert [antlab.resume(run).path.read_bytes() for run in (finished, solved)] == before
    assert antlab.resume(stopped, 11).summary() == stopped.summary() | {"status": "finished"}
    assert antlab.fork(finished, 12).summary()["test_score"] == finished.summary()["test_score"]
    with pytest.warns(UserWarning, match=r"code has changed .*\(in task\.py\)"):
        assert finished.champion.test().score == finished.summary()["test_score"]


@pytest.mark.slow
def test_reassigning_notebook_task_constant_invalidates_run_and_reaches_workers():
    namespace = {"__name__": "__main__"}
    exec(TASK_SOURCE, namespace)
    first = antlab.evolve(SETTINGS)
    assert not first.reopen().find_replay_problem()
    exec("FOOD, ROCK = 2, 1", namespace)  # the helpers have the old values compiled in
    assert "(in FOOD, ROCK)" in first.reopen().find_replay_problem()
    (entry,) = antlab.run_study(STUDY, "study")
    assert entry["digest"] == antlab.evolve(SETTINGS, entry["seed"]).digest


@pytest.mark.parametrize(
    ("cell", "later_cell", "should_change"),
    [
        ("def food(): return 5", "settings = size = {'seeds': 3}", False),
        ("def food(*, n=5): return n", "def food(*, n=1): return n", True),
        ("import functools\n@functools.cache\ndef food(): return 5", "@functools.cache\ndef food(): return 1", True),
        ("def food(): return Foraging.amount\nForaging.amount = 5", "Foraging.amount = 1", True),
        ("import lay, importlib\ndef food():\n import lay; return lay.FOOD", "open('lay.py', 'w').write('FOOD = 1 '); importlib.reload(lay)", True),
    ],
)  # fmt: skip
def test_notebook_task_hash_changes_only_with_code_that_task_uses(
    monkeypatch, cell, later_cell, should_change
):
    Path("lay.py").write_text("FOOD = 5")
    monkeypatch.syspath_prepend(Path.cwd())
    namespace = {"__name__": "__main__", "settings": {"seeds": 2}}
    exec(
        TASK_SOURCE.replace(FOOD_LINE, "size, food = self.settings.size, amount()")
        + f"{cell}\namount = lambda: food()",
        namespace,
    )
    before = antlab.load_experiment(SETTINGS).task.code_digest
    exec(later_cell, namespace)
    assert (antlab.load_experiment(SETTINGS).task.code_digest != before) == should_change
    assert count_food_squares("foraging") == (1 if should_change else 5)
