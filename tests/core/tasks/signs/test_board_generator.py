"""Tests of `antlab.core.tasks.signs.board_generator`."""

import tomllib

import numpy as np
import pytest

import antlab
from antlab.core.jit.random import Purpose
from antlab.core.storage.board_file import format_board
from tests.core.tasks.signs.helpers import TASK
from tests.reference.worlds import ReferenceSigns


def to_document(board):
    return tomllib.loads(format_board(board))


def test_generated_sign_following_boards_are_solvable_with_configured_contents():
    leg_counts = []
    for index in range(600):
        board = TASK.board(index)
        reference = ReferenceSigns(to_document(board))
        assert (len(reference.blocks), len(reference.mines)) == (80, 40)
        assert list(reference.signs.values()).count("goal") == 1
        assert reference.position != reference.goal
        leg_counts.append(len(reference.signs) - 1)
        assert reference.run_reference_solver(100) == 1
        assert TASK.script_solves(board)
    assert np.bincount(leg_counts)[1:] / 600 == pytest.approx([0.51, 0.30, 0.18], abs=0.05)


def test_training_validation_test_and_inspection_boards_are_disjoint():
    purposes = (Purpose.TRAINING, Purpose.VALIDATION, Purpose.TEST, Purpose.INSPECTION)
    assert (
        len(
            {
                grid.tobytes()
                for purpose in purposes
                for grid in TASK.make_boards(purpose, 500).grids
            }
        )
        == 2000
    )


def test_infeasible_sign_path_error_names_legs_and_leg_length_settings():
    with pytest.raises(antlab.InputError, match=r"task\.legs = \[20, 20\].*task\.leg_length"):
        antlab.evolve(
            "signs",
            settings={"task.legs": [20, 20], "task.leg_length": [17, 17], "task.steps": 1000},
        )
