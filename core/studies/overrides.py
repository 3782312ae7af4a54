"""Applying the overrides of `--seeds` and `--set` to a `[study]` table."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from antlab.core.config.inheritance import find_inherited_keys
from antlab.core.config.raw_config import KIND_KEYS, RawConfig
from antlab.core.config.reading import Layer, read_layer
from antlab.core.errors import InputError, prefix_errors
from antlab.core.studies.claims import Claim
from antlab.core.studies.combinations import StudyTable
from antlab.core.utils.formatting import format_brief


def apply_study_overrides(
    section: dict[str, Any], seed_count: int | None, changes: Mapping[str, Any]
) -> Layer:
    """Apply `seed_count` and the normalized `changes` to `section`, the `[study]` table, in place.

    Keys that start with "study." are written into `section`. The other changes replace any arm's
    value for the same key, and are returned as a layer. Raise `InputError` if one is varied.
    """
    original_table = StudyTable.parse(section, "study")
    study_changes = {key: value for key, value in changes.items() if key.startswith("study.")}
    layer = read_layer({key: value for key, value in changes.items() if key not in study_changes})
    if original_table.vary:
        section["vary"] = original_table.varied_values
    if seed_count is not None:
        section["seeds"] = seed_count
    for name, overrides in original_table.arms.items():
        arm = section["arms"][name] = read_layer(overrides).values
        arm |= {key: value for key, value in layer.values.items() if key in arm}
        if seed_count is not None:
            arm.pop("seeds", None)
    for key, value in study_changes.items():
        *path, last_part = key.split(".", 3 if key.startswith("study.arms.") else 2)[1:]
        target = section
        for part in path:
            target = target.setdefault(part, {})
            if not isinstance(target, dict):
                raise InputError(
                    f"{key}: study.{part} must be a table; got {format_brief(target)}."
                )
        target[last_part] = value
    if conflicts := set(layer.values) & set(StudyTable.parse(section, "study").vary):
        raise InputError(
            f"{min(conflicts)} is varied by the study. Set study.vary.{min(conflicts)} instead."
        )
    return layer


def copy_changes_to_arms(section: dict[str, Any], shared_config: RawConfig, changes: Layer) -> None:
    """Repeat in each arm the `changes` that would look like inherited values in `shared_config`.

    That happens when a complete section is changed to a default or preset value. A study without
    arms gets one named "", which does not affect the conditions' names and seeds.
    """
    if keys := sorted(changes.values.keys() & find_inherited_keys(shared_config) - KIND_KEYS):
        section["arms"] = {
            name: {key: changes.values[key] for key in keys} | arm
            for name, arm in (StudyTable.parse(section, "study").arms or {"": {}}).items()
        }


def drop_invalid_claims(
    section: dict[str, Any], table: StudyTable, original_table: StudyTable, is_stored: bool
) -> list[str]:
    """Remove from `section` the claims that are invalid for `table`, and return notices.

    A claim is removed only if `is_stored`, or if it was valid in `original_table`, before the
    overrides. Any other invalid claim raises `InputError`.
    """
    valid_claims = []
    notices = []
    for index, claim in enumerate(table.claims):
        try:
            with prefix_errors(f"study.claims[{index}]"):
                table.validate_claim(claim)
            valid_claims.append(section["claims"][index])
        except InputError as error:
            if not (is_stored or _is_valid_claim(claim, original_table)):
                raise
            notices.append(f"{error} The claim is left out.")
    if notices:
        section["claims"] = valid_claims
    return notices


def _is_valid_claim(claim: Claim, table: StudyTable) -> bool:
    """Return whether `claim` is one of `table`'s claims, and is valid for it."""
    with suppress(InputError):
        table.validate_claim(claim)
        return claim in table.claims
    return False
