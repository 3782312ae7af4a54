"""Options that several commands share."""

from pathlib import Path

import pytest

from antlab.app.cli.common import parse_board_option
from tests.helpers import run_cli


@pytest.mark.parametrize(("text", "expected"), [("12", 12), ("0", 0), ("a.toml", Path("a.toml"))])
def test_cli_board_option_parses_digits_as_index_and_other_text_as_path(text, expected):
    assert parse_board_option(text) == expected


def test_cli_board_option_is_index_even_if_directory_has_same_name():
    Path("12").mkdir()
    assert parse_board_option("12") == 12


@pytest.mark.parametrize("command", ["trace signs", "export signs --to a.svg --figure world"])
def test_cli_board_option_of_digits_is_path_if_file_has_that_name(command):
    Path("12").write_text('task = "sign-following"')
    assert "12: robots is missing" in run_cli(*command.split(), "--board", "12").err
