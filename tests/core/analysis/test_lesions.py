"""Tests of `antlab.core.analysis.lesions`."""

import numpy as np
import pytest

import antlab
from antlab.core.analysis.inactive_units import find_inactive_units_on_boards
from antlab.core.jit.random import Purpose


def test_rank_lesions_costs_equal_score_drop_per_unit_and_genome_is_unchanged(champion):
    original_genome, costs = champion.genome.copy(), antlab.rank_lesions(champion, 300)
    assert len(costs) == len(champion.units)
    assert costs[0].cost > 0.5
    for unit, cost in costs[::40]:
        assert champion.scores(300).mean() - champion.silence(unit).scores(
            300
        ).mean() == pytest.approx(cost)
    assert np.array_equal(original_genome, champion.genome)


def test_rank_lesions_passes_total_to_progress_callback_and_aborts_if_it_raises(champion):
    def cancel_at_third(done_count, total_count):
        if done_count == 3:
            raise TimeoutError(total_count)

    boards = champion.task.make_boards(Purpose.INSPECTION, champion.task.held_out)
    active_unit_count = len(champion.units) - len(find_inactive_units_on_boards(champion, boards))
    with pytest.raises(TimeoutError, match=str(active_unit_count + 1)):
        antlab.rank_lesions(champion, progress=cancel_at_third)
