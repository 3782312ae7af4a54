"""Window actions that several presenter tests share."""

from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QWidget

from tests.app.driver import User


def open_run(user: User, run):
    """Open `run`, wait for its population rollout, and return its library entry."""
    user.window.file_commands.open_file(run.path)
    user.wait_until(lambda: user.context.playback.episode.population_rollout)
    return user.context.selection.run.entry


def open_details_tab[Tab: QWidget](user: User, tab: Tab) -> Tab:
    """Show `tab` in the Details dock, wait for the workers, and return `tab`."""
    user.window.details_presenter.tabs.setCurrentWidget(tab)
    user.wait_until_idle()
    return tab


def locate_generation(user: User, generation):
    """Return the score plot's viewport and the point in it where x is `generation`."""
    plot = user.window.curves_presenter.panel.score_plot
    return plot.viewport(), plot.plotItem.vb.mapViewToScene(QPointF(generation, 0.5))
