"""Tests of `antlab.core.analysis.explanation`."""

import numpy as np
import pytest

import antlab


def test_step_explanation_lists_motor_votes_requested_behaviours_and_effects(champion):
    clip = antlab.Replay(champion, 0).clip()
    frame = int(np.flatnonzero(np.diff(clip.robots[:, 0, :2], axis=0).any(axis=1))[0])
    explanation = antlab.explain(champion, clip, frame)
    assert "forward" in explanation.asked
    assert "moved forward" in explanation.effects
    passed_votes = [line.text for line in explanation.lines if line.text.endswith("so yes")]
    assert [
        text.removeprefix("Vote on ").partition(":")[0] for text in passed_votes
    ] == explanation.asked
    assert {champion.get_unit(unit_number).role for unit_number in explanation.lines[0].units} == {
        "decision"
    }
    assert antlab.what_if(champion, explanation.readings).lines == explanation.lines


def test_what_if_suggests_correction_for_misspelled_sensor_state(champion):
    with pytest.raises(antlab.InputError, match="Did you mean goal"):
        antlab.what_if(champion, {"Sign": "gaol"})


def test_explanation_describes_blocked_move_as_attempt(champion):
    explanation = antlab.explain(champion, antlab.Replay(champion, 1).clip(), 6)
    assert "forward: blocked" in explanation.effects
    assert "tries to go forward" in explanation.reasons[0].action


def test_explanation_of_left_turn_cites_sign_and_heading_sensors(champion):
    explanation = antlab.explain(champion, antlab.Replay(champion, 1).clip(), 5)
    assert explanation.because == {"turn left": {"Sign": "south", "Heading": "west"}}
    assert "It turns left because the sign says south and it heads west." in str(explanation)
    assert antlab.what_if(champion, explanation.readings).because == explanation.because
