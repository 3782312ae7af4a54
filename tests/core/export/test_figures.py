"""Exporting figures and animations."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest
from PIL import Image

import antlab
from tests.helpers import run_cli


@pytest.mark.parametrize("figure", ["curves", "raster", "network", "boards", "robustness"])
def test_svg_figure_contains_labels_as_text_elements(signs_run, figure):
    assert run_cli("export", signs_run.path, "--to", "figure.svg", "--figure", figure).status == 0
    expected_label = {"curves": "validation", "raster": "timestep", "network": "layer 1"}.get(
        figure, "generation"
    )
    assert expected_label in "".join(ET.parse("figure.svg").getroot().itertext())


def test_exported_world_image_changes_with_timestep_and_only_at_edited_square(champion):
    def render_pixels(board, step):
        path = antlab.export(
            champion, "world.png", figure="world", board=board, step=step, force=True
        )
        return np.array(Image.open(path).convert("RGB"))

    board = champion.task.board(0)
    y, x = np.argwhere(board.grid == 0)[-1]
    before = render_pixels(board, 0)
    assert (render_pixels(board, 0) == before).all()
    assert (render_pixels(board, 9) != before).any()
    board.grid[y, x] = 1
    changed = (
        np.argwhere((render_pixels(board, 0) != before).any(axis=2)) / before.shape[:2] * board.size
    )
    assert np.ptp(changed, axis=0).max() < 1.2
    assert changed.mean(axis=0) == pytest.approx([y + 0.5, x + 0.5], abs=0.7)


@pytest.mark.slow
def test_pdf_export_accepts_upper_case_suffix(signs_run):
    assert antlab.export(signs_run, "curves.PDF").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
def test_png_export_of_activity_raster_plot_is_wider_than_1000_pixels():
    assert Image.open(antlab.export("tiling-2x2", "raster.png", figure="raster")).width > 1000


@pytest.mark.slow
def test_episode_gif_frame_count_equals_replays_active_frame_count(champion):
    assert (
        Image.open(antlab.export(champion, "episode.gif", board=2)).n_frames
        == antlab.Replay(champion, 2).clip().active_frame_count
    )
