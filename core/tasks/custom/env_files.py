"""Task files that define no task class, but register Gymnasium ids for the kind `gymnasium`."""

import importlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec

from antlab.core.plugins.sources import create_module_code, iterate_imports
from antlab.core.plugins.store import CODE_STORE
from antlab.core.plugins.user_code import SourceFile, UserCode

GYMNASIUM_KIND = "gymnasium"


@dataclass(frozen=True)
class EnvFileCode(UserCode):
    """The code of a file that registers the Gymnasium ids `env_ids`."""

    env_ids: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """The file's path, since all such files have the same `kind`."""
        return self.modules[self.module_name].path

    def register_envs(self) -> None:
        """Execute the file, unless this version of it is the one that was executed last."""
        if CODE_STORE.file_codes.get(self.key) != self:
            CODE_STORE.execute_module(self)
            CODE_STORE.file_codes[self.key] = self


def find_env_code(env_id: str) -> EnvFileCode | None:
    """Return the code of the loaded file that registers `env_id`, or None."""
    for code in reversed(CODE_STORE.file_codes.values()):
        if isinstance(code, EnvFileCode) and env_id in code.env_ids:
            return code
    return None


def get_env_ids(path: str) -> tuple[str, ...]:
    """Return the ids that the file at the absolute `path` registered when it was last loaded."""
    code = CODE_STORE.file_codes.get(path)
    return code.env_ids if isinstance(code, EnvFileCode) else ()


class EnvRegistrySnapshot:
    """Gymnasium's registry before `file` is executed, to find the ids that the file registers."""

    def __init__(self, file: SourceFile) -> None:
        packages = {name.partition(".")[0] for name in iterate_imports("", file)}
        if ("gymnasium" in packages or "antlab" not in packages) and find_spec("gymnasium"):
            importlib.import_module("gymnasium")  # so that its own ids do not count as the file's
        self._path = file.path
        self._specs = _copy_registry()

    def add_file_code(self, module_name: str, sources: Mapping[str, SourceFile]) -> bool:
        """Record the code of the executed file if it registers an id, and return whether it does.

        Ids from an earlier version of the file count too, while they stay registered.
        """
        earlier_ids = get_env_ids(self._path)
        env_ids = tuple(
            env_id
            for env_id, spec in _copy_registry().items()
            if spec is not self._specs.get(env_id) or env_id in earlier_ids
        )
        if env_ids:
            code = create_module_code(GYMNASIUM_KIND, module_name, sources)
            CODE_STORE.file_codes[self._path] = EnvFileCode(**vars(code), env_ids=env_ids)
        return bool(env_ids)


def _copy_registry() -> dict[str, object]:
    """Return a copy of Gymnasium's registry, or {} if Gymnasium has not been imported."""
    return dict(getattr(sys.modules.get("gymnasium"), "registry", {}))
