"""Exclusive, transactional writing of the file of a run in progress."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from antlab.core.errors import SaveError
from antlab.core.storage import run_file
from antlab.core.storage.run_tables import RunTables
from antlab.core.storage.write_lock import hold_write_lock
from antlab.core.utils.files import get_display_path, move_to_backup, move_with_journal


class RunWriter:
    """A context manager that holds a run file's lock and saves one run to it.

    Each save verifies the run's identity, so it never writes into another run that was moved to the
    same path. A file that the run overwrites is renamed as a backup: it is restored if the `with`
    block raises an `Exception`, and deleted otherwise.
    """

    def __init__(self, path: Path, identity: str) -> None:
        self._given_path = path
        self.path = path.parent.resolve() / path.name
        self._identity = identity
        self._saved_generation_count: int | None = None
        """The number of generations in the file, or None if the file has not been created."""
        self._backup: tuple[Path, os.stat_result] | None = None
        """The path and status of the renamed file that this run overwrote."""
        self._lock = ExitStack()
        self._lock.enter_context(hold_write_lock(path))

    @property
    def display_path(self) -> Path:
        """The path to show in messages: as the user gave it, if that still leads to the file."""
        return get_display_path(self._given_path, self.path)

    @property
    def has_file(self) -> bool:
        """Whether this run's file has been created at `path`."""
        return self._saved_generation_count is not None

    def continue_from(self, generation_count: int) -> None:
        """Make saves append to the existing file, which has `generation_count` generations."""
        self._saved_generation_count = generation_count

    @contextmanager
    def open_transaction(self) -> Iterator[RunTables]:
        """Yield the tables for one save. The first save creates the file atomically."""
        with self._append_to_file() if self.has_file else self._create_file() as tables:
            yield tables
            generation_count = tables.count_generations()
        self._saved_generation_count = generation_count

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        with self._lock, suppress(OSError, run_file.RunReplacedError):
            if self._backup and os.path.samestat(self._backup[1], self._backup[0].stat()):
                if isinstance(error, Exception):
                    self._restore_backup(self._backup[0], error)
                else:
                    self._backup[0].unlink()

    @contextmanager
    def _append_to_file(self) -> Iterator[RunTables]:
        """Yield the existing file's tables. Raise `SaveError` if it was moved or replaced."""
        try:
            with run_file.open_for_writing(self.display_path, self._identity) as tables:
                if tables.count_generations() != self._saved_generation_count:
                    raise run_file.RunReplacedError(
                        "the file is a copy of an earlier or later save"
                    )
                yield tables
        except run_file.RunReplacedError:
            raise SaveError(
                f"{self.display_path} was moved or replaced during the run, which has stopped. The "
                f"original file has {self._saved_generation_count:,} generations, and can be "
                "resumed."
            ) from None

    @contextmanager
    def _create_file(self) -> Iterator[RunTables]:
        """Yield the tables of a new file, then back up any file at `path` and replace it."""
        with run_file.replace_run_file(self.display_path, force=True) as temporary_path:
            with run_file.create_database(temporary_path) as tables:
                yield tables
            if self.path.exists():
                backup_path = move_to_backup(self.path)
                self._backup = backup_path, backup_path.stat()

    def _restore_backup(self, backup_path: Path, error: Exception) -> None:
        """Move `backup_path` back to `path`. Rename this run's file, and note where on `error`."""
        if self.path.exists():
            with run_file.open_for_reading(self.path, self._identity):
                pass  # raises if the file is not this run's
            failed_path = move_to_backup(self.path, "failed")
            error.add_note(
                f"The overwritten file was restored, and this run is saved in {failed_path}."
            )
        move_with_journal(backup_path, self.path)
