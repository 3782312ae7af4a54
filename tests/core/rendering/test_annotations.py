"""Labels, captions, trails and robots do not hide the squares of a world."""

from dataclasses import replace

import numpy as np
import pytest

import antlab
from antlab.core.base.boards import RobotColumn
from antlab.core.drawing.figure import create_sketch_figure
from antlab.core.drawing.sketch import Polygons, Text, estimate_text_width
from antlab.core.drawing.theme import LIGHT_THEME, to_rgb
from antlab.core.rendering.annotations import (
    add_reason_caption,
    add_sensor_key,
    format_reason_caption,
)
from antlab.core.rendering.population_overlay import PopulationOverlay
from antlab.core.rendering.snapshots import build_world_snapshot
from antlab.core.rendering.world import WorldSnapshot, build_world_sketch


def make_snapshot(name, step):
    """Return a champion's task, its snapshot with all sensors highlighted, and its reading."""
    controller = antlab.load_controller(name)
    replay = antlab.Replay(controller, 0)
    clip = replay.clip(0, step)
    snapshot = build_world_snapshot(controller.task, replay.board, clip, step)
    highlighted_sensors = list(range(len(controller.interface.sensors)))
    return (
        controller.task,
        replace(snapshot, reason_sensors=highlighted_sensors),
        int(clip.readings[step, 0]),
    )


def sample_colour(sketch, x, y):
    figure = create_sketch_figure(sketch, 10)
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())
    column, row = figure.axes[0].transData.transform((x, y))
    return pixels[len(pixels) - round(row), round(column), :3].astype(int)


@pytest.mark.parametrize("name", ["signs", "tartarus", "santa-fe", "tiling-3x3"])
@pytest.mark.parametrize("step", [0, 5, 13])
def test_sensor_legend_and_caption_text_lie_outside_board_and_inside_sketch(name, step):
    task, snapshot, reading = make_snapshot(name, step)
    sketch = add_sensor_key(
        build_world_sketch(task, snapshot, LIGHT_THEME), task, snapshot, LIGHT_THEME
    )
    add_reason_caption(
        sketch, format_reason_caption(task, reading, snapshot.reason_sensors), LIGHT_THEME
    )
    texts = [shape for shape in sketch.shapes if isinstance(shape, Text)]
    assert texts
    for text in texts:
        half_size = np.array([estimate_text_width(text.text), 1]) * text.height / 2
        centre = np.array([text.x, text.y])
        low, high = centre - half_size, centre + half_size
        assert (low >= task.size).any()
        assert (low >= (sketch.left, sketch.top)).all()
        assert (high <= (sketch.left + sketch.width, sketch.top + sketch.height)).all()


@pytest.mark.parametrize("heading", range(4))
def test_sensor_legend_labels_are_arranged_like_sensed_squares_for_each_heading(champion, heading):
    task, board = champion.task, champion.task.board(0)
    board.robots[0, RobotColumn.HEADING] = heading
    snapshot = WorldSnapshot(board.grid, board.robots, board.notes)
    sketch = add_sensor_key(
        build_world_sketch(task, snapshot, LIGHT_THEME), task, snapshot, LIGHT_THEME
    )
    positions = {shape.text: shape[:2] for shape in sketch.shapes if isinstance(shape, Text)}
    offsets = np.diff([positions[f"V{number}"] for number in range(1, 5)], axis=0)
    assert np.array_equal(np.sign(offsets), np.diff(task.get_sensed_offsets(heading), axis=0))


def test_world_sketch_outlines_sensed_wall_at_board_edge():
    task, snapshot, reading = make_snapshot("tartarus", 13)
    assert task.interface.describe(reading)["Ahead"] == "wall"
    sketch = build_world_sketch(task, replace(snapshot, reason_sensors=[0]), LIGHT_THEME)
    polygons = [shape for shape in sketch.shapes if isinstance(shape, Polygons)]
    (outline,) = (shape.corners for shape in polygons if shape.stroke == LIGHT_THEME.ink)
    assert outline[..., 0].max() == 0
    assert min(shape.corners.min() for shape in polygons) >= sketch.left


@pytest.mark.parametrize("overlay", ["robot", "trail", "overlay"])
def test_drawn_pellet_stays_visible_under_robot_trail_or_population_overlay(overlay):
    task = antlab.load_controller("santa-fe").task
    board = task.board(0)
    pellet = next(square for square in task.palette if square.mark == "disc")
    board.grid[9, 9] = pellet.code
    snapshot = WorldSnapshot(board.grid, board.robots, board.notes)
    path = np.array([(8, 9), (9, 9), (10, 9)])
    if overlay == "robot":
        board.robots[0, : RobotColumn.HEADING] = 9, 9
    elif overlay == "trail":
        snapshot = replace(snapshot, trail=path)
    else:
        snapshot = replace(
            snapshot, overlay=PopulationOverlay(board.robots, np.zeros((1, 2)), path[:, None])
        )
    colour = sample_colour(build_world_sketch(task, snapshot, LIGHT_THEME), 9.5, 9.5)
    assert np.abs(colour - to_rgb(pellet.colour)).max() < 10


def test_reason_caption_is_empty_unless_reason_includes_non_square_sensor(champion):
    """With such a sensor, the caption lists it after "outlined squares"."""
    assert format_reason_caption(champion.task, 0, [1]) == ""
    caption = format_reason_caption(champion.task, 0, [1, 4])
    assert caption == "Reason: outlined squares, Gripper = empty"
