"""Tests of `antlab.core.controllers.tissue.rendering`."""

from dataclasses import replace

import numpy as np
import pytest

import antlab
from antlab.core.drawing.lattice.projection import Viewpoint
from antlab.core.drawing.lattice.snapshot import MOTOR_FIRING, MOTOR_IDLE, STAGES
from antlab.core.drawing.theme import LIGHT_THEME
from antlab.core.rendering.snapshots import build_network_sketch, build_network_snapshot
from tests.core.controllers.helpers import list_texts, make_snapshots
from tests.helpers import evolve_population, make_small_config


@pytest.mark.parametrize(("regulation", "has_field"), [("coarse", True), ("off", False)])
def test_sketch_shows_selected_decision_neuron_field_only_if_regulation_is_on(
    champion, regulation, has_field
):
    controller = champion.with_settings({"controller.regulation": regulation})
    unit = next(unit for unit in controller.units if unit.name.startswith("decision"))
    snapshot = build_network_snapshot(controller, antlab.Replay(controller).clip(), 0)
    plain_count = len(build_network_sketch(controller, snapshot, LIGHT_THEME).shapes)
    selected = replace(snapshot, selected=unit.number)
    assert (
        len(build_network_sketch(controller, selected, LIGHT_THEME).shapes) > plain_count
    ) == has_field
    assert (
        "Emits a field" in controller.architecture.build_card(snapshot, unit).purpose
    ) == has_field


@pytest.mark.parametrize("regulation", ["coarse", "binary", "no-overlap"])
def test_tissue_diagram_concentrations_and_wake_mask_match_kernel_activity(regulation):
    for controller in evolve_population(make_small_config(controller__regulation=regulation))[:6]:
        for snapshot in make_snapshots(controller):
            diagram = controller.architecture.build_lattice_diagram(snapshot)
            motors = diagram.states <= MOTOR_FIRING
            sites = diagram.sites[motors]
            assert np.array_equal(
                diagram.concentrations.ravel()[sites], snapshot.activity.reshape(2, -1)[1, sites]
            )
            assert np.array_equal(
                diagram.wake_mask.ravel()[sites], diagram.states[motors] != MOTOR_IDLE
            )


@pytest.mark.parametrize("flat", [False, True])
def test_each_tissue_computation_stage_has_distinct_sketch_and_caption(champion, flat):
    snapshot = build_network_snapshot(champion, antlab.Replay(champion, 1).clip(), 2)
    stage_snapshots = [replace(snapshot, stage=stage) for stage in range(len(STAGES))]
    sketches = [
        build_network_sketch(champion, stage_snapshot, LIGHT_THEME, Viewpoint(is_flat=flat))
        for stage_snapshot in stage_snapshots
    ]
    assert len(
        {
            champion.architecture.build_lattice_diagram(stage_snapshot).caption
            for stage_snapshot in stage_snapshots
        }
    ) == len(STAGES)
    assert len({repr(sketch.shapes) for sketch in sketches}) == len(STAGES)
    assert ["yes: 1 of 1 fired" in list_texts(sketch) for sketch in sketches] == [False] * 5 + [
        True
    ] * 2
    assert {"Heading: west", "turn left"} < set(list_texts(sketches[0]))
    assert set(sketches[0].spots) == {unit.number for unit in champion.units}
