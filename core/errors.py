"""The exceptions and warnings whose messages are written for users."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib.util import find_spec
from typing import Any


class InputError(ValueError):
    """A setting, file or argument is invalid. The message names the cause."""

    def __init__(self, message: str, keys: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.keys = keys
        """The invalid settings, such as `task.size`, so that a form can highlight them."""


class MissingExtraError(InputError):
    """A feature needs an optional dependency that is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the optional extra {extra}. "
            f'In the antlab folder, install it with: pip install ".[{extra}]"'
        )

    def __reduce__(self) -> tuple[type[InputError], tuple[str]]:
        return InputError, (str(self),)


def require_extra(module: str, extra: str, feature: str) -> None:
    """Raise `MissingExtraError`, naming `feature` and `extra`, unless `module` is installed."""
    if find_spec(module) is None:
        raise MissingExtraError(feature, extra)


class SaveError(OSError):
    """A file could not be written. Its previous contents are intact."""


class Notice(UserWarning):
    """A warning that the operation continues, but perhaps not as the user expects."""


def emit_warnings(*messages: str) -> None:
    """Issue each of `messages` as a `Notice`, attributed to the first caller outside antlab."""
    frame = sys._getframe()
    stack_level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("antlab."):
        frame = frame.f_back
        stack_level = stack_level + 1
    for message in messages:
        warnings.warn(message, Notice, stacklevel=stack_level)


@contextmanager
def capture_warnings(on_notice: Callable[[str], object]) -> Iterator[None]:
    """Within the context, pass each distinct `Notice` message to `on_notice` instead of showing it.

    Other warnings are shown as usual.
    """
    seen_messages: set[str] = set()
    with warnings.catch_warnings():
        show_default = warnings.showwarning

        def show_warning(message: Warning | str, category: type[Warning], *location: Any) -> None:
            if category is not Notice:
                show_default(message, category, *location)
            elif str(message) not in seen_messages:
                seen_messages.add(str(message))
                on_notice(str(message))

        warnings.simplefilter("always", Notice)
        warnings.showwarning = show_warning  # type: ignore[assignment]
        yield


@contextmanager
def prefix_errors(source: object) -> Iterator[None]:
    """Within the context, prefix the message of any `InputError` with `source`, such as a path."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}", error.keys) from None


def format_suggestion(word: str, valid_words: Iterable[str], max_count: int = 12) -> str:
    """Return a sentence that suggests the item of `valid_words` that is closest to `word`.

    If none is close, the sentence lists up to `max_count` of them.
    """
    choices = list(valid_words)
    if nearest := get_close_matches(word, choices, n=1):
        return f"Did you mean {nearest[0]}?"
    if not choices:
        return "There is nothing to choose from here."
    return f"Choose from: {', '.join(choices[:max_count])}{', …' if choices[max_count:] else '.'}"
