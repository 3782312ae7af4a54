"""Reading text files, and checking output paths."""

import pytest

from antlab.core.errors import InputError
from antlab.core.utils import files


def test_read_text_size_limit_counts_bytes_not_characters(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 6)
    path = tmp_path / "text"
    path.write_text("é" * 3, "utf-8")
    assert files.read_text(path) == "é" * 3
    path.write_text("é" * 4, "utf-8")
    with pytest.raises(InputError, match="larger than the limit"):
        files.read_text(path)


def test_read_text_strips_byte_order_mark_and_converts_newlines(tmp_path):
    path = tmp_path / "text"
    path.write_bytes(b"\xef\xbb\xbfa\r\nb\rc\n")
    assert files.read_text(path) == "a\nb\nc\n"


@pytest.mark.parametrize(
    ("name", "message"),
    [(".", "is a directory"), ("missing/file", "The directory .*missing does not exist")],
)
def test_check_output_path_rejects_directory_and_missing_parent(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        files.check_output_path(tmp_path / name, force=True)
