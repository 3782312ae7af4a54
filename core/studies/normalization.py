"""Normalizing the setting values in a `[study]` table.

Condition names and claims compare values as text. A choice is therefore rewritten as it is
declared, and free text keeps its letter case.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from antlab.core.base.settings import normalize_config
from antlab.core.config.kinds import resolve_section_models
from antlab.core.config.raw_config import SECTIONS, RawConfig


def normalize_table(table: Mapping[str, Any], configs: Iterable[RawConfig]) -> dict[str, Any]:
    """Return `table` with the values in `vary` and in the claims' selectors normalized.

    Each setting is looked up in the task, controller and search kinds of `configs`.
    """
    models = {
        f"{section}.{name}": model
        for config_models in dict.fromkeys(map(resolve_section_models, configs))
        for section, model in zip(SECTIONS, config_models, strict=True)
        for name in model.model_fields
    }

    def normalize_entry(key: str, value: Any) -> Any:
        if isinstance(value, Mapping) and normalize_config(list(value)) == ["any"]:
            return {"any": normalize_entry(key, *value.values())}
        if key in models:
            return models[key].normalize_value(key.partition(".")[2], value)
        return normalize_selector(value, f"{key}.")

    def normalize_selector(selector: Any, prefix: str = "") -> Any:
        if not isinstance(selector, Mapping):
            return selector
        return {
            key: normalize_entry(".".join(map(str.strip, f"{prefix}{key}".split("."))), value)
            for key, value in selector.items()
        }

    result = dict(table)
    if "vary" in table:
        result["vary"] = normalize_selector(table["vary"])
    if "claims" in table:
        result["claims"] = [
            {key: normalize_selector(value) for key, value in claim.items()}
            for claim in table["claims"]
        ]
    return result
