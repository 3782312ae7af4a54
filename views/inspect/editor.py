"""The board editor tab. Each edit emits a new board, on which the controller is run again."""

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QListWidget, QSizePolicy, QWidget

from antlab.core.analysis import board_editing
from antlab.core.base.boards import Board
from antlab.core.base.grid_task import GridTask
from antlab.core.base.task import Task
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array
from antlab.core.rendering.annotations import add_sensor_key
from antlab.core.rendering.world import WorldSnapshot, build_world_sketch
from antlab.views.widgets.common import (
    make_button,
    make_column,
    make_label,
    make_row,
    set_properties,
)
from antlab.views.widgets.sketch import SketchView

ROBOT_BRUSH = "robot (again to turn it)"
GOAL_BRUSH = "stopping place"
HELP_TEXT = "Pick a brush, then click or drag on the board. Evolve uses only the task's boards."
NO_GRID_TEXT = "This environment makes each start from a seed, so there is nothing to edit."


class EditorTab(QWidget):
    """A board, with brushes for each kind of square, the robot, and a goal that has no square."""

    board_edited = Signal(object)
    undo_requested = Signal()
    open_requested = Signal()
    save_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.board_view = SketchView()
        self.brush_list = set_properties(QListWidget(), maximumWidth=160)
        self.status_label = set_properties(
            make_label(wrap=True), alignment=Qt.AlignmentFlag.AlignTop
        )
        self.status_label.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.undo_button = make_button(
            "Undo",
            "Take back the last edit, or go back to the edited board",
            self.undo_requested.emit,
        )
        self._help_label = make_label(HELP_TEXT, muted=True, wrap=True)
        self._task: Task[Any] | None = None
        self._board: Board | None = None
        self._robot_index = 0
        self.board_view.square_pressed.connect(self.apply_brush)
        side_column = make_column(
            self._help_label,
            self.status_label,
            make_row(
                self.undo_button,
                make_button(
                    "Clear",
                    "Empty every square",
                    self._clear_board,
                ),
            ),
            make_row(
                make_button("Open…", "Open a board file", self.open_requested.emit),
                make_button("Save…", "Save this board", self.save_requested.emit),
            ),
        )
        side_column.setStretchFactor(self.status_label, 1)
        layout = make_row(self.brush_list, self.board_view, side_column, margin=4)
        layout.setStretch(1, 1)
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def show_board(
        self, task: Task[Any], board: Board, robot_index: int, trail: Array | None, status_text: str
    ) -> None:
        """Draw `board` with the `trail` of robot `robot_index`, and show `status_text`.

        `trail` holds (x, y) positions, shape (point, 2). The brushes are replaced if the task's
        kind changed.
        """
        if not self._task or self._task.kind != task.kind:
            self.brush_list.clear()
            if has_grid := isinstance(task, GridTask):
                self.brush_list.addItems([*(square.name for square in task.palette), ROBOT_BRUSH])
                if task.has_goal and task.goal_square is None:
                    self.brush_list.addItem(GOAL_BRUSH)
            self.brush_list.setCurrentRow(1)
            self.brush_list.setVisible(has_grid)
            self._help_label.setText(HELP_TEXT if has_grid else NO_GRID_TEXT)
        self._task = task
        self._board = board
        self._robot_index = robot_index
        snapshot = WorldSnapshot(board.grid, board.robots, board.notes, robot_index, trail)
        self.board_view.show_sketch(
            lambda theme: add_sensor_key(
                build_world_sketch(task, snapshot, theme), task, snapshot, theme
            )
        )
        self.status_label.setText(status_text)

    def _clear_board(self) -> None:
        if self._board and isinstance(self._task, GridTask):
            self.board_edited.emit(board_editing.with_empty_grid(self._board))

    def apply_brush(self, x: int, y: int, is_drag: bool) -> None:
        """Apply the selected brush at square (`x`, `y`), and emit `board_edited` on a change.

        The robot and goal-position brushes ignore drags. If the task rejects the result, its error
        is shown and the board is unchanged.
        """
        task = self._task
        board = self._board
        brush_index = self.brush_list.currentRow()
        if (
            not (isinstance(task, GridTask) and board)
            or not 0 <= min(x, y) <= max(x, y) < board.size
        ):
            return
        if brush_index < len(task.palette) and task.palette[brush_index].code == task.goal_square:
            edited_board = board_editing.with_goal_square(
                board, x, y, task.goal_square, task.robot_size
            )
        elif brush_index < len(task.palette):
            edited_board = board_editing.with_square(board, x, y, task.palette[brush_index].code)
        elif is_drag:
            return
        elif brush_index == len(task.palette):
            edited_board = board_editing.with_robot(board, x, y, self._robot_index)
        else:
            edited_board = board_editing.with_goal(board, x, y)
        try:
            task.check_board(edited_board)
        except InputError as error:
            self.status_label.setText(f"Not changed. {error}")
            return
        if edited_board != board:
            self._board = edited_board  # the next square of a drag is applied to this board
            self.board_edited.emit(edited_board)
