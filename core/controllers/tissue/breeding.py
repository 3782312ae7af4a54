"""The tissue's genetic operators: creation, crossover, and mutation with cell division."""

import numpy as np

from antlab.core.controllers.tissue import genes as g
from antlab.core.controllers.tissue.genes import DECISION, MOTOR, TYPE, TissueLayout
from antlab.core.controllers.tissue.settings import TissueSettings
from antlab.core.jit.arrays import Array, Bytes, Ints, copy_array, fill_array, scratch
from antlab.core.jit.compile import inline, kernel, macro, to_int64
from antlab.core.jit.intrinsics import to_unsigned
from antlab.core.jit.random import (
    Stream,
    draw_bernoulli,
    draw_between,
    draw_geometric,
    draw_integer,
    encode_probability,
    open_stream,
)
from antlab.core.jit.structs import Struct
from antlab.core.searches.variation import (
    WEIGHT_PARAMETER,
    NudgeSettings,
    Operators,
    Parameter,
    Variation,
    draw_parameter,
    make_flag_parameter,
    make_variation,
    mutate_parameter,
    sensor_weight,
    threshold,
)

EXPRESSED_PROBABILITY = 0.9
DEAD_PROBABILITY = 0.1
# A cell's role determines its parameters. A motor neuron above layer 0 has this role, and any
# other cell's role is its type.
UPPER_MOTOR = 3


class TissueOperatorState(Struct):
    """One thread's tables and scratch memory for the tissue's genetic operators."""

    variation: Variation
    stride: int
    """The bytes of one site's gene."""
    positions: Ints
    """Shape (site_count, 3): each site's x, y and z."""
    lattice: Ints
    initial_sites: Ints
    """The sites that a first-generation genome fills: the centred block `settings.start`."""
    decision_probability: int
    """The probability that an initial cell is a decision neuron (`encode_probability`)."""
    parameter_counts: Ints
    """Shape (4,): the number of parameters of each role."""
    parameter_offsets: Array
    """Shape (4, stride): for each role, its parameters' offsets in the gene, ascending."""
    distributions: Array
    """Shape (4, stride): by role and offset, a distribution's index in `variation`, or −1 if the
    role has no such parameter.
    """
    neighbours: Ints
    """Shape (site_count, 6): the sites that share a face with each site, or −1 at an edge."""
    vacancies: Ints
    """Shape (6,): the output buffer of `find_vacant_neighbours`."""


@macro
def get_gene(state: TissueOperatorState, genome: Bytes, site: int) -> Bytes:
    """Return a view of the gene at `site` in `genome`, shape (stride,)."""
    start = to_unsigned(site * state.stride)
    return genome[start : start + to_unsigned(state.stride)]


@inline
def get_cell_type(state: TissueOperatorState, genome: Bytes, site: int) -> int:
    """Return `VACANT`, `MOTOR` or `DECISION` for `site` in `genome`."""
    return to_int64(genome[to_unsigned(site * state.stride)])


@inline
def get_cell_role(state: TissueOperatorState, genome: Bytes, site: int) -> int:
    """Return the type of the cell at `site`, or `UPPER_MOTOR` for a motor neuron above layer 0."""
    cell_type = get_cell_type(state, genome, site)
    return cell_type + (UPPER_MOTOR - MOTOR) * (
        (cell_type == MOTOR) & (state.positions[site, 2] > 0)
    )


@kernel
def draw_cell(
    state: TissueOperatorState, genome: Bytes, site: int, cell_type: int, stream: Stream
) -> None:
    """Write a cell of `cell_type` with random parameters into the vacant `site` of `genome`."""
    gene = get_gene(state, genome, site)
    gene[TYPE] = cell_type
    role = get_cell_role(state, genome, site)
    for offset in state.parameter_offsets[role, : state.parameter_counts[role]]:
        gene[offset] = draw_parameter(state.variation, state.distributions[role, offset], stream)


@inline
def draw_tissue_parameter(tissue_gene: Bytes, parameter: int, stream: Stream) -> None:
    """Write a random value for `parameter` into `tissue_gene`.

    `parameter` is `DECISION_RATIO` or `MOTOR_RATIO` (1 to 10), or `DIVISION` (0.001 to 0.1).
    """
    if parameter == g.DIVISION:
        millionths = draw_between(stream, g.MILLION // 1000, g.MILLION // 10)
        for byte in range(3):
            tissue_gene[g.DIVISION + byte] = millionths >> 8 * byte & 255
    else:
        tissue_gene[parameter] = draw_between(stream, 1, 10)


@kernel
def create_genome(state: TissueOperatorState, genome: Bytes, key: int) -> None:
    """Overwrite `genome` with a random tissue in `state.initial_sites`, seeded by `key`."""
    stream = open_stream(key)
    fill_array(genome, 0)
    for parameter in range(3):
        draw_tissue_parameter(genome[len(state.positions) * state.stride :], parameter, stream)
    for site in state.initial_sites:
        draw_cell(
            state, genome, site, MOTOR + draw_bernoulli(stream, state.decision_probability), stream
        )


@kernel
def cross_genomes(state: TissueOperatorState, child: Bytes, mate: Bytes, key: int) -> None:
    """Copy the cells of `mate` into `child` beyond a random plane along x or y, seeded by `key`.

    A site is copied only if both genomes have a cell there and both or neither are expressed.
    """
    stream = open_stream(key)
    positions = state.positions
    axis = draw_integer(stream, 2)
    min_coordinate, max_coordinate = state.lattice[axis], 0
    for site in range(len(positions)):
        is_occupied = get_cell_type(state, child, site) != g.VACANT
        min_coordinate = min(min_coordinate, positions[site, axis] + 99 * (not is_occupied))
        max_coordinate = max(max_coordinate, positions[site, axis] * is_occupied)
    cut = min_coordinate + 1 + draw_integer(stream, max(max_coordinate - min_coordinate, 0))
    for site in range(len(positions)):
        if positions[site, axis] >= cut:
            child_gene, mate_gene = get_gene(state, child, site), get_gene(state, mate, site)
            if (
                child_gene[TYPE]
                and mate_gene[TYPE]
                and child_gene[g.EXPRESSED] == mate_gene[g.EXPRESSED]
            ):
                copy_array(mate_gene, child_gene)


@inline
def find_vacant_neighbours(state: TissueOperatorState, genome: Bytes, site: int) -> int:
    """Write the vacant neighbours of `site` to `state.vacancies`, and return their count."""
    count = 0
    for neighbour in state.neighbours[site]:
        if neighbour >= 0 and get_cell_type(state, genome, neighbour) == g.VACANT:
            state.vacancies[count] = neighbour
            count += 1
    return count


@kernel
def divide_cell(
    state: TissueOperatorState, genome: Bytes, tissue_gene: Bytes, stream: Stream
) -> None:
    """Add a daughter beside the cell with the highest replication that has a vacant neighbour.

    The daughter's type is drawn by the two ratios in `tissue_gene`. It inherits a random-length
    prefix of the mother's parameters, as far as its role has them, and the rest are random. If no
    cell has a vacant neighbour, `genome` is unchanged.
    """
    mother_site = -1
    max_replication = -1
    for site in range(len(state.positions)):
        gene = get_gene(state, genome, site)
        if (
            gene[TYPE]
            and gene[g.REPLICATION] > max_replication
            and find_vacant_neighbours(state, genome, site)
        ):
            mother_site = site
            max_replication = gene[g.REPLICATION]
    if mother_site < 0:
        return
    site = state.vacancies[draw_integer(stream, find_vacant_neighbours(state, genome, mother_site))]
    decision_ratio = to_int64(tissue_gene[g.DECISION_RATIO])
    motor_ratio = to_int64(tissue_gene[g.MOTOR_RATIO])
    draw_cell(
        state,
        genome,
        site,
        MOTOR + (draw_integer(stream, decision_ratio + motor_ratio) < decision_ratio),
        stream,
    )
    mother, daughter = get_gene(state, genome, mother_site), get_gene(state, genome, site)
    mother_role = get_cell_role(state, genome, mother_site)
    daughter_role = get_cell_role(state, genome, site)
    for offset in state.parameter_offsets[
        mother_role, : draw_between(stream, 0, state.parameter_counts[mother_role])
    ]:
        if state.distributions[daughter_role, offset] >= 0:
            daughter[offset] = mother[offset]


@kernel
def mutate_genome(state: TissueOperatorState, genome: Bytes, key: int) -> None:
    """Mutate each parameter of `genome` in place at the mutation rate, seeded by `key`.

    Then divide one cell, with the probability that the genome's tissue gene holds.
    """
    stream = open_stream(key)
    variation = state.variation
    skip_count = draw_geometric(stream, variation.geometric_scale)
    for site in range(len(state.positions)):
        role = to_unsigned(get_cell_role(state, genome, site))
        while skip_count < state.parameter_counts[role]:
            gene = get_gene(state, genome, site)
            offset = state.parameter_offsets[role, skip_count]
            gene[offset] = mutate_parameter(
                variation, state.distributions[role, offset], gene[offset], stream
            )
            skip_count += 1 + draw_geometric(stream, variation.geometric_scale)
        skip_count -= state.parameter_counts[role]
    tissue_gene = genome[len(state.positions) * state.stride :]
    while skip_count < 3:
        draw_tissue_parameter(tissue_gene, skip_count, stream)
        skip_count += 1 + draw_geometric(stream, variation.geometric_scale)
    division_millionths = (
        tissue_gene[g.DIVISION]
        | tissue_gene[g.DIVISION + 1] << 8
        | tissue_gene[g.DIVISION + 2] << 16
    )
    if draw_integer(stream, g.MILLION) < division_millionths:
        divide_cell(state, genome, tissue_gene, stream)


def _build_role_parameters(
    settings: TissueSettings, layout: TissueLayout
) -> dict[int, dict[int, Parameter]]:
    """Return, for each role, the distribution of each of its parameters by gene offset."""
    common = {
        g.EXPRESSED: make_flag_parameter(EXPRESSED_PROBABILITY),
        g.REPLICATION: Parameter(),
        g.SHAPE: Parameter(0, 3),
    }
    motor = {
        g.DEAD: make_flag_parameter(DEAD_PROBABILITY),
        g.BEHAVIOUR: Parameter(0, layout.behaviour_count - 1),
    }
    field = dict.fromkeys(range(g.REACH, g.CONCENTRATION), Parameter(*settings.reach))
    field[g.CONCENTRATION] = Parameter(*settings.concentration)
    sensing = dict.fromkeys((g.THETA1, g.THETA2), threshold(settings))
    sensing |= dict.fromkeys(
        range(g.WEIGHTS, g.WEIGHTS + layout.input_count), sensor_weight(settings)
    )
    upper = (g.THETA1, g.THETA2, *range(g.WEIGHTS, g.WEIGHTS + layout.window_size))
    return {
        MOTOR: common | motor | sensing,
        DECISION: common | field | sensing,
        UPPER_MOTOR: common | motor | dict.fromkeys(upper, WEIGHT_PARAMETER),
    }


def build_operators(
    settings: TissueSettings, layout: TissueLayout, evolution: NudgeSettings
) -> Operators:
    """Return the creation, crossover and mutation kernels, bound to one thread's state."""
    roles = _build_role_parameters(settings, layout)
    distributions = list(
        dict.fromkeys(distribution for role in roles.values() for distribution in role.values())
    )
    counts = scratch(4)
    offsets = scratch((4, layout.stride), np.uint16)
    distribution_indices = np.full((4, layout.stride), -1, np.int8)
    for role, parameters in roles.items():
        counts[role] = len(parameters)
        offsets[role, : len(parameters)] = sorted(parameters)
        distribution_indices[role, list(parameters)] = [
            distributions.index(distribution) for distribution in parameters.values()
        ]
    lattice = np.array(settings.lattice)
    positions = layout.positions
    corner = (lattice - settings.start) // 2
    is_initial = ((positions >= corner) & (positions < corner + settings.start)).all(axis=1)
    neighbour_positions = positions[:, None] + np.vstack(
        [np.eye(3, dtype=int), -np.eye(3, dtype=int)]
    )
    is_inside = ((neighbour_positions >= 0) & (neighbour_positions < lattice)).all(axis=2)
    state = TissueOperatorState(
        variation=make_variation(distributions, settings, evolution),
        stride=layout.stride,
        positions=positions,
        lattice=lattice,
        initial_sites=np.flatnonzero(is_initial),
        decision_probability=encode_probability(settings.decision_share),
        parameter_counts=counts,
        parameter_offsets=offsets,
        distributions=distribution_indices,
        neighbours=np.where(is_inside, neighbour_positions @ np.cumprod([1, *lattice[:2]]), -1),
        vacancies=scratch(6),
    )
    return Operators.of(create_genome, cross_genomes, mutate_genome, state)
