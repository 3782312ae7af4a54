"""Translating pydantic's validation errors into `InputError`s that name the invalid key."""

from collections.abc import Sequence

from pydantic_core import ErrorDetails

from antlab.core.errors import InputError
from antlab.core.utils.formatting import format_brief, format_value


class SettingsConflictError(ValueError):
    """Raised by a model validator if settings are valid individually but not together.

    `keys` names the settings involved.
    """

    def __init__(self, message: str, *keys: str) -> None:
        super().__init__(message)
        self.keys = keys


def translate_error(detail: ErrorDetails, section: str, allowed_text: str) -> InputError:
    """Return the `InputError` for the pydantic error `detail`.

    Args:
        detail: One item of `ValidationError.errors()`.
        section: The prefix of the keys in the message, such as "task", or "".
        allowed_text: The valid values of the invalid field. If "", pydantic's reason is used.
    """
    path = [section, *detail["loc"]]
    cause = detail.get("ctx", {}).get("error")
    if isinstance(cause, SettingsConflictError):
        keys = tuple(_format_key_path([*path, key]) for key in cause.keys)
        return InputError(f"{', '.join(keys)}: {cause}", keys)
    key = _format_key_path(path[:2])
    if allowed_text and detail["type"] != "value_error":
        message = f"{key} {_describe_rejected_value(detail)}: give {allowed_text}."
    else:
        message = f"{_format_key_path(path) or 'The file'} {_describe_reason(detail)}."
    return InputError(message, (key,))


def _format_key_path(path: Sequence[str | int]) -> str:
    """Return `path` as text, such as "genome.neurons[3]"."""
    return "".join(
        f"[{part}]" if isinstance(part, int) else f".{part}" for part in path if part != ""
    ).lstrip(".")


def _format_input(detail: ErrorDetails) -> str:
    """Return the rejected value of `detail` as a literal of limited length."""
    return format_brief(format_value(detail["input"]))


def _describe_rejected_value(detail: ErrorDetails) -> str:
    """Return "= VALUE" for a rejected field, or "cannot take VALUE" for a rejected list item."""
    if len(detail["loc"]) > 1 and isinstance(detail["loc"][1], int):
        return f"cannot take {'a list' if detail['type'] == 'missing' else _format_input(detail)}"
    return f"= {_format_input(detail)}"


def _describe_reason(detail: ErrorDetails) -> str:
    """Return "is missing", or "= VALUE: REASON" with pydantic's reason in the terms of TOML."""
    if detail["type"] == "missing":
        return "is missing"
    reason = detail["msg"].removeprefix("Value error, ").replace(" after validation", "")
    reason = reason.replace("Input should", "it should").replace("Tuple", "the list")
    reason = reason.replace("valid tuple", "list").replace("'", '"')
    return f"= {_format_input(detail)}: {reason}"
