"""The contract for scoring genomes on boards. Its back ends are in `core.evaluation`."""

from abc import ABC, abstractmethod

from antlab.core.base.boards import Boards
from antlab.core.jit.arrays import Bytes, Floats
from antlab.core.jit.thread_pool import ThreadPool


class Evaluator(ABC):
    """Scores genomes of one architecture on one set of boards. It is not thread-safe.

    After overwriting the boards, increment their `version`. `genomes` has shape (genome_count,
    genome_size).
    """

    thread_pool: ThreadPool
    """The pool that sets the parallelism. It may be replaced by another with as many threads."""

    @abstractmethod
    def score_uncached(self, genomes: Bytes, final_states: Boards | None = None) -> Floats:
        """Return the scores of `genomes` in a new array, shape (genome_count, board_count).

        If the evaluator was created with `records_final_states`, it writes each episode's final
        state to `final_states`, at index `genome_index * board_count + board_index`.
        """

    @abstractmethod
    def score_genome(self, genome: Bytes) -> Floats:
        """Return the validation or test scores of `genome` in a new array, shape (board_count,)."""

    def score_genomes(self, genomes: Bytes) -> Floats:
        """Return the scores of a search's population `genomes`, shape (genome_count, board_count).

        A back end may cache its buffers by the identity of `genomes`, so passing the same array
        again may overwrite the result.
        """
        return self.score_uncached(genomes)

    def break_score_ties(self, scores: Floats) -> Floats:
        """Return `scores`, the last result of `score_genomes`, with any tie-breakers added."""
        return scores
