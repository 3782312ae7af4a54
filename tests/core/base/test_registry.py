"""The lookup of classes by kind."""

import pytest

import antlab
from antlab.core.tasks.registry import TASKS


def test_task_registry_rejects_class_with_name_of_built_in_task():
    with pytest.raises(antlab.InputError, match="name of a built-in task; got 'tiling'"):
        TASKS.register(type("Other", (), {"kind": "tiling"}))


def test_task_registry_lookup_rejects_non_string_kind():
    with pytest.raises(antlab.InputError, match=r"task\.kind must be a string; got 3\. Choose"):
        TASKS[3]
