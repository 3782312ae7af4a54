"""Tests of `antlab.core.controllers.tissue.breeding`."""

import numpy as np
import pytest

from tests.core.controllers.helpers import make_operators_and_parents
from tests.helpers import evolve_population, make_small_config


def decode_cells(controller, genome):
    """Return the cells of `genome` by lattice position, decoded by `controller`'s architecture."""
    return {tuple(cell["at"]): cell for cell in controller.architecture.to_json(genome)["cells"]}


def test_initial_tissue_fills_lattice_centre_with_configured_gene_distributions():
    all_cells = [
        cell
        for individual in evolve_population(make_small_config())
        for cell in decode_cells(individual, individual.genome).values()
    ]
    assert {tuple(cell["at"]) for cell in all_cells} == {
        (x, y, z) for x in range(1, 9) for y in range(1, 9) for z in range(3)
    }
    motor_cells, decision_cells = (
        [cell for cell in all_cells if cell["type"] == kind] for kind in ("motor", "decision")
    )
    assert len(decision_cells) / len(all_cells) == pytest.approx(0.1, abs=0.02)
    assert np.mean([cell["expressed"] for cell in all_cells]) == pytest.approx(0.9, abs=0.02)
    assert np.mean([cell["dead"] for cell in motor_cells]) == pytest.approx(0.1, abs=0.02)
    assert np.mean([np.equal(cell["weights"], 128) for cell in decision_cells]) == pytest.approx(
        0.8, abs=0.02
    )
    assert np.std([cell["thresholds"] for cell in decision_cells]) == pytest.approx(16, abs=1.5)
    assert np.std([cell["thresholds"] for cell in motor_cells if cell["at"][2]]) == pytest.approx(
        74, abs=3
    )
    assert set(np.ravel([cell["reach"] for cell in decision_cells])) == {1, 2, 3}
    assert {cell["concentration"] for cell in decision_cells} == set(range(1, 9))
    assert {cell["behaviour"] for cell in motor_cells} == set(range(12))


def test_tissue_cell_division_selects_highest_replication_cell_with_free_site():
    operators, (parent, *_) = make_operators_and_parents(make_small_config(evolution__mutation=0))
    data = parent.architecture.to_json(parent.genome) | {
        "division_chance": 0.1,
        "decision_ratio": 1,
        "motor_ratio": 3,
    }
    for cell in data["cells"]:
        cell["replication"] = {(4, 4, 1): 255, (1, 1, 1): 254}.get(tuple(cell["at"]), 7)
    genome, daughters = parent.architecture.from_json(data), []
    parent_cells = decode_cells(parent, genome)
    for key in range(2000):
        child = genome.copy()
        operators.mutate(child, key)
        if not np.array_equal(child, genome):
            child_cells = decode_cells(parent, child)
            daughters += [
                child_cells.pop(position) for position in set(child_cells) - set(parent_cells)
            ]
            assert child_cells == parent_cells
    assert len(daughters) == pytest.approx(200, abs=40)
    assert {tuple(cell["at"]) for cell in daughters} == {(0, 1, 1), (1, 0, 1)}
    assert np.mean([cell["type"] == "decision" for cell in daughters]) == pytest.approx(
        0.25, abs=0.1
    )
    assert 0.5 < np.mean([cell["replication"] == 254 for cell in daughters]) < 1


def test_tissue_crossover_copies_compatible_cells_beyond_random_plane():
    """A cell is compatible if both parents agree on whether it is expressed."""
    operators, (first, second, *_) = make_operators_and_parents(make_small_config())
    first_cells, second_cells, planes = (
        decode_cells(first, first.genome),
        decode_cells(first, second.genome),
        set(),
    )
    for key in range(120):
        child = first.genome.copy()
        operators.cross(child, second.genome, key)
        child_cells = decode_cells(first, child)
        (plane,) = [
            (axis, cut)
            for axis in (0, 1)
            for cut in range(10)
            if all(
                child_cells[position]
                == (
                    second_cells[position]
                    if position[axis] >= cut
                    and cell["expressed"] == second_cells[position]["expressed"]
                    else cell
                )
                for position, cell in first_cells.items()
            )
        ]
        planes.add(plane)
    assert planes == {(axis, cut) for axis in (0, 1) for cut in range(2, 9)}
