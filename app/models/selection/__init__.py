"""The selection that every panel shows, and the episode request that is derived from it.

| Attribute of `Selection` | Holds |
|---|---|
| `run` | The run, generation, individual and population |
| `controllers` | The controller, with its task overrides and its stack of lesions |
| `boards` | The board, with its undo history |
| `comparison` | The controller that is shown beside the selected one |
| `units` | The selected and marked units |

A change to one part is a method of that part. A change to several is a method of `Selection`.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from antlab.app.jobs.episodes import EpisodeRequest
from antlab.app.models.run_library import RunEntry
from antlab.app.models.selection.boards import BoardHistory, is_board_valid
from antlab.app.models.selection.comparison import ComparisonSelection
from antlab.app.models.selection.controllers import ControllerStack
from antlab.app.models.selection.run import RunSelection
from antlab.app.models.selection.units import UnitSelection
from antlab.app.models.unsaved_edits import EditStore, LesionEdit, UnsavedEdit
from antlab.core.base.boards import Board
from antlab.core.errors import InputError
from antlab.core.evaluation.controller import Controller


class Selection(QObject):
    """The owner of the selection's parts. It creates one new `request` for each change."""

    request_changed = Signal(bool)
    """Emitted when `request` changes, with whether the episode should restart."""
    pinned = Signal()
    """Emitted by `pin`: automatic changes of the selection must stop."""

    def __init__(self, request: EpisodeRequest, parent: QObject) -> None:
        super().__init__(parent)
        self.request = request
        self.edit_store = EditStore()
        self.run = RunSelection(self._set_controller, self)
        self.controllers = ControllerStack(
            request.controller, request.titles[0], self.edit_store, self
        )
        self.boards = BoardHistory(request.board, self.controllers, self.edit_store, self)
        self.comparison = ComparisonSelection(self.controllers, self)
        self.units = UnitSelection(self)
        self._robot_index = 0
        self._deferred_restarts: list[bool] | None = None
        """The `restart` argument of each update that `batch_changes` defers; None outside it."""
        for part in (self.controllers, self.boards, self.comparison):
            part.edited.connect(self.pin)
        self.boards.changed.connect(partial(self._update_request, restart=True))
        for signal in (
            self.controllers.changed,
            self.comparison.changed,
            self.run.shown_population_changed,
        ):
            signal.connect(partial(self._update_request, restart=False))

    @property
    def unsaved_edits(self) -> list[UnsavedEdit]:
        """Every board edit and lesion edit, current or stashed, that has not been saved."""
        return self.edit_store.list_unsaved(self.controllers.lesion_edit, self.boards.board_edit)

    @contextmanager
    def batch_changes(self) -> Iterator[None]:
        """Combine the changes in this context into one new `request`. Contexts may be nested."""
        outer_restarts, restarts = self._deferred_restarts, list[bool]()
        self._deferred_restarts = restarts
        try:
            yield
        finally:
            self._deferred_restarts = outer_restarts
            if restarts:
                self._update_request(restart=any(restarts))

    def pin(self) -> None:
        """Stop following the run, and emit `pinned` to stop other automatic changes."""
        self.run.set_following(False)
        self.pinned.emit()

    def select_controller(self, controller: Controller, title: str) -> None:
        """Select `controller` under `title`, and deselect any run."""
        self._reset_robot_and_unit()
        self.controllers.task_overrides = {}
        with self.batch_changes():
            self._set_controller(controller, title)
            self.run.deselect()

    def select_run(self, entry: RunEntry) -> None:
        """Select and follow `entry`, showing its champion, or its newest best while it grows."""
        if entry is not self.run.entry:
            self._reset_robot_and_unit()
        self.controllers.task_overrides = {}
        self.run.follow(entry)

    def select_robot(self, index: int | None) -> None:
        """Watch the robot at `index`. None, from a click on no robot, is ignored."""
        if index is not None and index != self._robot_index:
            self._robot_index = index
            self._update_request(restart=False)

    def set_task_overrides(self, settings: Mapping[str, Any]) -> None:
        """Show the controller under the task `settings`, on board 0. Empty restores its own."""
        with self.batch_changes():
            self.controllers.apply_task_overrides(settings)
            self._robot_index = 0
            self.boards.select(0)

    def advance_episode(self, keep_board: bool = False) -> None:
        """Select the run's latest controller and, unless `keep_board`, the next board."""
        with self.batch_changes():
            if isinstance(self.boards.current, int) and not keep_board:
                self.boards.select(self.boards.current + 1)
            try:
                self.run.select_latest()
            except InputError:  # already reported when the run was selected
                self.run.set_following(False)
            self._update_request(restart=True)

    def restore_edit(self, edit: UnsavedEdit) -> None:
        """Select a stashed `edit` again, with its undo history and, if needed, its controller."""
        with self.batch_changes():
            if isinstance(edit, LesionEdit):
                self.select_controller(*edit.original)
                self.controllers.restore_lesions(edit)
            else:
                if not is_board_valid(edit.content, self.controllers.current):
                    self.select_controller(*edit.titled_controller)
                self.boards.restore_history(edit)

    def _reset_robot_and_unit(self) -> None:
        """Watch robot 0 and deselect the unit, before an unrelated controller is selected."""
        self._robot_index = 0
        self.units.select(None)

    def _set_controller(
        self, controller: Controller, title: str, parent: Controller | None = None
    ) -> None:
        """Select `controller`, and reset whatever does not apply to it in the other parts."""
        with self.batch_changes():
            if controller.settings["task"] != self.controllers.source.settings["task"]:
                self.controllers.task_overrides = {}
                self._robot_index = 0
                # First, so that an edited board is stashed with a controller that accepts it.
                board = self.boards.current
                if isinstance(board, Board) and not is_board_valid(board, controller):
                    self.boards.select(0)
            self.controllers.replace_source(controller, title)
            self.comparison.reset_for_controller(controller, parent)
            self.units.marked_numbers = []  # no signal: the new episode redraws the panels
            self._update_request(restart=True)

    def _update_request(self, restart: bool) -> None:
        """Rebuild `request` and emit `request_changed(restart)`, unless in `batch_changes`."""
        if self._deferred_restarts is not None:
            self._deferred_restarts.append(restart)
            return
        run, controllers, board = self.run, self.controllers, self.boards.current
        title = controllers.title + ", in another world" * bool(controllers.task_overrides)
        if isinstance(board, Board):  # the run's scores do not apply to an edited board
            title = f"Your board · {title}"
        second_controller, titles = self.comparison.resolve_second_controller() or (None, (title,))
        includes_population = (
            run.shows_population
            and run.rank is not None
            and not (second_controller or controllers.task_overrides)
        )
        self.request = EpisodeRequest(
            controller=controllers.current,
            board=board,
            titles=titles,
            second_controller=second_controller,
            robot_index=self._robot_index,
            population=run.population if includes_population else None,
            rank=run.rank or 0,
        )
        self.request_changed.emit(restart)
