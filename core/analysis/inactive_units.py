"""Finding units that cannot affect given readings, so that their lesions need no scoring."""

import numpy as np

from antlab.core.analysis.readings import list_scored_readings
from antlab.core.base.boards import Boards
from antlab.core.base.capabilities import HasRemovableUnits
from antlab.core.base.network import (
    BATCH_SIZE,
)
from antlab.core.base.units import IDLE, Unit
from antlab.core.evaluation.controller import Controller
from antlab.core.jit.arrays import Ints


def find_inactive_units(controller: Controller, readings: Ints) -> set[Unit]:
    """Return units that can all be silenced together without changing the answers to `readings`.

    The set is empty for an architecture that gives no such guarantee.
    """
    if not isinstance(controller.architecture, HasRemovableUnits):
        return set()
    peak_activity = np.full(controller.architecture.activity_size, IDLE)
    for start in range(0, len(readings), BATCH_SIZE):
        _, activity = controller.observe_readings(readings[start : start + BATCH_SIZE])
        peak_activity = np.maximum(peak_activity, activity.max(axis=0))
    return controller.architecture.find_inactive_units(controller.genome, peak_activity)


def find_inactive_units_on_boards(controller: Controller, boards: Boards) -> set[Unit]:
    """Return units that can all be silenced together without changing any episode on `boards`.

    The set is empty if `list_scored_readings` cannot list the readings.
    """
    if not isinstance(controller.architecture, HasRemovableUnits):
        return set()
    readings = list_scored_readings(controller, boards)
    return set() if readings is None else find_inactive_units(controller, readings)
