"""The `[study]` table, and its expansion into a config for each arm and `vary` combination."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod
from typing import Any

from pydantic import Field

from antlab.core.base.settings import ValidatedModel
from antlab.core.config.kinds import list_setting_keys
from antlab.core.config.merging import merge_layers
from antlab.core.config.raw_config import RawConfig, remove_keys
from antlab.core.config.reading import Layer, read_layer
from antlab.core.errors import InputError, prefix_errors
from antlab.core.studies.claims import Claim
from antlab.core.studies.conditions import format_condition_name
from antlab.core.studies.measures import MEASURES, STANDARD_METRICS
from antlab.core.utils.formatting import format_brief, format_value

MAX_RUNS = 100_000
MAX_CONDITIONS = 1000


class StudyTable(ValidatedModel):
    """The `[study]` table."""

    title: str = ""
    seeds: int = Field(10, ge=1, le=MAX_RUNS)
    vary: dict[str, Any] = Field({})
    arms: dict[str, dict[str, Any]] = Field({})
    measures: list[str] = Field([])
    claims: list[Claim] = Field([])

    @property
    def varied_values(self) -> dict[str, Any]:
        """The list of values of each varied setting, by dotted key such as `task.size`."""
        return read_layer(self.vary).values

    def validate_claim(self, claim: Claim) -> None:
        """Raise `InputError` if `claim` names a factor, value or metric that the study lacks."""
        measures = [MEASURES[key] for key in self.measures if key in MEASURES]
        metric_names = [
            *STANDARD_METRICS,
            *(name for measure in measures for name in measure.metric_names),
        ]
        curve_names = [name for measure in measures for name in measure.curve_names]
        arms = {"arm": list(self.arms)} if self.arms else {}
        claim.validate_names(
            arms | self.varied_values, curve_names if claim.correlates_with else metric_names
        )


class ArmOptions(ValidatedModel):
    """The schema of an arm's keys that are not experiment settings."""

    seeds: int = Field(ge=0, le=MAX_RUNS)


@dataclass(frozen=True)
class Combination:
    """One arm with one combination of the varied settings, before it is resolved."""

    arm: str
    """The arm's name as it was written, or "" if the study has no arms."""
    arm_settings: Mapping[str, Any]
    varied_settings: dict[str, Any]
    """The value of each varied setting, by dotted key."""
    seed_count: int

    @cached_property
    def layers(self) -> tuple[Layer, Layer]:
        """The layers that it adds to the study's shared settings: the arm's, then `vary`'s."""
        return read_layer(self.arm_settings), read_layer(self.varied_settings)

    @property
    def factors(self) -> dict[str, Any]:
        """The arm's name under "arm", if there are arms, and each varied setting's value."""
        return ({"arm": self.arm} if self.arm else {}) | self.varied_settings

    @property
    def name(self) -> str:
        """The name of its condition: the factors as text, or "base" if there are none."""
        return format_condition_name(self.factors) or "base"

    def prefix_errors(self) -> AbstractContextManager[None]:
        """Return a context that starts each error message with this combination's name."""
        return prefix_errors(f"study ({format_brief(self.name)})")


def list_combinations(table: StudyTable, arm_names: Mapping[str, str]) -> list[Combination]:
    """Return each arm of `table` with each combination of the `vary` values.

    `arm_names` maps an arm's normalized key to its name as the user wrote it.
    """
    vary = table.varied_values
    for key, values in vary.items():
        if not isinstance(values, list) or not values:
            raise InputError(
                f"study.vary: {key} must be a non-empty list; "
                f"got {format_brief(format_value(values))}."
            )
        if len(set(map(format_value, values))) < len(values):
            raise InputError(f"study.vary: {key} lists a value twice: {format_brief(values)}.")
    arms = table.arms or {"": {}}
    total_count = prod(map(len, vary.values())) * len(arms)
    if total_count > MAX_CONDITIONS:
        raise InputError(
            f"study: arms and vary give {total_count:,} combinations, "
            f"more than the limit of {MAX_CONDITIONS:,}."
        )
    combinations = []
    for (arm, settings), values in product(arms.items(), product(*vary.values())):
        arm_settings = {key: value for key, value in settings.items() if key != "seeds"}
        varied = dict(zip(vary, values, strict=True))
        combination = Combination(arm_names.get(arm, arm), arm_settings, varied, 0)
        with combination.prefix_errors():
            seed_count = ArmOptions.parse({"seeds": settings.get("seeds", table.seeds)}).seeds
        combinations.append(replace(combination, seed_count=seed_count))
    return combinations


def merge_configs(shared_config: RawConfig, combinations: list[Combination]) -> list[RawConfig]:
    """Return each combination's settings merged over `shared_config`.

    Keys that apply only to other combinations are removed. A key that applies to none stays, so
    that it is rejected when the config is resolved. For a key that an arm sets, only the
    combinations of that arm count.
    """
    shared_layer = Layer(shared_config)
    configs = []
    arm_keys: dict[str, set[str]] = defaultdict(set)
    for combination in combinations:
        with combination.prefix_errors():
            configs.append(merge_layers(shared_layer, *combination.layers))
        arm_keys[combination.arm] |= list_setting_keys(configs[-1])
    study_keys = set[str]().union(*arm_keys.values())
    for index, (combination, config) in enumerate(zip(combinations, configs, strict=True)):
        shared_keys = study_keys - combination.layers[0].values.keys()
        optional_keys = arm_keys[combination.arm] | shared_keys
        configs[index] = remove_keys(config, optional_keys - list_setting_keys(config))
    return configs
