"""The Activity tab, whose raster groups its rows by module."""

from antlab.app.presenters.context import AppContext
from antlab.app.presenters.microscope.modules import ModulesPresenter
from antlab.app.presenters.microscope.presenter import TabPresenter
from antlab.views.inspect.activity import ActivityTab


class ActivityPresenter(TabPresenter[ActivityTab]):
    """The presenter of the Activity tab: a raster of the episode, with a frame cursor."""

    title = "Activity"

    def __init__(self, context: AppContext, modules: ModulesPresenter) -> None:
        super().__init__(context, ActivityTab())
        self._modules = modules
        modules.modules_found.connect(self.update_view)
        self.view.raster_view.scrubbed.connect(context.commands.seek)
        self.view.raster_view.unit_selected.connect(context.selection.units.select)

    def update_view(self) -> None:
        """Draw the episode's raster, with the cursor at the current frame."""
        playback = self.context.playback
        controller = playback.request.controller
        modules = self._modules.get_modules(controller)
        active_step_count = playback.episode.end_step + 1
        self.view.raster_view.show_frame(
            controller, playback.clip, playback.frame_index, active_step_count, modules
        )

    def refresh(self) -> None:
        """Redraw the raster. Find modules only when not following, so the controller is stable."""
        self.update_view()
        if not self.context.selection.run.is_following:
            self._modules.refresh()

    def invalidate_if_cancelled(self) -> None:
        """Delegate to the Modules presenter, whose analysis this tab uses."""
        self._modules.invalidate_if_cancelled()
