"""Invalid arguments and existing output files."""

import os
from pathlib import Path

import pytest

import antlab
from tests.app.cli.helpers import SET_OPTIONS
from tests.helpers import run_cli


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "--set controller.regulaton=off",
            "controller.regulaton: there is no such key. Did you mean regulation?",
        ),
        ("--set population=5", "Did you mean evolution.population?"),
        ("--set controller.window=7", "controller.window = 7: give a whole number from 2 to 6."),
        ("--set controller.window=true", "controller.window"),
        ("--set evolution.mutation=nan", "evolution.mutation"),
        ("--set evolution.mutation=0,5", 'evolution.mutation = "0,5": give a number from 0 to 1.'),
        ("--set evolution.stop_at=2", 'give a number from 0 to 1, or "never"'),
        ("--set controller.regulation=fine", 'give one of "coarse", "binary"'),
        ("--set task.legs=[3,1]", "task.legs = [3, 1]: the minimum must come before the maximum"),
        ("--set task.legs=[1]", "task.legs"),
        ("--set controller.start=[11,1,1]", "controller.start, controller.lattice"),
        ("--set evolution.elite=250", "evolution.elite, evolution.population"),
        ("--set task.blocks=390", "task.blocks, task.mines, task.size"),
        ("--set task.kind=tilling", "Did you mean tiling?"),
        (
            "--set controller.kind=neat --set evolution.elite=2",
            "evolution.elite: there is no such key",
        ),
        ("--set evolution.population=1000000000000", "from 2 to 20,000"),
        ("--set evolution.population=20000 --set evolution.boards=20000", "at most 20,000,000"),
        ("--set controller.lattice=[56,56,16]", "more than the limit"),
        ("--set nonsense", "section.key=value"),
        ("--seed -1", "seed = -1"),
        ("--threads 0", "threads must be"),
        ("--thraeds 2", "unrecognized arguments"),
    ],
)
def test_run_command_with_invalid_option_prints_one_error_and_writes_nothing(arguments, message):
    status, out, error = run_cli("run", "signs", "--out", "a.antlab", *arguments.split())
    assert (status, out, error.count("\n"), os.listdir()) == (2, "", 1, [])
    assert message in error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rnu signs", "Did you mean run?"),
        ("run sings --out a.antlab", "Did you mean signs?"),
        ("run none.toml --out a.antlab", "none.toml: it cannot be read"),
        ("run signs --out no/a.antlab", "does not exist"),
        ("show none.antlab", "There is no file"),
        ("test signs --generation 3", "generation applies only to a run; got 3"),
        ("test signs --boards 0", "boards must be"),
        ("test signs --set task.memory_bits=2", "genome's shape"),
        ("test signs --set evolution.boards=2", "only task and controller settings"),
        ("report .", "not a study's directory"),
    ],
)
def test_invalid_command_or_path_exits_with_status_2_and_writes_nothing(arguments, message):
    status, _, error = run_cli(*arguments.split())
    assert (status, os.listdir()) == (2, [])
    assert message in error


@pytest.mark.usefixtures("isolated_task_registry")
def test_cli_overwrites_output_file_only_with_force_and_valid_options():
    Path("broken.py").write_text("1 / 0")
    for arguments, invalid_options, message in (
        (
            ["run", "signs", *SET_OPTIONS, "--out", "a.antlab"],
            ["--set", "task.size=1"],
            "task.size",
        ),
        (["export", "signs", "--to", "a.json"], ["--set", "task.size=1"], "task.size"),
        (["new-task", "a.py"], ["--task-file", "broken.py"], "ZeroDivisionError"),
    ):
        path = Path(arguments[-1])
        path.write_text("existing")
        assert "already exists" in run_cli(*arguments).err
        assert path.read_text("utf-8") == "existing"
        status, _, error = run_cli(*arguments, "--force", *invalid_options)
        assert (status, message in error) == (2, True)
        assert path.read_text("utf-8") == "existing"
        assert run_cli(*arguments, "--force").status == 0
    assert antlab.open("a.antlab").generations == 12
    assert antlab.load_controller("a.json") == antlab.load_controller("signs")
    assert run_cli("check-task", "a.py", "--json").json == {
        "ok": True,
        "problems": {"foraging": []},
    }
