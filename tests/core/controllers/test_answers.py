"""Each controller's kernels against its reference implementation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import antlab
from tests.helpers import evolve_population, for_each_controller, for_each_task, make_small_config
from tests.reference.brains import create_reference_policy


def assert_answers_match_reference(controller, seed=0, reading_count=12):
    """Compare with the reference implementation on random readings, and return the answers."""
    interface = controller.interface
    states = np.random.default_rng(seed).integers(
        interface.state_counts, size=(reading_count, len(interface.state_counts))
    )
    readings = interface.pack_states(states)
    expected = [
        sum(1 << bit for bit in create_reference_policy(controller)(row)) for row in states.tolist()
    ]
    assert controller.compute_answers(readings).tolist() == expected
    assert controller.observe_readings(readings)[0].tolist() == expected
    return expected


@for_each_task
@for_each_controller
def test_controller_outputs_match_reference_implementation_on_random_readings(task, controller):
    answers = [
        assert_answers_match_reference(individual)
        for individual in evolve_population(
            make_small_config(task, controller), 8 if controller in ("tissue", "neat") else 1
        )[::3]
    ]
    assert len(np.unique(answers)) > 1


@given(
    seed=st.integers(0, 1000),
    lattice=st.tuples(st.integers(1, 13), st.integers(1, 13), st.integers(1, 4)),
    window=st.integers(2, 6),
    regulation=st.sampled_from(["coarse", "binary", "no-overlap", "off"]),
    voters=st.sampled_from(["all", "top"]),
    decision_fraction=st.sampled_from([0, 0.03, 0.1, 0.5, 1]),
    memory_bits=st.sampled_from([0, 4, 8]),
    concentration=st.sampled_from([[1, 8], [0, 1], [0, 3]]),
)
def test_tissue_controller_outputs_match_reference_for_random_settings(
    seed, lattice, window, regulation, voters, decision_fraction, memory_bits, concentration
):
    tissue_settings = {
        "lattice": lattice,
        "start": lattice,
        "window": window,
        "regulation": regulation,
        "voters": voters,
        "decision_share": decision_fraction,
        "reach": [0, 3],
        "concentration": concentration,
    }
    controller = evolve_population(
        make_small_config(
            seed=seed, task__memory_bits=memory_bits, evolution__population=2, evolution__boards=1
        )
        | {f"controller.{key}": value for key, value in tissue_settings.items()}
    )[0]
    # Levels that equal a threshold are where the four shapes differ.
    genes = controller.architecture.layout.get_genes(controller.genome)
    is_near_threshold = np.random.default_rng(seed).random(len(genes)) < 0.5
    genes[is_near_threshold, 6:8], genes[is_near_threshold, 12:] = (
        127 + genes[is_near_threshold, 6:8] % 3,
        127 + genes[is_near_threshold, 12:] % 3,
    )
    assert_answers_match_reference(controller, seed, 6)


@pytest.mark.parametrize("neuron", ["modular", "threshold", "sigmoid"])
@pytest.mark.parametrize(
    ("gate", "expert_count", "hidden_count"),
    [("brl", 1, 1), ("brl", 2, 4), ("brl", 32, 5), ("bdt", 4, 4), ("bdt", 7, 20)],
)
def test_experts_controller_matches_reference_for_each_gate_and_neuron_type(
    neuron, gate, expert_count, hidden_count
):
    settings = make_small_config(
        controller="experts",
        controller__neuron=neuron,
        controller__gate=gate,
        controller__experts=expert_count,
        controller__hidden=hidden_count,
        controller__neutral_weights=0.9,
        controller__threshold_spread=2,
    )
    for controller in evolve_population(settings)[:3]:
        assert_answers_match_reference(controller)


def test_cached_tissue_answers_match_uncached_answers():
    for controller in (
        evolve_population(make_small_config(controller__regulation="binary"))[:2]
        + evolve_population(make_small_config())[:2]
    ):
        readings = controller.interface.list_all_readings()
        assert np.array_equal(
            controller.compute_answers(readings), controller.observe_readings(readings)[0]
        )


def test_recurrent_network_keeps_separate_state_per_robot():
    controller = evolve_population(make_small_config("tiling", "recurrent"))[1]
    clip = antlab.Replay(controller).clip(robot=4)
    for robot in range(11):
        reference, has_reading = create_reference_policy(controller), clip.readings[:, robot] >= 0
        states = controller.interface.unpack_readings(clip.readings[has_reading, robot]).tolist()
        assert [len(reference(row)) for row in states] == clip.answers[has_reading, robot].tolist()
    assert np.array_equal(
        controller.observe_readings(clip.readings[:, 4], clip.memory)[0], clip.answers[:, 4]
    )
    assert clip.memory.any()
