"""The documentation's examples run, and its links and paths resolve."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import antlab
from tests.helpers import HAS_PETTINGZOO, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


@pytest.mark.slow
@pytest.mark.usefixtures("isolated_task_registry")
def test_python_api_documentation_examples_run_with_expected_results():
    namespace = {}
    for block in read_code_blocks("python.md", "python"):
        if HAS_PETTINGZOO or "pettingzoo_env" not in block:
            exec(block, namespace)
    assert namespace["longer"].generations == 80
    assert 0.9 < namespace["reward"] <= 1
    assert len(namespace["found"]) == namespace["archive"].stats.num_elites > 20
    assert namespace["archive"].stats.obj_max > 0.95


@pytest.mark.slow
@pytest.mark.usefixtures("isolated_task_registry")
def test_docs_mention_every_public_name():
    documentation = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in antlab.__all__ if f"antlab.{name}" not in documentation] == []


@pytest.mark.slow
def test_gymnasium_documentation_example_evolves_return_above_20():
    namespace = {}
    exec(read_code_blocks("gymnasium.md", "python")[0], namespace)
    assert namespace["run"].summary()["test_value"] > 20


def test_kernel_documentation_example_runs_and_fills_histogram():
    namespace = {"__name__": "example"}
    exec(read_code_blocks("kernels.md", "python")[0], namespace)
    assert namespace["histogram"].counts.sum() == 2


@pytest.mark.parametrize("page", ["contributing.md", "kernels.md"])
def test_paths_in_contributor_docs_exist(page):
    text = (ROOT / "docs" / page).read_text("utf-8")
    paths = re.findall(r"`((?:app|core|views|tests|packaging|docs)/[\w/.-]+)", text)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_documented_experiment_study_and_board_files_load(champion):
    experiment, board, *studies = read_code_blocks("files.md", "toml") + read_code_blocks(
        "studies.md", "toml"
    )
    for text, load in (
        (experiment, antlab.load_experiment),
        *((study, antlab.load_study) for study in studies),
    ):
        Path("example.toml").write_text(text, "utf-8")
        assert load("example.toml")
    Path("board.toml").write_text(board, "utf-8")
    assert champion.task.script_solves(antlab.load_board("board.toml"))


@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_documented_c_robot_loop_compiles_with_exported_header():
    antlab.export("signs", "brain.h")
    Path("loop.c").write_text(read_code_blocks("robots.md", "c")[0], "utf-8")
    assert subprocess.run(["gcc", "-std=c99", "-Wall", "-Werror", "-c", "loop.c"]).returncode == 0


@pytest.mark.slow
def test_screenshot_script_writes_same_file_names_as_docs_images():
    subprocess.run([sys.executable, ROOT / "packaging" / "make_tour.py", "images"], check=True)
    names = [
        {path.name for path in directory.iterdir()}
        for directory in (Path("images"), ROOT / "docs/images")
    ]
    assert names[0] == names[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_documentation_link_targets_and_anchors_exist(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            # An anchor has no punctuation.
            stripped_headings = (re.sub(r"[^\w -]", "", heading.lower()) for heading in headings)
            assert anchor in [heading.replace(" ", "-") for heading in stripped_headings]
