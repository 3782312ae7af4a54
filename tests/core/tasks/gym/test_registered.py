"""Gymnasium ids that a task file registers."""

import json
import pickle
from pathlib import Path

import gymnasium
import pytest

import antlab
from tests.environments import evolve_small_run
from tests.helpers import run_cli, run_python

SOURCE = """
from pathlib import Path
import gymnasium

REWARD = float(Path(__file__).with_name("reward.txt").read_text("utf-8"))

class ConstantEnv(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)
    def reset(self, *, seed=None, options=None):
        return 0, {}
    def step(self, action):
        return 1, 1 * REWARD, True, False, {}

gymnasium.register("Constant-v0", ConstantEnv)
"""
CONSTANT_TASK = {"task.kind": "gymnasium", "task.env": "Constant-v0"}
pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment")


@pytest.fixture(autouse=True)
def task_file():
    Path("constant.py").write_text(SOURCE, "utf-8")
    Path("reward.txt").write_text("3", "utf-8")
    yield
    gymnasium.registry.pop("Constant-v0", None)


def test_task_file_that_only_registers_env_id_is_accepted():
    assert antlab.load_task_file("constant.py") == []
    assert evolve_small_run(CONSTANT_TASK).summary()["test_value"] == 3


def test_check_task_checks_only_gym_env_ids_registered_by_file():
    output = run_python(
        "from antlab.app.cli import main; main(['check-task', 'constant.py', '--json'])"
    )
    assert json.loads(output) == {"ok": True, "problems": {"Constant-v0": []}}


def test_builtin_env_has_no_code_digest_after_loading_task_file():
    antlab.load_task_file("constant.py")
    assert antlab.load_experiment("cartpole").task.code_digest == ""


def test_task_file_that_registers_nothing_is_rejected():
    Path("empty.py").write_text("import gymnasium", "utf-8")
    assert "registers no Gymnasium id" in run_cli("check-task", "empty.py").err


@pytest.mark.slow
def test_unpickling_controller_in_new_process_loads_its_task_file():
    antlab.load_task_file("constant.py")
    Path("champion.pickle").write_bytes(pickle.dumps(evolve_small_run(CONSTANT_TASK).champion))
    source = "import pickle; print(pickle.load(open('champion.pickle', 'rb')).test().value)"
    assert float(run_python(source)) == 3


@pytest.mark.slow
def test_study_reruns_after_task_file_or_data_file_changes():
    def run_study():
        antlab.load_task_file("constant.py")
        study = CONSTANT_TASK | {"evolution.generations": 1, "controller.kind": "lookup"}
        (run,) = antlab.run_study(study | {"study": {"seeds": 1}}, "study", workers=1)
        return run["test_value"], run["reused"]

    assert [run_study(), run_study()] == [(3, False), (3, True)]
    Path("reward.txt").write_text("4", "utf-8")
    assert run_study() == (4, False)
    Path("constant.py").write_text(SOURCE.replace("1 * REWARD", "2 * REWARD"), "utf-8")
    assert run_study() == (8, False)
