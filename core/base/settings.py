"""Declaring, normalizing and validating settings.

Each section of an experiment is a pydantic model. The window's form, `--set`, the commented preset
and every error message are generated from it, so a setting is described only once.
"""

from collections.abc import Callable, Iterator, Mapping, Sized
from enum import Enum
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, TypeVar, get_args

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from antlab.core.base.setting_errors import SettingsConflictError, translate_error
from antlab.core.errors import InputError, format_suggestion
from antlab.core.utils.formatting import describe_allowed_values, format_brief, format_value

MAX_NESTING_DEPTH = 20
SECTION_NAMES = ("task", "controller", "evolution")
PROSE_KEYS = ("title", "text")
"""The keys whose values are free text, and are not normalized."""
START_FROM_KEY = "start_from"
"""The key of the controller that a run starts from. It may be a case-sensitive path."""


def setting(
    default: object,
    help: str,
    low: float | None = None,
    high: float | None = None,
    *,
    basic: bool = False,
    when: tuple[str, tuple[Any, ...]] | None = None,
    earlier: object = None,
    label: str = "",
    form: Literal["", "range", "sides", "squares"] = "",
    words: dict[str, str] | None = None,
    ignore_case: bool = False,
) -> Any:
    """Return a pydantic field that declares a setting.

    Args:
        default: The default, or a function of a dict of the settings declared above this one.
        help: One sentence that describes the setting.
        low: The inclusive minimum.
        high: The inclusive maximum.
        basic: Whether the setting is shown without expanding the advanced ones.
        when: The name of another setting, and the values of it under which this one is active.
        earlier: For a setting added after a release, the value that reproduces the behaviour
            without it. Stored work that lacks the setting gets this value, not `default`.
        label: The setting's name in the window.
        form: What a list of numbers represents, which selects the window's editor for it.
        words: The window's labels for the choices, by value.
        ignore_case: Whether a `str` value is stripped and lower-cased, as choices are.
    """
    default_option: dict[str, Any] = {
        "default_factory" if callable(default) else "default": default
    }
    extra: dict[str, Any] = {"basic": basic, "when": when, "earlier": earlier}
    extra |= {"label": label, "form": form, "words": words, "ignore_case": ignore_case or None}
    return Field(**default_option, description=help, ge=low, le=high, json_schema_extra=extra)


def memory_setting(default: int, basic: bool = True) -> Any:
    """Return a field that declares `memory_bits` with another `default`.

    A `memory_bits` declared with `setting` is an ordinary setting, and antlab adds no memory.
    """
    field = setting(default, "Bits that the robot can set, clear and sense.", 0, 8, basic=basic)
    field.json_schema_extra |= {"earlier": 0, "memory": True}
    return field


def _validate_span_order(span: tuple[int, int]) -> tuple[int, int]:
    if span[0] > span[1]:
        raise ValueError("the minimum must come before the maximum")
    return span


# A `type` statement would make this a reference in the schema, which `describe_fields` ignores.
Value = TypeVar("Value")
Span = Annotated[tuple[Value, Value], AfterValidator(_validate_span_order)]
"""A (minimum, maximum) pair."""


def _convert_numpy(value: Any, depth: int) -> Any:
    """Return `value` as built-in types, and reject a `depth` above `MAX_NESTING_DEPTH`."""
    if depth > MAX_NESTING_DEPTH:
        raise InputError(f"lists and tables may be nested at most {MAX_NESTING_DEPTH} levels deep.")
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _map_strings(value: Any, convert: Callable[[str], str], depth: int = 0) -> Any:
    """Return a copy of `value` as lists and dicts, with `convert` applied to each string value."""
    value = _convert_numpy(value, depth)
    if isinstance(value, Mapping):
        return {key: _map_strings(item, convert, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_map_strings(item, convert, depth + 1) for item in value]
    return convert(value) if isinstance(value, str) else value


def _iterate_leaves(annotation: Any) -> Iterator[Any]:
    """Yield the classes and the literal values that a type annotation is composed of."""
    annotation = getattr(annotation, "__value__", annotation)  # the target of a `type` statement
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        yield from (member.value for member in annotation)
    elif arguments := get_args(annotation):
        for argument in arguments:
            yield from _iterate_leaves(argument)
    else:
        yield annotation


def normalize_config(value: Any, depth: int = 0, parent_key: str = "") -> Any:
    """Return `value` with its keys and strings stripped and lower-cased, recursively.

    `parent_key` is the key under which `value` is stored. The values of `PROSE_KEYS` and
    `start_from` are unchanged. So is the value of a setting such as `task.label`: only its
    declaration says whether it is free text, so `Settings.normalize` handles it.
    """
    value = _convert_numpy(value, depth)
    if isinstance(value, str):
        return value.strip().lower()
    if isinstance(value, Mapping):
        normalized = {}
        for key, item in value.items():
            name = normalize_config(key)
            if name in normalized:
                raise InputError(
                    f"{name} is given twice: keys ignore letter case and outer spaces."
                )
            section, leaf_key = map(str.strip, f"{parent_key}.{name}".split(".")[-2:])
            if section in SECTION_NAMES and leaf_key != "kind":
                normalized[name] = _map_strings(item, lambda text: text, depth + 1)
            elif name in PROSE_KEYS or leaf_key == START_FROM_KEY:
                normalized[name] = item
            else:
                normalized[name] = normalize_config(item, depth + 1, leaf_key)
        return normalized
    if isinstance(value, list | tuple):
        return [normalize_config(item, depth + 1) for item in value]
    return value


def check_length(name: str, items: Sized, expected_length: int) -> None:
    """Raise `InputError` unless `items`, the list `name` in a file, has `expected_length`."""
    if len(items) != expected_length:
        noun = "entry" if expected_length == 1 else "entries"
        raise InputError(
            f"{name} must have {expected_length:,} {noun} for these settings; got {len(items):,}."
        )


class SettingDescription(NamedTuple):
    """The metadata of one setting, for a form or for a comment in a TOML file."""

    name: str
    help: str
    allowed_text: str
    """The valid values as text, such as "a number from 0 to 1"."""
    choices: tuple[str, ...]
    is_basic: bool
    label: str
    choice_labels: Mapping[str, str] = {}
    """The window's labels for some of `choices`, by value."""
    schema: Mapping[str, Any] = {}
    """The type and limits as JSON Schema, with the options of `setting`, such as `form`."""


class ValidatedModel(BaseModel):
    """An immutable pydantic model that rejects unknown keys, for data from a file or a form."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, values: Any) -> Any:
        """Reject unknown keys, and booleans in fields of any other type."""
        for key, value in values.items() if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                hint = format_suggestion(str(key), cls.model_fields)
                raise SettingsConflictError(f"there is no such key. {hint}", format_brief(key))
            items = value if isinstance(value, list) else [value]
            if cls.model_fields[key].annotation is not bool and bool in map(type, items):
                message = f"it takes no boolean; got {format_brief(value)}."
                raise SettingsConflictError(message, key)
        return values

    @classmethod
    def normalize(cls, values: Any) -> Any:
        """Return `values` with keys and case-insensitive strings in their canonical form."""
        return normalize_config(values)

    @classmethod
    def parse(cls, values: Any, section: str = "") -> Self:
        """Normalize and validate `values`, and return the model.

        Raises `InputError` for the first invalid key, whose name is prefixed with `section`.
        """
        return cls.parse_normalized(cls.normalize(values), section)

    @classmethod
    def parse_normalized(cls, values: Any, section: str = "") -> Self:
        """Return the model for `values` as `parse` does, but without normalizing them again."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            detail = error.errors()[0]
            field_name = next(iter(detail["loc"]), "")
            raise translate_error(detail, section, cls._get_allowed_text(field_name)) from None

    @classmethod
    def _get_allowed_text(cls, name: str | int) -> str:
        """Return the valid values of the field `name` as text, or "" if they are not described."""
        return ""


class Settings(ValidatedModel):
    """One section of an experiment."""

    @classmethod
    def normalize(cls, values: Any) -> Any:
        """Return `values` with keys and choices in their canonical form. Free text is kept."""
        if not isinstance(values, Mapping):
            return normalize_config(values)
        section = normalize_config(values, parent_key=SECTION_NAMES[0])
        return {name: cls.normalize_value(name, value) for name, value in section.items()}

    @classmethod
    def normalize_value(cls, name: str, value: Any) -> Any:
        """Return the `value` of setting `name`, with each choice in its declared letter case."""
        choices, is_free_text = cls._get_string_rules().get(name, ({}, False))

        def normalize_string(text: str) -> str:
            return choices.get(
                normalize_config(text), text if is_free_text else normalize_config(text)
            )

        return _map_strings(value, normalize_string)

    @classmethod
    @cache
    def _get_string_rules(cls) -> dict[str, tuple[dict[str, str], bool]]:
        """Return, for each setting, its choices by normalized form and whether it is free text."""
        rules = {}
        for name, field in cls.model_fields.items():
            leaves = list(_iterate_leaves(field.annotation))
            choices = {normalize_config(leaf): leaf for leaf in leaves if isinstance(leaf, str)}
            classes = {leaf for leaf in leaves if isinstance(leaf, type)}
            accepts_text = bool(classes - {bool, int, float, type(None)})
            rules[name] = choices, accepts_text and name not in cls.get_option_values("ignore_case")
        return rules

    @classmethod
    @cache
    def describe_fields(cls) -> list[SettingDescription]:
        """Return the metadata of each setting, in declaration order."""
        return list(cls._iterate_descriptions())

    @classmethod
    def _iterate_descriptions(cls) -> Iterator[SettingDescription]:
        for name, schema in cls.model_json_schema()["properties"].items():
            yield SettingDescription(
                name=name,
                help=schema.get("description", ""),
                allowed_text=describe_allowed_values(schema),
                choices=tuple(schema.get("enum", ())),
                is_basic=schema.get("basic", False),
                label=schema.get("label") or name.replace("_", " ").capitalize(),
                choice_labels=schema.get("words") or {},
                schema=schema,
            )

    @classmethod
    def _get_allowed_text(cls, name: str | int) -> str:
        return next(
            (field.allowed_text for field in cls.describe_fields() if field.name == name), ""
        )

    @classmethod
    @cache
    def get_option_values(cls, option: str) -> dict[str, Any]:
        """Return the argument `option` of `setting`, by name, for each setting that gives it."""
        options = {name: field.json_schema_extra for name, field in cls.model_fields.items()}
        return {
            name: field_options[option]
            for name, field_options in options.items()
            if isinstance(field_options, dict) and field_options.get(option) is not None
        }

    @classmethod
    def fill_missing_values(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Return the `stored` values, plus any settings that they lack.

        A missing setting gets its `earlier` value, or else its default unless that is computed.
        """
        static_defaults = {
            name: field.default
            for name, field in cls.model_fields.items()
            if not (field.default_factory or field.is_required())
        }
        fallbacks = static_defaults | cls.get_option_values("earlier")
        missing = [name for name in fallbacks if name not in stored]
        return {**stored, **{name: cls.normalize_value(name, fallbacks[name]) for name in missing}}

    def find_inactive_keys(self) -> dict[str, str]:
        """Return the settings that other settings make ineffective, each mapped to the reason."""
        return {
            name: f"while {controlling_key} is {format_value(getattr(self, controlling_key))}"
            for name, (controlling_key, active_values) in self.get_option_values("when").items()
            if getattr(self, controlling_key) not in active_values
        }

    def to_dict(self) -> dict[str, Any]:
        """Return the values as types that JSON and TOML can represent."""
        return self.model_dump(mode="json")


class TaskSettings(Settings):
    """The `[task]` section, apart from `kind`."""

    steps: int = setting(
        100, "Timesteps in an episode.", 1, 100_000_000, basic=True, label="Timesteps"
    )
    sensor_noise: float = setting(
        0.0, "Chance that a sensor reports a random state in a timestep.", 0, 1
    )
    memory_bits: int = memory_setting(0, basic=False)


class ControllerSettings(Settings):
    """The `[controller]` section, apart from `kind`."""

    shaping: ClassVar[tuple[str, ...]] = ()
    """The settings that determine the genome's layout. A fork cannot change them."""
    sampling: ClassVar[tuple[str, ...]] = ()
    """The settings that affect only how new genes are drawn. Any other affects a genome's answers.
    """
    founding: ClassVar[tuple[str, ...]] = ()
    """The subset of `sampling` that only the first generation uses."""


class EvolutionSettings(Settings):
    """The settings of the `[evolution]` section that all searches share. Subclasses add more."""

    population: int = setting(100, "Controllers in a generation.", 2, 20_000, basic=True)
    boards: int = setting(
        200,
        "Fresh training boards that every controller plays.",
        1,
        20_000,
        basic=True,
        label="Training boards",
    )
    generations: int = setting(2000, "Generations to run.", 1, 10_000_000, basic=True)
    stop_at: Annotated[float, Field(ge=0, le=1)] | Literal["never"] = setting(
        0.99, "The validation score that ends the run early.", label="Stop at score"
    )
    plateau: Annotated[int, Field(ge=1, le=10_000_000)] | Literal["never"] = setting(
        "never",
        "Generations without a new best validation score that end the run early.",
        earlier="never",
        label="Stop on a plateau",
    )
    validate_every: int = setting(
        25, "Generations between scorings on the validation boards.", 1, 1_000_000
    )
