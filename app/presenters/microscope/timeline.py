"""The Time tab, which evaluates each generation's best controller on each board."""

from functools import partial

from antlab.app.presenters.context import AppContext
from antlab.app.presenters.fork_dialog import open_fork_dialog
from antlab.app.presenters.microscope.presenter import RunTabPresenter
from antlab.core.analysis.timeline import board_map
from antlab.core.errors import InputError
from antlab.views.inspect.timeline import TimeTab


class TimePresenter(RunTabPresenter[TimeTab]):
    """The presenter of the Time tab: which generation solves which board."""

    title = "Time"

    def __init__(self, context: AppContext) -> None:
        super().__init__(context, TimeTab())
        self.view.board_selected.connect(context.commands.play_board)
        self.view.generation_selected.connect(context.commands.select_generation)
        self.view.fork_requested.connect(partial(open_fork_dialog, context))

    def refresh(self) -> None:
        """Move the slider to the selected generation, and show any replay warning."""
        selection = self.context.selection
        run = selection.run.entry.run if selection.run.entry else None
        try:
            warning = run.find_replay_problem() if run else ""
        except InputError as error:
            warning = str(error)
        self.view.show_generation(selection.run.generation, run.generations if run else 0, warning)
        super().refresh()

    def update_view(self) -> None:
        """Compute the map of generations against boards in a worker."""
        self.submit_run_analysis(
            "Mapping boards", board_map, self.view.show_board_map, self.view.summary_label
        )
