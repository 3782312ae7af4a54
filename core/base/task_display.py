"""The display contracts of a `Task`: its text, and the image of a world that has no grid."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from antlab.core.base.boards import Board
from antlab.core.jit.arrays import Bytes, Ints


class TaskText:
    """The text about a task in the window and in explanations. Only `title` has no default."""

    title: ClassVar[str]
    """The task's name for display."""
    about: str = ""
    """Text for the window's guide: the robot's objective, and what it cannot sense."""
    effects: tuple[str, ...] = ()
    """The names of an answer's possible effects. The `act` kernel sets bit i for effect i."""
    phrases: Mapping[str, str] = {}
    """Clauses for explanations, by behaviour or sensor state.

    For example: {"turn left": "turns left", "Sign: goal": "it sees the goal"}.
    """
    idle_phrase: ClassVar[str] = "asks for nothing"
    """The clause that describes an answer with no behaviour."""
    editor_hints: ClassVar[Mapping[str, str]] = {}
    """Advice for the board editor, keyed by a result of `classify_outcome` or by "unsolvable"."""

    def describe_sensor_states(self, states: Mapping[str, str]) -> list[str]:
        """Return a clause for each item of `states`, which maps sensor names to state names."""
        return [
            self.phrases.get(f"{name}: {state}", f"{name} is {state}")
            for name, state in states.items()
        ]

    def classify_outcome(self, final_board: Board, score: float, is_moving: bool) -> str:
        """Return a short label, such as "solved", for an episode that ended as `final_board`.

        `is_moving` is whether a robot was still moving at the end.
        """
        return "solved" if score >= 1 else "unsolved"


class HasImage(ABC):
    """A task that renders its own world, instead of having it drawn as a grid."""

    @abstractmethod
    def render_image(self, grid: Bytes, notes: Ints) -> Bytes:
        """Return the RGB image, shape (height, width, 3), of the world with `grid` and `notes`.

        Raises `InputError` with the reason if that state cannot be rendered.
        """
