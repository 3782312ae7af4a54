"""Identifying the code of an environment, by distribution version or else by source hash."""

import hashlib
import inspect
import sys
from functools import cache
from importlib import metadata
from typing import Any

from antlab.core.plugins.sources import is_installed
from antlab.core.tasks.gym.limits import iterate_layers


@cache
def _find_distributions(package: str) -> dict[str, str]:
    """Return the version of each distribution that provides the top-level `package`, by name."""
    try:
        return {package: metadata.version(package)}
    except metadata.PackageNotFoundError:  # the names differ, which needs a slow search
        names = metadata.packages_distributions().get(package, ())
        return {name: metadata.version(name) for name in names}


def _hash_source(env_class: type) -> str | None:
    """Return a hash of the module of `env_class`, or None if there is no source.

    In a script, only the class is hashed.
    """
    is_script = env_class.__module__ == "__main__"
    try:
        source = inspect.getsource(env_class if is_script else sys.modules[env_class.__module__])
    except OSError, TypeError, KeyError:
        return None
    return f"source {hashlib.sha256(source.encode()).hexdigest()[:16]}"


def find_versions(env: Any, should_hash_source: bool) -> dict[str, str]:
    """Return the versions of the distributions that define `env`, its wrappers and their bases.

    With `should_hash_source`, a class that is not installed is listed by name, with a source hash.
    """
    versions: dict[str, str] = {}
    for env_class in (base for layer in iterate_layers(env) for base in type(layer).__mro__):
        package = env_class.__module__.partition(".")[0]
        if package in sys.stdlib_module_names and package != "__main__":
            continue
        if is_installed(getattr(sys.modules.get(env_class.__module__), "__file__", None) or ""):
            versions |= _find_distributions(package)
        elif should_hash_source and (digest := _hash_source(env_class)):
            versions[env_class.__name__] = digest
    return versions
