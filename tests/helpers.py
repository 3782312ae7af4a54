"""Constants, marks and factories that many tests share."""

import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import antlab
from antlab.app.cli import main
from antlab.core.controllers import registry
from antlab.core.errors import capture_warnings
from antlab.core.evolution.engine import Engine
from antlab.core.jit.thread_pool import ThreadPool

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
SHARED_DIRECTORY = ROOT.parent / "shared"
HAS_PETTINGZOO = sys.version_info < (3, 15)
needs_pettingzoo = pytest.mark.skipif(not HAS_PETTINGZOO, reason="PettingZoo needs Python 3.14")
CONTROLLER_KINDS = tuple(registry.CONTROLLERS.list_names())
TASK_SETTINGS = {
    "sign-following": {"evolution.boards": 60},
    "tiling": {"task.steps": 40, "evolution.boards": 3},
}
"""By task kind, settings that keep a run short. `for_each_task` parametrizes over these kinds."""
OTHER_TASK_SETTINGS = {
    "tartarus": {"evolution.boards": 8},
    "gymnasium": {"task.steps": 40, "task.held_out": 10, "evolution.boards": 2},
}
for_each_controller = pytest.mark.parametrize("controller", CONTROLLER_KINDS)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs Linux or macOS")
for_each_task = pytest.mark.parametrize("task", TASK_SETTINGS)


def make_small_config(task="sign-following", controller="tissue", **overrides):
    """Return the settings of a short run. In the keys of `overrides`, `__` stands for a dot."""
    settings = {
        "task.kind": task,
        "controller.kind": controller,
        "evolution.population": 24,
        "evolution.generations": 12,
        "evolution.validate_every": 5,
        "evolution.stop_at": "never",
    }
    return (
        settings
        | (TASK_SETTINGS | OTHER_TASK_SETTINGS).get(task, {})
        | {key.replace("__", "."): value for key, value in overrides.items()}
    )


def evolve_population(settings, generation_count=1):
    """Return the controllers of the last of `generation_count` generations."""
    experiment = antlab.load_experiment(settings)
    with ThreadPool(1) as thread_pool:
        engine = Engine(experiment, thread_pool)
        for _ in range(generation_count):
            engine.step()
    genomes = engine.search.state().arrays["genomes"]
    return [
        antlab.Controller(experiment.task, experiment.architecture, genome) for genome in genomes
    ]


def get_gene_lists(search):
    """Return the gene array of each genotype in a NEAT `search`."""
    arrays = search.state().arrays
    return np.split(arrays["genes"], np.cumsum(arrays["counts"])[:-1])


def format_set_options(settings):
    """Return `settings` as `--set KEY=VALUE` command-line arguments."""
    return [
        argument
        for key, value in settings.items()
        for argument in ("--set", f"{key}={json.dumps(value)}")
    ]


class CommandResult(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


def run_cli(*arguments):
    """Run the command line in this process, and return its exit status and output."""
    out, err = StringIO(), StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main([str(argument) for argument in arguments])
    return CommandResult(status, out.getvalue(), err.getvalue())


def collect_notices(action):
    """Call `action`, and return the messages of the warnings that it emits."""
    messages = []
    with capture_warnings(messages.append):
        action()
    return messages


def spawn_cli(*arguments, **options):
    """Start the command line in a subprocess with piped output. `options` go to `Popen`."""
    command = [sys.executable, "-m", "antlab.app.cli", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", **options
    )


def run_python(source, *arguments):
    """Run `source` in a new interpreter, assert that it succeeds, and return its standard output."""
    process = subprocess.run(
        [sys.executable, "-c", source, *map(str, arguments)], capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return process.stdout
