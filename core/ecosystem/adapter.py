"""The logic that the Gymnasium and PettingZoo environments share.

An observation is an array with each sensor's state. An action is an array with a 0 or a 1 for
each behaviour.
"""

from collections.abc import Mapping
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np

from antlab.core.analysis.episode import Episode
from antlab.core.base.boards import Board
from antlab.core.base.task import Task
from antlab.core.config.experiment import build_task
from antlab.core.config.merging import apply_overrides
from antlab.core.config.reading import read_layer
from antlab.core.drawing.theme import LIGHT_THEME
from antlab.core.errors import InputError, emit_warnings
from antlab.core.jit.arrays import Array, Bytes
from antlab.core.rendering.world import WorldSnapshot, build_world_sketch
from antlab.core.storage.board_file import format_board
from antlab.core.utils.formatting import format_brief, format_count

RENDER_MODES = ["rgb_array", "ansi"]


def _resolve_task(task: Task[Any] | str, settings: Mapping[str, Any]) -> Task[Any]:
    """Return a task built from `task`, a kind or an instance, with the overrides in `settings`.

    Warns about keys outside `[task]`, and raises `InputError` for a task that wraps an environment.
    """
    base_task = task if isinstance(task, Task) else None
    base_config = (
        {"task": {"kind": base_task.kind} | base_task.settings.to_dict()}
        if base_task
        else {"task.kind": task}
    )
    resolved_task = build_task(apply_overrides(base_config, settings), base_task)
    if resolved_task.is_python:
        raise InputError(
            f"task must not wrap a Gymnasium environment; got {resolved_task.kind}, which does. "
            "Use that environment directly."
        )
    for key in read_layer(settings).values:
        if not key.startswith("task.") and key != "preset":
            emit_warnings(f"{key} has no effect on an environment, which has only a task.")
    return resolved_task


class EpisodeAdapter:
    """An `Episode` of one task, with observations and actions in Gymnasium's spaces."""

    def __init__(
        self, task: Task[Any] | str, settings: Mapping[str, Any] | None, render_mode: str | None
    ) -> None:
        from gymnasium import spaces

        if render_mode not in (None, *RENDER_MODES):
            raise InputError(
                f"render_mode must be one of {', '.join(RENDER_MODES)}, not {render_mode}."
            )
        self.task = task = _resolve_task(task, settings or {})
        self.render_mode = render_mode
        interface = task.interface
        self.episode = Episode(task)
        self.observation_space = spaces.MultiDiscrete(interface.state_counts)
        self.action_space = spaces.MultiBinary(len(interface.behaviours))
        self._shifts = interface.shifts
        self._masks = (1 << interface.widths) - 1
        self._behaviour_masks = [1 << index for index in range(len(interface.behaviours))]

    def restart_episode(
        self, generator: np.random.Generator, options: Mapping[str, Any] | None
    ) -> None:
        """Start an episode on `options["board"]`: a `Board`, or an inspection board's index.

        Without that option, `generator` draws the index.
        """
        board: Board | int | None = (options or {}).get("board")
        if isinstance(board, Board) and len(board.robots) != self.task.robots:
            raise InputError(
                f'options["board"] must have {format_count(self.task.robots, "robot")}, like the '
                f"environment; got {len(board.robots)}."
            )
        self.episode.restart(int(generator.integers(1 << 31)) if board is None else board)

    def get_observation(self) -> Array:
        """Return the current robot's sensor states, shape (sensor_count,); zeros if it has none."""
        return (max(self.episode.reading, 0) >> self._shifts) & self._masks

    def encode_action(self, action: Any) -> int:
        """Return `action` as an answer. Raise `InputError` if it is outside the action space."""
        values = action.tolist() if isinstance(action, np.ndarray) else action
        with suppress(TypeError):
            if len(values) == len(self._behaviour_masks) and {0, 1}.issuperset(values):
                return sum(compress(self._behaviour_masks, values))
        raise InputError(
            f"action must be a list of length {len(self._behaviour_masks)}, with a 0 or a 1 for "
            f"each of the task's behaviours; got {format_brief(str(values))}."
        )

    def render_world(self) -> Bytes | str | None:
        """Return the world as pixels, as the text of a board file, or None, by `render_mode`.

        Pixels have shape (height, width, 3), uint8.
        """
        board = self.episode.current_board
        if self.render_mode != "rgb_array":
            return format_board(board) if self.render_mode else None
        from antlab.core.drawing.figure import create_sketch_figure, to_pixels

        sketch = build_world_sketch(
            self.task,
            WorldSnapshot(board.grid, board.robots, board.notes, self.episode.robot),
            LIGHT_THEME,
        )
        return to_pixels(create_sketch_figure(sketch))
