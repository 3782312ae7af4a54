"""A laboratory for evolving robot controllers and seeing how they think."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if not (Path(__file__).parent / "core").is_dir():
    # A clone without symbolic links: the packages are at the repository root.
    __path__.append(str(Path(__file__).parents[3]))

__version__: str = import_module("antlab.core.utils.version").VERSION

if TYPE_CHECKING:
    from antlab.core.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # Import the API lazily: it loads numba, which would slow down `antlab --help`.
        if name in {"app", "core", "views", "resources"}:
            return import_module(f"antlab.{name}")
        if name == "__all__" or not name.startswith("_"):
            api = import_module("antlab.core.api")
            if name in ("__all__", *api.__all__):
                return getattr(api, name)
        raise AttributeError(f"module 'antlab' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*import_module("antlab.core.api").__all__, "__version__"]
