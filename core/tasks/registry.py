"""The registry that maps each value of `task.kind` to its `Task` class."""

from typing import Any

from antlab.core.base.registry import Registry
from antlab.core.base.task import Task

TASKS: Registry[type[Task[Any]]] = Registry(
    "task",
    "For a task of your own, give its file with --task-file or install its package.",
    built_in={
        "sign-following": "antlab.core.tasks.signs:SignFollowing",
        "tiling": "antlab.core.tasks.tiling:Tiling",
    },
    replaceable={
        "santa-fe": "antlab.resources.tasks.santa_fe:SantaFe",
        "tartarus": "antlab.resources.tasks.tartarus:Tartarus",
        "gymnasium": "antlab.core.tasks.gym.registered:RegisteredTask",
    },
)
