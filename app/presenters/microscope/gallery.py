"""The Boards tab, a gallery of the inspection boards."""

from functools import partial

from antlab.app.presenters.context import AppContext
from antlab.app.presenters.microscope.presenter import TabPresenter
from antlab.core.analysis.board_survey import survey
from antlab.views.inspect.gallery import GalleryTab


class GalleryPresenter(TabPresenter[GalleryTab]):
    """The presenter of the Boards tab: the controller's outcome on each inspection board."""

    title = "Boards"

    def __init__(self, context: AppContext) -> None:
        super().__init__(context, GalleryTab())
        self.view.board_selected.connect(context.commands.play_board)

    def update_view(self) -> None:
        """Clear the gallery, and evaluate the inspection boards in a worker."""
        controller = self.context.selection.controllers.current
        show_results = partial(self.view.show_results, controller.task)
        show_results(())
        self.view.summary_label.setText("Playing the inspection boards…")
        self.submit_analysis(
            "Playing boards",
            survey,
            controller,
            on_result=show_results,
            status_label=self.view.summary_label,
        )
