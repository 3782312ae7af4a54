"""The selected board, with its undo history."""

from contextlib import suppress

from PySide6.QtCore import QObject, Signal

from antlab.app.models.selection.controllers import ControllerStack
from antlab.app.models.unsaved_edits import BoardEdit, EditStore
from antlab.core.base.boards import Board
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller

UNDO_LIMIT = 500


def is_board_valid(board: Board, controller: Controller) -> bool:
    """Return whether the task of `controller` accepts `board`."""
    with suppress(InputError):
        controller.task.check_board(board)
        return True
    return False


class BoardHistory(QObject):
    """The undo stack of boards. An int in place of a `Board` is an inspection board's index."""

    changed = Signal()
    """Emitted when `history` changes."""
    edited = Signal()
    """Emitted before `changed` when the user edits, opens or restores a board."""
    visibility_changed = Signal()
    """Emitted when `is_hidden` changes."""

    def __init__(
        self,
        board: Board | int,
        controllers: ControllerStack,
        edit_store: EditStore,
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._controllers = controllers
        self._edit_store = edit_store
        self.history = [board]
        """The board that was selected, followed by the result of each edit."""
        self.is_hidden = False
        """Whether the World panel hides the board, because the user drives by the sensors alone."""

    @property
    def current(self) -> Board | int:
        """The displayed board, or its index if it is an inspection board."""
        return self.history[-1]

    @property
    def has_edits(self) -> bool:
        """Whether `history` has an edit to undo."""
        return len(self.history) > 1

    @property
    def inspection_index(self) -> int | None:
        """The index of the inspection board that `history` starts from; None for a `Board`."""
        return self.history[0] if isinstance(self.history[0], int) else None

    @property
    def board_edit(self) -> BoardEdit | None:
        """The current board as a `BoardEdit`; None for an inspection board."""
        if not isinstance(self.current, Board):
            return None
        index = self.inspection_index
        title = "An edited board" if index is None else f"Board {index}, edited"
        return BoardEdit(
            f"{title} ({self.current.task})",
            list(self.history),
            (self._controllers.source, self._controllers.title),
        )

    @property
    def stashed_edit(self) -> BoardEdit | None:
        """The most recently stashed unsaved board that the current task accepts, or None."""
        edits = (edit for edit in self._edit_store.list_unsaved() if isinstance(edit, BoardEdit))
        controller = self._controllers.current
        return next((edit for edit in edits if is_board_valid(edit.content, controller)), None)

    def select(self, board: Board | int) -> None:
        """Start a new history at `board`. Raise `InputError` if the current task rejects it."""
        if isinstance(board, Board):
            self._controllers.current.task.check_board(board)
        self._stash_unless_current(board)
        self._set_history([board])

    def select_unedited(self) -> None:
        """Replace an edited board with an inspection board. `undo_edit` restores it."""
        if isinstance(self.current, Board):
            self.select(self.inspection_index or 0)

    def select_saved(self, board: Board) -> None:
        """Start a new history at `board`, which was read from a file and so counts as saved."""
        self._edit_store.mark_saved(board)
        self._stash_unless_current(board)
        self._set_history([board], is_edit=True)

    def push_edit(self, board: Board) -> None:
        """Append the edited `board` to `history`, so that the edit can be undone."""
        self._set_history([*self.history[-UNDO_LIMIT:], board], is_edit=True)

    def amend_edit(self, board: Board) -> None:
        """Replace the current board with `board`, without adding an undo step."""
        self._set_history([*self.history[:-1], board])

    def undo_edit(self) -> None:
        """Undo the last edit or, if there is none, restore `stashed_edit`."""
        if self.has_edits:
            self._set_history(self.history[:-1])
        elif stashed := self.stashed_edit:
            self.restore_history(stashed)

    def restore_history(self, edit: BoardEdit) -> None:
        """Take the history of `edit`, whose board the task must accept, out of the stash."""
        self._stash_unless_current(edit.content)
        self._edit_store.remove_edit(edit)
        self._set_history(list(edit.history), is_edit=True)

    def set_hidden(self, is_hidden: bool) -> None:
        """Set whether the World panel hides the board."""
        if is_hidden != self.is_hidden:
            self.is_hidden = is_hidden
            self.visibility_changed.emit()

    def _stash_unless_current(self, next_board: Board | int) -> None:
        """Stash any edited board that `next_board` is about to replace."""
        if next_board is not self.current:
            self._edit_store.stash_edit(self.board_edit)

    def _set_history(self, history: list[Board | int], is_edit: bool = False) -> None:
        """Replace `history`, and emit `changed`, after `edited` if `is_edit`."""
        self.history = history
        if is_edit:
            self.edited.emit()
        self.changed.emit()
