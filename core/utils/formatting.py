"""Formatting values as text, for messages, labels and comments."""

import json
from collections.abc import Sequence
from typing import Any

MAX_BRIEF_LENGTH = 60


def format_value(value: Any) -> str:
    """Return `value` as a JSON literal, which for settings is also its TOML form."""
    return json.dumps(value, default=str, ensure_ascii=False)


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun` in the singular or plural, such as "2 neurons"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def join_words(words: Sequence[str], conjunction: str) -> str:
    """Return `words` joined by commas and a final `conjunction`, such as "a, b or c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def truncate_text(text: str, max_length: int) -> str:
    """Return `text` on one line, with its middle elided if it exceeds `max_length` characters."""
    text = " ".join(text.split())
    if len(text) <= max_length:
        return text
    tail_length = (max_length - 1) // 2
    return f"{text[: max_length - 1 - tail_length]}…{text[len(text) - tail_length :]}"


def format_brief(value: Any) -> str:
    """Return `value` as text of at most `MAX_BRIEF_LENGTH` characters. A string is not quoted."""
    text = value if isinstance(value, str) else format_value(value)
    return text if len(text) <= MAX_BRIEF_LENGTH else truncate_text(text, MAX_BRIEF_LENGTH)


def describe_allowed_values(schema: dict[str, Any]) -> str:
    """Return the values that a JSON `schema` allows as text, such as "a number from 0 to 1"."""
    if "anyOf" in schema:
        return ", or ".join(map(describe_allowed_values, schema["anyOf"]))
    if choices := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return ("one of " if len(choices) > 1 else "") + ", ".join(map(format_value, choices))
    if item_schemas := schema.get("prefixItems"):
        item_texts = dict.fromkeys(map(describe_allowed_values, item_schemas))
        return (
            f"a list of {len(item_schemas)}, "
            + ("each " if len(item_texts) == 1 else "")
            + "; ".join(item_texts)
        )
    if schema.get("type") == "array":
        return (
            f"a list of up to {schema.get('maxItems', 'any')}, each "
            f"{describe_allowed_values(schema['items'])}"
        )
    type_names = {"integer": "a whole number", "number": "a number", "boolean": "true or false"}
    noun = type_names.get(schema.get("type", ""), "")
    if "minimum" in schema and "maximum" in schema:
        return f"{noun} from {schema['minimum']:,} to {schema['maximum']:,}"
    return noun
