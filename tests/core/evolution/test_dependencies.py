"""A stored run is not reused after the code, data or packages that it depends on change."""

import shutil
import sys
from pathlib import Path

import pytest

import antlab
from antlab.core.controllers.registry import CONTROLLERS
from antlab.core.parallel.client import Worker
from antlab.core.storage import run_file
from antlab.core.studies.directory import list_jobs
from antlab.core.studies.jobs import find_stored_run, run_job
from antlab.core.tasks.signs import SignFollowing
from tests.helpers import collect_notices, make_small_config

pytestmark = pytest.mark.usefixtures("isolated_task_registry")

TASK_TEMPLATE = """
from pathlib import Path
import antlab

def read_level():
    return int(Path(__file__).with_name("level.txt").read_text())

{module_code}

class Level(antlab.CustomTask):
    kind = "level"
    held_out = 400
    sensors = {{"Input": ("off", "on")}}
    behaviours = ("wait",)
    palette = (antlab.Square(0, ".", "clear"), antlab.Square(1, "#", "block"))
    sense = staticmethod(lambda world, settings, robot: (0,))
    act = staticmethod(lambda world, settings, robot, answer: None)
    score = staticmethod(lambda world, settings: {score})
    {board_code}
"""

DEFAULTS = {
    "module_code": "",
    "score": "world.notes[3] / 4",
    "board_code": "def make_board(self, board, random): pass",
}

MAKE_BOARD = "def make_board(self, board, random): board.notes[3] = "

VARIANTS = {
    "global": {"module_code": "LEVEL = read_level()", "score": "LEVEL / 4"},
    "imported-module": {"module_code": "import levels", "score": "levels.LEVEL / 4"},
    "cached-helper": {
        "module_code": "import numba\nLEVEL = read_level()\n@numba.njit(cache=True)\ndef get_level(): return LEVEL",
        "score": "get_level() / 4",
    },
    "class-attribute": {"board_code": f"level = read_level()\n    {MAKE_BOARD}self.level"},
    "make-board": {"board_code": f"{MAKE_BOARD}read_level()"},
    "unhashed-board": {"board_code": f"{MAKE_BOARD}read_level() * 0"},
    "all-boards": {
        "board_code": "size = 2\n    def all_boards(self): return [[[read_level() // 2, 0], [0, 0]]], [[(0, 0, 0)]]"
    },
}  # fmt: skip

EXPERIMENT = make_small_config("level", "lookup", evolution__generations=2, evolution__boards=2)

GYM_TASK_SOURCE = """
from pathlib import Path
import antlab, gymnasium

class Pole(antlab.GymTask):
    kind = "pole"
    def make_env(self, render_mode):
        env = gymnasium.make("CartPole-v1", max_episode_steps=20)
        env.unwrapped.gravity = float(Path("gravity.txt").read_text())
        return env
"""

PLUGIN_SOURCE = """
from antlab.core.controllers.lookup import Lookup
from plugin_search import Search

class Plugin(Lookup):
    kind = "plugin"
    search = Search
"""

SEARCH_SOURCE = "import antlab\nclass Search(antlab.GeneticAlgorithm):\n    pass\n"


def load_level_task(level, variant="global", directory="project"):
    Path(directory).mkdir(exist_ok=True)
    Path(directory, "level.txt").write_text(f"{level}{' ' * level}", "utf-8")
    reader = "LEVEL = int(open(__file__.replace('levels.py', 'level.txt')).read())"
    Path(directory, "levels.py").write_text(reader, "utf-8")
    Path(directory, "task.py").write_text(
        TASK_TEMPLATE.format(**DEFAULTS | VARIANTS[variant]), "utf-8"
    )
    antlab.load_task_file(Path(directory, "task.py"))


def find_job(experiment):
    (job,) = list_jobs(antlab.load_study(experiment | {"study": {"seeds": 1}}), Path("study"))
    return job


def store_run(experiment):
    Path("study").mkdir(exist_ok=True)
    job = find_job(experiment)
    run_job(job, Path("study"))
    return Path("study", job.file)


def is_reused(experiment):
    return find_stored_run(find_job(experiment), Path("study")) is not None


def assert_outdated(experiment, path, message):
    with pytest.warns(UserWarning, match=f"done again: 1.*{message}"):
        assert not is_reused(experiment)
    with pytest.warns(UserWarning, match=message):
        _ = antlab.open(path).champion
    assert antlab.open(path).find_replay_problem()


def evolve_and_score(connection):
    return antlab.evolve(EXPERIMENT, threads=1).summary()["test_score"]


@pytest.fixture
def load_plugin(monkeypatch):
    Path("plugin-1.dist-info").mkdir()
    Path("plugin-1.dist-info/METADATA").write_text("Name: plugin\nVersion: 1\n", "utf-8")
    entry_points = "[antlab.controllers]\nplugin = plugin_controller:Plugin\n"
    Path("plugin-1.dist-info/entry_points.txt").write_text(entry_points, "utf-8")
    monkeypatch.syspath_prepend(Path.cwd())

    def load(**suffixes):
        monkeypatch.setattr(CONTROLLERS, "_kinds", {})
        for name, source in {
            "plugin_controller": PLUGIN_SOURCE,
            "plugin_search": SEARCH_SOURCE,
        }.items():
            Path(f"{name}.py").write_text(source + suffixes.get(name, ""), "utf-8")
            sys.modules.pop(name, None)
        return CONTROLLERS["plugin"]

    return load


@pytest.mark.parametrize("variant", VARIANTS)
def test_changed_task_data_file_invalidates_stored_run(variant):
    load_level_task(1, variant)
    path = store_run(EXPERIMENT)
    load_level_task(1, variant)
    assert is_reused(EXPERIMENT)
    load_level_task(3, variant)
    assert_outdated(EXPERIMENT, path, "the task's data has changed")


def test_changed_gym_environment_data_file_invalidates_stored_run():
    Path("environment.py").write_text(GYM_TASK_SOURCE, "utf-8")
    experiment = EXPERIMENT | {"task.kind": "pole", "task.held_out": 2}
    Path("gravity.txt").write_text("9.8", "utf-8")
    antlab.load_task_file("environment.py")
    path = store_run(experiment)
    assert "gymnasium" in antlab.open(path).segments[0].versions
    assert is_reused(experiment)
    Path("gravity.txt").write_text("9.81", "utf-8")
    assert_outdated(experiment, path, r"data has changed .*\(in gravity.txt\)")


def test_moving_task_directory_keeps_stored_run_reusable_by_study():
    load_level_task(1, "make-board")
    store_run(EXPERIMENT)
    shutil.move("project", "moved")
    antlab.load_task_file("moved/task.py")
    assert is_reused(EXPERIMENT)


def test_resuming_with_changed_task_data_selects_new_champion():
    load_level_task(3)
    run = antlab.evolve(EXPERIMENT, out="run.antlab")
    load_level_task(1)
    with pytest.warns(UserWarning, match=r"data has changed .*\(in LEVEL\)"):
        summary = antlab.resume(run, 4).summary()
    assert (summary["champion_generation"], summary["test_score"]) == (4, 0.25)


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["imported-module", "cached-helper", "make-board"])
def test_running_worker_scores_with_new_task_data_despite_kernel_cache(variant):
    worker = Worker()
    try:
        for level in (1, 3, 1):
            load_level_task(level, variant)
            assert worker.submit(evolve_and_score).result() == level / 4
    finally:
        worker.close()


def test_study_job_is_rejected_when_task_data_hash_differs_in_worker():
    load_level_task(1)
    job = find_job(EXPERIMENT)
    job.dependencies.task_data["LEVEL"] = "another hash"
    with pytest.raises(antlab.InputError, match=r"task's data differs .*\(in LEVEL\)"):
        run_job(job, Path())


@pytest.mark.parametrize("module", ["plugin_controller", "plugin_search"])
def test_changed_controller_plugin_code_invalidates_stored_run(load_plugin, module):
    experiment = make_small_config(controller="plugin", evolution__generations=1)
    load_plugin()
    path = store_run(experiment)
    load_plugin()
    assert is_reused(experiment)
    load_plugin(**{module: "# edited\n"})
    assert_outdated(experiment, path, f"the controller's code has changed .*in {module}.py")


def test_changed_package_version_invalidates_stored_run(monkeypatch):
    experiment = make_small_config(controller="lookup", evolution__generations=1)
    monkeypatch.setattr(SignFollowing, "package_versions", {"simulator": "1.0"})
    path = store_run(experiment)
    assert antlab.open(path).segments[0].versions["simulator"] == "1.0"
    assert is_reused(experiment)
    monkeypatch.setattr(SignFollowing, "package_versions", {"simulator": "1.1"})
    assert_outdated(experiment, path, r"code has changed .*\(simulator 1.0, now 1.1\)")


def test_run_without_recorded_dependencies_opens_but_study_does_not_reuse_it():
    load_level_task(1)
    run = antlab.open(store_run(EXPERIMENT))
    run.metadata.segments[0].dependencies = None
    with run_file.open_for_writing(run.path, run.metadata.identity) as tables:
        tables.set_metadata(**run.metadata.model_dump())
    assert collect_notices(lambda: run.reopen().champion) == []
    assert run.reopen().summary()["test_score"] == 0.25
    with pytest.warns(UserWarning, match="an earlier antlab did not record"):
        assert not is_reused(EXPERIMENT)
