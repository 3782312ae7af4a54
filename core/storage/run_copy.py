"""Copying a run file."""

from pathlib import Path

from antlab.core.errors import InputError
from antlab.core.storage.run_file import open_for_reading, replace_run_file
from antlab.core.storage.write_lock import hold_write_lock


def copy_run(source: Path, identity: str | None, destination: Path, force: bool) -> None:
    """Copy the last complete save of the run file `source`, even while it is being written.

    If `identity` is given, `source` must be that run. `force` allows overwriting `destination`.
    """
    if destination.exists() and source.exists() and destination.samefile(source):
        raise InputError(f"The destination {destination} is the source run. Choose another name.")
    with (
        hold_write_lock(destination),
        replace_run_file(destination, force) as temporary_path,
        open_for_reading(source, identity) as tables,
    ):
        tables.copy_to(temporary_path)
