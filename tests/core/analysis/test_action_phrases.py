"""Tests of `antlab.core.analysis.action_phrases`."""

import pytest

import antlab
from antlab.core.analysis.action_phrases import list_action_phrases
from tests.core.analysis.helpers import encode_answer


def describe_actions(task, behaviours, effects=()):
    effect_bits = sum(1 << task.effects.index(name) for name in effects)
    phrases = list_action_phrases(task, encode_answer(task, *behaviours), effect_bits)
    return [phrase.text for phrase in phrases]


def test_action_phrases_describe_opposite_turns_as_cancelling(champion):
    assert describe_actions(champion.task, ["forward", "turn right", "turn left"]) == [
        "goes forward",
        "does not turn (right and left cancel out)",
    ]


@pytest.mark.parametrize(
    ("random_order", "expected"),
    [(False, "clears memory 1"), (True, "sets and clears memory 1 in random order")],
)
def test_action_phrase_for_set_and_clear_of_memory_bit_depends_on_random_order(
    champion, random_order, expected
):
    task = champion.with_settings({"task.random_order": random_order}).task
    assert describe_actions(task, ["set memory 1", "clear memory 1"]) == ["stands still", expected]


@pytest.mark.parametrize(
    ("name", "behaviours", "effect", "expected"),
    [
        ("signs", ["forward"], "forward: blocked", ["tries to go forward"]),
        ("signs", ["turn left"], "forward: hit a mine", ["tries to turn left"]),
        ("signs", ["pick up / put down"], "put down: no room", ["tries to put down its block"]),
        ("tiling-2x2", ["manipulate"], "slipped into a random turn", ["tries to work its gripper"]),
        ("tartarus", ["forward"], "forward: blocked", ["chooses forward (blocked)"]),
        ("tartarus", ["forward"], "pushed a block", ["goes forward"]),
    ],
)
def test_action_phrase_describes_failed_behaviour_as_attempt(name, behaviours, effect, expected):
    assert describe_actions(antlab.load_controller(name).task, behaviours, [effect]) == expected
