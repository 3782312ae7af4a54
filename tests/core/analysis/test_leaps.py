"""The causes that are given for leaps are true."""

import numpy as np
import pytest

import antlab
from antlab.core.analysis import leaps as leaps_module
from antlab.core.evolution import ancestry
from tests.helpers import run_cli


@pytest.fixture(scope="module")
def lineage(default_run):
    return default_run.ancestry()


@pytest.fixture(scope="module")
def leaps(lineage):
    return antlab.find_leaps(lineage)


def test_leap_is_ancestor_that_sets_score_record(lineage, leaps):
    """A leap's `won` and `lost` boards are those on which it scores above and below its parent."""
    means = lineage.scores.mean(axis=1)
    assert len(leaps) >= 3
    for leap in leaps:
        index = leap.generation - 1
        assert (leap.parent, leap.child) == (
            lineage[index - 1].controller,
            lineage[index].controller,
        )
        assert leap.after == means[index] > means[:index].max()
        parent_scores, child_scores = antlab.evaluate([leap.parent, leap.child], 200)
        assert set(leap.won) == set(np.flatnonzero(child_scores > parent_scores))
        assert set(leap.lost) == set(np.flatnonzero(child_scores < parent_scores))


def test_reverting_gene_that_caused_leap_gives_reported_score_without(leaps):
    assert {len(leap.causes) == 1 for leap in leaps} == {True, False}
    verified_count = 0
    for leap in leaps:
        assert ("No single change" in leap.text) == (len(leap.causes) != 1)
        for cause in leap.causes:
            assert cause.score_without <= (leap.before + leap.after) / 2
            if cause.unit is None or cause.gene not in [unit.name for unit in leap.parent.units]:
                continue
            # Revert the whole gene to the parent's, and each of its values separately.
            parent_gene, child_gene = leap.parent.gene(cause.gene), leap.child.gene(cause.gene)
            reversions = [parent_gene]
            for key, value in child_gene.items():
                if isinstance(value, list):
                    reversions += [
                        {key: [*value[:index], parent_value, *value[index + 1 :]]}
                        for index, parent_value in enumerate(parent_gene[key])
                        if parent_value != value[index]
                    ]
                elif value != parent_gene[key]:
                    reversions.append({key: parent_gene[key]})
            edited = [leap.child.edit(cause.gene, **reversion) for reversion in reversions]
            verified_count += cause.score_without in antlab.evaluate(edited, 200).mean(axis=1)
    assert verified_count >= sum(len(leap.causes) for leap in leaps) / 2 > 0


def test_downsampled_lineage_and_batched_search_give_same_leaps(default_run, leaps, monkeypatch):
    """`find_leaps` describes a leap identically if it samples ancestors and batches reverts."""
    monkeypatch.setattr(ancestry, "MAX_SAMPLED_GENOMES", 25)
    monkeypatch.setattr(leaps_module, "MAX_UNBATCHED_CHANGES", 0)
    monkeypatch.setattr(leaps_module, "CHANGE_BATCH_SIZE", 4)
    expected = {leap.generation: str(leap) for leap in leaps}
    common_leaps = [leap for leap in antlab.find_leaps(default_run) if leap.generation in expected]
    assert len(common_leaps) >= 2
    assert all(str(leap) == expected[leap.generation] for leap in common_leaps)


def test_ancestry_command_reports_same_lineage_and_leaps_as_api(default_run, lineage, leaps):
    output = run_cli("ancestry", default_run.path, "--json").json
    assert output["line"] == [ancestor.index for ancestor in lineage]
    assert [leap["text"] for leap in output["leaps"]] == [leap.text for leap in leaps]
