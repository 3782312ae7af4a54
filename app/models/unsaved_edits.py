"""Edited boards and lesioned controllers that have not been saved.

Changing the selection stashes them here instead of discarding them. Quitting offers to save them.
"""

from typing import NamedTuple

from antlab.core.base.boards import Board
from antlab.core.evaluation.controller import Controller


class BoardEdit(NamedTuple):
    """An edited board, with its undo history."""

    title: str
    history: list[Board | int]
    """The undo stack, with the edited board last."""
    titled_controller: tuple[Controller, str]
    """A controller whose task accepts the board, and its title."""

    @property
    def content(self) -> Board:
        """The board to save."""
        assert isinstance(self.history[-1], Board)
        return self.history[-1]


class LesionEdit(NamedTuple):
    """A lesioned controller, with its undo history."""

    title: str
    original: tuple[Controller, str]
    """The controller without lesions, and its title."""
    lesions: list[tuple[str, Controller]]
    """Each lesion's (description, resulting controller), under the original's task settings."""

    @property
    def content(self) -> Controller:
        """The controller to save."""
        return self.lesions[-1][1]


UnsavedEdit = BoardEdit | LesionEdit


class EditStore:
    """The stashed edits, and the boards and controllers that are known to be saved."""

    def __init__(self) -> None:
        self._stashed: list[UnsavedEdit] = []
        self._saved: list[Board | Controller] = []

    def stash_edit(self, edit: UnsavedEdit | None) -> None:
        """Store `edit`, replacing any stashed edit with equal content. None is ignored."""
        if edit:
            self._stashed = [
                stashed for stashed in self._stashed if stashed.content != edit.content
            ] + [edit]

    def remove_edit(self, edit: UnsavedEdit) -> None:
        """Remove `edit` from the stash, because it is selected again and may change."""
        self._stashed = [stashed for stashed in self._stashed if stashed is not edit]

    def mark_saved(self, content: Board | Controller) -> None:
        """Record that `content` exists in a file."""
        self._saved.append(content)

    def list_unsaved(self, *current_edits: UnsavedEdit | None) -> list[UnsavedEdit]:
        """Return the distinct unsaved edits: `current_edits`, then the stash, newest first."""
        unsaved: list[UnsavedEdit] = []
        for edit in filter(None, [*current_edits, *reversed(self._stashed)]):
            if edit.content not in [*self._saved, *(listed.content for listed in unsaved)]:
                unsaved.append(edit)
        return unsaved
