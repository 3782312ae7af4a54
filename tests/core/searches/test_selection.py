"""Lexicase selection, tournament selection and elitism."""

from itertools import permutations

import numpy as np
import pytest
from numba import njit

from antlab.core.jit.random import open_stream
from antlab.core.searches.genetic import rank_population
from antlab.core.searches.selection import (
    allocate_selection_table,
    select_by_lexicase,
    select_by_tournament,
)

DRAW_COUNT = 40_000


@njit
def measure_selection_frequencies(ranking, tournament_size):
    """Return how often each individual is selected. A `tournament_size` of 0 means lexicase."""
    stream, wins = open_stream(5), np.zeros(len(ranking.means))
    order, candidates = (
        np.zeros(ranking.scores.shape[1], np.int64),
        np.zeros(len(ranking.best_masks), np.int64),
    )
    for _ in range(DRAW_COUNT):
        wins[
            select_by_tournament(ranking, tournament_size, stream)
            if tournament_size
            else select_by_lexicase(ranking, order, candidates, stream)
        ] += 1
    return wins / DRAW_COUNT


def rank_scores(scores, elite_count=0):
    ranking, elite_indices = (
        allocate_selection_table(*scores.shape),
        np.zeros(elite_count, np.int64),
    )
    ranking.scores[:] = scores
    rank_population(ranking, elite_indices, True)
    return ranking, elite_indices


@pytest.mark.parametrize(("population_size", "level_count"), [(6, 2), (70, 2), (64, 3), (130, 9)])
def test_lexicase_selection_frequencies_match_enumeration_of_board_orders(
    population_size, level_count
):
    scores = np.random.default_rng(population_size).integers(
        level_count, size=(population_size, 5)
    ) / (level_count - 1)
    expected, orders = np.zeros(population_size), list(permutations(range(5)))
    for order in orders:
        candidates = np.arange(population_size)
        for board in order:
            candidates = candidates[scores[candidates, board] == scores[candidates, board].max()]
        expected[candidates] += 1 / len(candidates) / len(orders)
    actual = measure_selection_frequencies(rank_scores(scores)[0], 0)
    assert actual == pytest.approx(expected, abs=0.01)
    assert np.array_equal(actual > 0, expected > 0)


def test_tournament_selection_frequencies_match_sampling_with_replacement():
    quantiles = np.arange(11) / 10
    assert measure_selection_frequencies(rank_scores(quantiles[1:, None])[0], 3) == pytest.approx(
        np.diff(quantiles**3), abs=0.01
    )


def test_elite_indices_are_sorted_by_descending_score():
    assert rank_scores(np.array([[0.5], [0.9], [0.1], [0.9], [0.7]]), 4)[1].tolist() == [3, 1, 4, 0]
