"""Exports the experts as tables for a real robot. `robot.h.txt` documents their format."""

from pathlib import Path

from antlab.core.base.architecture import RobotCode
from antlab.core.controllers import sigmoid
from antlab.core.controllers.experts.genes import ACTIVATIONS, ExpertsLayout
from antlab.core.jit.arrays import Bytes


def build_robot_code(layout: ExpertsLayout, activation: str, genome: Bytes) -> RobotCode:
    """Return the template constants and tables for `genome`.

    If `activation` is "sigmoid", they include the lower half of the sigmoid's table.
    """
    curve = sigmoid.SIGMOID_TABLE[sigmoid.MAX_NET_INPUT :: -1].astype(">u2").tobytes()
    return RobotCode(
        folder=Path(__file__).parent,
        constants={
            "DECIDERS": layout.decider_count,
            "TREE": layout.is_tree,
            "HIDDEN": layout.hidden_count,
            "NEURON": ACTIVATIONS.index(activation),
        },
        tables={"genes": genome.tobytes(), "curve": curve * (activation == "sigmoid")},
        working_bytes=4 * layout.hidden_count,
    )
