"""Helpers shared by the commands: option parsing, result printing and progress bars."""

import json
import sys
import time
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from antlab.app.cli.output import print_output
from antlab.core.config.reading import parse_value
from antlab.core.errors import InputError
from antlab.core.tasks.custom.loading import load_task_file

LOG_INTERVAL_SECONDS = 5.0
SCORE_KEYS = ("score", "interval", "validation_score", "test_score")


def load_task_files(paths: list[Path]) -> None:
    """Execute each task file in `paths`, which registers its tasks."""
    for path in paths:
        load_task_file(path)


def parse_overrides(options: Namespace) -> dict[str, Any]:
    """Return the `--set KEY=VALUE` options as a dictionary from dotted key to parsed value."""
    settings = {}
    for assignment in options.set:
        key, separator, value = assignment.partition("=")
        if not separator or not key.strip():
            raise InputError(f"--set must have the form section.key=value; got {assignment!r}.")
        # The last assignment wins. Its case is kept, because a key may contain an arm's name.
        settings[key.strip().lower()] = key.strip(), parse_value(value)
    return dict(settings.values())


def parse_board_option(text: str) -> Path | int:
    """Return the board file's path, or the inspection board's index, that `--board` names.

    An existing file takes precedence over the index with the same digits.
    """
    path = Path(text)
    return int(text) if text.isdecimal() and not path.is_file() else path


def _format_result_value(value: Any, float_format: str = ".4f") -> str:
    """Return `value` as text: a sequence as "a to b", and None as a dash."""
    if isinstance(value, list | tuple):
        return " to ".join(_format_result_value(bound, float_format) for bound in value)
    if value is None:
        return "–"
    return format(value, float_format) if isinstance(value, float) else str(value)


def print_result(options: Namespace, result: Mapping[str, Any]) -> None:
    """Print `result` as one JSON object if `options.json`, else as one line per key.

    If `result` has a "unit", the lines show values in that unit and omit the normalized scores.
    """
    if options.json:
        print_output(json.dumps(result))
        return
    if "unit" in result:
        result = {key: value for key, value in result.items() if key not in SCORE_KEYS}
    width = max(map(len, result))
    for key, value in result.items():
        if "value" in key and value is not None:
            text = f"{_format_result_value(value, ',.5g')} {result['unit']}"
        else:
            text = _format_result_value(value)
        if key != "unit":
            print_output(f"{key.replace('_', ' '):{width}}  {text}")


class ProgressBar:
    """A progress display on standard error: a bar on a terminal, else periodic log lines."""

    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._bar: Any = None
        self._interval_seconds = 0.1 if sys.stderr.isatty() else LOG_INTERVAL_SECONDS
        self._next_update_time = 0.0

    @property
    def is_update_due(self) -> bool:
        """Whether enough time has passed to call `show_progress` again."""
        return time.monotonic() >= self._next_update_time

    def show_progress(self, done: int, total: int, detail: str) -> None:
        """Display that `done` of `total` items are complete, followed by `detail`."""
        self._next_update_time = time.monotonic() + self._interval_seconds
        if not sys.stderr.isatty():
            print(f"{self._unit} {done:,} of {total:,}: {detail}", file=sys.stderr)
            return
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(total=total, initial=done, unit=f" {self._unit}s", leave=False)
        self._bar.set_postfix_str(detail, refresh=False)
        self._bar.update(done - self._bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
