"""The bundled presets, in `resources/presets`."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from antlab.core.config.guides import load_guides
from antlab.core.config.raw_config import SECTIONS, RawConfig
from antlab.core.errors import InputError, format_suggestion
from antlab.core.utils.files import read_toml
from antlab.core.utils.formatting import format_brief
from antlab.resources import RESOURCE_DIRECTORY

DEFAULT_PRESET = "signs"


@cache
def presets() -> dict[str, str]:
    """Return the one-line description of each bundled preset, by name, in display order."""
    paths = (RESOURCE_DIRECTORY / "presets" / f"{name}.toml" for name in load_guides())
    return {path.stem: path.read_text("utf-8").splitlines()[0].removeprefix("# ") for path in paths}


@cache
def load_preset(name: str) -> RawConfig:
    """Return the sections of a bundled preset. The result is cached and must not be modified."""
    return {section: {} for section in SECTIONS} | read_toml(
        RESOURCE_DIRECTORY / "presets" / f"{name}.toml"
    )


def create_preset_config(name: object) -> RawConfig:
    """Return a config that selects the preset `name`. Raise `InputError` if there is none."""
    if not isinstance(name, str) or name not in presets():
        raise InputError(
            f"There is no preset {format_brief(name)}. {format_suggestion(str(name), presets())}"
        )
    return {"preset": name}


def get_preset(config: Mapping[str, Any]) -> RawConfig:
    """Return the sections of the preset that `config` names, or {} if it names none."""
    return load_preset(config["preset"]) if "preset" in config else {}
