"""The HTML report and the CSV tables of a study."""

import csv
import os
import re
from pathlib import Path

import pytest

import antlab
from tests.core.studies.helpers import WINDOW_STUDY, get_digests
from tests.helpers import make_small_config, run_cli


@pytest.mark.slow
def test_report_command_requires_force_to_overwrite_user_modified_files():
    antlab.run_study(WINDOW_STUDY, ".")
    for name in ("runs.csv", "report.html"):
        Path(name).write_text("user text")
    listing, (status, _, error) = sorted(os.listdir()), run_cli("report", ".")
    assert (status, "runs.csv, report.html" in error, sorted(os.listdir())) == (2, True, listing)
    assert (
        Path("runs.csv").read_text("utf-8") == Path("report.html").read_text("utf-8") == "user text"
    )
    assert run_cli("report", ".", "--force").status == 0
    antlab.run_study(WINDOW_STUDY, ".", seeds=2)
    assert run_cli("report", ".").status == 0
    assert Path("runs.csv").read_text("utf-8").count("\n") == 5
    Path("claims.csv").write_text(Path("claims.csv").read_text("utf-8") + "user line\n")
    assert "replace claims.csv" in run_cli("report", ".").err


def test_study_report_is_self_contained_and_escapes_user_text():
    """User text is escaped in HTML and CSV, and the study's stored text reuses every run."""
    study = make_small_config() | {
        "study": {
            "title": "<script>x</script>",
            "seeds": 3,
            "arms": {"=1+1 $a_": {}, "../<b>": {"controller.window": 2}},
        }
    }
    runs = antlab.run_study(study, "study")
    page = Path(run_cli("report", "study", "--json").json["report"]).read_text("utf-8")
    assert "<script" not in page
    assert "<b>" not in page
    assert not re.search(r'(src|href)="[^#]', page)
    assert page.count("<svg") == len(list(Path("study").glob("*.svg"))) == 4
    rows = list(csv.DictReader(Path("study/runs.csv").read_text("utf-8").splitlines()))
    assert {row["condition"] for row in rows} == {"'=1+1 $a_", "../<b>"}
    assert {row["digest"] for row in rows} == set(get_digests(runs))
    Path("again.toml").write_text(antlab.summarise_study("study").text)
    assert all(run["reused"] for run in antlab.run_study("again.toml", "study"))
