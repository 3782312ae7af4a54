"""Stored controllers whose task has since changed its sensors or behaviours."""

import pytest

import antlab
from tests.core.plugins.helpers import SETTINGS, load_edited_task
from tests.helpers import run_cli

pytestmark = pytest.mark.usefixtures("isolated_task_registry")

AHEAD_LINE, SMELL_LINE = (
    '        "Ahead": ("clear", "food", "rock"),\n',
    '        "Smell": ("none", "food"),\n',
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ((AHEAD_LINE, "", SMELL_LINE, SMELL_LINE + AHEAD_LINE), "sensors were Ahead, Right, Left, Smell, and are now Right,"),
        (('("none", "food")', '("none", "food", "much")'), "states of Smell were none, food, and are now none, food, much"),
        (('("none", "food")', '("food", "none")'), "states of Smell"),
        (('"turn right", "turn left"', '"turn left", "turn right"'), "behaviours were forward, turn right,"),
    ],
)  # fmt: skip
def test_stored_controller_is_rejected_after_task_changes_sensors_or_behaviours(changes, message):
    """`test`, `resume` and `fork` exit with status 2 and name the change; `show` still works."""
    load_edited_task()
    run = antlab.evolve(SETTINGS, out="a.antlab")
    antlab.export(run, "a.json")
    load_edited_task(*changes)
    for arguments in (
        "test a.antlab",
        "test a.json",
        "resume a.antlab --generations 20",
        "fork a.antlab --at 5 --out b.antlab",
    ):
        status, _, error = run_cli(*arguments.split())
        assert (status, message.lower() in error.lower(), "damaged" in error) == (2, True, False), (
            error
        )
    assert run_cli("show", "a.antlab", "--json").json == run.summary()


@pytest.mark.slow
def test_stored_controller_warns_and_keeps_score_after_task_renames_sensor():
    load_edited_task()
    run = antlab.evolve(SETTINGS, out="a.antlab")
    antlab.export(run, "a.json")
    load_edited_task('"Ahead":', '"Front":')
    for name in ("a.antlab", "a.json"):
        result = run_cli("test", name, "--json")
        assert result.json["score"] == run.summary()["test_score"]
        assert "are now Front, Right" in result.err
