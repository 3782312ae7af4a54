"""Reasons: the sensor states that determine a controller's answer."""

from itertools import combinations

import numpy as np
import pytest

import antlab
from antlab.core.analysis import reasons
from antlab.core.analysis.evidence import Evidence, collect_evidence
from antlab.core.analysis.readings import ReadingAnswerCounts, count_reading_answers
from antlab.core.analysis.reasons import ReasonFinder
from tests.core.analysis.helpers import encode_answer
from tests.helpers import evolve_population, make_small_config

HELD_OUT_BOARDS = range(7000, 7100)
EXPLAINED_BOARDS = range(8000, 8004)


def collect_cases(controller, board_indices):
    """Return the readings and the answers of every turn on these boards."""
    clips = [antlab.Replay(controller, index).clip() for index in board_indices]
    readings = np.concatenate([clip.readings.ravel() for clip in clips])
    answers = np.concatenate([clip.answers.ravel() for clip in clips])
    return readings[readings >= 0], answers[readings >= 0]


def measure_contradiction_fractions(controller):
    """Return, for each reason stated, the fraction of matching held-out cases that contradict it."""
    interface, evidence = controller.interface, collect_evidence(controller)
    readings, answers = collect_cases(controller, HELD_OUT_BOARDS)
    states = interface.unpack_readings(readings)
    explained = np.unique(collect_cases(controller, EXPLAINED_BOARDS), axis=1)
    fractions = []
    for reading, answer in explained.T.tolist():
        finder = ReasonFinder(controller.task, evidence, reading, answer)
        for bit in range(len(interface.behaviours)):
            if (sensors := finder.find_sensors(1 << bit)) is not None:
                matches = (states[:, sensors] == interface.unpack_readings(reading)[sensors]).all(
                    axis=1
                )
                fractions.append(
                    ((answers[matches] ^ answer) >> bit & 1).sum() / max(matches.sum(), 1)
                )
    return np.array(fractions)


def make_sampled_evidence(rows, is_stateless):
    """Return evidence without an answer table, from (reading, answer, board count) rows."""
    return Evidence(ReadingAnswerCounts(*np.array(rows).T), is_stateless)


def is_answer_determined(sensors, states, answers, current_states, current_answer):
    """Return whether all rows that match `current_states` on `sensors` have `current_answer`."""
    matches = (states[:, sensors] == current_states[sensors]).all(axis=1)
    return (answers[matches] == current_answer).all()


@pytest.fixture(scope="module")
def recurrent_statistics():
    """Reading statistics in which one reading has two answers, and their recurrent controller."""
    for controller in evolve_population(
        make_small_config("tiling", "recurrent", controller__threshold_spread=1)
    ):
        statistics = count_reading_answers(controller, 5)
        if len(set(statistics.readings.tolist())) < len(statistics.readings):
            return statistics, controller
    pytest.fail("no controller gave two different answers to one reading")


@pytest.mark.parametrize("name", ["signs", "signs-paper", "tartarus"])
def test_champion_reasons_hold_on_held_out_boards(name):
    """At most 1% of reasons (sensor states that explain an action) fail in over 1% of cases."""
    fractions = measure_contradiction_fractions(antlab.load_controller(name))
    assert len(fractions) > 100
    assert (fractions > 0.01).mean() <= 0.01


def test_recurrent_controller_reasons_rarely_fail_on_held_out_boards():
    """A reason is a set of sensor states that is claimed to determine an action."""
    controller = evolve_population(make_small_config(controller="recurrent"))[0]
    fractions = measure_contradiction_fractions(controller)
    assert len(fractions) > 10
    assert (fractions > 0.01).mean() <= 0.01


@pytest.mark.parametrize(
    ("name", "states"),
    [("signs", {"Memory 2": "set"}), ("tartarus", {"Ahead": "wall", "Behind": "wall"})],
)
def test_reason_for_unseen_reading_holds_on_matching_readings(name, states):
    """A `what_if` reason predicts the action on matching sampled readings, or else on all matches."""
    controller = antlab.load_controller(name)
    interface = controller.interface
    sampled, all_readings = (
        collect_evidence(controller).answer_counts.readings,
        interface.list_all_readings(),
    )
    assert interface.make_reading(states) not in sampled
    reasons_by_behaviour = antlab.what_if(controller, states).because
    assert reasons_by_behaviour
    for behaviour, reason in reasons_by_behaviour.items():
        sensors = [index for index, sensor in enumerate(interface.sensors) if sensor.name in reason]
        expected = interface.unpack_readings(interface.make_reading(states))[sensors]
        matching, supporting = (
            readings[(interface.unpack_readings(readings)[:, sensors] == expected).all(axis=1)]
            for readings in (all_readings, sampled)
        )
        answers = controller.compute_answers(supporting if len(supporting) else matching)
        assert (answers & encode_answer(controller.task, behaviour)).all()


def test_single_board_task_gets_minimal_proved_reasons():
    """Each reason is a smallest sensor set that determines the action over all readings."""
    controller = antlab.load_controller("santa-fe")
    interface, evidence = controller.interface, collect_evidence(controller)
    readings = interface.list_all_readings()
    states, answers = interface.unpack_readings(readings), controller.compute_answers(readings)

    def is_proved(sensors, row, mask):
        matches = (states[:, sensors] == states[row, sensors]).all(axis=1)
        return not ((answers[matches] ^ answers[row]) & mask).any()

    for row, (reading, answer) in enumerate(zip(readings.tolist(), answers.tolist(), strict=True)):
        finder = ReasonFinder(controller.task, evidence, reading, answer)
        for mask in 1 << np.arange(len(interface.behaviours)):
            sensors = finder.find_sensors(mask)
            assert is_proved(sensors, row, mask)
            smaller = combinations(range(states.shape[1]), len(sensors) - 1) if sensors else ()
            assert not any(is_proved(list(subset), row, mask) for subset in smaller)


@pytest.mark.parametrize("max_exact_sensors", [16, 0])
@pytest.mark.parametrize("is_stateless", [True, False])
def test_reason_without_answer_table_requires_minimum_support(
    champion, monkeypatch, max_exact_sensors, is_stateless
):
    """With too few supporting samples, `find_sensors` returns all sensors, or None if stateful."""
    monkeypatch.setattr(reasons, "MAX_EXACT_SENSORS", max_exact_sensors)
    other_reading = champion.interface.make_reading({"V2": "block"})

    def find_sensors(support):
        evidence = make_sampled_evidence([(0, 1, support), (other_reading, 0, 1)], is_stateless)
        return ReasonFinder(champion.task, evidence, 0, 1).find_sensors(1)

    all_sensors = list(range(len(champion.interface.sensors)))
    assert find_sensors(reasons.MIN_SUPPORT_WITHOUT_TABLE) == [1]
    assert find_sensors(reasons.MIN_SUPPORT_WITHOUT_TABLE - 1) == (
        all_sensors if is_stateless else None
    )


@pytest.mark.parametrize(
    ("rows", "is_stateless", "expected"),
    [
        ([(0, 2, 5000), (0, 1, 1)], False, "because of its past"),
        ([(0, 2, 5)], False, "for an unknown reason"),
        ([(0, 2, 5)], True, "because of 11 readings together"),
        ([(0, 2, 5000)], False, "as in every case that was seen"),
    ],
)
def test_reason_text_states_why_it_names_no_sensors(champion, rows, is_stateless, expected):
    finder = ReasonFinder(champion.task, make_sampled_evidence(rows, is_stateless), 0, 2)
    (reason,) = finder.list_reasons()
    assert str(reason).startswith(f"goes forward {expected}")


@pytest.mark.parametrize(
    ("behaviour", "opposite"), [("turn left", "turn right"), ("set memory 2", "clear memory 2")]
)
def test_reason_includes_sensor_that_rules_out_opposite_behaviour(champion, behaviour, opposite):
    """The reason for an action cites the sensor that, if changed, adds the cancelling action."""
    task = champion.task
    answer, conflicting_answer = (
        encode_answer(task, behaviour),
        encode_answer(task, behaviour, opposite),
    )
    rows = [
        (0, answer, 5000),
        (task.interface.make_reading({"V2": "block"}), conflicting_answer, 5000),
    ]
    reason = ReasonFinder(task, make_sampled_evidence(rows, True), 0, answer).list_reasons()[-1]
    assert reason.because == "because V2 is clear"


@pytest.mark.parametrize("name", ["signs", "tiling-2x2"])
def test_explained_sensor_states_determine_behaviour_in_all_sampled_readings(name):
    controller = antlab.load_controller(name).with_settings({"task.steps": 100})
    interface, clip = controller.interface, antlab.Replay(controller, 1).clip()
    readings, answers, _ = collect_evidence(controller).answer_counts
    states, names = (
        interface.unpack_readings(readings),
        [sensor.name for sensor in interface.sensors],
    )
    for frame in np.flatnonzero(clip.readings[:14, 0] >= 0):
        explanation, current_states = (
            antlab.explain(controller, clip, frame),
            interface.unpack_readings(clip.readings[frame, 0]),
        )
        assert list(explanation.because) == explanation.asked
        for bit, behaviour in enumerate(interface.behaviours):
            reason = (explanation.because | explanation.because_not)[behaviour]
            arguments = states, answers >> bit & 1, current_states, behaviour in explanation.asked
            assert reason.items() <= explanation.readings.items()
            assert is_answer_determined([names.index(sensor) for sensor in reason], *arguments)


def test_greedily_chosen_reason_sensors_determine_answer_in_all_sampled_readings(monkeypatch):
    monkeypatch.setattr(reasons, "MAX_EXACT_SENSORS", 0)
    monkeypatch.setattr(reasons, "MIN_SUPPORT_WITHOUT_TABLE", 1)
    controller = evolve_population(make_small_config("tiling", "lookup"))[0]
    statistics = count_reading_answers(controller, 20)
    states = controller.interface.unpack_readings(statistics.readings)
    evidence = Evidence(statistics, is_stateless=True)
    for row in range(10):
        finder = reasons.ReasonFinder(
            controller.task, evidence, statistics.readings[row], statistics.answers[row]
        )
        assert is_answer_determined(
            finder.find_sensors(1), states, statistics.answers, states[row], statistics.answers[row]
        )


def test_reason_for_state_dependent_answer_cites_history_instead_of_sensors(recurrent_statistics):
    statistics, controller = recurrent_statistics
    row = int(np.flatnonzero(np.diff(statistics.readings) == 0)[0])
    evidence = Evidence(statistics, is_stateless=False)
    finder = reasons.ReasonFinder(
        controller.task, evidence, statistics.readings[row], statistics.answers[row]
    )
    assert finder.map_behaviours_to_states([0]) == {}
    assert "because of its past" in str(finder.list_reasons()[0])


def test_find_rules_rejects_state_dependent_controller(recurrent_statistics):
    _, controller = recurrent_statistics
    with pytest.raises(antlab.InputError, match="depend on its past"):
        antlab.find_rules(controller)
