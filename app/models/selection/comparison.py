"""The controller that is shown beside the selected one."""

from PySide6.QtCore import QObject, Signal

from antlab.app.models.selection.controllers import ControllerStack
from antlab.core.analysis.comparison import adapt_to_first_task
from antlab.core.evaluation.controller import Controller


class ComparisonSelection(QObject):
    """The candidates for the World panel's second controller."""

    changed = Signal()
    edited = Signal()
    """Emitted before `changed` when the user selects or clears the comparison."""

    def __init__(self, controllers: ControllerStack, parent: QObject) -> None:
        super().__init__(parent)
        self._controllers = controllers
        self.current: tuple[str, Controller] | None = None
        """The (title, controller) that the user compares with, or None."""
        self.parent_controller: Controller | None = None
        """The selected individual's parent, while a leap is shown."""

    def select(self, comparison: tuple[str, Controller] | None) -> None:
        """Compare with `comparison`, a (title, controller), or with nothing if None.

        Raises:
            InputError: If the controller cannot run on the selected controller's task.
        """
        if comparison:
            adapt_to_first_task(self._controllers.current, comparison[1])
        self.current = comparison
        self.parent_controller = None
        self.edited.emit()
        self.changed.emit()

    def reset_for_controller(self, controller: Controller, parent: Controller | None) -> None:
        """Set `parent_controller`, and clear `current` if `controller` has another interface."""
        self.parent_controller = parent
        if self.current and self.current[1].interface != controller.interface:
            self.current = None
        self.changed.emit()

    def resolve_second_controller(self) -> tuple[Controller, tuple[str, str]] | None:
        """Return the second controller and the titles of both, or None if there is none.

        In order of precedence, it is the parent of a controller without lesions, the user's
        comparison, or a lesioned controller's original.
        """
        controllers = self._controllers
        if self.parent_controller and not controllers.lesions:
            parent = adapt_to_first_task(controllers.current, self.parent_controller)
            return parent, ("the child", "its parent")
        if self.current:
            title, controller = self.current
            first_title = f"A: {'changed ' * bool(controllers.lesions)}{controllers.title}"
            titles = first_title, f"B: {title}"
            return adapt_to_first_task(controllers.current, controller), titles
        if controllers.lesions:
            return controllers.base, (f"Changed: {controllers.lesions[-1][0]}", "Original")
        return None
