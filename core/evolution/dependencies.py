"""What a run's results depend on besides its settings, the revisions and the task's source."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict

from antlab.core.base.task import Task
from antlab.core.controllers.registry import CONTROLLERS, hash_controller_code
from antlab.core.plugins.data_files import list_changed_files
from antlab.core.plugins.user_code import UserCode
from antlab.core.tasks.custom.base import UserTaskBase


def list_changed_keys(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """Return the keys that are in only one mapping, or that have different values."""
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]


class Dependencies(BaseModel):
    """Hashes and versions, by name. All are empty for a built-in task and controller."""

    model_config = ConfigDict(defer_build=True)

    task_data: dict[str, str] = {}
    """The hashes of the values that a user's task refers to."""
    controller_code: dict[str, str] = {}
    """The hashes of a plug-in controller's code."""
    packages: dict[str, str] = {}
    """The versions of the packages that the task's environment uses."""
    data_files: dict[str, str] = {}
    """The hashes of the files that the task has read so far. It grows during a run."""

    @classmethod
    def from_task(cls, task: Task[Any], controller_kind: str) -> Dependencies:
        """Return the current dependencies of `task` and of the controller `controller_kind`."""
        return cls(
            task_data=task.data_hashes if isinstance(task, UserTaskBase) else {},
            controller_code=hash_controller_code(CONTROLLERS[controller_kind]),
            packages=task.package_versions,
            data_files=task.data_file_hashes if isinstance(task, UserTaskBase) else {},
        )

    @property
    def has_user_code(self) -> bool:
        """Whether a user's task or controller is involved."""
        return bool(self.task_data or self.controller_code)

    def find_difference(
        self, current: Dependencies, task_code: UserCode | None = None
    ) -> tuple[str, str] | None:
        """Return (subject, detail) texts for the first difference from `current`, or None.

        With `task_code`, the data files are compared with those on disk too.
        """
        if names := list_changed_keys(self.controller_code, current.controller_code):
            return "the controller's code", f"in {', '.join(names)}"
        for name in list_changed_keys(self.packages, current.packages):
            old, new = (side.packages.get(name, "none") for side in (self, current))
            return "the task's code", f"{name} {old}, now {new}"
        files = self.data_files
        names = (
            list_changed_files(task_code, files)
            or [name for name in files if current.data_files.get(name, files[name]) != files[name]]
            or list_changed_keys(self.task_data, current.task_data)
        )
        return ("the task's data", f"in {', '.join(names)}") if names else None
