"""The output of each command, and its agreement with the Python API."""

import csv
import re
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from PIL import Image

import antlab
from tests.app.cli.helpers import SET_OPTIONS, SETTINGS
from tests.helpers import run_cli, run_python


@pytest.fixture(scope="module")
def shared_run(tmp_path_factory):
    """The path and the JSON summary of one run made by `antlab run`."""
    directory = tmp_path_factory.mktemp("cli")
    with chdir(directory):
        summary = run_cli(
            "run", "signs", "--out", "a.antlab", "--seed", 4, "--json", *SET_OPTIONS
        ).json
    return directory / "a.antlab", summary


@pytest.fixture
def run_summary(shared_run):
    """The summary of the shared run, which is copied to `a.antlab` in the working directory."""
    path, summary = shared_run
    shutil.copy(path, "a.antlab")
    return summary


def test_study_estimate_option_prints_time_and_disk_space_as_text_or_json():
    arguments = "study", "santa-fe", "--estimate", "--seeds", 1, "--set", "evolution.generations=2"
    assert re.fullmatch(
        r"The 9 runs that are left need about \d+ (s|min) and \d+ kB\.\n", run_cli(*arguments).out
    )
    assert run_cli(*arguments, "--json").json.keys() >= {"seconds", "disk_bytes"}


def test_cli_run_command_and_python_api_produce_same_run_digest(run_summary):
    assert run_summary["digest"] == antlab.evolve("signs", 4, settings=SETTINGS).digest


def test_show_command_prints_run_summary(run_summary):
    assert run_cli("show", "a.antlab", "--json").json == run_summary
    assert run_summary["digest"] in run_cli("show", "a.antlab").out


def test_antlab_test_command_reproduces_stored_test_score(run_summary):
    """The score lies within its confidence interval, and another `--seed` changes the result."""
    test_result = run_cli("test", "a.antlab", "--json").json
    assert (test_result["boards"], test_result["score"], test_result["solved"]) == (
        2000,
        run_summary["test_score"],
        run_summary["test_solved"],
    )
    assert test_result["interval"][0] < test_result["score"] < test_result["interval"][1]
    assert run_cli("test", "a.antlab", "--seed", 1, "--json").json != test_result


@pytest.mark.usefixtures("run_summary")
def test_antlab_test_command_accepts_generation_and_board_count():
    assert (
        run_cli("test", "a.antlab", "--generation", 1, "--boards", 10, "--json").json["boards"]
        == 10
    )


def test_fork_command_without_setting_changes_reproduces_parent_run_digest(run_summary):
    assert (
        run_cli("fork", "a.antlab", "--at", 6, "--out", "b.antlab", "--json").json["digest"]
        == run_summary["digest"]
    )


@pytest.mark.usefixtures("run_summary")
def test_resume_command_extends_history_in_csv_export():
    assert run_cli("resume", "a.antlab", "--generations", 15, "--json").json["generations"] == 15
    run_cli("export", "a.antlab", "--to", "a.csv")
    rows = list(csv.DictReader(Path("a.csv").read_text("utf-8").splitlines()))
    assert [float(row["best"]) for row in rows] == antlab.open("a.antlab").history["best"].tolist()
    assert [row["generation"] for row in rows if row["validation"]] == ["5", "10", "15"]


@pytest.mark.parametrize("preset", antlab.presets())
def test_presets_command_prints_loadable_toml(preset):
    assert preset in run_cli("presets").out
    Path("preset.toml").write_text(run_cli("presets", preset).out, "utf-8")
    assert (
        antlab.load_experiment("preset.toml").to_dict() == run_cli("presets", preset, "--json").json
    )


def test_help_imports_no_numeric_library_and_commands_import_no_qt():
    source = """
import sys
from antlab.app.cli import build_parser, main
build_parser()[0].format_help()
assert not {"numpy", "numba", "pydantic"} & set(sys.modules)
for command in ("run signs --out a.antlab --set evolution.generations=2", "export a.antlab --to a.png", "presets"):
    assert main(command.split()) == 0
print("Qt" if any(name.startswith(("PySide6", "vispy", "pyqtgraph")) for name in sys.modules) else "headless")
"""
    assert run_python(source).endswith("headless\n")


def test_export_command_width_option_sets_png_width():
    for width in (333, 2500):
        assert run_cli("export", "signs", "--to", f"{width}.png", "--width", width).status == 0
        assert Image.open(f"{width}.png").width == width


def test_export_command_reports_width_that_is_out_of_range_or_given_for_svg():
    assert "no effect" in run_cli("export", "signs", "--to", "a.svg", "--width", 500).err
    assert "from 200 to" in run_cli("export", "signs", "--to", "a.png", "--width", 50_000).err
