"""The `Search` base class: all that the generation loop and checkpoints know of a search."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from antlab.core.base.architecture import Architecture
from antlab.core.base.settings import EvolutionSettings
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Bytes, Floats, Ints
from antlab.core.jit.thread_pool import ThreadPool

NO_PARENT = -1
"""The parent index of an individual that lacks that parent."""


class SearchState(NamedTuple):
    """A checkpoint: everything that a search needs to continue after a `tell`."""

    arrays: dict[str, Array]
    metadata: dict[str, Any]
    """JSON-serializable values."""


class Search[Section: EvolutionSettings](ABC):
    """Proposes each generation's genomes, and updates itself from their scores.

    The abstract methods suffice for evolution. The others enable ancestries, and runs that start
    from a controller.
    """

    Settings: ClassVar[type[EvolutionSettings]]
    revision: ClassVar[int] = 1
    """Increment it when the same settings would breed differently. Only its runs become stale."""
    shaping: ClassVar[tuple[str, ...]] = ()
    """The settings that determine the shape of its state. A fork cannot change them."""
    why_no_parents: ClassVar[str] = "its search does not say who an individual's parents are"
    """Why ancestry is unavailable. Empty if it has `parents`, `next_parents` and `unmutated`."""

    def __init__(
        self, settings: Section, architecture: Architecture[Any], seed: int, thread_pool: ThreadPool
    ) -> None:
        self.settings = settings
        self.architecture = architecture
        self.seed = seed
        self.thread_pool = thread_pool

    @abstractmethod
    def ask(self, generation: int) -> Bytes:
        """Return the genomes of `generation`, which counts from 1: shape (population, genome_size).

        Reusing the same one or two arrays avoids binding kernels to new ones.
        """

    @abstractmethod
    def tell(self, scores: Floats) -> None:
        """Accept the `scores` of the last `ask`, shape (population, board_count).

        The caller overwrites the array after the next `ask`.
        """

    @abstractmethod
    def state(self) -> SearchState:
        """Return a checkpoint, whose arrays must include `genomes`: the last scored population."""

    @abstractmethod
    def restore(self, state: SearchState) -> None:
        """Continue from the checkpoint `state`, which may have been saved under other settings."""

    def start_from(self, genome: Bytes) -> None:
        """Make the first generation consist of `genome`, at index 0, and of its mutants."""
        raise InputError(
            f"start_from: the search of {self.architecture.kind} starts only from random genes.",
            ("start_from",),
        )

    def parents(self) -> Ints:
        """Return the parents of each genome of the last `ask`, shape (population, 2).

        Each is an index into the previous generation, or `NO_PARENT`. The fitter parent is first.
        """
        raise NotImplementedError

    def next_parents(self, generation: int) -> Ints:
        """Return what `parents` will return after `ask(generation)`, without affecting the run."""
        raise NotImplementedError

    def unmutated(self, child: int) -> Bytes:
        """Return genome `child` of the last `ask` as it was after crossover, before mutation."""
        raise NotImplementedError
