"""Tests of `antlab.core.studies.manifest`."""

import json

import pytest

from antlab.core.errors import InputError
from antlab.core.studies.manifest import MANIFEST_FILE_NAME, read_manifest


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"format": 2}, "format must be 1; got 2. It is from a newer antlab"),
        ({"format": 0}, "format must be 1; got 0. It is damaged"),
        ({"format": "2"}, "format must be 1; got '2'. It is damaged"),
        ({"format": None}, "format must be 1; got None. It is damaged"),
        ({"format": 1}, "title: Field required. It is damaged"),
        (7, "must be a JSON object; got 7. It is damaged"),
    ],
)
def test_invalid_study_manifest_error_names_field_and_damage_or_newer_format(
    tmp_path, data, message
):
    (tmp_path / MANIFEST_FILE_NAME).write_text(json.dumps(data), "utf-8")
    with pytest.raises(InputError, match=message):
        read_manifest(tmp_path)
