"""A unit's card agrees with the kernels and edits the right genes."""

from dataclasses import replace

import pytest

from antlab.core.analysis.silenced_units import find_silenced_units
from antlab.core.base.card import build_default_card, make_gene_change
from antlab.core.base.units import is_firing
from tests.core.controllers.helpers import make_snapshots
from tests.helpers import evolve_population, for_each_controller, make_small_config


@pytest.mark.parametrize(
    "settings",
    [
        make_small_config(controller__regulation="off"),
        make_small_config(
            controller__regulation="binary", controller__window=4, controller__voters="top"
        ),
        *(
            make_small_config(controller="experts", controller__neuron=neuron)
            for neuron in ("modular", "threshold", "sigmoid")
        ),
        make_small_config(controller="recurrent"),
        make_small_config(controller="neat", evolution__add_node=1),
    ],
)
def test_neuron_fires_exactly_within_firing_ranges_of_card(settings):
    """A card is the panel that describes one unit; its ranges must agree with kernel activity."""
    outcomes = set()
    for controller in evolve_population(settings, 4)[:3]:
        for snapshot in make_snapshots(controller):
            for unit in controller.units:
                card = controller.architecture.build_card(snapshot, unit)
                if card.level is None or any(
                    abs(card.level - bound) < 0.5
                    for bounds in card.firing_ranges
                    for bound in bounds
                    if bound not in (0, 255)
                ):
                    continue  # levels of sigmoid neurons are known only to a byte
                is_in_range = any(low <= card.level <= high for low, high in card.firing_ranges)
                if card.level not in (0, 255):
                    assert is_in_range == is_firing(snapshot.activity[unit.number]), unit
                    outcomes.add(is_in_range)
    assert outcomes == {True, False}


@for_each_controller
def test_each_numeric_field_of_unit_card_edits_its_own_gene_value(controller):
    individual = evolve_population(make_small_config("tiling", controller))[0]
    (snapshot,) = make_snapshots(individual, [0])
    for unit in individual.units[:: max(len(individual.units) // 4, 1)]:
        card = individual.architecture.build_card(snapshot, unit)
        for index, field in enumerate([*card.numeric_fields, *card.weights]):
            value = field.low if field.value != field.low else field.high
            edited = individual.edit(
                unit, **make_gene_change(individual.gene(unit), field.path, value)
            )
            edited_card = edited.architecture.build_card(
                replace(snapshot, genome=edited.genome), edited.get_unit(unit)
            )
            assert [*edited_card.numeric_fields, *edited_card.weights][index].value == value


@for_each_controller
def test_find_silenced_units_lists_silenced_but_not_forced_unit(controller):
    individual = evolve_population(make_small_config("tiling", controller))[0]
    for unit in individual.units[:: max(len(individual.units) // 4, 1)]:
        assert (
            find_silenced_units(individual, individual.force(unit)) == [] or unit.role == "expert"
        )
        assert unit.name in [
            silenced.name for silenced in find_silenced_units(individual, individual.silence(unit))
        ]


def test_default_unit_card_has_editable_field_for_each_gene_value():
    gene = {"weights": [3, 250], "gain": 0.5, "on": True}
    card = build_default_card(gene)
    assert [field.path for field in card.weights] == [("weights", 0), ("weights", 1)]
    assert [(menu.value, len(menu.options)) for menu in card.choice_fields] == [(0.5, 0), (True, 2)]


def test_make_gene_change_returns_changed_entry_without_mutating_gene():
    gene = {"weights": [3, 250], "gain": 0.5, "on": True}
    assert (make_gene_change(gene, ("weights", 1), 7), gene["weights"]) == (
        {"weights": [3, 7]},
        [3, 250],
    )
