"""The base class of tasks whose rules are plain Python, and so are evaluated in processes."""

from abc import abstractmethod
from typing import Self

from antlab.core.base.settings import TaskSettings
from antlab.core.base.task import Task
from antlab.core.jit.arrays import Array, Floats, Ints


class PythonTask[Section: TaskSettings](Task[Section]):
    """A task whose kernels call back into Python, with the hooks of the process evaluator."""

    is_python = True

    @abstractmethod
    def find_truncated(self, notes: Ints) -> Array:
        """Return whether an automatic step limit truncated each episode, shape (episode_count,).

        `notes` holds the final notes, shape (episode_count, NOTE_COUNT).
        """

    @abstractmethod
    def with_max_steps(self) -> Self:
        """Return this task with the step limit of `find_truncated` raised to its maximum."""

    @abstractmethod
    def break_score_ties(self, scores: Floats, notes: Ints) -> Floats:
        """Return `scores` with tie-breakers, for selection only.

        Args:
            scores: Shape (genome_count, board_count).
            notes: Each episode's final notes, shape (genome_count, board_count, NOTE_COUNT).
        """
