"""The File ▸ Export commands, which write figures, animations, controllers and histories."""

from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QInputDialog, QWidget

from antlab.app.jobs import analyses, exports
from antlab.app.presenters.context import AppContext
from antlab.app.presenters.curves import CurvesPresenter
from antlab.app.presenters.dialogs import CONTROLLER_EXPORT_FILTERS
from antlab.app.presenters.watch import WatchPresenter
from antlab.core.drawing.theme import LIGHT_THEME
from antlab.core.errors import InputError, SaveError
from antlab.core.export.dispatch import WIDTH_RANGE, export
from antlab.core.rendering.snapshots import build_captioned_network

FIGURE_FILE_FILTERS = "SVG (*.svg);;PDF (*.pdf);;PNG (*.png)"
EXPORT_KINDS = {
    "controller": ("Controller…", "controller.json", CONTROLLER_EXPORT_FILTERS),
    "history": ("History…", "history.csv", "CSV (*.csv)"),
    "curves": ("Curves, with overlays…", "curves.svg", FIGURE_FILE_FILTERS),
    "raster": ("Raster…", "raster.svg", FIGURE_FILE_FILTERS),
    "world": ("World…", "world.svg", FIGURE_FILE_FILTERS),
    "network": ("Controller picture…", "controller.svg", FIGURE_FILE_FILTERS),
    "boards": ("Map of boards…", "boards.svg", FIGURE_FILE_FILTERS),
    "robustness": ("Robustness…", "robustness.svg", FIGURE_FILE_FILTERS),
    "episode": ("Film of the episode…", "episode.gif", "GIF (*.gif)"),
}
"""The (menu title, default file name, name filters) of each kind of export."""
DEFAULT_PNG_WIDTH = 1920


class ExportCommands(QObject):
    """The export commands. Each captures its data first, as playback continues during dialogs."""

    saved = Signal(object)

    def __init__(
        self,
        context: AppContext,
        watch_presenter: WatchPresenter,
        curves_presenter: CurvesPresenter,
    ) -> None:
        super().__init__(context)
        self._context = context
        self._watch_presenter = watch_presenter
        self._curves_presenter = curves_presenter

    def save_screenshot(self, panel: QWidget, name: str) -> None:
        """Capture `panel`, prompt for a path (by default from `name`), and save it as PNG."""
        pixmap = panel.grab()
        dialogs = self._context.dialogs
        if path := dialogs.prompt_save_path("Save a picture", f"{name.lower()}.png", "PNG (*.png)"):
            with dialogs.report_errors():
                if not pixmap.save(str(path), "PNG"):
                    raise SaveError(f"{path} cannot be written as a PNG file.")
                self.saved.emit(path)

    def export_file(self, kind: str) -> None:
        """Prompt for a path, and write the export `kind`, a key of `EXPORT_KINDS`, in a worker."""
        context = self._context
        title, default_name, name_filters = EXPORT_KINDS[kind]
        controller = context.selection.controllers.exportable
        with context.dialogs.report_errors():
            write = self._create_writer(kind)
            if not (
                path := context.dialogs.prompt_save_path(
                    title.rstrip("…"), default_name, name_filters
                )
            ):
                return
            if path.suffix.lower() == ".png":
                if not (width := self.prompt_png_width()):
                    return
                write = partial(write, width=width)

            def on_written(_: object) -> None:
                if kind == "controller" and path.suffix.lower() == ".json":
                    context.selection.edit_store.mark_saved(controller)
                self.saved.emit(path)

            job = analyses.call_with_progress, write, path
            context.analysis_worker.submit_job(
                str(path), *job, on_result=on_written, progress_label=f"Writing {path.name}"
            )

    def prompt_png_width(self) -> int | None:
        """Prompt for an image width, and return it in pixels, or None if cancelled."""
        width, is_accepted = QInputDialog.getInt(
            self._context.dialogs.window,
            "Export",
            "Width, in pixels:",
            DEFAULT_PNG_WIDTH,
            *WIDTH_RANGE,
            100,
        )
        return width if is_accepted else None

    def _create_writer(self, kind: str) -> partial[Any]:
        """Return a picklable `write(path, progress=…)` for the current data of export `kind`."""
        selection, playback = self._context.selection, self._context.playback
        network_panel, controller = self._watch_presenter.network_panel, playback.request.controller
        viewpoint = network_panel.tissue_view.viewpoint
        if kind == "curves":
            if not (charts := self._curves_presenter.panel.make_charts(LIGHT_THEME))[0].items:
                raise InputError(
                    "There are no curves to export. Evolve a run, or choose one in the list."
                )
            return partial(exports.write_curves, charts)
        if kind == "world":
            return partial(
                exports.write_sketch,
                self._watch_presenter.world_panel.make_export_sketch(LIGHT_THEME),
            )
        if kind == "network":
            assert network_panel.snapshot
            return partial(
                exports.write_sketch,
                build_captioned_network(controller, network_panel.snapshot, LIGHT_THEME, viewpoint),
            )
        if kind == "episode":
            board, robot_index = playback.episode.board, playback.clip.watched
            silenced = [unit.number for unit in selection.controllers.silenced_units]
            return partial(
                exports.write_episode_gif, controller, board, robot_index, viewpoint, silenced
            )
        if kind == "controller":
            return partial(export, selection.controllers.exportable, force=True)
        if kind == "raster":
            return partial(
                export, controller, figure=kind, board=playback.episode.board, force=True
            )
        figure = None if kind == "history" else kind
        return partial(export, selection.run.require_entry().path, figure=figure, force=True)
