"""The selected controller, with its task overrides and its stack of lesions."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QObject, Signal

from antlab.app.models.unsaved_edits import EditStore, LesionEdit
from antlab.core.analysis.comparison import adapt_to_first_task
from antlab.core.analysis.silenced_units import find_silenced_units
from antlab.core.base.units import Unit
from antlab.core.evaluation.controller import Controller


class ControllerStack(QObject):
    """The versions of the selected controller: `source`, then `base`, then each of `lesions`."""

    changed = Signal()
    """Emitted when `current` changes."""
    edited = Signal()
    """Emitted before `changed` when the user adds lesions or overrides the task."""

    def __init__(
        self, controller: Controller, title: str, edit_store: EditStore, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._edit_store = edit_store
        self.title = title
        self.source = controller
        """The controller as it was selected."""
        self.task_overrides: Mapping[str, Any] = {}
        """Task settings that replace those of `source`. They carry over to the next source."""
        self.base = controller
        """`source` with `task_overrides`."""
        self.lesions: list[tuple[str, Controller]] = []
        """The undo stack of lesions of `base`, as (description, resulting controller)."""
        self._silenced_cache: tuple[Controller | None, list[Unit]] = None, []

    @property
    def current(self) -> Controller:
        """The controller that is displayed, with `task_overrides` and `lesions`."""
        return self.lesions[-1][1] if self.lesions else self.base

    @property
    def exportable(self) -> Controller:
        """The controller with `lesions`, and without `task_overrides`."""
        return adapt_to_first_task(self.source, self.current)

    @property
    def silenced_units(self) -> list[Unit]:
        """The units of `base` that the lesions have silenced."""
        if not self.lesions:
            return []
        if self._silenced_cache[0] is not self.current:
            self._silenced_cache = self.current, find_silenced_units(self.base, self.current)
        return self._silenced_cache[1]

    @property
    def lesion_edit(self) -> LesionEdit | None:
        """The current lesions as a `LesionEdit`; None if there are none."""
        if not self.lesions:
            return None
        lesions = self._adapt_lesions(self.source)
        suffix = f" and {len(lesions) - 1} more" * (len(lesions) > 1)
        title = f"{lesions[-1][0].capitalize()}{suffix} in {self.title}"
        return LesionEdit(title, (self.source, self.title), lesions)

    def replace_source(self, controller: Controller, title: str) -> None:
        """Make `controller` the `source`, keeping `task_overrides` and stashing any lesions."""
        base = controller.with_settings(self.task_overrides) if self.task_overrides else controller
        self._edit_store.stash_edit(self.lesion_edit)
        self.title, self.source, self.base = title, controller, base
        self.lesions = []
        self.changed.emit()

    def apply_task_overrides(self, settings: Mapping[str, Any]) -> None:
        """Rebuild `base` and `lesions` under the task `settings`."""
        base = self.source.with_settings(settings)
        lesions = self._adapt_lesions(base)
        self.task_overrides, self.base = settings, base
        self._commit_edit(lesions)

    def add_lesion(self, description: str, controller: Controller) -> None:
        """Push `controller`, a modified copy of `current`, onto `lesions`."""
        self._commit_edit([*self.lesions, (description, controller)])

    def restore_lesions(self, edit: LesionEdit) -> None:
        """Take the lesions of `edit`, whose original must be `base`, out of the stash."""
        self._edit_store.remove_edit(edit)
        self._commit_edit(list(edit.lesions))

    def undo_lesion(self) -> None:
        """Remove the last lesion, if any."""
        del self.lesions[-1:]
        self.changed.emit()

    def _adapt_lesions(self, target: Controller) -> list[tuple[str, Controller]]:
        """Return `lesions` under the task settings of `target`."""
        return [
            (description, adapt_to_first_task(target, controller))
            for description, controller in self.lesions
        ]

    def _commit_edit(self, lesions: list[tuple[str, Controller]]) -> None:
        """Replace `lesions`, and emit `edited` and `changed`."""
        self.lesions = lesions
        self.edited.emit()
        self.changed.emit()
