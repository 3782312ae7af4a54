"""Zstandard frames: released files, corruption and the limit on the decompressed size."""

import sqlite3
from compression import zstd
from contextlib import closing

import numpy as np
import pytest

from antlab.core.storage import frames
from antlab.core.storage.frames import compress_frame, decompress_frame
from antlab.core.storage.run_file import to_sqlite_uri
from tests.helpers import FIXTURES

BLOB_QUERY = """
SELECT value FROM facts UNION ALL SELECT scores FROM history UNION ALL SELECT generations FROM bests
UNION ALL SELECT genomes FROM bests UNION ALL SELECT state FROM checkpoints
"""
DATA = bytes(range(256)) * 1000


@pytest.mark.parametrize("directory", ["format-1", "format-2"])
def test_every_zstd_frame_of_released_run_files_round_trips(directory):
    paths = list((FIXTURES / directory).rglob("*.antlab"))
    assert paths
    for path in paths:
        with closing(sqlite3.connect(f"{to_sqlite_uri(path)}?immutable=1", uri=True)) as database:
            for (frame,) in database.execute(BLOB_QUERY):
                data = decompress_frame(frame)
                assert decompress_frame(compress_frame(data)) == data == zstd.decompress(frame)


@pytest.mark.parametrize("data", [b"", DATA, np.eye(3, dtype=np.uint8).data], ids=type)
def test_zstd_frame_declares_decompressed_size_as_released_versions_require(data):
    frame = compress_frame(data)
    assert zstd.get_frame_info(frame).decompressed_size == len(bytes(data))
    assert decompress_frame(frame) == bytes(data)


def test_zstd_frame_above_decompressed_size_limit_is_rejected(monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAME_BYTES", 100)
    assert len(decompress_frame(compress_frame(bytes(100)))) == 100
    with pytest.raises(ValueError, match="at most 100 bytes; got 101"):
        decompress_frame(compress_frame(bytes(101)))


def test_zstd_frame_without_declared_size_is_rejected():
    compressor = zstd.ZstdCompressor()
    with pytest.raises(ValueError, match="got None"):
        decompress_frame(compressor.compress(DATA) + compressor.flush())


def test_second_zstd_frame_in_blob_is_ignored():
    assert decompress_frame(compress_frame(b"first") + compress_frame(DATA)) == b"first"


def test_zstd_frame_with_truncated_checksum_is_rejected():
    with pytest.raises(ValueError, match="no end marker"):
        decompress_frame(compress_frame(DATA)[:-1])


def test_zstd_frame_with_wrong_checksum_is_rejected():
    with pytest.raises(ValueError, match="checksum"):
        decompress_frame(compress_frame(DATA)[:-4] + bytes(4))
