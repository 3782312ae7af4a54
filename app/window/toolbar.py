"""The toolbar, which hides text labels until it fits the window."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSizePolicy, QToolBar, QToolButton, QWidget

from antlab.views.evolve.rate_limit import RateLimitControl
from antlab.views.widgets.common import make_label

WIDTH_MARGIN = 16  # pixels, for the bold name of the current workspace
TEXT_AND_ICON, ICON_ONLY = (
    Qt.ToolButtonStyle.ToolButtonTextBesideIcon,
    Qt.ToolButtonStyle.ToolButtonIconOnly,
)


class RunToolbar(QToolBar):
    """The toolbar with the preset selector, run actions, rate limit and workspace actions."""

    def __init__(
        self,
        preset_selector: QWidget,
        rate_limit_control: RateLimitControl,
        run_actions: Sequence[QAction],
        workspace_actions: Iterable[QAction],
    ) -> None:
        super().__init__("Run")
        self.setObjectName("Run")
        self.setMovable(False)
        self.toggleViewAction().setVisible(False)
        self.setToolButtonStyle(TEXT_AND_ICON)
        self.setIconSize(QSize(16, 16))
        self._rate_limit_control = rate_limit_control
        self._secondary_actions = run_actions[1:]
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self._labels = [self.addWidget(make_label(" Preset "))]
        self.addWidget(preset_selector)
        self.addSeparator()
        self.addAction(run_actions[0])
        self.addWidget(rate_limit_control)
        self.addActions(self._secondary_actions)
        self.addWidget(spacer)
        self._labels.append(self.addWidget(make_label("Workspace: ", muted=True)))
        self.addActions(list(workspace_actions))
        self._fitted_metrics: object = None

    def event(self, event: QEvent) -> bool:
        """Refit the toolbar when its width or font size changes."""
        is_handled = super().event(event)
        is_built = "_fitted_metrics" in vars(self)
        if is_built and event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._fit_to_width()
        return is_handled

    def _fit_to_width(self) -> None:
        """Hide labels, then button texts, then the rate limit's text, until the toolbar fits."""
        if self._fitted_metrics == (metrics := (self.width(), self.font().pointSizeF())):
            return
        self._fitted_metrics = metrics
        for compaction_level in range(4):
            for action in self._labels:
                action.setVisible(compaction_level < 1)
            for action in self._secondary_actions:
                button = self.widgetForAction(action)
                assert isinstance(button, QToolButton)
                button.setToolButtonStyle(TEXT_AND_ICON if compaction_level < 2 else ICON_ONLY)
            self._rate_limit_control.set_label_visible(compaction_level < 3)
            layout = self.layout()
            assert layout
            layout.invalidate()
            if layout.sizeHint().width() + WIDTH_MARGIN <= self.width():
                return
