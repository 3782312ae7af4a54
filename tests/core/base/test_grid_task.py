"""Tests of `antlab.core.base.grid_task`."""

from dataclasses import replace

import numpy as np
import pytest

import antlab


@pytest.fixture(scope="module")
def task():
    return antlab.load_experiment("santa-fe").task


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("grid", np.zeros((3, 4)), r"must be square.*got shape \(3, 4\)"),
        ("grid", np.full((32, 32), 7), r"only the codes \[0, 1\].*got 7"),
        ("robots", np.zeros((1, 3)), r"must have shape \(n, 6\).*got \(1, 3\)"),
        ("robots", [[32, 0, 0, 0, 0, 0]], r"from 0 to 31; got \[32, 0\]"),
        ("robots", [[0, 0, 4, 0, 0, 0]], r"heading 0 to 3.*got \[4, 0, 0, 0\]"),
    ],
)
def test_check_board_error_names_invalid_grid_or_robot_value(task, field, value, message):
    with pytest.raises(antlab.InputError, match=message):
        task.check_board(replace(task.board(), **{field: np.array(value)}))


def test_robot_displacement_across_edge_of_toroidal_grid_is_one_square(task):
    starts, ends = np.array([[31, 5]]), np.array([[0, 5]])
    assert task.compute_displacements(starts, ends, task.size).tolist() == [[1, 0]]
