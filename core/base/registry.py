"""The lookup of task and architecture classes by the `kind` that an experiment names."""

from collections.abc import Callable, Mapping
from importlib.metadata import EntryPoints, entry_points
from pkgutil import resolve_name
from typing import Any

from antlab.core.base.architecture import Architecture
from antlab.core.base.task import Task
from antlab.core.errors import InputError, format_suggestion
from antlab.core.utils.formatting import format_brief


class Registry[Kind: (type[Task[Any]], type[Architecture[Any]])]:
    """Classes by `kind`: built-in ones, those that the user has loaded, and entry points."""

    def __init__(
        self,
        section: str,
        error_hint: str,
        built_in: Mapping[str, str],
        replaceable: Mapping[str, str] = {},
        on_load: Callable[[Any], object] = lambda _: None,
    ) -> None:
        """Create a registry. Classes are given as "module:class", and imported on first use.

        Args:
            section: "task" or "controller", which also selects the entry point group.
            error_hint: Text appended to the error for an unknown kind.
            built_in: The classes whose names users cannot take, by kind.
            replaceable: The bundled classes whose names users may take, by kind.
            on_load: Called with each class that is loaded from an entry point.
        """
        self._on_load = on_load
        self._built_in = built_in
        self._replaceable = replaceable
        self._section = section
        self._error_hint = error_hint
        self._kinds: dict[str, Kind] = {}
        self._entry_point_group = f"antlab.{section}s"

    def register(self, new_class: Kind) -> None:
        """Register `new_class` under its `kind`, replacing any class that is not built in."""
        if new_class.kind in self._built_in:
            raise InputError(
                f"kind must not be the name of a built-in {self._section}; got {new_class.kind!r}."
            )
        self._kinds[new_class.kind] = new_class

    def get_loaded(self, name: object) -> Kind | None:
        """Return the class for `name`, or None if it is unknown or needs an entry point loaded."""
        if not isinstance(name, str):
            return None
        if name not in self._kinds:
            if name in self._built_in:
                self._kinds[name] = resolve_name(self._built_in[name])
            elif name in self._replaceable and not self._find_entry_points(name):
                self._kinds[name] = resolve_name(self._replaceable[name])
        return self._kinds.get(name)

    def list_names(self) -> list[str]:
        """Return the name of every available kind, whether or not it is loaded."""
        installed: set[str] = entry_points(group=self._entry_point_group).names
        return list(dict.fromkeys([*self._built_in, *self._kinds, *self._replaceable, *installed]))

    def get_titles(self) -> dict[str, str]:
        """Return the title of each bundled or loaded kind, by name."""
        names = dict.fromkeys([*self._built_in, *self._kinds, *self._replaceable])
        return {name: getattr(self.get_loaded(name), "title", name) for name in names}

    def __getitem__(self, name: object) -> Kind:
        """Return the class for `name`, loading any entry point, or raise `InputError`."""
        key = f"{self._section}.kind"
        if not isinstance(name, str):
            raise InputError(
                f"{key} must be a string; got {format_brief(name)}. "
                f"{format_suggestion('', self.list_names())}",
                (key,),
            )
        if not self.get_loaded(name):
            for entry in self._find_entry_points(name):
                self._kinds[name] = entry.load()
                self._on_load(self._kinds[name])
        if name not in self._kinds:
            hint = format_suggestion(name, self.list_names())
            raise InputError(
                f"{key}: there is no {self._section} {format_brief(name)}. "
                f"{hint} {self._error_hint}",
                (key,),
            )
        return self._kinds[name]

    def _find_entry_points(self, name: str) -> EntryPoints:
        return entry_points(group=self._entry_point_group, name=name)
