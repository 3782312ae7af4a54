"""A study's conditions, and the job that describes each of their runs."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from antlab.core.base.settings import normalize_config
from antlab.core.config.experiment import Experiment
from antlab.core.config.kinds import resolve_section_models
from antlab.core.config.raw_config import SECTIONS, RawConfig, flatten_config
from antlab.core.evolution.dependencies import Dependencies
from antlab.core.evolution.segments import Segment, get_revisions
from antlab.core.plugins.user_code import UserCode
from antlab.core.utils.formatting import format_value


def _hash_json(*parts: Any) -> str:
    """Return the SHA-256 hex digest of `parts` as JSON with sorted keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def format_condition_name(factors: Mapping[str, Any]) -> str:
    """Return `factors` as a condition's name, such as "coarse, window 3".

    A string value appears alone, and any other value after its setting's name.
    """
    return ", ".join(
        value if isinstance(value, str) else f"{key.partition('.')[2] or key} {format_value(value)}"
        for key, value in factors.items()
        if value != ""
    )


def derive_condition_keys(names: Iterable[str]) -> dict[str, str]:
    """Return the `Condition.key` of each of the condition `names`, by name.

    The key is the lower-cased name, or the name itself if another differs from it only in case.
    """
    keys = {name: normalize_config(name) for name in names}
    counts = Counter(keys.values())
    return {name: key if counts[key] == 1 else name for name, key in keys.items()}


def select_active_settings(settings: RawConfig, inactive_keys: Sequence[str]) -> dict[str, Any]:
    """Return `settings` by dotted key, without `inactive_keys`."""
    return {
        key: value for key, value in flatten_config(settings).items() if key not in inactive_keys
    }


class StudyJob(NamedTuple):
    """The description of one run. It holds only plain data, so it can be sent to a cluster."""

    condition_name: str
    file: str
    """The run file's path, relative to the study's directory."""
    settings: RawConfig
    inactive_keys: tuple[str, ...]
    """The dotted keys of the settings that have no effect."""
    revisions: dict[str, int]
    task_code: UserCode | None
    """The code of a user's task, or None for a built-in task."""
    measures: tuple[str, ...]
    dependencies: Dependencies

    @property
    def seed(self) -> int:
        """The run's seed."""
        return int(self.settings["seed"])

    def matches_settings(self, segment: Segment) -> bool:
        """Return whether the stored `segment` has this job's settings, ignoring inactive ones."""
        return select_active_settings(
            segment.settings, self.inactive_keys
        ) == select_active_settings(self.settings, self.inactive_keys)

    def matches_code(self, segment: Segment) -> bool:
        """Return whether the stored `segment` has this job's revisions, code and data."""
        digest = self.task_code.digest if self.task_code else ""
        if (segment.revisions, segment.task_code) != (self.revisions, digest):
            return False
        if not segment.dependencies:
            return not self.dependencies.has_user_code
        return not segment.dependencies.find_difference(self.dependencies, self.task_code)


@dataclass(frozen=True)
class Condition:
    """One arm with one combination of the varied settings, resolved into an experiment."""

    name: str
    key: str
    """The name as `derive_condition_keys` normalizes it. The runs' seeds are derived from it."""
    factors: dict[str, Any]
    """The arm's name under "arm", if there are arms, and each varied setting."""
    experiment: Experiment
    seed_count: int

    @cached_property
    def settings(self) -> RawConfig:
        """The resolved settings, with the study's seed."""
        return self.experiment.to_dict()

    @cached_property
    def inactive_keys(self) -> tuple[str, ...]:
        """The dotted keys of the settings that have no effect."""
        return tuple(self.experiment.find_inactive_settings())

    @cached_property
    def requested_settings(self) -> dict[str, Any]:
        """The settings by dotted key, including varied ones that its task or controller lacks."""
        varied = {key: value for key, value in self.factors.items() if "." in key}
        return varied | flatten_config(self.settings)

    @cached_property
    def _file_name_settings(self) -> RawConfig:
        """The settings that are hashed into its runs' file names.

        A setting that was added after a release is omitted while it has its `earlier` value, so
        that the file names of that release stay valid.
        """
        settings = dict(self.settings)
        for section, model in zip(SECTIONS, resolve_section_models(settings), strict=True):
            earlier_values = model.get_option_values("earlier")
            settings[section] = {
                name: value
                for name, value in settings[section].items()
                if name not in earlier_values or earlier_values[name] != value
            }
        return settings

    @cached_property
    def _dependencies(self) -> Dependencies:
        """The dependencies, without data files, whose hashes in this process may be outdated."""
        current = Dependencies.from_task(self.experiment.task, self.experiment.architecture.kind)
        return current.model_copy(update={"data_files": {}})

    def create_job(self, replicate: int, measures: tuple[str, ...]) -> StudyJob:
        """Return the job for run number `replicate`, counting from 1, with these `measures`."""
        task = self.experiment.task
        seed = int(_hash_json(self.experiment.seed, self.key, replicate)[:12], 16)
        settings = self.settings | {"seed": seed}
        revisions = get_revisions(task, self.experiment.architecture)
        slug = re.sub(r"[^a-z0-9.]+", "-", self.key).strip("-.")[:80]
        # The file name depends on the settings and code, so an outdated run is not overwritten.
        dependencies = self._dependencies.model_dump(exclude_defaults=True).values()
        suffix = _hash_json(
            self._file_name_settings | {"seed": seed}, revisions, task.code_digest, *dependencies
        )[:8]
        file = f"runs/{slug}-{replicate}-{suffix}.antlab"
        return StudyJob(
            condition_name=self.name,
            file=file,
            settings=settings,
            inactive_keys=self.inactive_keys,
            revisions=revisions,
            task_code=task.user_code,
            measures=measures,
            dependencies=self._dependencies,
        )


def find_representatives(conditions: Sequence[Condition]) -> list[Condition]:
    """Return, for each of `conditions`, the condition whose runs it shares.

    That is the first one that differs from it only in inactive settings. A condition that is
    identical to that first one is a deliberate repeat, and represents itself.
    """
    first_by_hash: dict[str, Condition] = {}
    representatives = []
    for condition in conditions:
        first = first_by_hash.setdefault(
            _hash_json(select_active_settings(condition.settings, condition.inactive_keys)),
            condition,
        )
        is_repeat = first.requested_settings == condition.requested_settings
        representatives.append(condition if is_repeat else first)
    return representatives
