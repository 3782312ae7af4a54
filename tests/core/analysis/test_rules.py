"""Tests of `antlab.core.analysis.rules`."""

import pickle

import numpy as np
import pytest

import antlab
from antlab.core.analysis.rules import find_rules_by_length
from tests.helpers import evolve_population, make_small_config


@pytest.fixture(scope="module")
def rules(champion):
    return antlab.find_rules(champion)


def test_extracted_if_then_rules_are_at_most_25_and_score_like_champion(champion, rules):
    assert len(rules) <= 25
    assert rules[-1].when == {}
    assert (rules.score, rules.original_score) == (
        rules.controller.test().score,
        champion.test().score,
    )
    assert rules.score > rules.original_score - 0.01


def test_if_then_rule_controller_answers_by_first_matching_rule(champion, rules):
    interface = champion.interface
    readings = interface.list_all_readings()[::97]
    for reading, answer in zip(readings, rules.controller.compute_answers(readings), strict=True):
        sensor_states = interface.describe(reading)
        matches = [
            all(sensor_states[name] in states for name, states in rule.when.items())
            for rule in rules
        ]
        assert rules.find_rule_index(reading) == matches.index(True)
        assert rules[matches.index(True)].then == [
            interface.behaviours[index] for index in interface.unpack_answer(answer)
        ]


def test_extracted_if_then_rule_list_survives_pickling(rules):
    assert str(pickle.loads(pickle.dumps(rules))) == str(rules)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 6))
def test_newly_evolved_champion_yields_at_most_25_if_then_rules_of_similar_score(seed):
    rules = antlab.find_rules(antlab.evolve("signs", seed).champion)
    assert len(rules) <= 25
    assert rules.score > rules.original_score - 0.01


def test_find_rules_by_length_returns_one_list_per_length_and_last_is_exact(champion):
    """The default list is approximate but scores above 0.98; `find_rules` returns the same lists."""
    rule_lists, default_index = find_rules_by_length(champion)
    assert [len(rules) for rules in rule_lists] == list(range(1, len(rule_lists) + 1))
    assert rule_lists[0].score < 0.2 < 0.98 < rule_lists[default_index].score
    assert (rule_lists[-1].agreement, rule_lists[default_index].agreement < 1) == (1, True)
    assert rule_lists[default_index].controller == antlab.find_rules(champion).controller
    assert rule_lists[3].controller == antlab.find_rules(champion, np.int64(4)).controller


def test_find_rules_rejects_out_of_range_or_fractional_rule_count(champion):
    for length in (0, 257, 2.5):
        with pytest.raises(antlab.InputError, match="length must be"):
            antlab.find_rules(champion, length)


@pytest.mark.parametrize("controller", ["tissue", "experts", "lookup", "neat", "rules"])
def test_find_rules_keeps_rule_limit_and_half_agreement_for_stateless_controllers(controller):
    original = evolve_population(make_small_config("tiling", controller))[0]
    rules = antlab.find_rules(original, 3)
    assert 1 <= len(rules) <= 3
    assert rules.agreement >= 0.5
