"""Tests of `antlab.core.analysis.modules`."""

import antlab


def test_find_modules_groups_neurons_by_activating_input_and_driven_behaviour(champion):
    def make_cell(kind, x, **gene):
        return {
            "type": kind,
            "at": [x, int(kind == "motor"), 0],
            "expressed": True,
            "replication": 0,
        } | gene

    cells = []
    for x, (input_index, behaviour) in enumerate([(20, 2), (21, 2), (22, 3)]):
        input_genes = {
            "shape": "up",
            "thresholds": [0, 0],
            "weights": [255 * (index == input_index) for index in range(32)],
        }
        cells += [
            make_cell("decision", 3 * x, reach=[0, 1, 0], concentration=1, **input_genes),
            make_cell("motor", 3 * x, behaviour=behaviour, **input_genes),
        ]
    genome = champion.architecture.from_json(
        {"division_chance": 0.01, "decision_ratio": 1, "motor_ratio": 1, "cells": cells}
    )
    modules = antlab.find_modules(antlab.Controller(champion.task, champion.architecture, genome))
    assert sorted((*module.woken_by, *module.drives, len(module.units)) for module in modules) == [
        ("Heading: east", "turn right", 2),
        ("Heading: north", "turn right", 2),
        ("Heading: south", "turn left", 2),
    ]
