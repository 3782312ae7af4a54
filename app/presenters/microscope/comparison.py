"""The Compare tab, which compares the selected controller with a second one."""

from functools import partial

from antlab.app.presenters.context import AppContext
from antlab.app.presenters.dialogs import CONTROLLER_OR_RUN_FILTER
from antlab.app.presenters.microscope.presenter import TabPresenter
from antlab.core.analysis.comparison import compare
from antlab.core.evolution.loading import load_controller
from antlab.views.inspect.comparison import CompareTab


class ComparePresenter(TabPresenter[CompareTab]):
    """The presenter that selects a second controller, and shows where the two differ."""

    title = "Compare"

    def __init__(self, context: AppContext) -> None:
        super().__init__(context, CompareTab())
        self.view.reading_table.row_selected.connect(context.commands.show_hypothetical_reading)
        self.view.board_table.row_selected.connect(context.commands.play_board)
        self.view.keep_requested.connect(self._use_selected_as_comparison)
        self.view.open_requested.connect(self._prompt_open_comparison)
        self.view.clear_requested.connect(partial(context.selection.comparison.select, None))

    def get_inputs(self) -> tuple[object, ...]:
        """Return the selected controller and the (title, controller) that it is compared with."""
        return self.context.selection.controllers.current, self.context.selection.comparison.current

    def update_view(self) -> None:
        """Show the second controller's title, and compare the two in a worker."""
        controller = self.context.selection.controllers.current
        title, second_controller = self.context.selection.comparison.current or ("", None)
        self.view.show_second_name(title)
        if second_controller:
            show_comparison = partial(self.view.show_comparison, controller.task)
            self.submit_analysis(
                "Comparing",
                compare,
                controller,
                second_controller,
                on_result=show_comparison,
                status_label=self.view.summary_label,
            )

    def _use_selected_as_comparison(self) -> None:
        controllers = self.context.selection.controllers
        self.context.selection.comparison.select((controllers.title, controllers.current))

    def _prompt_open_comparison(self) -> None:
        dialogs = self.context.dialogs
        if path := dialogs.prompt_open_path("Compare with", CONTROLLER_OR_RUN_FILTER):
            with dialogs.report_errors():
                self.context.selection.comparison.select((path.stem, load_controller(path)))
