"""Take the pictures of docs/tour.md and the README's film, on a virtual screen of 1366×768."""

import math
import os
import sys
import tempfile
from pathlib import Path

from PIL import Image
from pyvirtualdisplay import Display

from antlab.app.window.launch import open_window
from antlab.views.inspect.lesions import LesionsTab
from antlab.views.inspect.rules import RulesTab
from antlab.views.inspect.timeline import TimeTab

IMAGES = Path(__file__).parents[1] / "docs" / "images"
BOARD, STEP = 1, 5
FILM_BOARD = 70  # one with a long way to go
FILM_GENERATIONS = (1, 15, 40, 50, 56, 64, 75, 100)
FILM_FRAMES = 20  # of each generation
FRAME_MS, PAUSE_MS = 80, 500


class TourDriver:
    """Drives a main window and saves screenshots."""

    def __init__(self, output_directory: Path) -> None:
        self.output_directory = output_directory
        self.application, self.window = open_window([])
        self.context = self.window.context

    def wait_until_idle(self) -> None:
        """Process events until the workers are idle and the window is painted."""
        from PySide6.QtCore import QEventLoop, QTimer

        for _ in range(3):
            loop, waited = QEventLoop(), False
            while not (waited and self.context.is_idle):
                QTimer.singleShot(60, loop.quit)
                loop.exec()
                waited = True

    def show_timestep(self, board: int, step: int) -> None:
        """Select inspection board `board`, and pause after `step`."""
        self.wait_until_idle()
        self.context.selection.boards.select(board)
        self.wait_until_idle()
        self.context.commands.seek(step)
        self.wait_until_idle()

    def save_screenshot(self, name: str) -> None:
        """Save the whole window as `name`.png."""
        self.wait_until_idle()
        picture = Image.fromqpixmap(self.window.grab()).convert("RGB")
        picture.save(self.output_directory / f"{name}.png", optimize=True)


def record_population_gif(driver: TourDriver) -> None:
    """Save `FILM_GENERATIONS` of the selected run as a GIF of the population panels."""
    from PySide6.QtCore import Qt

    window, context = driver.window, driver.context
    size = window.size()
    world, curves, details = (
        window.dock_manager.docks[n] for n in ("World", "Evolution", "Details")
    )
    for dock in window.dock_manager.docks.values():
        dock.setVisible(dock in (world, curves, details))
    window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, world)
    window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, curves)
    window.splitDockWidget(curves, details, Qt.Orientation.Vertical)
    window.resize(1040, 600)
    driver.wait_until_idle()
    window.resizeDocks([world, curves], [560, 480], Qt.Orientation.Horizontal)
    window.resizeDocks([curves, details], [270, 250], Qt.Orientation.Vertical)
    frames = []
    for generation in FILM_GENERATIONS:
        context.generation_commands.play_generation(generation)
        driver.show_timestep(FILM_BOARD, 0)
        for frame in range(FILM_FRAMES):
            context.playback.seek(
                round(min(context.playback.episode.end_step, 34) * frame / (FILM_FRAMES - 1))
            )
            area = world.geometry().united(details.geometry())
            frames.append(Image.fromqpixmap(window.grab(area)).convert("RGB"))
    # One palette for all, so that what does not change is stored once.
    sample = Image.new("RGB", (frames[0].width, 2 * frames[0].height))
    for row, frame in enumerate((frames[len(frames) // 2 - 1], frames[-1])):
        sample.paste(frame, (0, row * frame.height))
    palette = sample.quantize(255, kmeans=3)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = ([FRAME_MS] * (FILM_FRAMES - 1) + [PAUSE_MS]) * len(FILM_GENERATIONS)
    path = driver.output_directory / "population.gif"
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)
    window.resize(size)
    driver.wait_until_idle()
    window.dock_manager.reset_layout()


def take_tour(driver: TourDriver) -> None:
    """Go through the tour, and save a screenshot at each stop."""
    window, context, tabs = driver.window, driver.context, driver.window.microscope_presenter
    wait_until_idle, show_timestep, save_screenshot = (
        driver.wait_until_idle,
        driver.show_timestep,
        driver.save_screenshot,
    )
    context.active_run.rate_limit = math.inf  # the screenshots do not depend on the rate limit

    show_timestep(BOARD, STEP)
    save_screenshot("first-launch")
    window.dock_manager.maximize_panel("Controller")
    show_timestep(BOARD, 2)
    save_screenshot("tissue")
    window.dock_manager.restore_panels()

    window.menus.run_actions["Evolve"].trigger()
    wait_until_idle()
    record_population_gif(driver)
    context.generation_commands.play_generation(75)
    show_timestep(FILM_BOARD, 10)
    save_screenshot("population")

    ancestry = window.details_presenter.ancestry_tab
    window.details_presenter.tabs.setCurrentWidget(ancestry)
    wait_until_idle()
    row = next(n for n, leap in enumerate(context.lineage.leaps) if len(leap.causes) == 1)
    ancestry.leap_table.setCurrentItem(ancestry.leap_table.topLevelItem(row))
    ancestry.leap_table.itemClicked.emit(ancestry.leap_table.topLevelItem(row), 0)
    wait_until_idle()
    context.commands.seek(context.playback.episode.end_step)
    save_screenshot("ancestry")

    first = context.selection.run.entry
    window.evolve_presenter.form.set_setting("controller.regulation", "off")
    window.menus.run_actions["Rerun"].trigger()
    show_timestep(BOARD, STEP)
    save_screenshot("evolve")

    window.run_list_presenter.panel.run_selected.emit(first.path)
    window.switch_workspace("Inspect")
    show_timestep(BOARD, STEP)
    why = window.watch_presenter.why_panel.explanation_list
    why.itemClicked.emit(why.item(3))
    save_screenshot("why")
    context.selection.units.mark([])
    tabs.tabs.setCurrentWidget(tabs.get_tab(RulesTab))
    save_screenshot("rules")

    lesions = tabs.get_tab(LesionsTab)
    tabs.tabs.setCurrentWidget(lesions)
    lesions.rank_button.click()
    wait_until_idle()
    lesions.unit_table.itemClicked.emit(lesions.unit_table.topLevelItem(0), 0)
    save_screenshot("ranking")
    lesions.card.silence_button.click()
    show_timestep(BOARD, 30)
    save_screenshot("lesion")
    lesions.card.undo_button.click()

    tabs.tabs.setCurrentWidget(tabs.get_tab(TimeTab))
    show_timestep(BOARD, STEP)
    save_screenshot("time")

    window.switch_workspace("Watch")
    window.details_presenter.show_why_tab()
    window.file_commands.load_preset("tiling-3x3")
    wait_until_idle()
    window.watch_presenter.world_panel.large_world_button.click()
    show_timestep(0, 60_000)
    save_screenshot("tiling")

    window.switch_workspace("Studies")
    window.study_presenter.builder.source_combo_box.set_value("etdn-table1")
    window.study_presenter.show_selected_study()
    save_screenshot("studies")
    window.close()
    driver.application.shutdown()


if __name__ == "__main__":
    images = Path(sys.argv[1]).resolve() if sys.argv[1:] else IMAGES
    images.mkdir(exist_ok=True)
    with Display(size=(1366, 768)), tempfile.TemporaryDirectory() as home:
        os.environ.update(ANTLAB_RUNS=f"{home}/antlab-runs", XDG_CONFIG_HOME=home)
        take_tour(TourDriver(images))
