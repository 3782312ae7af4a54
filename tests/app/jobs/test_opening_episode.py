"""Tests of `antlab.app.jobs.opening_episode`."""

import numpy as np

from antlab.app.jobs import episodes, opening_episode
from antlab.core.analysis.evidence import collect_evidence


def test_bundled_startup_episode_matches_newly_simulated_episode():
    request = opening_episode.create_opening_request()
    recorded, live = (
        opening_episode.load_opening_episode(request),
        episodes.record_episode(None, request),
    )
    assert (recorded.board, recorded.end_step, recorded.outcome) == (
        live.board,
        live.end_step,
        "solved",
    )
    assert all(
        np.array_equal(value, vars(live.clips[0])[name])
        for name, value in vars(recorded.clips[0]).items()
    )


def test_bundled_startup_evidence_matches_recomputed_evidence():
    """The evidence is the data from which the startup controller's actions are explained."""
    request = opening_episode.create_opening_request()
    evidence = opening_episode.load_opening_evidence(), collect_evidence(request.controller)
    assert all(map(np.array_equal, *evidence, strict=True))
