"""The task kind `gymnasium`, which selects a registered environment by its id."""

import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from antlab.core.errors import InputError, format_suggestion, require_extra
from antlab.core.plugins.stable_names import format_stable_repr
from antlab.core.plugins.user_code import UserCode
from antlab.core.tasks.custom.env_files import find_env_code
from antlab.core.tasks.gym.environment_info import EnvironmentInfo
from antlab.core.tasks.gym.settings import RegisteredSettings
from antlab.core.tasks.gym.task import GymTask
from antlab.core.utils.files import read_toml
from antlab.core.utils.formatting import format_brief
from antlab.resources import RESOURCE_DIRECTORY

MINIGRID_PREFIXES = ("minigrid-", "babyai-")


def resolve_env_id(name: str) -> str:
    """Return the registered id that matches `name` in any letter case, or raise `InputError`.

    A `name` without a version selects the newest. The form "module:id" is rejected.
    """
    if ":" in name:
        raise InputError(
            f"task.env = {format_brief(name)}: an id with a module "
            "would import code, which no setting "
            "may. Make the environment in a task file.",
            ("task.env",),
        )
    require_extra("gymnasium", "gym", "A Gymnasium task")
    import gymnasium

    if (name := name.lower()).startswith(MINIGRID_PREFIXES):
        require_extra("minigrid", "minigrid", "MiniGrid")
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import_module("minigrid")
    specs = sorted(gymnasium.registry.values(), key=lambda spec: spec.version or 0)
    ids = {spec.id.lower().removesuffix(f"-v{spec.version}"): spec.id for spec in specs}
    ids |= {spec.id.lower(): spec.id for spec in specs}
    if name not in ids:
        hint = (
            f"{format_suggestion(name, ids, max_count=4)} If a task "
            "file registers it, give --task-file."
        )
        raise InputError(
            f"task.env: there is no environment {format_brief(name)}. {hint}", ("task.env",)
        )
    return str(ids[name])


def _describe_spec(spec: Any) -> str:
    """Return the entry point and options of `spec` as text that is equal in every process."""
    entry_point = spec.entry_point
    name = (
        entry_point
        if isinstance(entry_point, str)
        else getattr(entry_point, "__qualname__", type(entry_point).__name__)
    )
    parts = name, spec.kwargs, spec.max_episode_steps, spec.additional_wrappers
    return format_stable_repr(parts)


class RegisteredTask(GymTask):
    """The task for the registered environment whose id is the setting `env`.

    For well-known ids, `environments.toml` supplies names for observations and actions.
    """

    kind = "gymnasium"
    title = "Gymnasium"
    Settings = RegisteredSettings

    @classmethod
    def get_identity(cls, values: Mapping[str, Any]) -> str:
        """Return the canonical id for `values["env"]`, or that text itself if it is unknown."""
        env_id = str(values.get("env", RegisteredSettings().env))
        with suppress(InputError):
            return resolve_env_id(env_id)
        return env_id

    def __init__(self, settings: Any) -> None:
        env_id = resolve_env_id(settings.env)
        self._spec = import_module("gymnasium").spec(env_id)
        # A script can register the id again, which stored runs and workers must detect.
        self.revision = zlib.crc32(_describe_spec(self._spec).encode())
        super().__init__(settings.model_copy(update={"env": env_id}))
        descriptions = _load_descriptions().get(env_id.rpartition("-v")[0], {})
        self.actions = descriptions.get("actions", ())
        self.observed = descriptions.get("observed", ())
        self.about = descriptions.get(
            "about", f"It must gain as much reward as it can in {env_id}."
        )

    @property
    def name(self) -> str:
        """The environment's id."""
        return str(self.settings.env)

    @property
    def _cache_key(self) -> object:
        """The base class's cache key, plus the identity of the registered spec."""
        # The cached `EnvironmentInfo` keeps the spec alive, so its address is not reused.
        return super()._cache_key, id(self._spec)

    @property
    def _definition(self) -> Any:
        """The class or function that the spec names as its entry point."""
        from gymnasium.envs.registration import load_env_creator

        entry_point = self._spec.entry_point
        with self._guard_user_code(""):
            return load_env_creator(entry_point) if isinstance(entry_point, str) else entry_point

    def _find_code(self) -> UserCode | None:
        """Return the code of the task file that registered the id, if one did."""
        return find_env_code(self._spec.id)

    def _inspect_environment(self) -> EnvironmentInfo:
        """Inspect the environment, and attach its spec to the result."""
        return super()._inspect_environment()._replace(spec=self._spec)

    def make_env(self, render_mode: str | None) -> Any:
        """Return a new instance of the environment, without Gymnasium's slow checker.

        An explicit `task.steps` replaces the registered time limit, except during inspection.
        """
        import gymnasium

        options: dict[str, Any] = {"render_mode": render_mode} if render_mode else {}
        steps = self.requested_settings.steps if hasattr(self, "_env_info") else 0
        return gymnasium.make(
            self._spec, max_episode_steps=steps or None, disable_env_checker=True, **options
        )


@cache
def _load_descriptions() -> dict[str, Any]:
    """Return the tables of `environments.toml`, by environment id without its version."""
    return read_toml(RESOURCE_DIRECTORY / "environments.toml")
