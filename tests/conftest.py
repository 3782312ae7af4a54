import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import antlab
from antlab.core.plugins.store import CODE_STORE
from antlab.core.tasks.registry import TASKS
from tests.helpers import FIXTURES

settings.register_profile(
    "antlab",
    deadline=None,
    derandomize=True,
    database=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("antlab")


@pytest.fixture(autouse=True)
def isolate_directories(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTLAB_RUNS", str(tmp_path / "runs"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def isolated_task_registry(monkeypatch):
    """Restore the task registry after the test."""
    monkeypatch.setattr(TASKS, "_kinds", dict(TASKS._kinds))
    yield
    CODE_STORE.file_codes.clear()


@pytest.fixture
def released():
    """A copy of the format 1 files. Never regenerate them: every later version must read them."""
    return Path(shutil.copytree(FIXTURES / "format-1", "released"))


@pytest.fixture(scope="session")
def champion():
    return antlab.load_controller("signs")


@pytest.fixture(scope="session")
def signs_run(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "signs.antlab"
    return antlab.evolve("signs", 3, path, {"evolution.generations": 110})


@pytest.fixture(scope="session")
def default_run(tmp_path_factory):
    return antlab.evolve(out=tmp_path_factory.mktemp("run") / "default.antlab")
