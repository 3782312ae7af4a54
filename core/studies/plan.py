"""Loading and validating a study, and listing its jobs."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import tomlkit

from antlab.core.base.settings import normalize_config
from antlab.core.config.experiment import Experiment, build_experiment
from antlab.core.config.inheritance import expand_preset
from antlab.core.config.kinds import list_setting_keys, resolve_classes, resolve_task_id
from antlab.core.config.merging import find_obsolete_keys, merge_layers
from antlab.core.config.notices import list_inactive_warnings, list_override_warnings
from antlab.core.config.raw_config import RawConfig, remove_keys
from antlab.core.config.reading import Layer, read_layer, replace_task_classes
from antlab.core.errors import InputError, emit_warnings, format_suggestion, prefix_errors
from antlab.core.evolution.loading import resolve_start_controllers
from antlab.core.studies.combinations import (
    MAX_RUNS,
    Combination,
    StudyTable,
    list_combinations,
    merge_configs,
)
from antlab.core.studies.conditions import (
    Condition,
    StudyJob,
    derive_condition_keys,
    find_representatives,
)
from antlab.core.studies.measures import MEASURES
from antlab.core.studies.normalization import normalize_table
from antlab.core.studies.overrides import (
    apply_study_overrides,
    copy_changes_to_arms,
    drop_invalid_claims,
)
from antlab.core.utils.arguments import convert_numpy_arguments
from antlab.core.utils.files import PathArgument, is_bundled_name, read_toml
from antlab.resources import RESOURCE_DIRECTORY


@dataclass(frozen=True)
class Study:
    """A validated study with its conditions."""

    document: dict[str, Any]
    """The study's settings and `[study]` table as they were given, with overrides applied."""
    table: StudyTable
    conditions: list[Condition]
    stored_settings: Mapping[str, RawConfig] = field(default_factory=dict)
    """The original settings by `Condition.key`, if the study was loaded from its directory."""

    @property
    def run_count(self) -> int:
        """The number of runs. A run that several conditions share counts once."""
        seed_counts: dict[str, int] = {}
        for condition, representative in zip(
            self.conditions, find_representatives(self.conditions), strict=True
        ):
            seed_counts[representative.key] = max(
                seed_counts.get(representative.key, 0), condition.seed_count
            )
        return sum(seed_counts.values())

    def iterate_jobs(
        self, find_stored: Callable[[StudyJob], StudyJob | None] = lambda _: None
    ) -> Iterator[StudyJob]:
        """Yield each condition's first job, then each one's second job, and so on.

        In this order, a partly finished study is a smaller study. `find_stored` returns the job of
        an existing run, or None. A condition keeps its own stored runs, and otherwise shares those
        of the conditions that differ from it only in inactive settings.
        """
        measures = tuple(self.table.measures)
        pairs = list(zip(self.conditions, find_representatives(self.conditions), strict=True))
        for replicate in range(1, max(condition.seed_count for condition in self.conditions) + 1):
            needed_keys = {
                representative.key
                for condition, representative in pairs
                if replicate <= condition.seed_count
            }
            pairs = [
                (condition, representative)
                for condition, representative in pairs
                if representative.key in needed_keys
            ]
            stored_jobs = [
                find_stored(condition.create_job(replicate, measures)) for condition, _ in pairs
            ]
            shared_jobs = {
                representative.key: job
                for (_, representative), job in zip(pairs[::-1], stored_jobs[::-1], strict=True)
                if job
            }
            for (condition, representative), stored_job in zip(pairs, stored_jobs, strict=True):
                if replicate <= condition.seed_count:
                    job = (
                        stored_job
                        or shared_jobs.get(representative.key)
                        or representative.create_job(replicate, measures)
                    )
                    yield job._replace(condition_name=condition.name)

    @property
    def definition(self) -> dict[str, Any]:
        """The document, with its preset expanded if every condition has the same kinds.

        Otherwise it keeps the preset's name, since explicit values would apply to the other kinds
        too.
        """
        document = dict(self.document)
        layers = self.table.varied_values, *self.table.arms.values()
        configs = document, *(condition.settings for condition in self.conditions)
        distinct_kinds = {
            (resolve_task_id(config), resolve_classes(config)[1]) for config in configs
        }
        if len(distinct_kinds) == 1 and not any("preset" in layer for layer in layers):
            document = expand_preset(document)
        table = document.pop("study")
        return {key: value for key, value in document.items() if value != {}} | {"study": table}

    def to_toml(self) -> str:
        """Return `definition` as TOML text."""
        definition = self.definition
        if claims := definition["study"].get("claims"):
            definition["study"] = definition["study"] | {
                "claims": list(map(_with_inline_selectors, claims))
            }
        return tomlkit.dumps(definition)


def _with_inline_selectors(claim: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of `claim` whose selectors are written as inline TOML tables."""
    result = dict(claim)
    for key, value in claim.items():
        if isinstance(value, Mapping):
            result[key] = tomlkit.inline_table()
            result[key].update(value)
    return result


@cache
def bundled_studies() -> dict[str, str]:
    """Return the title of each study that is bundled with antlab, by the study's name."""
    paths = sorted(
        (RESOURCE_DIRECTORY / "studies").glob("*.toml"),
        key=lambda file: (file.stem[0], len(file.stem), file.stem),
    )
    return {path.stem: read_toml(path)["study"]["title"] for path in paths}


def get_bundled_study_path(name: str) -> Path:
    """Return the path of the TOML file of the bundled study `name`."""
    return RESOURCE_DIRECTORY / "studies" / f"{name}.toml"


def _read_document(source: PathArgument | Mapping[str, Any]) -> dict[str, Any]:
    """Return the document of a bundled study, file or mapping, with `start_from` loaded."""
    if isinstance(source, Mapping):
        return resolve_start_controllers(replace_task_classes(source))
    path = (
        get_bundled_study_path(normalize_config(source))
        if is_bundled_name(source, bundled_studies())
        else Path(source)
    )
    if not path.exists() and not path.suffix:
        raise InputError(
            f"There is no bundled study or file {source}. "
            f"{format_suggestion(str(source), bundled_studies())}"
        )
    with prefix_errors(path):
        return resolve_start_controllers(read_toml(path), path.parent)


def _find_arm_names(layer: Mapping[Any, Any], prefix: str = "") -> Iterator[str]:
    """Yield the arm names in `layer` in their original case, from nested or dotted keys."""
    for key, value in layer.items():
        dotted_key = f"{prefix}{str(key).strip()}"
        if dotted_key.lower().startswith("study.arms."):
            name = dotted_key[len("study.arms.") :]
            yield name if prefix else name.partition(".")[0]
        elif dotted_key.lower() in ("study", "study.arms") and isinstance(value, Mapping):
            yield from _find_arm_names(value, f"{dotted_key}.")


def _resolve_conditions(
    combinations: list[Combination],
    configs: list[RawConfig],
    measures: list[str],
    stored_settings: Mapping[str, RawConfig],
) -> Iterator[tuple[Condition, Sequence[Layer]]]:
    """Yield each condition that has runs, with the layers that it adds to the shared settings."""
    keys = derive_condition_keys(
        combination.name for combination in combinations if combination.seed_count
    )
    for combination, config in zip(combinations, configs, strict=True):
        if stored_settings and not combination.seed_count:
            continue
        key = keys.get(combination.name, "")
        with combination.prefix_errors():
            if key in stored_settings:
                experiment = Experiment.from_stored(stored_settings[key])
            else:
                experiment = build_experiment(config)
            for measure in measures:
                MEASURES[measure].validate_experiment(experiment)
        if combination.seed_count:
            condition = Condition(
                combination.name, key, combination.factors, experiment, combination.seed_count
            )
            yield condition, combination.layers


def _list_setting_notices(
    resolved: list[tuple[Condition, Sequence[Layer]]], shared_layers: Sequence[Layer]
) -> list[str]:
    """Return notices about inactive settings, and about overridden controller defaults.

    `resolved` pairs each condition with its own layers. A setting in `shared_layers` is reported as
    inactive only if it is so in every condition.
    """
    notices = []
    shared_notices = []
    conditions = [condition for condition, _ in resolved]
    for (condition, layers), representative in zip(
        resolved, find_representatives(conditions), strict=True
    ):
        experiment = condition.experiment
        shared_notices.append(list_inactive_warnings(experiment, *shared_layers))
        notices += list_override_warnings(
            experiment, *shared_layers, *layers
        ) + list_inactive_warnings(experiment, *layers)
        if representative is not condition:
            notices.append("Conditions that differ only in such a setting share their runs.")
    common_notices = [
        notice
        for notice in shared_notices[0]
        if all(notice in condition_notices for condition_notices in shared_notices)
    ]
    return list(dict.fromkeys(common_notices + notices))


@convert_numpy_arguments
def load_study(
    source: PathArgument | Mapping[str, Any] | Study,
    seeds: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Study:
    """Return the validated study for a bundled study's name, a TOML file or a mapping.

    `seeds` overrides the number of runs of each condition. `settings` has overrides, which may
    include keys such as "study.vary". No run is started.
    """
    if not isinstance(source, Study):
        return build_study(_read_document(source), seeds, settings or {})
    if seeds is None and not settings:
        return source
    return build_study(
        source.document, seeds, settings or {}, {} if settings else source.stored_settings
    )


def build_study(
    source_document: Mapping[str, Any],
    seed_count: int | None,
    settings: Mapping[str, Any],
    stored_settings: Mapping[str, RawConfig] | None = None,
) -> Study:
    """Return the validated study in `source_document`, with `seed_count` and `settings` applied.

    A condition whose key is in `stored_settings` keeps those settings.
    """
    base = normalize_config(source_document)
    changes = normalize_config(resolve_start_controllers(replace_task_classes(settings)))
    stored_settings = stored_settings or {}
    section = base.pop("study", None)
    if not isinstance(section, dict):
        raise InputError("A study needs a [study] table. Run a single experiment with antlab run.")
    original_section = deepcopy(section)
    override_layer = apply_study_overrides(section, seed_count, changes)
    shared_layers = read_layer(base), override_layer
    shared_config = merge_layers(*shared_layers, keep_obsolete_keys=True)
    copy_changes_to_arms(section, shared_config, override_layer)
    table = StudyTable.parse(section, "study")
    for measure in table.measures:
        if measure not in MEASURES:
            raise InputError(
                f"study.measures: there is no measure {measure}. "
                f"{format_suggestion(measure, MEASURES)}"
            )
    arm_names = {
        normalize_config(name): name
        for layer in (settings, source_document)
        for name in _find_arm_names(layer)
    }
    combinations = list_combinations(table, arm_names)
    configs = merge_configs(shared_config, combinations)

    # The kinds are known now. They decide which strings are choices, and which keys are obsolete.
    section = normalize_table(section, configs)
    original_table = StudyTable.parse(normalize_table(original_section, configs), "study")
    unnormalized_values, table = table.varied_values, StudyTable.parse(section, "study")
    obsolete_keys = find_obsolete_keys(shared_config, shared_layers)
    obsolete_keys.difference_update(*map(list_setting_keys, configs))
    if obsolete_keys or table.varied_values != unnormalized_values:
        shared_config = remove_keys(shared_config, obsolete_keys)
        combinations = list_combinations(table, arm_names)
        configs = merge_configs(shared_config, combinations)

    resolved = list(_resolve_conditions(combinations, configs, table.measures, stored_settings))
    if not resolved:
        raise InputError("study.arms: every arm has seeds = 0, so there is nothing to run.")
    notices = drop_invalid_claims(section, table, original_table, bool(stored_settings))
    table = StudyTable.parse(section, "study")
    if "arms" in section:
        section["arms"] = {arm_names.get(arm, arm): value for arm, value in section["arms"].items()}
    document = {key: value for key, value in shared_config.items() if value != {}} | {
        "study": section
    }
    study = Study(document, table, [condition for condition, _ in resolved], stored_settings)
    [(key, count)] = Counter(condition.key for condition in study.conditions).most_common(1)
    if count > 1:
        raise InputError(f'study: {count} conditions have the same name, "{key}". Rename an arm.')
    if study.run_count > MAX_RUNS:
        raise InputError(f"study: {study.run_count:,} runs exceed the limit of {MAX_RUNS:,}.")
    emit_warnings(*notices, *_list_setting_notices(resolved, shared_layers))
    return study
