from pathlib import Path

import antlab
from antlab.resources import RESOURCE_DIRECTORY
from tests.helpers import make_small_config

TASK_SOURCE = (RESOURCE_DIRECTORY / "templates/foraging.py.txt").read_text("utf-8")
SETTINGS = make_small_config("foraging", evolution__boards=8, evolution__validate_every=2)
STUDY = SETTINGS | {"study": {"seeds": 1}}
FOOD_LINE = "size, food = self.settings.size, self.settings.food"


def load_edited_task(*changes, path="task.py"):
    """Load the foraging template with `changes` (old, new, old, new, …) applied."""
    source = TASK_SOURCE
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source
        source = source.replace(old, new, 1)
    Path(path).write_text(source)
    return antlab.load_task_file(path)


def count_food_squares(kind):
    return (antlab.load_experiment({"task.kind": kind}).task.board(0).grid == 1).sum()
