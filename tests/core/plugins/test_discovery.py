"""Where users' code is loaded from: task files and entry points, never run files."""

import json
import os
from pathlib import Path

import pytest

import antlab
from tests.core.plugins.helpers import load_edited_task
from tests.helpers import make_small_config, spawn_cli

pytestmark = pytest.mark.usefixtures("isolated_task_registry")


def run_cli_subprocess(*arguments, **options):
    """Return stdout, stderr and the exit status of the CLI, from a process with no task loaded."""
    process = spawn_cli(*arguments, **options)
    return *process.communicate(), process.returncode


@pytest.mark.slow
def test_opening_run_never_imports_task_file():
    """The history is readable without the task, and evaluating the champion needs `--task-file`."""
    load_edited_task()
    example_path = Path("task.py")
    run = antlab.evolve(make_small_config("foraging"), out="run.antlab")
    example_path.write_text(example_path.read_text("utf-8") + "\nopen('imported', 'w')\n")
    assert json.loads(run_cli_subprocess("show", "run.antlab", "--json")[0])["digest"] == run.digest
    assert run_cli_subprocess("export", "run.antlab", "--to", "history.csv")[2] == 0
    _, message, status = run_cli_subprocess("test", "run.antlab")
    assert (status, "no task foraging" in message, "--task-file" in message) == (2, True, True)
    assert not Path("imported").exists()
    assert run_cli_subprocess("test", "run.antlab", "--task-file", example_path)[2] == 0


@pytest.mark.slow
def test_tasks_and_controllers_load_from_entry_points(tmp_path):
    load_edited_task()
    Path("plugin.py").write_text(
        "from antlab.core.controllers.lookup import Lookup\nclass "
        "Plugin(Lookup):\n    kind = 'plugin'\n"
    )
    Path("plugin-1.dist-info").mkdir()
    Path("plugin-1.dist-info/METADATA").write_text("Name: plugin\nVersion: 1\n")
    Path("plugin-1.dist-info/entry_points.txt").write_text(
        "[antlab.tasks]\nforaging = task:Foraging\n[antlab.controllers]\nplugin = plugin:Plugin\n"
    )
    arguments = (
        "run signs --out run.antlab --json --set task.kind=foraging --set "
        "controller.kind=plugin --set evolution.generations=2"
    )
    output, errors, _ = run_cli_subprocess(
        *arguments.split(), env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )
    assert json.loads(output)["controller"] == "plugin", errors
