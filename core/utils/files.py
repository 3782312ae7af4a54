"""Reading and atomically writing files, with failures raised as `InputError` or `SaveError`."""

import io
import json
import os
import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

from antlab.core.errors import InputError, SaveError

PathArgument = str | PathLike[str]
MAX_TEXT_BYTES = 32 << 20


def is_bundled_name(source: object, names: Collection[str]) -> bool:
    """Return whether `source` is among the bundled `names`, in any case, and is not a file."""
    return (
        isinstance(source, str) and source.strip().lower() in names and not Path(source).is_file()
    )


def get_display_path(original: Path, absolute: Path) -> Path:
    """Return `original`, the path that the user gave, if it still resolves to `absolute`.

    Otherwise, such as after a change of the working directory, return `absolute`.
    """
    with suppress(OSError):  # the working directory may have been deleted
        if original.resolve() == absolute.resolve():
            return original
    return absolute


def is_run_file(path: Path) -> bool:
    """Return whether `path` has the suffix ".antlab" or starts with the SQLite header."""
    if path.suffix.lower() == ".antlab":
        return True
    try:
        with path.open("rb") as file:
            return file.read(15) == b"SQLite format 3"
    except OSError:
        return False


def read_text(path: Path) -> str:
    """Return the text of the UTF-8 file at `path`, without any byte-order mark.

    Raises `InputError` if it is unreadable, blank or larger than `MAX_TEXT_BYTES`. The message
    omits the path, which the caller adds with `prefix_errors`.
    """
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}.") from None
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"it is larger than the limit, {MAX_TEXT_BYTES >> 20} MB.")
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()  # also converts newlines
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text. Save it with the UTF-8 encoding.") from None
    if not text.strip():
        raise InputError("it is empty.")
    return text


def read_toml(path: Path) -> dict[str, Any]:
    """Return the parsed TOML file at `path`, or raise `InputError`."""
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid TOML: {error}.") from None


def read_json(path: Path) -> Any:
    """Return the parsed JSON file at `path`, or raise `InputError`, also for a repeated key."""
    text = read_text(path)
    try:
        return json.loads(text, object_pairs_hook=_reject_duplicate_keys)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON: {error}.") from None


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return `pairs` as a dict, or raise `ValueError` if a key occurs twice."""
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key} is given twice")
        table[key] = value
    return table


def check_output_path(path: Path, force: bool) -> None:
    """Raise `InputError` if `path` is a directory, has no parent, or exists without `force`."""
    if path.is_dir():
        raise InputError(f"{path} is a directory. Give the path of a file.")
    if path.exists() and not force:
        raise InputError(f"{path} already exists. Choose another name, or give --force.")
    if not path.parent.is_dir():
        raise InputError(f"The directory {path.parent} does not exist.")


@contextmanager
def write_atomically(path: Path, force: bool) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` if the block succeeds.

    `force` allows overwriting. An `OSError` is raised as `SaveError`. The temporary file and its
    SQLite journal are always removed.
    """
    check_output_path(path, force)
    temporary_path = path.with_name(f".{path.stem[:100]}.{os.getpid()}{path.suffix}")
    try:
        yield temporary_path
        temporary_path.replace(path)
    except OSError as error:
        raise SaveError(f"{path} cannot be written: {error.strerror or error}.") from None
    finally:
        for leftover in (temporary_path, Path(f"{temporary_path}-journal")):
            if leftover.exists():
                leftover.unlink()


def move_to_backup(path: Path, label: str = "old") -> Path:
    """Rename `path` to the first unused name such as `study.old-1.json`, and return that path."""
    candidates = (
        path.with_name(f"{path.stem}.{label}-{number}{path.suffix}") for number in count(1)
    )
    return move_with_journal(
        path, next(candidate for candidate in candidates if not candidate.exists())
    )


def move_with_journal(path: Path, target: Path) -> Path:
    """Rename `path` to `target`, with any SQLite journal that a crash left, and return `target`."""
    path.rename(target)
    with suppress(FileNotFoundError):
        Path(f"{path}-journal").replace(f"{target}-journal")
    return target


def write_text(path: PathArgument, text: str, force: bool = False) -> None:
    """Write `text` to `path` atomically, as UTF-8. `force` allows overwriting."""
    with write_atomically(Path(path), force) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="\n")


def format_file_size(byte_count: float) -> str:
    """Return `byte_count` as text in kB or MB."""
    return f"{byte_count / 1e6:,.1f} MB" if byte_count >= 1e6 else f"{byte_count / 1e3:.0f} kB"
