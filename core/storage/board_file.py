"""Board files: TOML with the task's name, the robots, and the grid as rows of characters."""

from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import tomlkit
from pydantic import Field

from antlab.core.base.boards import (
    HEADINGS,
    MAX_BOARD_SIZE,
    MAX_ROBOTS,
    NOTE_COUNT,
    Board,
    NoteIndex,
    RobotColumn,
    Square,
)
from antlab.core.base.grid_task import GridTask
from antlab.core.base.settings import ValidatedModel
from antlab.core.base.task import Task
from antlab.core.errors import InputError, prefix_errors
from antlab.core.tasks.registry import TASKS
from antlab.core.utils.files import PathArgument, read_toml

Int64 = Annotated[int, Field(ge=-(1 << 63), lt=1 << 63)]
GridPosition = tuple[
    Annotated[int, Field(ge=0, lt=MAX_BOARD_SIZE)], Annotated[int, Field(ge=0, lt=MAX_BOARD_SIZE)]
]
FIRST_USER_NOTE = len(NoteIndex)
"""The index of the first note that is not reserved for the seed or the goal."""


class RobotEntry(ValidatedModel):
    """The start state of a robot in a board file. `at` is its position, (x, y)."""

    at: GridPosition
    heading: Literal["north", "east", "south", "west"]
    holding: bool = False


class BoardDocument(ValidatedModel):
    """The schema of a board file."""

    task: str
    seed: Int64 = 0
    goal: GridPosition | None = None
    notes: list[Int64] = Field([], max_length=NOTE_COUNT - FIRST_USER_NOTE)
    robots: list[RobotEntry] = Field(min_length=1, max_length=MAX_ROBOTS)
    grid: str


def _get_palette(task: type[Task[Any]]) -> tuple[Square, ...]:
    """Return the square types in the files of `task`. Without a grid, all squares are blank."""
    return task.palette if issubclass(task, GridTask) else (Square(0, ".", "nothing"),)


def _has_goal(task: type[Task[Any]]) -> bool:
    """Return whether the board files of `task` have the key `goal`."""
    return issubclass(task, GridTask) and task.has_goal


def parse_grid(text: str, task: type[Task[Any]]) -> Any:
    """Return the palette codes of the characters in `text`, shape (size, size), uint8.

    `text` must be in lower case, as `BoardDocument.parse` leaves it. Whitespace is ignored. Raise
    `InputError` unless the rows form a square of characters in the palette of `task`.
    """
    codes = {square.character.lower(): square.code for square in _get_palette(task)}
    rows = [row for line in text.splitlines() if (row := "".join(line.split()))]
    if not 2 <= len(rows) <= MAX_BOARD_SIZE:
        raise InputError(f"grid must have from 2 to {MAX_BOARD_SIZE:,} rows; got {len(rows):,}.")
    lengths = [len(row) for row in rows]
    width = max(set(lengths), key=lengths.count)
    for row_number, row in enumerate(rows, 1):
        if len(row) != width:
            raise InputError(
                f"grid is ragged: row {row_number} has {len(row)} squares, not {width}."
            )
        if unknown := set(row) - set(codes):
            allowed = " ".join(square.character for square in _get_palette(task))
            raise InputError(
                f"grid row {row_number} has {min(unknown)!r}, which is not one of {allowed}"
            )
    if width != len(rows):
        raise InputError(f"grid must be square, but has {len(rows)} rows of {width} squares.")
    return np.array([[codes[character] for character in row] for row in rows], np.uint8)


def parse_board(data: Any) -> Board:
    """Return the board in `data`, the decoded TOML of a board file.

    This does not check the board against a task's settings; `Task.check_board` does.
    """
    document = BoardDocument.parse(data)
    task = TASKS[document.task]
    if _has_goal(task) != (document.goal is not None):
        raise InputError(
            f"goal is missing: {task.kind} needs its position, [x, y]."
            if _has_goal(task)
            else f"goal must be left out: {task.kind} has no goal."
        )
    robots = np.zeros((len(document.robots), len(RobotColumn)), np.int64)
    notes = np.zeros(NOTE_COUNT, np.int64)
    robots[:, : RobotColumn.MEMORY] = [
        (*robot.at, HEADINGS.index(robot.heading), robot.holding) for robot in document.robots
    ]
    note_values = (document.seed, *(document.goal or (0, 0)), *document.notes)
    notes[: len(note_values)] = note_values
    return Board(task.kind, parse_grid(document.grid, task), robots, notes)


def read_board(path: PathArgument, task: Task[Any] | None = None) -> Board:
    """Return the board in the file `path`. If `task` is given, validate the board for it."""
    with prefix_errors(path):
        board = parse_board(read_toml(Path(path)))
        if task:
            task.check_board(board)
        return board


def format_board(board: Board) -> str:
    """Return the TOML text of the board file for `board`."""
    task = TASKS[board.task]
    notes = board.notes.tolist()
    document: dict[str, Any] = {"task": board.task, "seed": notes[NoteIndex.SEED]}
    if _has_goal(task):
        document["goal"] = notes[NoteIndex.GOAL_X : FIRST_USER_NOTE]
    if any(notes[FIRST_USER_NOTE:]):
        document["notes"] = notes[FIRST_USER_NOTE:]
    document["robots"] = tomlkit.array().multiline(True)
    for x, y, heading, holding, *_ in board.robots.tolist():
        robot = tomlkit.inline_table()
        robot.update({"at": [x, y], "heading": HEADINGS[heading]})
        robot.update({"holding": True} if holding else {})
        document["robots"].append(robot)
    characters = {square.code: square.character for square in _get_palette(task)}
    rows = ("".join(characters[code] for code in row) for row in board.grid.tolist())
    quoted = tomlkit.string("\n".join([*rows, ""]), multiline=True).as_string()
    # tomlkit would put the first row beside the quotes, out of line with the others.
    document["grid"] = tomlkit.value(quoted.replace('"""', '"""\n', 1))
    return tomlkit.dumps(document)
