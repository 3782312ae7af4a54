"""The byte layout of a tissue's genome, and its conversion to and from JSON.

A genome is one gene of `stride` bytes per lattice site, then the tissue gene. Sites are numbered
with x varying fastest, then y, then z. A parameter that a cell does not have is zero.

    A cell's gene:
    byte  0      1           2      3             4           5       6    7
          type | expressed | dead | replication | behaviour | shape | θ1 | θ2 |
    byte  8 to 10         11              12 to stride − 1
          reach x, y, z | concentration | weights

    The tissue gene:
    byte  0                1             2 to 4                 5 to 63
          decision ratio | motor ratio | division probability | padding
"""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from antlab.core.base.architecture import Byte
from antlab.core.base.interface import Interface
from antlab.core.base.settings import ValidatedModel
from antlab.core.controllers.tissue.settings import (
    MAX_CONCENTRATION,
    MAX_REACH,
    MAX_SITES,
    TissueSettings,
)
from antlab.core.errors import InputError, prefix_errors
from antlab.core.jit.arrays import Bytes, Ints
from antlab.core.jit.simd import LANE_COUNT

# Offsets in a cell's gene. A daughter cell inherits a prefix of the parameters in this order.
TYPE, EXPRESSED, DEAD, REPLICATION, BEHAVIOUR, SHAPE, THETA1, THETA2, REACH = range(9)
CONCENTRATION = 11
WEIGHTS = 12
VACANT, MOTOR, DECISION = range(3)
DOWN, UP, DITCH, MOUND = range(4)
SHAPES = ("down", "up", "ditch", "mound")

# Offsets in the tissue gene. The division probability is in millionths, in 3 little-endian bytes.
DECISION_RATIO, MOTOR_RATIO, DIVISION = range(3)
MILLION = 1_000_000


class Cell(ValidatedModel):
    """The schema of a cell in a controller file. `at` is its position (x, y, z)."""

    type: Literal["motor", "decision"]
    at: tuple[int, int, int]
    expressed: bool
    replication: Byte
    dead: bool = False
    behaviour: Byte | None = None
    reach: tuple[Annotated[int, Field(ge=0, le=MAX_REACH)], ...] | None = Field(
        None, min_length=3, max_length=3
    )
    concentration: Byte | None = None
    shape: Literal["down", "up", "ditch", "mound"]
    thresholds: tuple[Byte, Byte]
    weights: list[Byte]


class TissueGenome(ValidatedModel):
    """The schema of a tissue's `genome` in a controller file."""

    division_chance: float = Field(ge=0.001, le=0.1)
    decision_ratio: int = Field(ge=1, le=10)
    motor_ratio: int = Field(ge=1, le=10)
    cells: list[Cell] = Field(max_length=MAX_SITES, fail_fast=True)


class TissueLayout:
    """The sizes and offsets of the genomes for one lattice and task interface."""

    def __init__(self, settings: TissueSettings, interface: Interface) -> None:
        self.lattice = settings.lattice
        self.first_voting_layer = 0 if settings.voters == "all" else self.lattice[2] - 1
        self.input_count = interface.inputs
        self.behaviour_count = len(interface.behaviours)
        self.window_size = settings.window**2
        self.stride = WEIGHTS + max(self.input_count, self.window_size)
        self.positions: Ints = np.ascontiguousarray(
            np.argwhere(np.ones(self.lattice[::-1]))[:, ::-1]
        )
        """Shape (site_count, 3): each site's x, y and z."""
        self.site_count = len(self.positions)
        self.tissue_gene_offset = self.site_count * self.stride
        # The padding keeps a full vector load from the last cell's weights within bounds.
        self.genome_size = self.tissue_gene_offset + LANE_COUNT

    def get_genes(self, genomes: Bytes) -> Bytes:
        """Return a view of the cells' genes in `genomes`, shape (..., site_count, stride)."""
        shape = (*genomes.shape[:-1], self.site_count, self.stride)
        return genomes[..., : self.tissue_gene_offset].reshape(shape)

    def get_living_types(self, genomes: Bytes) -> Bytes:
        """Return each site's cell type if living, else `VACANT`; shape (..., site_count).

        A cell is living if it is expressed, is not dead and, as a decision neuron, has a
        concentration above 0.
        """
        genes = self.get_genes(genomes)
        has_no_field = (genes[..., TYPE] == DECISION) & (genes[..., CONCENTRATION] == 0)
        return genes[..., TYPE] * ((genes[..., EXPRESSED] > genes[..., DEAD]) & ~has_no_field)

    def get_voted_behaviours(self, genome: Bytes) -> Ints:
        """Return the behaviour that each site's neuron votes on, or −1; shape (site_count,)."""
        is_voter = (self.get_living_types(genome) == MOTOR) & (
            self.positions[:, 2] >= self.first_voting_layer
        )
        return np.where(is_voter, self.get_genes(genome)[:, BEHAVIOUR].astype(np.int64), -1)

    def format_cell_name(self, site: int, cell_type: int) -> str:
        """Return the display name of a cell of `cell_type` at `site`, such as "motor 4,5,0"."""
        x, y, z = self.positions[site]
        return f"{'motor' if cell_type == MOTOR else 'decision'} {x},{y},{z}"

    def embed_genome(self, genome: Bytes, source_layout: TissueLayout) -> Bytes:
        """Return `genome`, of the smaller `source_layout`, centred in x and y on this lattice.

        Its cells keep their z.
        """
        corner = (np.array(self.lattice) - source_layout.lattice) // 2 * (1, 1, 0)
        sites = (source_layout.positions + corner) @ np.cumprod([1, *self.lattice[:2]])
        embedded = np.zeros(self.genome_size, np.uint8)
        self.get_genes(embedded)[sites] = source_layout.get_genes(genome)
        embedded[self.tissue_gene_offset :] = genome[source_layout.tissue_gene_offset :]
        return embedded

    def count_weights(self, is_motor: bool, z: int) -> int:
        """Return the weight count of a cell in layer `z`.

        It is `window_size` for a motor neuron above layer 0, and otherwise `input_count`.
        """
        return self.window_size if is_motor and z else self.input_count

    def read_cell(self, genome: Bytes, site: int) -> dict[str, Any]:
        """Return the cell at `site` of `genome` in controller file form."""
        gene = self.get_genes(genome)[site].tolist()
        position = self.positions[site].tolist()
        is_motor = gene[TYPE] == MOTOR
        type_fields = (
            {"dead": bool(gene[DEAD]), "behaviour": gene[BEHAVIOUR]}
            if is_motor
            else {"reach": gene[REACH:CONCENTRATION], "concentration": gene[CONCENTRATION]}
        )
        return {
            "type": "motor" if is_motor else "decision",
            "at": position,
            "expressed": bool(gene[EXPRESSED]),
            "replication": gene[REPLICATION],
            **type_fields,
            "shape": SHAPES[gene[SHAPE]],
            "thresholds": gene[THETA1:REACH],
            "weights": gene[WEIGHTS : WEIGHTS + self.count_weights(is_motor, position[2])],
        }

    def write_cell(self, genome: Bytes, cell: Cell) -> None:
        """Write the gene of `cell` into `genome`, at the site `cell.at`.

        Raises:
            InputError: The site is occupied or outside the lattice, or the cell's fields do not
                match its type or the task.
        """
        if not all(
            0 <= coordinate < side for coordinate, side in zip(cell.at, self.lattice, strict=True)
        ):
            raise InputError(f"at = {list(cell.at)} is outside the lattice {list(self.lattice)}.")
        gene = self.get_genes(genome)[np.ravel_multi_index(cell.at[::-1], self.lattice[::-1])]
        if gene[TYPE]:
            raise InputError(f"another cell is already at {list(cell.at)}.")
        is_motor = cell.type == "motor"
        type_keys = {"dead", "behaviour"} if is_motor else {"reach", "concentration"}
        for key in ("behaviour", "reach", "concentration", "dead"):
            if key in type_keys and getattr(cell, key) is None:
                raise InputError(f"the key {key} is required for a {cell.type} neuron.")
            if key not in type_keys and key in cell.model_fields_set:
                raise InputError(f"the key {key} is not allowed for a {cell.type} neuron.")
        if (cell.behaviour or 0) >= self.behaviour_count:
            raise InputError(
                f"behaviour must be from 0 to {self.behaviour_count - 1}; got {cell.behaviour}."
            )
        weight_count = self.count_weights(is_motor, cell.at[2])
        if len(cell.weights) != weight_count:
            raise InputError(f"weights must have {weight_count} entries; got {len(cell.weights)}.")
        gene[: WEIGHTS + weight_count] = (
            MOTOR if is_motor else DECISION,
            cell.expressed,
            cell.dead,
            cell.replication,
            cell.behaviour or 0,
            SHAPES.index(cell.shape),
            *cell.thresholds,
            *(cell.reach or (0, 0, 0)),
            cell.concentration or 0,
            *cell.weights,
        )

    def to_json(self, genome: Bytes) -> dict[str, Any]:
        """Return `genome` in controller file form."""
        tissue_gene = genome[self.tissue_gene_offset :]
        return {
            "division_chance": int.from_bytes(tissue_gene[DIVISION : DIVISION + 3], "little")
            / MILLION,
            "decision_ratio": int(tissue_gene[DECISION_RATIO]),
            "motor_ratio": int(tissue_gene[MOTOR_RATIO]),
            "cells": [
                self.read_cell(genome, site)
                for site in self.get_genes(genome)[:, TYPE].nonzero()[0].tolist()
            ],
        }

    def from_json(self, data: Any) -> Bytes:
        """Validate `data`, a controller file's `genome`, and return it as bytes."""
        parsed = TissueGenome.parse(data, "genome")
        genome = np.zeros(self.genome_size, np.uint8)
        division = round(parsed.division_chance * MILLION).to_bytes(3, "little")
        genome[self.tissue_gene_offset :][:5] = parsed.decision_ratio, parsed.motor_ratio, *division
        for index, cell in enumerate(parsed.cells):
            with prefix_errors(f"genome.cells[{index}]"):
                self.write_cell(genome, cell)
        self.validate_genomes(genome[None])
        return genome

    def validate_genomes(self, genomes: Bytes) -> None:
        """Raise `InputError` if `genomes` have a parameter outside the kernels' range.

        `genomes` has shape (genome_count, genome_size).
        """
        genes = self.get_genes(genomes)
        for name, offset, limit in (
            ("type", TYPE, DECISION),
            ("expressed", EXPRESSED, 1),
            ("dead", DEAD, 1),
            ("shape", SHAPE, MOUND),
            ("behaviour", BEHAVIOUR, self.behaviour_count - 1),
        ):
            if (value := genes[..., offset].max()) > limit:
                raise InputError(f"genome.cells: {name} must be from 0 to {limit}; got {value}.")
        if (total := genes[..., CONCENTRATION].sum(axis=-1).max()) > MAX_CONCENTRATION:
            raise InputError(
                "genome.cells: the sum of the concentrations must be at most "
                f"{MAX_CONCENTRATION:,}; got {total:,}."
            )
