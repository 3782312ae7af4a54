"""The manifest, `study.json`, which lists the conditions and run files of a study's directory."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from antlab.core.config.raw_config import flatten_config
from antlab.core.errors import InputError, prefix_errors
from antlab.core.evolution.run import Run
from antlab.core.utils.files import read_json
from antlab.core.utils.formatting import format_brief

MANIFEST_FILE_NAME = "study.json"
MANIFEST_FORMAT_VERSION = 1
DAMAGE_HINT = "It is damaged, or was not written by antlab."


class StoredModel(BaseModel):
    """The base of models that are stored as JSON, in which infinities are allowed."""

    model_config = ConfigDict(defer_build=True, ser_json_inf_nan="constants")


class ConditionEntry(StoredModel):
    """A condition as the manifest records it."""

    name: str
    factors: dict[str, Any]
    settings: dict[str, Any]
    idle: list[str] = []
    """The dotted keys of the inactive settings, in which its runs may differ from it."""

    def matches_run(self, run: Run) -> bool:
        """Return whether `run` has this condition's active settings, and only one segment."""
        expected, actual = flatten_config(self.settings), flatten_config(run.settings)
        keys = (expected.keys() & actual.keys()) - {"seed", *self.idle}
        return len(run.segments) == 1 and all(expected[key] == actual[key] for key in keys)


class Manifest(StoredModel):
    """The contents of `study.json`, which describes the study in a directory."""

    format: int
    title: str
    text: str
    """The study as TOML."""
    document: dict[str, Any]
    conditions: list[ConditionEntry]
    runs: list[tuple[str, str]]
    """Each run's (condition name, relative file path). Conditions may share a file."""


def read_manifest(directory: Path) -> Manifest:
    """Return the manifest in `directory`.

    Raise `InputError` if it is missing, invalid, or of another format version.
    """
    path = directory / MANIFEST_FILE_NAME
    if not path.is_file():
        raise InputError(f"{directory} is not a study's directory: it has no {MANIFEST_FILE_NAME}.")
    with prefix_errors(path):
        data = read_json(path)
        if not isinstance(data, dict):
            raise InputError(
                f"it must be a JSON object; got {format_brief(repr(data))}. {DAMAGE_HINT}"
            )
        version = data.get("format", MANIFEST_FORMAT_VERSION)
        if version != MANIFEST_FORMAT_VERSION:
            is_newer = isinstance(version, int) and version > MANIFEST_FORMAT_VERSION
            hint = "It is from a newer antlab; upgrade to read it." if is_newer else DAMAGE_HINT
            raise InputError(
                f"format must be {MANIFEST_FORMAT_VERSION}; "
                f"got {format_brief(repr(version))}. {hint}"
            )
        try:
            return Manifest.model_validate(data)
        except ValidationError as error:
            detail = error.errors()[0]
            key = ".".join(map(str, detail["loc"]))
            raise InputError(f"{key}: {detail['msg']}. {DAMAGE_HINT}") from None
