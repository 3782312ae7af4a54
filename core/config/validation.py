"""Stage 3, validate: from a section of a merged config to its `Settings`, within the limits."""

from collections.abc import Mapping
from typing import Any

from antlab.core.base.architecture import Architecture
from antlab.core.base.settings import EvolutionSettings, Settings, setting
from antlab.core.base.task import Task
from antlab.core.config.inheritance import resolve_section
from antlab.core.config.raw_config import KIND_KEYS
from antlab.core.errors import InputError
from antlab.core.utils.formatting import format_brief

MAX_POPULATION_BYTES = 1 << 30
MAX_EPISODES = 20_000_000


class SeedSettings(Settings):
    """The one setting that belongs to no section."""

    seed: int = setting(
        1,
        "The same seed and settings give the same run.",
        0,
        (1 << 63) - 1,
        basic=True,
        label="Random seed",
    )


def validate_section[Model: Settings](
    config: Mapping[str, Any], section: str, model: type[Model], defaults: Mapping[str, Any] = {}
) -> Model:
    """Return `section` of `config`, whose keys are normalized, as an instance of `model`.

    A setting that is not written gets the preset's value, else its entry in `defaults`, else the
    default of `model`. Raise `InputError` for the first invalid setting.
    """
    values = {name: value for name, value in defaults.items() if name in model.model_fields}
    values |= resolve_section(config, section)
    normalized = {
        name: model.normalize_value(name, value)
        for name, value in values.items()
        if f"{section}.{name}" not in KIND_KEYS
    }
    return model.parse_normalized(normalized, section)


def validate_seed(config: Mapping[str, Any]) -> int:
    """Return the seed of `config`, or the default. Raise `InputError` if it is invalid."""
    return SeedSettings.parse_normalized({"seed": config["seed"]} if "seed" in config else {}).seed


def validate_evolution(
    config: Mapping[str, Any], task: Task[Any], architecture: Architecture[Any]
) -> EvolutionSettings:
    """Return the `[evolution]` settings of `config`, with defaults from `task` and `architecture`.

    `boards` is capped at the task's board count, and `stop_at` is "never" if it has no goal. Raise
    `InputError` if the population or its boards exceed a limit.
    """
    defaults = {**task.evolution_defaults, **architecture.evolution_defaults}
    evolution: EvolutionSettings = validate_section(
        config, "evolution", architecture.search.Settings, defaults
    )
    if task.board_count and evolution.boards > task.board_count:
        evolution = evolution.model_copy(update={"boards": task.board_count})
    if not task.score_unit.has_goal:
        evolution = evolution.model_copy(update={"stop_at": "never"})
    if evolution.population * architecture.genome_size > MAX_POPULATION_BYTES:
        raise InputError(
            f"evolution.population: {evolution.population:,} genomes of "
            f"{architecture.genome_size:,} bytes exceed the limit of "
            f"{MAX_POPULATION_BYTES >> 20:,} MB.",
            ("evolution.population",),
        )
    if evolution.population * evolution.boards > MAX_EPISODES:
        keys = ("evolution.population", "evolution.boards")
        raise InputError(
            f"{' × '.join(keys)} must be at most {MAX_EPISODES:,}; "
            f"got {evolution.population:,} × {evolution.boards:,}.",
            keys,
        )
    for board_count in (evolution.boards, task.held_out):
        task.board_layout.check_memory(board_count)
    return evolution


def check_genome_compatibility(old: Architecture[Any], new: Architecture[Any]) -> None:
    """Raise `InputError` unless a genome means the same in the architectures `old` and `new`."""
    _check_unchanged("controller.kind", old.kind, new.kind)
    for name in old.settings.shaping:
        _check_unchanged(
            f"controller.{name}",
            getattr(old.settings, name, None),
            getattr(new.settings, name, None),
        )
    for label, old_layout, new_layout in (
        ("state counts", old.interface.state_counts.tolist(), new.interface.state_counts.tolist()),
        ("behaviours", old.interface.behaviours, new.interface.behaviours),
    ):
        if old_layout != new_layout:
            raise InputError(
                "These task settings change the sensors or behaviours, which determine the "
                f"genome's shape: the {label} must be {format_brief(old_layout)}; "
                f"got {format_brief(new_layout)}."
            )


def _check_unchanged(key: str, old_value: object, new_value: object) -> None:
    """Raise `InputError` if the setting `key`, which determines the genome's shape, has changed."""
    if old_value != new_value:
        raise InputError(
            f"{key} cannot change from {format_brief(old_value)} to {format_brief(new_value)}: "
            "it determines the genome's shape.",
            (key,),
        )
