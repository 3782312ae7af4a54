"""Validation of units, genes, boards and readings passed with a controller."""

import pytest

import antlab
from tests.helpers import evolve_population, make_small_config


def test_arguments_incompatible_with_controller_raise_input_error(champion):
    motor = next(unit for unit in champion.units if unit.role == "motor")
    tiling_controller = antlab.load_controller("tiling-2x2")
    for action, message in (
        (lambda: champion.silence("motor 99,0,0"), "no living neuron"),
        (lambda: champion.edit(motor, weights=[1]), "weights must have 32 entries; got 1"),
        (lambda: champion.edit(motor, behaviour=12), "behaviour must be from 0 to 11; got 12"),
        (lambda: champion.edit(motor, at=[0, 0, 9]), "type and position cannot be edited"),
        (
            lambda: antlab.Replay(champion, tiling_controller.task.board(0)),
            "must be sign-following; got tiling",
        ),
        (lambda: antlab.compare(champion, tiling_controller), "same sensors"),
        (lambda: champion.compute_answers([3]), "only states that the sensors have.*; got 3"),
        (
            lambda: antlab.prune(evolve_population(make_small_config(controller="recurrent"))[0]),
            "its past",
        ),
    ):
        with pytest.raises(antlab.InputError, match=message):
            action()


def test_controller_edit_stores_valid_thresholds_in_motor_neuron_gene(champion):
    motor = next(unit for unit in champion.units if unit.role == "motor")
    assert champion.edit(motor, thresholds=[1, 2]).gene(motor)["thresholds"] == [1, 2]
