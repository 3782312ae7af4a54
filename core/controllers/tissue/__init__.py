"""The Artificial Neural Tissue: decision neurons emit fields that wake motor neurons.

From Thangavelautham and D'Eleuterio, "Tackling Learning Intractability Through Topological
Organization and Regulation of Cortical Networks". `genes` defines the genome's layout under the
`settings`, `breeding` creates and varies genomes, `phenotype` develops one, and `network` computes
answers. `explanation`, `rendering` and `card` present the resulting activity. `differences` lists
the changes between two genomes, and `robot_code` exports a genome for a real robot.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from antlab.core.base.architecture import Architecture, Kernels, RobotCode
from antlab.core.base.capabilities import HasLattice, HasRemovableUnits, HasVoters
from antlab.core.base.card import Card
from antlab.core.base.network import Buffers
from antlab.core.base.settings import EvolutionSettings
from antlab.core.base.units import IDLE, SILENT, Change, NetworkSnapshot, Unit
from antlab.core.controllers.tissue import (
    breeding,
    card,
    differences,
    explanation,
    genes,
    network,
    rendering,
    robot_code,
)
from antlab.core.controllers.tissue.genes import DECISION, EXPRESSED, MOTOR, Cell, TissueLayout
from antlab.core.controllers.tissue.settings import TissueSettings
from antlab.core.drawing.lattice.layers import build_lattice_legend, sketch_lattice
from antlab.core.drawing.lattice.snapshot import LatticeDiagram
from antlab.core.drawing.sketch import LegendEntry, Sketch
from antlab.core.drawing.theme import Theme
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Bytes, Ints
from antlab.core.jit.structs import Struct
from antlab.core.searches.genetic import GeneticAlgorithm
from antlab.core.searches.variation import Breedable, NudgeSettings, Operators


class NeuralTissue(Breedable[TissueSettings], HasVoters, HasLattice, HasRemovableUnits):
    """The `tissue` architecture, evolved by the genetic algorithm. A unit's index is its site."""

    kind = "tissue"
    title = "Tissue"
    about = (
        "Purple decision neurons read the sensors and emit fields, some stronger than others. "
        "These add up to a concentration, which colours the floor. Only the motor neurons on its "
        "peak wake, and they vote: amber for yes, blue for no. Broad fields thus pick out a few "
        "neurons, which is coarse coding."
    )
    Settings = TissueSettings
    search = GeneticAlgorithm
    kernels = Kernels(network.develop_genome, network.compute_answers, network.write_activity)
    census_names = ("motor_neurons", "decision_neurons")

    @cached_property
    def layout(self) -> TissueLayout:
        """The byte layout of this architecture's genomes."""
        return TissueLayout(self.settings, self.interface)

    @property
    def genome_size(self) -> int:
        """The bytes of a genome: one gene per site, occupied or not, then the tissue gene."""
        return self.layout.genome_size

    @property
    def activity_size(self) -> int:
        """The length of the activity: one level per site, then one concentration per site."""
        return 2 * self.layout.site_count

    def make_state(self, buffers: Buffers) -> Struct:
        """Return a new `TissueState` that uses `buffers`."""
        return network.make_state(self.settings, self.layout, self.interface, buffers)

    def operators(self, evolution: EvolutionSettings) -> Operators:
        """Return the paper's genetic operators, whose mutation includes cell division."""
        assert isinstance(evolution, NudgeSettings)
        return breeding.build_operators(self.settings, self.layout, evolution)

    def make_mutants(self, genome: Bytes, probability: float, count: int, key: int) -> Bytes:
        """Return mutated copies of `genome`, shape (count, genome_size), without new cells.

        Any cell that division added during the mutation is removed again.
        """
        copies = super().make_mutants(genome, probability, count, key)
        self.layout.get_genes(copies)[
            :, self.layout.get_genes(genome)[:, genes.TYPE] == genes.VACANT
        ] = 0
        return copies

    def changes(self, old: Bytes, new: Bytes) -> list[Change]:
        """Return a `Change` for each added or removed cell, and each changed parameter."""
        return differences.list_changes(self.layout, self.interface, old, new)

    def adopted(self, genome: Bytes, source: Architecture[Any]) -> Bytes:
        """Return `genome`, which belongs to `source`, converted to this architecture's lattice.

        This lattice may be larger. The cells are then centred in x and y, and keep their layers.

        Raises:
            InputError: This lattice is smaller, it adds layers while only the top layer votes, or
                another setting that affects answers differs.
        """
        assert isinstance(source, NeuralTissue)
        if min(np.subtract(self.settings.lattice, source.settings.lattice)) < 0:
            raise InputError(
                f"controller.lattice must be {list(source.settings.lattice)}, as in the starting "
                f"controller, or larger; got {list(self.settings.lattice)}.",
                ("controller.lattice",),
            )
        layer_count = source.settings.lattice[2]
        if source.settings.voters == "top" and self.settings.lattice[2] != layer_count:
            raise InputError(
                f"controller.lattice must keep its {layer_count} layers, since controller.voters "
                f'is "top"; got {self.settings.lattice[2]}.',
                ("controller.lattice",),
            )
        enlarged_settings = source.settings.model_copy(update={"lattice": self.settings.lattice})
        super().adopted(genome, NeuralTissue(enlarged_settings, self.interface))
        return self.layout.embed_genome(genome, source.layout)

    def to_json(self, genome: Bytes) -> dict[str, Any]:
        """Return `genome` in controller file form: the tissue gene and a list of the cells."""
        return self.layout.to_json(genome)

    def from_json(self, data: Any) -> Bytes:
        """Return the genome for `data`, rejecting cells that do not fit the lattice or task."""
        return self.layout.from_json(data)

    def check(self, genomes: Bytes) -> None:
        """Raise `InputError` if `genomes` have the wrong shape or a parameter out of range."""
        super().check(genomes)
        self.layout.validate_genomes(genomes)

    def census(self, genomes: Bytes) -> Array:
        """Return the counts of living motor and decision neurons, shape (genome_count, 2)."""
        cell_types = self.layout.get_living_types(genomes)
        return np.stack(
            [(cell_types == cell_type).sum(axis=1) for cell_type in (MOTOR, DECISION)], axis=1
        )

    def units(self, genome: Bytes) -> list[Unit]:
        """Return a `Unit` for each living neuron of `genome`, in site order."""
        cell_types = self.layout.get_living_types(genome)
        units = []
        for site in cell_types.nonzero()[0].tolist():
            is_motor = bool(cell_types[site] == MOTOR)
            units.append(
                Unit(
                    site,
                    self.layout.format_cell_name(site, cell_types[site]),
                    "motor" if is_motor else "decision",
                    gates=not is_motor,
                    counts_when_silent=is_motor,
                )
            )
        return units

    def gene(self, genome: Bytes, unit: Unit) -> dict[str, Any]:
        """Return the cell of `unit` in controller file form."""
        return self.layout.read_cell(genome, unit.number)

    def build_card(self, snapshot: NetworkSnapshot, unit: Unit) -> Card:
        """Return the card of `unit`: its weights, its thresholds, and its field or vote."""
        return card.build_card(self.layout, self.settings, self.interface, snapshot, unit.number)

    def edited(self, genome: Bytes, unit: Unit, changes: Mapping[str, Any]) -> Bytes:
        """Return a copy of `genome` with `changes` applied to the cell of `unit`.

        Raises:
            InputError: The changed cell is invalid, or has another type or position.
        """
        gene = self.gene(genome, unit)
        cell = Cell.parse(gene | dict(changes))
        if (cell.type, list(cell.at)) != (gene["type"], gene["at"]):
            raise InputError(
                f"A cell's type and position cannot be edited: expected {gene['type']} at "
                f"{gene['at']}; got {cell.type} at {list(cell.at)}."
            )
        genome = genome.copy()
        self.layout.get_genes(genome)[unit.number] = 0
        self.layout.write_cell(genome, cell)
        return genome

    def clamped(self, genome: Bytes, unit: Unit, firing: bool) -> Bytes:
        """Return a copy of `genome` in which `unit` fires at any level, or is not expressed."""
        if firing:
            return self.edited(genome, unit, {"shape": "ditch", "thresholds": [0, 0]})
        genome = genome.copy()
        self.layout.get_genes(genome)[unit.number, EXPRESSED] = 0
        return genome

    def find_inactive_units(self, genome: Bytes, peak_activity: Array) -> set[Unit]:
        """Return the motor neurons that never woke, and the decision neurons that never fired."""
        return {
            unit
            for unit in self.units(genome)
            if peak_activity[unit.number] <= (IDLE if unit.counts_when_silent else SILENT)
        }

    def count_votes(self, genome: Bytes, activity: Array) -> tuple[Ints, Ints]:
        """Return the counts of firing voters and of awake voters, each (..., behaviour_count)."""
        return explanation.count_votes(self.layout, genome, activity)

    def explain(self, genome: Bytes, activity: Array) -> list[tuple[str, list[int]]]:
        """Return (sentence, sites) pairs on the emitting, awake and firing neurons, and votes."""
        behaviour_names = self.interface.behaviours
        return explanation.explain_timestep(
            self.layout, self.settings.regulation, behaviour_names, genome, activity
        )

    def unit_state(self, genome: Bytes, unit: Unit, activity: Array) -> str:
        """Return a phrase for the state of `unit`, with the concentration for a motor neuron."""
        return explanation.describe_neuron_state(self.layout, genome, unit.number, activity)

    def sketch(self, snapshot: NetworkSnapshot, theme: Theme) -> Sketch:
        """Return a sketch of `snapshot` with the lattice's layers stacked vertically."""
        return sketch_lattice(self.build_lattice_diagram(snapshot), theme)

    def legend(self, theme: Theme) -> list[LegendEntry]:
        """Return legend entries for the neurons' states, a field and the peak concentration."""
        return build_lattice_legend(theme)

    def build_lattice_diagram(self, snapshot: NetworkSnapshot) -> LatticeDiagram:
        """Return the drawing data for `snapshot`: neurons, emitted fields, signals and votes."""
        return rendering.build_diagram(self.layout, self.settings, self.interface, snapshot)

    def robot_code(self, genome: Bytes) -> RobotCode:
        """Return the export data: a table of decision neurons and a table of motor neurons."""
        return robot_code.build_robot_code(self.layout, self.settings, genome)
