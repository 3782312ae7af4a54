"""How a study's arms and varied settings become conditions and seeded jobs."""

import csv
import os
import tomllib
from pathlib import Path

import numpy as np
import pytest

import antlab
from antlab.core.config.raw_config import flatten_config
from tests.core.studies.helpers import get_digests
from tests.helpers import make_small_config


def test_study_arm_with_preset_inherits_study_seed_unless_arm_sets_seed():
    def get_job_seeds(seed, arm):
        study = {"preset": "signs", "seed": seed, "study": {"seeds": 2, "arms": {"a": arm}}}
        return [job.seed for job in antlab.load_study(study).iterate_jobs()]

    assert (
        get_job_seeds(5, {"preset": "tiling-2x2"}) == get_job_seeds(5, {}) != get_job_seeds(1, {})
    )
    assert get_job_seeds(5, {"preset": "tiling-2x2", "seed": 1}) == get_job_seeds(1, {})


def test_explicit_study_settings_take_precedence_over_each_varied_preset():
    table = {"vary": {"preset": ["signs", "signs-paper"]}, "arms": {"a": {"task.mines": 1}}}
    study = antlab.load_study(
        {"evolution.population": 12, "study": table}, 1, {"evolution.generations": 4}
    )
    Path("study.toml").write_text(study.to_toml())
    for loaded_study in (study, antlab.load_study("study.toml")):
        settings = [flatten_config(condition.settings) for condition in loaded_study.conditions]
        keys = "task.mines", "evolution.population", "evolution.generations", "evolution.boards"
        assert [[values[key] for key in keys] for values in settings] == [
            [1, 12, 4, 50],
            [1, 12, 4, 100],
        ]


def test_load_study_overrides_replace_settings_and_seed_count_of_every_arm():
    arms = {"a": {"preset": "signs-paper"}, "b": {"evolution": {"generations": 9}, "seeds": 7}}
    vary = {"controller.window": np.arange(2, 4)}
    study = antlab.load_study(
        {"study": {"arms": arms, "vary": vary}}, 2, {"evolution.generations": 5}
    )
    for loaded_study in (study, antlab.load_study(tomllib.loads(study.to_toml()))):
        assert [
            (condition.seed_count, condition.experiment.evolution.generations)
            for condition in loaded_study.conditions
        ] == [(2, 5)] * 4


def test_load_study_rejects_override_of_setting_that_study_varies():
    study = antlab.load_study({"study": {"vary": {"controller.window": [2, 3]}}})
    with pytest.raises(antlab.InputError, match="varied"):
        antlab.load_study(study, settings={"controller.window": 5})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"vary": {"controller.regulaton": ["off"]}}, "Did you mean regulation"),
        ({"vary": {"controller.window": []}}, r"must be a non-empty list; got \[\]"),
        ({"vary": {"controller.window": [3, 9]}}, "window = 9"),
        (
            {"claims": [{"text": "x", "metric": "test_scor", "at_least": 1}]},
            "Did you mean test_score",
        ),
        (
            {"claims": [{"text": "x", "of": {"task": {"size": 9}}, "at_least": 1}]},
            "has no task.size",
        ),
        (
            {"vary": {"task.leg_length": [[2, 3], [17, 17]], "task.legs": [[5, 5]]}},
            "Too few generated boards",
        ),
        *(
            (
                {
                    "vary": {"controller.regulation": ["coarse"]},
                    "claims": [{"text": "x", "of": {"controller.regulation": value}, "at_most": 1}],
                },
                message,
            )
            for value, message in (
                ("corse", "has no controller.regulation corse. Did you mean coarse"),
                ({"any": ["coarse", "off"]}, "has no controller.regulation off"),
            )
        ),
        ({"claims": [{"text": "x", "correlates_with": "area", "at_most": 0}]}, "has no curve"),
        ({"sedes": 3}, "Did you mean seeds"),
        ({"arms": {"a": {"seeds": 0}}}, "nothing to run"),
        ({"seeds": 100_000, "vary": {"controller.window": [2, 3]}}, "200,000 runs"),
        (
            {
                "vary": {
                    key: list(range(1, 200))
                    for key in ("task.steps", "task.blocks", "task.mines", "evolution.boards")
                }
            },
            "more than the limit",
        ),
        ({"measures": ["experts"]}, "needs controller.kind = experts; got tissue"),
    ],
)
def test_invalid_study_is_rejected_before_any_file_is_written(table, message):
    with pytest.raises(antlab.InputError, match=message):
        antlab.run_study({"study": table}, "study")
    assert not os.listdir()


def test_conditions_that_differ_only_in_inactive_setting_share_runs():
    vary = {"controller.regulation": ["coarse", "off"], "controller.reach": [[1, 1], [2, 2]]}
    claim = {"text": "It stalls", "of": {"controller.regulation": "off"}, "at_most": 0.9}
    study = make_small_config() | {"study": {"seeds": 3, "vary": vary, "claims": [claim]}}
    with pytest.warns(UserWarning, match="reach has no effect|share their runs"):
        runs = antlab.run_study(study, "study")
    assert [run["file"] for run in runs[2::4]] == [run["file"] for run in runs[3::4]]
    assert len(os.listdir("study/runs")) == len(set(get_digests(runs))) == 9
    summary = antlab.summarise_study("study")
    assert [result.runs for result in summary.results] == [3] * 4
    assert (summary.finished_count, summary.planned, len(summary.pairs)) == (9, 9, 3)
    assert "; 3 runs" in summary.verdicts[0].measured


def test_study_arms_with_identical_settings_get_separate_runs():
    repeated_study = antlab.load_study({"study": {"seeds": 3, "arms": {"a": {}, "b": {}}}})
    assert repeated_study.run_count == 6


def test_arm_name_keeps_its_case_but_seeds_and_claims_ignore_case():
    """Changing the case of a study arm's name reuses its run; reports show the new spelling."""

    def make_study(name):
        claim = {"text": "x", "of": {"arm": name.upper()}, "at_least": 0}
        return make_small_config() | {"study": {"seeds": 1, "arms": {name: {}}, "claims": [claim]}}

    (lower_case_entry,) = antlab.run_study(make_study("brl-16\rwide"), "study")
    (mixed_case_entry,) = antlab.run_study(
        make_study("BRL-16\rWide"), "study", settings={"study.arms.brl-16\rwide.seeds": 1}
    )
    assert mixed_case_entry == lower_case_entry | {"condition": "BRL-16\rWide", "reused": True}
    antlab.write_report("study")
    with Path("study/runs.csv").open(newline="") as file:
        assert [(row["condition"], row["arm"]) for row in csv.DictReader(file)] == [
            ("BRL-16\rWide",) * 2
        ]
    summary = antlab.summarise_study("study")
    assert "1 run" in summary.verdicts[0].measured
    assert antlab.load_study(tomllib.loads(summary.text)).conditions[0].name == "BRL-16\rWide"


def test_study_claim_is_dropped_with_warning_if_override_removes_its_condition():
    with pytest.warns(UserWarning, match=r"claims\[[12]\]: the study has no controller.window 6"):
        study = antlab.load_study("ant-fig13", settings={"study.vary.controller.window": [2, 3]})
    assert len(antlab.load_study(tomllib.loads(study.to_toml())).table.claims) == 1
