"""Sketches of networks and worlds."""

import numpy as np

import antlab
from antlab.core.drawing.sketch import Lines
from antlab.core.drawing.theme import LIGHT_THEME
from antlab.core.rendering.snapshots import build_network_sketch, build_world_snapshot
from antlab.core.rendering.world import build_world_sketch
from tests.core.controllers.helpers import list_texts, make_snapshots
from tests.helpers import (
    evolve_population,
    for_each_controller,
    make_small_config,
)


@for_each_controller
def test_network_sketch_labels_sensors_and_behaviours(controller):
    individual = evolve_population(make_small_config("tiling", controller))[0]
    text = " ".join(
        list_texts(
            build_network_sketch(individual, make_snapshots(individual, [0])[0], LIGHT_THEME)
        )
    )
    assert "Gripper" in text
    assert "manipulate" in text


def test_drawn_robot_trail_wraps_at_board_edge_without_line_across_board():
    champion = antlab.load_controller("santa-fe")
    board = champion.task.board()
    board.grid[:] = 0
    board.grid[0, [31, 0, 1]] = 1
    board.robots[0, 0] = 30
    clip = antlab.Replay(champion, board).clip(0, 30)
    frame = int((clip.robots[:, 0, 0] == 0).argmax())
    assert clip.robots[frame - 1, 0, 0] == 31
    assert build_world_snapshot(champion.task, board, clip, frame - 1, 0.5).offsets.tolist() == [
        [0.5, 0]
    ]
    sketch = build_world_sketch(
        champion.task, build_world_snapshot(champion.task, board, clip, frame), LIGHT_THEME
    )
    (trail,) = (shape for shape in sketch.shapes[sketch.backdrop :] if isinstance(shape, Lines))
    assert np.ptp(trail[0], axis=1).max() == 1
    assert (trail[0][..., 0].min(), trail[0][..., 0].max()) == (0, 32)
