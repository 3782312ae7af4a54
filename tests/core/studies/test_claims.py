"""Tests of `antlab.core.studies.claims`."""

import pytest

from antlab.core.errors import InputError
from antlab.core.studies.claims import Claim


@pytest.mark.parametrize(
    "keys", [{"their_metric": "area"}, {"correlates_with": "r_p"}, {"metric": "solved_at"}]
)
def test_study_claim_rejects_keys_that_conflict_with_reaches_threshold(keys):
    with pytest.raises(InputError, match="reaches"):
        Claim.parse({"text": "It holds", "reaches": 0.9, "at_least": 0.5} | keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "exactly one of these keys; got none"),
        ({"at_least": 0, "at_most": 1}, "exactly one of these keys; got at_least and at_most"),
        ({"above": {}, "correlates_with": "r_p"}, "requires at_least or at_most; got above"),
    ],
)
def test_study_claim_with_missing_or_conflicting_comparison_keys_names_them(keys, message):
    with pytest.raises(InputError, match=message):
        Claim.parse({"text": "It holds"} | keys)
