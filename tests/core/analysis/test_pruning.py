"""Tests of `antlab.core.analysis.pruning`."""

import pytest

import antlab


@pytest.mark.parametrize("preset", ["signs", "tiling-2x2"])
def test_pruning_silences_redundant_neurons_without_changing_answers(preset):
    champion = antlab.load_controller(preset)
    pruned, removed = antlab.prune(champion)
    assert len(removed) > 10
    assert len(antlab.compare(champion, pruned, 20).readings) == 0
    assert pruned == champion.silence(*removed)


def test_silencing_any_neuron_left_by_pruning_changes_answers(champion):
    pruned, _ = antlab.prune(champion)
    readings = champion.interface.list_all_readings()
    answers = champion.compute_answers(readings)
    assert all(
        (pruned.silence(unit).compute_answers(readings) != answers).any() for unit in pruned.units
    )
