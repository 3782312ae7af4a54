"""Creating a run's SQLite file, and opening transactions on it.

It uses the rollback journal, because a write-ahead log fails on network file systems, and loses
data when the file is copied without it.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from urllib.parse import quote

from antlab.core.errors import InputError, SaveError
from antlab.core.storage.run_tables import APPLICATION_ID, RUN_FORMAT_VERSION, SCHEMA, RunTables
from antlab.core.utils.files import write_atomically

BUSY_TIMEOUT_SECONDS = 30


class RunReplacedError(InputError):
    """The file at a path is missing, or is no longer the run that was opened there."""


def to_sqlite_uri(path: PurePath) -> str:
    """Return the SQLite URI of the absolute `path`. A UNC server name stays in the path."""
    escaped = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file:///{escaped.removeprefix('/')}"


@contextmanager
def _open_transaction(path: Path, mode: str, identity: str | None) -> Iterator[RunTables]:
    """Yield the tables of the run file at `path` within one transaction.

    `mode` is "DEFERRED" or "IMMEDIATE". If `identity` is given, raise `RunReplacedError` unless the
    file is the run with that identity.
    """
    if not path.is_file():
        raise (RunReplacedError if identity else InputError)(f"There is no file {path}.")
    # Readers request write access too, so that they can roll back a killed writer's journal.
    uri = f"{to_sqlite_uri(path.resolve())}?mode=rw"
    with closing(
        sqlite3.connect(uri, timeout=BUSY_TIMEOUT_SECONDS, uri=True, isolation_level=None)
    ) as database:
        database.execute("PRAGMA trusted_schema = OFF")
        database.execute(f"BEGIN {mode}")
        if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise (RunReplacedError if identity else InputError)(
                f"{path} is not an antlab run file."
            )
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version > RUN_FORMAT_VERSION:
            raise InputError(
                f"{path} has format {version}, from a newer antlab. This version reads formats up "
                f"to {RUN_FORMAT_VERSION}."
            )
        tables = RunTables(database, version)
        if identity and tables.read_metadata()["identity"] != identity:
            raise RunReplacedError(f"{path} has been replaced by another run since it was opened.")
        yield tables
        database.execute("COMMIT")


@contextmanager
def open_for_reading(path: Path, identity: str | None = None) -> Iterator[RunTables]:
    """Yield the tables of the run file at `path` within a read transaction.

    Raises:
        RunReplacedError: If `identity` is given, and the file is not the run with that identity.
        InputError: If the file is missing, unreadable or corrupt. That includes decoding errors
            raised in the `with` block.
    """
    try:
        with _open_transaction(path, "DEFERRED", identity) as tables:
            yield tables
    except InputError:
        raise
    except (sqlite3.Error, ValueError, LookupError, TypeError, EOFError) as error:
        error_name = getattr(error, "sqlite_errorname", "")
        if error_name.startswith(("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_READONLY")):
            raise InputError(f"{path} cannot be read: {error}.") from None
        raise InputError(f"{path} is damaged or is not a run file: {error}.") from None


@contextmanager
def open_for_writing(path: Path, identity: str) -> Iterator[RunTables]:
    """Yield the tables of the run `identity` at `path` within a write transaction.

    A file of an earlier format is upgraded first. SQLite errors are raised as `SaveError`.
    """
    try:
        with _open_transaction(path, "IMMEDIATE", identity) as tables:
            tables.upgrade_format()
            yield tables
    except sqlite3.Error as error:
        raise SaveError(f"{path} cannot be written: {error}. Its last save is intact.") from None


@contextmanager
def create_database(path: Path) -> Iterator[RunTables]:
    """Create a run file at `path`, and yield its empty tables in the first transaction."""
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            # An early checkpoint is many times the size of a late one, so free its pages.
            database.executescript(f"PRAGMA auto_vacuum = FULL; BEGIN; {SCHEMA}")
            yield RunTables(database, RUN_FORMAT_VERSION)
            database.execute("COMMIT")
    except sqlite3.Error as error:
        raise SaveError(str(error)) from None


@contextmanager
def replace_run_file(path: Path, force: bool) -> Iterator[Path]:
    """Yield a temporary path for a run file, which replaces `path` if the block succeeds.

    `force` allows overwriting. Any journal of `path` is deleted: SQLite would roll a killed
    writer's journal back into the new file.
    """
    with write_atomically(path, force) as temporary_path:
        yield temporary_path
        Path(f"{path}-journal").unlink(missing_ok=True)
