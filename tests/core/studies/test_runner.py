"""Running a study's jobs, estimating them, and taking its measures."""

import os
import time
from pathlib import Path

import pytest

import antlab
from antlab.core.storage.write_lock import hold_write_lock
from tests.core.studies.helpers import STUDY, get_digests
from tests.helpers import CONTROLLER_KINDS, make_small_config, run_cli, spawn_cli


def test_study_runs_have_distinct_seeds_and_match_standalone_runs():
    arms = {kind: {"controller.kind": kind} for kind in CONTROLLER_KINDS}
    runs = antlab.run_study(
        make_small_config("tiling") | {"study": {"seeds": 2, "arms": arms}}, "study"
    )
    assert len({run["seed"] for run in runs}) == len(runs) == 2 * len(CONTROLLER_KINDS)
    for entry in runs:
        standalone, stored = (
            antlab.evolve(make_small_config("tiling", entry["condition"]), entry["seed"]),
            antlab.open(Path("study", entry["file"])),
        )
        assert (standalone.digest, standalone.summary()["test_score"]) == (
            entry["digest"],
            entry["test_score"],
        )
        assert stored.champion == standalone.champion
        assert stored.stored_generations.tolist() == [5, 10]
    assert antlab.fork(stored, 7).digest == stored.digest


@pytest.mark.slow
def test_killed_study_resumes_with_same_digests():
    Path("study.toml").write_text(
        antlab.load_study(STUDY, 2, {"evolution.generations": 2500}).to_toml()
    )
    process = spawn_cli("study", "study.toml", "--out", "study")
    while len(list(Path("study/runs").glob("[!.]*.antlab"))) < 3:
        assert process.poll() is None
        time.sleep(0.02)
    process.kill()
    process.communicate()  # the workers hold the pipe open until they have saved and exited
    runs = run_cli("study", "study.toml", "--out", "study", "--json").json["runs"]
    assert any(run["reused"] for run in runs)
    assert get_digests(runs) == get_digests(antlab.run_study("study.toml", "fresh"))


def test_study_command_finishes_other_runs_and_exits_1_if_one_run_fails():
    study = antlab.load_study(STUDY, 1)
    Path("study.toml").write_text(study.to_toml())
    Path("study/runs").mkdir(parents=True)
    with hold_write_lock(Path("study", next(study.iterate_jobs()).file)):
        status, out, err = run_cli("study", "study.toml", "--out", "study", "--workers", 1)
    assert (status, "1 of 2 runs" in out, "another process" in err) == (1, True, True)


def test_estimate_study_counts_runs_and_disk_space_without_writing_files():
    estimate = antlab.estimate_study(STUDY, "study")
    assert (estimate.runs, estimate.runs_left) == (6, 6)
    assert estimate.disk_bytes > 100_000
    assert not os.listdir()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "metric"),
    [("ant-fig9", "path_leap"), ("ant-fig16", "voters_late"), ("etdn-fig6", "best_alone")],
)
def test_bundled_study_records_its_extra_metric_for_every_run(name, metric):
    antlab.run_study(
        name, "study", 1, {"evolution.generations": 1000 if name.startswith("ant") else 1}
    )
    assert all(run.values[metric] > 0 for run in antlab.summarise_study("study").runs)
