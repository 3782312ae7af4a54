"""Tournament and lexicase selection of parents from a scored population.

A set of genomes is an array of 64-bit masks. Word w holds:

    bit   63               ..   1               0
          genome 64w + 63  ..   genome 64w + 1  genome 64w
"""

import numpy as np

from antlab.core.jit.arrays import Floats, Ints, fill_array, scratch
from antlab.core.jit.compile import inline, kernel, to_int64
from antlab.core.jit.intrinsics import clear_lowest_bit, count_bits, find_lowest_bit, to_unsigned
from antlab.core.jit.random import Stream, draw_integer
from antlab.core.jit.simd import LANE_COUNT, count_blocks
from antlab.core.jit.structs import Struct


class SelectionTable(Struct):
    """A population's scores, with the statistics that selection needs."""

    scores: Floats
    """Shape (genome_count, board_count)."""
    means: Floats
    """The mean score of each genome."""
    max_scores: Floats
    min_scores: Floats
    """`max_scores` and `min_scores` have the extreme scores on each board."""
    best_masks: Ints
    """Shape (word_count, board_count): the set of genomes with the highest score on each board."""
    has_intermediate_scores: Ints
    """For each board, whether any score is strictly between its minimum and its maximum."""
    informative_boards: Ints
    """The number of boards on which scores differ, followed by the indices of those boards."""


def allocate_selection_table(genome_count: int, board_count: int) -> SelectionTable:
    """Return a zeroed table for the scores of `genome_count` genomes on `board_count` boards."""
    return SelectionTable(
        scores=scratch((genome_count, board_count), np.float64),
        means=scratch(genome_count, np.float64),
        max_scores=scratch(board_count, np.float64),
        min_scores=scratch(board_count, np.float64),
        best_masks=scratch((count_blocks(genome_count), board_count)),
        has_intermediate_scores=scratch(board_count),
        informative_boards=scratch(board_count + 1),
    )


@kernel
def compute_board_statistics(ranking: SelectionTable) -> None:
    """Fill the per-board fields of `ranking` from its scores, for lexicase selection."""
    scores = ranking.scores
    max_scores = ranking.max_scores
    min_scores = ranking.min_scores
    board_count = scores.shape[1]
    has_intermediate = ranking.has_intermediate_scores
    fill_array(max_scores, -np.inf)
    fill_array(min_scores, np.inf)
    fill_array(has_intermediate, 0)
    fill_array(ranking.best_masks, 0)
    for genome in range(len(scores)):
        for board in range(board_count):
            score = scores[genome, board]
            max_scores[board] = score if score > max_scores[board] else max_scores[board]
            min_scores[board] = score if score < min_scores[board] else min_scores[board]
    for genome in range(len(scores)):
        best_masks = ranking.best_masks[genome // LANE_COUNT]
        for board in range(board_count):
            score = scores[genome, board]
            best_masks[board] |= to_int64(score == max_scores[board]) << (genome % LANE_COUNT)
            has_intermediate[board] |= (score < max_scores[board]) & (score > min_scores[board])
    informative_count = 0
    for board in range(board_count):
        ranking.informative_boards[1 + informative_count] = board
        informative_count += max_scores[board] > min_scores[board]
    ranking.informative_boards[0] = informative_count


@inline
def select_by_tournament(ranking: SelectionTable, size: int, stream: Stream) -> int:
    """Return the index of the best by mean score of `size` genomes, drawn with replacement."""
    means = ranking.means
    winner = draw_integer(stream, len(means))
    for _ in range(size - 1):
        candidate = draw_integer(stream, len(means))
        winner = candidate if means[candidate] > means[winner] else winner
    return winner


@inline
def _keep_best_candidates(scores: Floats, board: int, candidate_masks: Ints) -> int:
    """Reduce `candidate_masks` to the candidates that score best on `board`; return their count."""
    best = -np.inf
    count = 0
    for is_filtering in (False, True):
        for word in range(len(candidate_masks)):
            bits = candidate_masks[word]
            while bits:
                score = scores[word * LANE_COUNT + find_lowest_bit(bits), board]
                best = max(best, score)
                if is_filtering and score < best:
                    candidate_masks[word] ^= bits & -bits
                count += is_filtering and score == best
                bits = clear_lowest_bit(bits)
    return count


@kernel
def select_by_lexicase(
    ranking: SelectionTable, board_order: Ints, candidate_masks: Ints, stream: Stream
) -> int:
    """Return the index of a genome chosen by lexicase selection.

    Boards are visited in random order, keeping only the candidates that score best on each. A tie
    at the end is broken at random. `board_order` (one item per board) and `candidate_masks` (one
    word per 64 genomes) are working memory.
    """
    candidate_count = len(ranking.means)
    board_count = ranking.informative_boards[0]
    best_masks = ranking.best_masks
    for word in range(len(candidate_masks)):
        remaining_count = candidate_count - word * LANE_COUNT
        candidate_masks[word] = -1 if remaining_count >= LANE_COUNT else ~(-1 << remaining_count)
    for index in range(board_count):
        board_order[index] = ranking.informative_boards[1 + index]
    while board_count and candidate_count > 1:
        index = to_unsigned(draw_integer(stream, board_count))
        board_count -= 1
        board = to_unsigned(board_order[index])
        board_order[index] = board_order[to_unsigned(board_count)]
        best_count = 0
        for word in range(len(candidate_masks)):
            best_count += count_bits(candidate_masks[word] & best_masks[word, board])
        if best_count == 0 and ranking.has_intermediate_scores[board]:
            candidate_count = _keep_best_candidates(ranking.scores, board, candidate_masks)
        elif 0 < best_count < candidate_count:
            candidate_count = best_count
            for word in range(len(candidate_masks)):
                candidate_masks[word] &= best_masks[word, board]
    skip_count = draw_integer(stream, candidate_count)
    word = 0
    while skip_count >= count_bits(candidate_masks[word]):
        skip_count -= count_bits(candidate_masks[word])
        word += 1
    bits = candidate_masks[word]
    for _ in range(skip_count):
        bits = clear_lowest_bit(bits)
    return word * LANE_COUNT + find_lowest_bit(bits)
