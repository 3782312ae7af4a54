"""Exports a tissue as tables for a real robot. `robot.h.txt` documents their format."""

from pathlib import Path

import numpy as np

from antlab.core.base.architecture import RobotCode
from antlab.core.controllers.tissue import genes
from antlab.core.controllers.tissue.genes import MOTOR, TissueLayout
from antlab.core.controllers.tissue.phenotype import REGULATIONS
from antlab.core.controllers.tissue.settings import TissueSettings
from antlab.core.jit.arrays import Bytes

NO_VOTE = 255


def build_robot_code(layout: TissueLayout, settings: TissueSettings, genome: Bytes) -> RobotCode:
    """Return the template constants, and tables with one record per living neuron of `genome`."""
    cell_types = layout.get_living_types(genome)
    voted_behaviours = layout.get_voted_behaviours(genome)
    decider_records = list[bytes]()
    motor_records = list[bytes]()
    for site in np.flatnonzero(cell_types):
        gene = layout.get_genes(genome)[site].tolist()
        position = layout.positions[site].tolist()
        is_motor = cell_types[site] == MOTOR
        type_fields = (
            [voted_behaviours[site] % (NO_VOTE + 1)]
            if is_motor
            else gene[genes.REACH : genes.WEIGHTS]
        )
        weights = gene[genes.WEIGHTS :][: layout.count_weights(is_motor, position[2])]
        record = bytes([*position, *type_fields, *gene[genes.SHAPE : genes.REACH], *weights])
        (motor_records if is_motor else decider_records).append(record)
    return RobotCode(
        folder=Path(__file__).parent,
        constants={
            "DECIDERS": len(decider_records),
            "MOTORS": len(motor_records),
            "WINDOW": settings.window,
            "REGULATION": REGULATIONS.index(settings.regulation),
        },
        tables={"decider_genes": b"".join(decider_records), "motor_genes": b"".join(motor_records)},
        working_bytes=7 * len(motor_records) + 4 * layout.behaviour_count,
    )
