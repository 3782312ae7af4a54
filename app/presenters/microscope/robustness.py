"""The Robustness tab, which mutates each generation's best controller."""

from antlab.app.presenters.context import AppContext
from antlab.app.presenters.microscope.presenter import RunTabPresenter
from antlab.core.analysis.robustness import robustness_over
from antlab.views.inspect.robustness import RobustnessTab
from antlab.views.inspect.timeline import NO_RUN_TEXT


class RobustnessPresenter(RunTabPresenter[RobustnessTab]):
    """The presenter of the Robustness tab: the score lost to mutation, by generation."""

    title = "Robustness"

    def __init__(self, context: AppContext) -> None:
        super().__init__(context, RobustnessTab())
        self.view.generation_selected.connect(context.commands.select_generation)

    def update_view(self) -> None:
        """Compute the robustness curves in a worker."""
        view = self.view
        has_run = self.context.selection.run.generation is not None
        view.summary_label.setText(
            "Mutating the best of each generation…" if has_run else NO_RUN_TEXT
        )
        self.submit_run_analysis(
            "Measuring robustness", robustness_over, view.show_curve, view.summary_label
        )
