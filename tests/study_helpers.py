"""Study summaries of given results, for tests that need no evolution."""

from types import SimpleNamespace

import numpy as np

from antlab.core.studies.aggregation import RunRecord, summarise_records
from antlab.core.studies.manifest import MANIFEST_FORMAT_VERSION, ConditionEntry, Manifest
from antlab.core.studies.metrics import read_curves, read_metrics
from antlab.core.studies.summary import RunRow

SETTINGS = {"task": {"kind": "stub"}, "evolution": {"generations": 2, "validate_every": 1}}


def make_record(arm, seed, unit, value):
    """Return the record of a run whose score is `value`, in `unit`, in every generation."""
    score = (value - unit.low) / (unit.high - unit.low)
    solved_share = float(score >= 1)
    history = {"best": score, "validation": score, "validation_solved": solved_share}
    run = SimpleNamespace(
        history={"generation": np.arange(1, 3)} | {k: np.full(2, v) for k, v in history.items()},
        score_unit=unit,
        settings=SETTINGS,
        generations=2,
        metadata=SimpleNamespace(test=(score, solved_share), seconds=1.0, measures={}),
    )
    row = RunRow(
        condition=arm, file=f"{arm}-{seed}", seed=seed, digest="", values=read_metrics(run)
    )
    return RunRecord(row, read_curves(run), {}, unit)


def make_summary(arms, claims=()):
    """Summarise `arms`, which maps each arm's name to its `ScoreUnit` and its runs' values."""
    groups = {
        arm: [make_record(arm, seed, unit, value) for seed, value in enumerate(values)]
        for arm, (unit, values) in arms.items()
    }
    manifest = Manifest(
        format=MANIFEST_FORMAT_VERSION,
        title="stub",
        text=repr(arms),
        document={"study": {"claims": claims}},
        conditions=[
            ConditionEntry(name=arm, factors={"arm": arm}, settings=SETTINGS) for arm in arms
        ],
        runs=[(arm, record.row.file) for arm in groups for record in groups[arm]],
    )
    return summarise_records(manifest, groups)
