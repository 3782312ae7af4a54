"""Hashes that runs store equal those of earlier versions.

The code hashes are those of antlab 0.2.0. A failure means that stored runs would be reported as
changed: fix the code, and never update an expected value.
"""

import importlib
import sys
from pathlib import Path

import gymnasium
import pytest

import antlab
from antlab.core.controllers.registry import CONTROLLERS
from antlab.core.evolution.dependencies import Dependencies
from antlab.core.plugins.sources import hash_texts
from antlab.core.plugins.stable_names import format_stable_repr, get_stable_module
from tests.core.plugins import golden_sources

pytestmark = pytest.mark.usefixtures("isolated_task_registry")

FILE_HASHES = {  # the digest, then the hashes of the parts and of the data
    "GRID_TASK": ("3fbacfed4bd056af", "ed77bb1391ab747f", "460c8e669c1736cf"),
    "LISTED_TASK": ("5827d51510638969", "6fe963d0e32b19ca", "a5a241fc788be49b"),
    "GYM_TASK": ("1ede715bfe6d642d", "29d06a6a9bb7f8e8", "5c6956965e5ee44b"),
}
MODULE_HASHES = {
    "GRID_TASK": ("3fbacfed4bd056af", "c7d96b404263c64f", "460c8e669c1736cf"),
    "LISTED_TASK": ("5827d51510638969", "d7bfbbde228a7beb", "a5a241fc788be49b"),
    "GYM_TASK": ("1ede715bfe6d642d", "efc68c448220684c", "5c6956965e5ee44b"),
}
SCRIPT_DIGESTS = {  # by Python version, because they cover bytecode
    "GRID_TASK": {(3, 14): "43b7ea1d0712b367", (3, 15): "45f07914bb86777d"},
    "LISTED_TASK": {(3, 14): "223bc1f622473f90", (3, 15): "ecfeaa3724115733"},
    "GYM_TASK": {(3, 14): "8ca324351e23ee00", (3, 15): "f730492291621eb7"},
}
SCRIPT_DATA_HASHES = {
    "GRID_TASK": "5e670d7742e173c5",
    "LISTED_TASK": "a6125128c25fe2e7",
    "GYM_TASK": "4f53cda18c2baa0c",
}


@pytest.fixture(autouse=True)
def importable_layout(monkeypatch):
    """Make `layout` and the working directory importable, and unload the modules afterwards."""
    Path("layout.py").write_text(golden_sources.LAYOUT, "utf-8")
    monkeypatch.syspath_prepend(Path.cwd())
    sys.modules.pop("layout", None)
    yield
    for name in ("layout", "golden_controller", *map(str.lower, MODULE_HASHES)):
        sys.modules.pop(name, None)
    gymnasium.registry.pop("Golden-v0", None)


def import_source(module_name, source):
    Path(f"{module_name}.py").write_text(source, "utf-8")
    importlib.invalidate_caches()
    return importlib.import_module(module_name)


def compute_hashes(config=None):
    """Return the digest of the configured task, a hash of its parts, and a hash of its data."""
    task = antlab.load_experiment(config or {"task.kind": "golden"}).task
    mappings = task.user_code.part_hashes, Dependencies.from_task(task, "lookup").task_data
    return task.code_digest, *(hash_texts(repr(sorted(hashes.items()))) for hashes in mappings)


@pytest.mark.parametrize("name", FILE_HASHES)
def test_code_and_data_hashes_of_task_file_match_recorded_values(name):
    Path("task.py").write_text(getattr(golden_sources, name), "utf-8")
    antlab.load_task_file("task.py")
    assert compute_hashes() == FILE_HASHES[name]


@pytest.mark.parametrize("name", MODULE_HASHES)
def test_hashes_of_task_from_imported_module_match_recorded_values(name):
    import_source(name.lower(), getattr(golden_sources, name))
    assert compute_hashes() == MODULE_HASHES[name]


@pytest.mark.parametrize("name", SCRIPT_DIGESTS)
def test_hashes_of_task_defined_in_script_match_recorded_values(name):
    if not (digest := SCRIPT_DIGESTS[name].get(sys.version_info[:2])):
        pytest.skip("no digest is recorded for this version of Python")
    exec(getattr(golden_sources, name), {"__name__": "__main__"})
    assert compute_hashes() == (digest, digest, SCRIPT_DATA_HASHES[name])


def test_hashes_of_task_file_that_registers_gym_id_match_recorded_values():
    Path("task.py").write_text(golden_sources.REGISTERED_ENVIRONMENT, "utf-8")
    antlab.load_task_file("task.py")
    hashes = compute_hashes({"task.kind": "gymnasium", "task.env": "Golden-v0"})
    assert hashes == ("dd4024e472516086", "67fcf4774e95ee11", "866d6b48bc358abf")


def test_plugin_controller_code_hashes_match_recorded_values(monkeypatch):
    module = import_source("golden_controller", golden_sources.CONTROLLER)
    monkeypatch.setitem(CONTROLLERS._kinds, "golden", module.Golden)
    task = antlab.load_experiment("signs").task
    assert Dependencies.from_task(task, "golden").controller_code == {
        "layout.py": "24728f82663de2bf",
        "golden_controller.py": "41e01bc34eb610c7",
        "Golden.kind": "b9f5203fc6d1830b",
        "Golden.weights": "565d637333eb6173",
        "GAIN": "d4735e3a265e16ee",
        "LIMIT": "4b227777d4dd1fc6",
    }


def test_public_definitions_keep_their_qualified_names():
    """The qualified name is hashed, so a public name must not become an alias of another."""
    qualified_names = {
        name: getattr(getattr(antlab, name), "__qualname__", name) for name in antlab.__all__
    }
    aliases = {name: actual for name, actual in qualified_names.items() if actual != name}
    assert aliases == {"load_board": "read_board"}


@pytest.mark.parametrize(
    ("module_name", "name", "expected"),
    [
        ("antlab.core.moved", "Square", "antlab.core.model.boards"),
        ("antlab.core.moved", "CustomTask.generate_boards", "antlab.core.tasks.custom.task"),
        ("antlab.core.moved", "NewClass", "antlab"),
        ("user_module", "Square", "user_module"),
    ],
)
def test_stable_module_does_not_depend_on_location_in_antlab(module_name, name, expected):
    """`get_stable_module` returns a moved definition's released module name.

    A new antlab definition gets "antlab", and a user's definition keeps its module.
    """
    assert get_stable_module(module_name, name) == expected


def test_stable_repr_uses_released_module_name_and_omits_memory_address():
    assert format_stable_repr(list[antlab.Square]) == "list[antlab.core.model.boards.Square]"
    assert format_stable_repr(object()) == "<object object>"
