"""Transferring the code of a user's class to other processes."""

import copy
import os
import pickle
from pathlib import Path

import pytest

import antlab
from antlab.core.plugins.files import execute_file
from antlab.core.plugins.store import CodeStore
from antlab.core.plugins.user_code import SourceFile
from tests.core.plugins.helpers import SETTINGS, TASK_SOURCE, load_edited_task
from tests.helpers import run_python

pytestmark = pytest.mark.usefixtures("isolated_task_registry")

STUDY_SCRIPT_TEMPLATE = """
import multiprocessing, pickle, sys
SETTINGS = {settings}

def score(controller):
    return controller.test().score

if __name__ == "__main__":
    (entry,) = antlab.run_study(SETTINGS | {{"task.kind": Foraging, "study": {{"seeds": 1}}}}, "study")
    run = antlab.evolve(SETTINGS, entry["seed"])
    with open("run.pickle", "wb") as file:
        pickle.dump(run, file)
    if sys.argv[1:]:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            assert pool.apply(score, [run.champion]) == entry["test_score"]
    print(entry["reused"], run.digest == entry["digest"], entry["test_score"])
"""


@pytest.mark.slow
def test_task_defined_in_script_transfers_to_workers_and_is_hashed_by_its_code():
    def run_script(source):
        Path("script.py").write_text(source)
        runner = "import runpy; runpy.run_path('script.py', run_name='__main__')"
        return run_python(runner, "pool").split()

    source = TASK_SOURCE + STUDY_SCRIPT_TEMPLATE.format(settings=SETTINGS)
    reused, is_same_digest, score = run_script(source)
    assert (reused, is_same_digest) == ("False", "True")
    assert pickle.loads(Path("run.pickle").read_bytes()).champion.test().score == float(score)
    assert run_python(f"# without a file, as in a notebook\n{source}").split() == [
        "True",
        "True",
        score,
    ]
    changed = run_script(
        source.replace("FORWARD, RIGHT, LEFT = 1, 2, 4", "FORWARD, RIGHT, LEFT = 2, 1, 4")
    )
    assert changed[:2] == ["False", "True"]
    assert changed[2] != score


@pytest.mark.slow
def test_pickled_controller_runs_in_process_that_lacks_task_module():
    Path("project").mkdir()
    Path("project/forage.py").write_text(TASK_SOURCE)
    output = run_python(
        "import sys; sys.path.append('project'); import antlab, forage, pickle\n"
        f"run = antlab.evolve({SETTINGS}); print(run.champion.test().score)\n"
        "pickle.dump(run.champion, open('champion', 'wb'))"
    )
    os.rename("project", "moved")  # noqa: PTH104
    assert (
        run_python("import pickle; print(pickle.load(open('champion', 'rb')).test().score)")
        == output
    )


@pytest.mark.slow
def test_controller_keeps_task_code_it_was_evolved_with():
    namespace = {"__name__": "__main__", "GAIN": 1.0}
    exec(TASK_SOURCE.replace("return min(", "return GAIN * min("), namespace)
    first = antlab.evolve(SETTINGS).champion
    score = first.test().score
    namespace["GAIN"] = 0.5
    second = antlab.evolve(SETTINGS).champion
    assert second.test().score == pytest.approx(score / 2)
    assert copy.deepcopy(first).test().score == first.with_settings({}).test().score == score
    for name, controller in {"first": first, "second": second}.items():
        Path(name).write_bytes(pickle.dumps(controller))
    program = "import pickle, sys\nfor name in sys.argv[1:]: print(pickle.load(open(name, 'rb')).test().score)"
    scores = list(map(float, run_python(program, "first", "second", "first").split()))
    assert scores == pytest.approx([score, score / 2, score])


@pytest.mark.slow
def test_script_subclass_of_task_file_class_can_be_pickled():
    namespace = {"__name__": "__main__", "Base": load_edited_task()[0]}
    exec("class Second(Base):\n    kind = 'second'", namespace)
    champion = antlab.evolve(SETTINGS | {"task.kind": "second"}).champion
    Path("champion").write_bytes(pickle.dumps(champion))
    output = run_python("import pickle; print(pickle.load(open('champion', 'rb')).test().score)")
    assert float(output) == champion.test().score


def test_study_with_two_task_classes_of_same_kind_is_rejected():
    (task_class,) = load_edited_task()
    arms = {"a": {"task.kind": task_class}, "b": {"task.kind": type("Other", (task_class,), {})}}
    with pytest.raises(antlab.InputError, match="both have the kind foraging"):
        antlab.load_study({"study": {"arms": arms}})


PLAIN_CLASS_SOURCE = """
GAIN = 2

class Plain:
    kind = "plain"

    def get_gain(self):
        return GAIN
"""


def get_gain_in_new_process(code):
    Path("code.pickle").write_bytes(pickle.dumps(code))
    program = (
        "import pickle; from antlab.core.plugins.store import CODE_STORE\n"
        "print(CODE_STORE.load_class(pickle.load(open('code.pickle', 'rb')))().get_gain())"
    )
    return int(run_python(program))


def test_code_store_transfers_non_task_class_from_file_to_new_process():
    module, sources = execute_file(SourceFile(str(Path("plain.py").resolve()), PLAIN_CLASS_SOURCE))
    store = CodeStore()
    store.add_file_class(module.Plain, sources)
    assert get_gain_in_new_process(store.file_codes["plain"]) == 2


def test_code_store_transfers_script_class_with_current_globals_to_new_process():
    exec(PLAIN_CLASS_SOURCE, namespace := {"__name__": "__main__"})
    store = CodeStore()
    first_code = store.get_code(namespace["Plain"])
    assert store.get_code(namespace["Plain"]) is first_code
    namespace["GAIN"] = 3
    assert get_gain_in_new_process(store.get_code(namespace["Plain"])) == 3


def test_unpicklable_class_loads_from_own_code_store_and_is_rejected_by_another():
    source = f"import threading\n{PLAIN_CLASS_SOURCE}\nGAIN = threading.Lock()"
    exec(source, namespace := {"__name__": "__main__"})
    store = CodeStore()
    code = store.get_code(namespace["Plain"])
    assert store.load_class(code) is namespace["Plain"]
    with pytest.raises(antlab.InputError, match="'plain' cannot be sent to another process"):
        CodeStore().load_class(code)


def test_code_store_loads_transferred_class_instead_of_since_changed_local_class():
    run_python(
        f"{PLAIN_CLASS_SOURCE}\nimport pickle; from antlab.core.plugins.store import CODE_STORE\n"
        "with open('code.pickle', 'wb') as file: pickle.dump(CODE_STORE.get_code(Plain), file)"
    )
    code = pickle.loads(Path("code.pickle").read_bytes())
    exec(PLAIN_CLASS_SOURCE, namespace := {"__name__": "__main__"})
    store = CodeStore()
    assert store.get_code(namespace["Plain"]).digest == code.digest
    namespace["GAIN"] = 3
    assert (store.load_class(code)().get_gain(), namespace["Plain"]().get_gain()) == (2, 3)
