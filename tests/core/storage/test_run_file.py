"""The SQLite run file: URIs, corruption and format versions."""

import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

import antlab
from antlab.core.storage.run_file import to_sqlite_uri
from tests.helpers import make_small_config, posix_only, run_cli


@pytest.mark.parametrize(
    ("path", "expected_uri"),
    [
        (r"\\server\share\my runs\a#1.antlab", "file:////server/share/my%20runs/a%231.antlab"),
        (r"C:\runs\a?.antlab", "file:///C:/runs/a%3F.antlab"),
    ],
)
def test_sqlite_uri_of_windows_path_has_empty_authority(path, expected_uri):
    assert to_sqlite_uri(PureWindowsPath(path)) == expected_uri


@posix_only
def test_sqlite_opens_uri_of_unc_path(signs_run):
    uri = to_sqlite_uri(
        PureWindowsPath(f"/{signs_run.path}")
    )  # the first directory acts as the UNC host
    with closing(sqlite3.connect(f"{uri}?mode=ro", uri=True)) as database:
        assert database.execute("SELECT count(*) FROM facts").fetchone()[0]


def test_show_command_on_corrupt_run_file_gives_error_or_correct_summary():
    run = antlab.evolve(make_small_config(), out="run.antlab")
    original, summary, rejected_count = run.path.read_bytes(), run.summary(), 0
    bit_flipped = [
        original[:offset] + bytes([original[offset] ^ 0x55]) + original[offset + 1 :]
        for offset in range(3, len(original), len(original) // 150)
    ]
    for data in [b"", b"hello", original[: len(original) // 2], *bit_flipped]:
        run.path.write_bytes(data)
        result = run_cli("show", "run.antlab", "--json")
        if result.status:
            assert (result.status, result.err.count("\n")) == (2, 1)
            assert "run.antlab" in result.err
            rejected_count += 1
        else:
            assert result.json == summary
        assert run.path.read_bytes() == data
    assert rejected_count > 3


def test_run_file_of_newer_format_is_rejected_and_unmodified():
    path = antlab.evolve(make_small_config(), out="run.antlab").path
    with sqlite3.connect(path) as database:
        database.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    assert "from a newer antlab" in run_cli("resume", path, "--generations", 20).err
    assert path.read_bytes() == before
