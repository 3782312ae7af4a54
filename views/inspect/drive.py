"""The Drive tab, in which the user controls a robot from the keyboard."""

from typing import Any

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from antlab.core.base.interface import Interface
from antlab.core.base.task import Task
from antlab.core.rendering.annotations import add_sensor_key
from antlab.core.rendering.world import WorldSnapshot, build_robot_view_sketch, build_world_sketch
from antlab.views.widgets.common import (
    CheckBox,
    make_button,
    make_column,
    make_label,
    make_row,
    set_properties,
)
from antlab.views.widgets.sketch import SketchView

ARROW_KEYS = {
    "forward": (Qt.Key.Key_Up, "↑"),
    "move": (Qt.Key.Key_Up, "↑"),
    "turn left": (Qt.Key.Key_Left, "←"),
    "turn right": (Qt.Key.Key_Right, "→"),
}
"""The preferred (key, key label) for a behaviour name."""


def make_key_bindings(interface: Interface) -> dict[int, tuple[str, str, int]]:
    """Return {Qt key code: (key label, behaviour name, answer)} for the behaviours of `interface`.

    Behaviours without an arrow key get Space and the digits, while those last. Unless the
    behaviours are exclusive actions, one more key gives the empty answer.
    """
    unassigned_keys = iter(
        [
            (Qt.Key.Key_Space, "Space"),
            *((Qt.Key.Key_1 + index, str(index + 1)) for index in range(9)),
        ]
    )
    bindings: dict[int, tuple[str, str, int]] = {}
    for bit, name in enumerate(interface.behaviours):
        arrow = ARROW_KEYS.get(name)
        if key := arrow if arrow and arrow[0] not in bindings else next(unassigned_keys, None):
            bindings[int(key[0])] = (key[1], name, 1 << bit)
    if interface.action_count:
        return bindings
    idle_key = (Qt.Key.Key_Down, "↓") if Qt.Key.Key_Up in bindings else (Qt.Key.Key_Up, "↑")
    return bindings | {int(idle_key[0]): (idle_key[1], "ask for nothing", 0)}


class DriveTab(QWidget):
    """A view of the world that turns key presses into answers."""

    answer_entered = Signal(int)
    restart_requested = Signal()

    def __init__(self) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.world_view = SketchView()
        self.key_help_label = make_label(muted=True, wrap=True)
        self.status_label = make_label(wrap=True)
        self.sensed_only_check_box = set_properties(
            CheckBox("See only what it senses"), focusPolicy=Qt.FocusPolicy.NoFocus
        )
        self.sensed_only_check_box.toggled.connect(self._redraw)
        restart_button = make_button(
            "Start again", "Go back to the start of the board", self.restart_requested.emit
        )
        restart_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._bindings: dict[int, tuple[str, str, int]] = {}
        self._task_and_snapshot: tuple[Task[Any], WorldSnapshot] | None = None
        layout = make_row(
            self.world_view,
            make_column(
                self.key_help_label,
                self.status_label,
                None,
                make_row(self.sensed_only_check_box, restart_button),
            ),
            margin=4,
        )
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_world(self, task: Task[Any], snapshot: WorldSnapshot, status_text: str) -> None:
        """Draw `snapshot`, bind and list the keys for `task`, and show `status_text`."""
        self._task_and_snapshot = (task, snapshot)
        self._bindings = make_key_bindings(task.interface)
        self.key_help_label.setText(
            "    ".join(
                f"[{key}] {name}".replace(" ", "\u00a0") for key, name, _ in self._bindings.values()
            )
        )
        self.status_label.setText(status_text)
        self._redraw()

    def showEvent(self, event: QShowEvent) -> None:
        """Take the keyboard focus."""
        self.setFocus()

    def event(self, event: QEvent) -> bool:
        """Consume events of bound keys, and emit `answer_entered` when one is pressed."""
        if (
            isinstance(event, QKeyEvent)
            and event.key() in self._bindings
            and not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        ):
            if event.type() == QEvent.Type.KeyPress:
                self.answer_entered.emit(self._bindings[event.key()][2])
            event.accept()  # also stops the window's shortcuts from taking these keys
            return True
        return super().event(event)

    def _redraw(self) -> None:
        if self._task_and_snapshot:
            task, snapshot = self._task_and_snapshot
            make_sketch = (
                build_robot_view_sketch
                if self.sensed_only_check_box.isChecked()
                else build_world_sketch
            )
            self.world_view.show_sketch(
                lambda theme: add_sensor_key(
                    make_sketch(task, snapshot, theme), task, snapshot, theme
                )
            )
