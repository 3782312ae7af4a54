"""Episodes against the traces in `tests/fixtures/cases`."""

import json

import pytest

from tests.helpers import FIXTURES, run_cli

CASES = sorted((FIXTURES / "cases").glob("*.json"))
assert len(CASES) == 13


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_trace_and_test_commands_match_recorded_fixture_episodes(case):
    board = case.with_suffix(".toml")
    expected = [
        json.loads(line)
        for line in case.with_suffix(".trace.jsonl").read_text("utf-8").splitlines()
    ]
    lines = [json.loads(line) for line in run_cli("trace", case, "--board", board).out.splitlines()]
    assert lines == [line | {"score": pytest.approx(line["score"], abs=1e-9)} for line in expected]
    assert run_cli("test", case, "--board", board, "--json").json["score"] == pytest.approx(
        expected[-1]["score"], abs=1e-9
    )
