"""The configuration contract of a `Task`: how it is selected, configured and versioned."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from antlab.core.base.interface import Sensor
from antlab.core.base.settings import TaskSettings
from antlab.core.plugins.user_code import UserCode


class TaskDefinition[Section: TaskSettings]:
    """The members that experiments and stored runs use. Simulation reads only `settings`.

    A task defines `kind` and `Settings`. The other members have defaults.
    """

    kind: ClassVar[str]
    """The name that selects this class in `task.kind`."""
    Settings: ClassVar[type[TaskSettings]]
    """The model of the `[task]` section."""
    default_controller: ClassVar[str] = "tissue"
    """The default of `controller.kind`."""
    evolution_defaults: Mapping[str, Any] = {}
    """Overrides of the defaults of the `[evolution]` section."""
    revision: int = 1
    """Increment it when the same settings would give other boards or other scores."""
    user_code: UserCode | None = None
    """The code of a user-defined task, or None for a built-in one."""

    def __init__(self, settings: Section) -> None:
        self.settings = settings

    @classmethod
    def get_identity(cls, values: Mapping[str, Any]) -> str:
        """Return a string that identifies the task that the `[task]` section `values` selects.

        When merging configs changes this string, the task's earlier settings are discarded.
        """
        return cls.kind

    @property
    def code_digest(self) -> str:
        """The hash of a user-defined task's code, or "" for a built-in task."""
        return self.user_code.digest if self.user_code else ""

    @property
    def requested_settings(self) -> Section:
        """The settings as they were given and are stored, with automatic values unresolved."""
        return self.settings

    @property
    def package_versions(self) -> dict[str, str]:
        """The versions of third-party distributions that define the task's dynamics, by name."""
        return {}

    def find_inactive_settings(self) -> dict[str, str]:
        """Return the names of the settings that have no effect, each mapped to the reason."""
        return self.settings.find_inactive_keys()

    def check_settings(self, previous: TaskSettings | None = None) -> None:
        """Raise `InputError` for settings that only stored runs may still have.

        If these settings are a change to `previous`, the values that they keep are accepted.
        """

    def adopt_sensors(self, stored: Sequence[Sensor], settings: Mapping[str, Any]) -> None:
        """Reuse the `stored` sensors, which were derived under the task settings `settings`.

        This keeps the meaning of a stored genome's inputs. It affects only tasks that derive their
        sensors, and must be called before `interface` is accessed.
        """

    def get_large_world_settings(self) -> dict[str, Any]:
        """Return settings for a much larger world that suits the same controllers, or {}."""
        return {}
