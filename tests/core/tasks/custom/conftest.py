from pathlib import Path

import pytest

import antlab
from antlab.resources import RESOURCE_DIRECTORY


@pytest.fixture
def load_template(isolated_task_registry):
    """A function that loads the foraging template with `replacements` ({old: new}) applied."""

    def load(replacements):
        source = (RESOURCE_DIRECTORY / "templates/foraging.py.txt").read_text("utf-8")
        for old, new in {"import numba": "import numba, numpy as np", **replacements}.items():
            assert old in source
            source = source.replace(old, new, 1)
        Path("task.py").write_text(source, "utf-8")
        return antlab.load_task_file("task.py")[0]

    return load
