"""Segments: the settings and code that a range of a run's generations was evolved with."""

import platform
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from pydantic import BaseModel, ConfigDict

from antlab.core.base.architecture import Architecture
from antlab.core.base.score_unit import ScoreUnit
from antlab.core.base.task import Task
from antlab.core.config.experiment import Experiment
from antlab.core.config.interface_signature import InterfaceSignature
from antlab.core.controllers.registry import CONTROLLERS
from antlab.core.evolution import engine
from antlab.core.evolution.dependencies import Dependencies, list_changed_keys
from antlab.core.utils.version import VERSION

CHANGE_MESSAGE_TEMPLATE = "{} has changed since it was evolved ({})"


def get_revisions(task: Task[Any], architecture: Architecture[Any]) -> dict[str, int]:
    """Return the revisions of the engine, `task`, `architecture` and its search, by name."""
    return {
        "engine": engine.REVISION,
        "task": task.revision,
        "controller": architecture.revision,
        "search": architecture.search.revision,
    }


class Segment(BaseModel):
    """A range of generations with the same settings and code. Forks begin new segments.

    The field names are keys in the run file.
    """

    model_config = ConfigDict(defer_build=True)

    first: int
    """The first generation. The segment lasts until the next one's `first`."""
    settings: dict[str, Any]
    revisions: dict[str, int]
    task_code: str
    """The digest of a user's task's code, or "" for a built-in task."""
    versions: dict[str, str]
    """The versions of antlab, Python and the libraries, by name."""
    task_parts: dict[str, str] = {}
    """The hash of each part of a user's task's code, by name. Empty in format 1."""
    wiring: InterfaceSignature | None = None
    """The task's interface signature. None in format 1."""
    score_unit: ScoreUnit = ScoreUnit()
    dependencies: Dependencies | None = None
    """None in runs from antlab 0.2.0 and earlier."""

    @classmethod
    def from_experiment(cls, experiment: Experiment, first_generation: int) -> Segment:
        """Return a segment from `first_generation` on, with the current code and versions."""
        task = experiment.task
        versions = {"antlab": VERSION, "numpy": np.__version__, "numba": numba.__version__}
        return cls(
            first=first_generation,
            settings=experiment.to_dict(),
            revisions=get_revisions(task, experiment.architecture),
            task_code=task.code_digest,
            versions=versions | {"python": platform.python_version()} | task.package_versions,
            task_parts=task.user_code.part_hashes if task.user_code else {},
            wiring=InterfaceSignature.from_task(task),
            score_unit=task.score_unit,
            dependencies=Dependencies.from_task(task, experiment.architecture.kind),
        )

    def describe_code_change(self, task: Task[Any]) -> str:
        """Return how the task's or controller's code or data has changed, or "" if it has not."""
        if self.task_code == task.code_digest:
            if not self.dependencies:
                return ""
            current = Dependencies.from_task(task, self.settings["controller"]["kind"])
            difference = self.dependencies.find_difference(current, task.user_code)
            return CHANGE_MESSAGE_TEMPLATE.format(*difference) if difference else ""
        old_hashes, new_hashes = (
            self.task_parts,
            task.user_code.part_hashes if task.user_code else {},
        )
        changed_parts = list_changed_keys(old_hashes, new_hashes) if old_hashes else []
        location = f" (in {', '.join(changed_parts)})" if changed_parts else ""
        return f"the task's code has changed since it was evolved{location}"

    def describe_change(self, task: Task[Any], architecture: Architecture[Any]) -> str:
        """Return why the current code would evolve this segment differently, or "".

        The reason is a changed revision of `task`, `architecture`, its search or the engine, or
        else the result of `describe_code_change`.
        """
        for component, current_revision in get_revisions(task, architecture).items():
            if (stored_revision := self.revisions.get(component)) != current_revision:
                return (
                    f"it was evolved by {component} revision {stored_revision}, "
                    f"but the current revision is {current_revision}"
                )
        return self.describe_code_change(task)

    def has_comparable_scores(self, other: Segment) -> bool:
        """Return whether every genome would have the same score in this segment and in `other`."""
        first, second = self.settings["controller"], other.settings["controller"]
        architecture_class = CONTROLLERS.get_loaded(first["kind"])
        changed_keys = {key for key in first | second if first.get(key) != second.get(key)}
        return (
            changed_keys <= set(architecture_class.Settings.sampling if architecture_class else ())
            and (self.settings["task"], self.task_code) == (other.settings["task"], other.task_code)
            and self.revisions | {"search": 0} == other.revisions | {"search": 0}
            and self._has_same_dependencies(other)
        )

    def can_continue_as(self, other: Segment) -> bool:
        """Return whether `other` differs at most in the settings that end the run."""
        no_stopping = {"generations": 0, "stop_at": "never", "plateau": "never"}
        first, second = (
            (
                segment.settings | {"evolution": segment.settings["evolution"] | no_stopping},
                segment.revisions,
            )
            for segment in (self, other)
        )
        has_same_code = self.task_code == other.task_code and self._has_same_dependencies(other)
        return first == second and has_same_code

    def record_data_files(self, task: Task[Any]) -> None:
        """Add the data files that the task has read since the segment began."""
        if self.dependencies and task.user_code:
            current = Dependencies.from_task(task, self.settings["controller"]["kind"])
            self.dependencies.data_files = current.data_files | self.dependencies.data_files

    def _has_same_dependencies(self, other: Segment) -> bool:
        """Return whether `other` has equal dependencies, or either segment has none recorded."""
        if not (self.dependencies and other.dependencies):
            return True
        return not self.dependencies.find_difference(other.dependencies)


def find_first_comparable_generation(segments: Sequence[Segment]) -> int:
    """Return the first generation from which all scores are comparable with the last segment's."""
    first = segments[-1].first
    for segment in reversed(segments):
        if not segment.has_comparable_scores(segments[-1]):
            break
        first = segment.first
    return first
