"""Background compilation with an empty kernel cache."""

import pytest

from antlab.core.jit.thread_pool import count_available_cpus
from tests.helpers import run_python

pytestmark = pytest.mark.slow
RECORD_COMPILATIONS = """
import antlab
from numba.core import event
compiled = set()
class CompileListener(event.Listener):
    def on_start(self, compile_event):
        compiled.add(compile_event.data["dispatcher"].py_func.__name__)
    def on_end(self, compile_event):
        pass
event.register("numba:compile", CompileListener())
"""
RUN_PRESETS = """
from antlab.app.jobs.precompile import start_compiling_presets
from antlab.app.jobs.episodes import EpisodeRequest, record_episode
import threading
start_compiling_presets()
background_thread_count = threading.active_count() - 1
while threading.active_count() > 1:
    threading.enumerate()[-1].join()
for preset in ("signs", "signs-paper", "tiling-3x3", "santa-fe", "tartarus"):
    record_episode(None, EpisodeRequest(antlab.load_controller(preset), 0, ()))
    antlab.evolve(preset, settings={"evolution.generations": 1}, threads=1)
start_compiling_presets()
print(background_thread_count > 0, threading.active_count(), *compiled)
"""
RUN_WITH_BLOCKING_WORKER = """
from antlab.core.parallel.client import Worker
submit = Worker.submit
Worker.submit = lambda *job: submit(*job).result()  # so that the background process always finishes first
run = antlab.evolve("signs", settings={"evolution.generations": 3})
print(run.digest, "breed_child" in compiled, "compute_answers" in compiled)
"""


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch):
    monkeypatch.setenv("ANTLAB_CACHE", "cache")


def test_precompile_job_covers_presets_and_runs_once():
    """After background JIT compilation, five presets compile nothing; a repeat starts no thread."""
    assert run_python(RECORD_COMPILATIONS + RUN_PRESETS).split() == ["True", "1"]


@pytest.mark.skipif(count_available_cpus() < 2, reason="background compilation needs a second core")
def test_first_run_compiles_search_kernels_in_another_process():
    """With an empty JIT cache, the main process compiles `compute_answers` but not `breed_child`.

    A second run compiles neither and has the same digest.
    """
    first, second = (
        run_python(RECORD_COMPILATIONS + RUN_WITH_BLOCKING_WORKER).split() for _ in range(2)
    )
    assert first == [second[0], "False", "True"]
    assert second[1:] == ["False", "False"]
