"""The window's introduction to each preset, from `resources/guides.toml`."""

from functools import cache
from typing import NamedTuple

from antlab.core.utils.files import read_toml
from antlab.resources import RESOURCE_DIRECTORY


class PresetGuide(NamedTuple):
    """A preset's title, what to notice in its champion, and what to try."""

    title: str
    notice: str
    suggestion: str


@cache
def load_guides() -> dict[str, PresetGuide]:
    """Return the guide of each preset, by preset name. The result is cached."""
    tables = read_toml(RESOURCE_DIRECTORY / "guides.toml")
    return {
        name: PresetGuide(table["title"], table["notice"], table["try"])
        for name, table in tables.items()
    }
