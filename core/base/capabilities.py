"""Base classes for the features that only some architectures have.

An architecture inherits from those that apply to it. Callers test for one with `isinstance`, and so
need not import any kind of controller.
"""

from abc import ABC, abstractmethod

from antlab.core.base.units import NetworkSnapshot, Unit
from antlab.core.drawing.lattice.snapshot import LatticeDiagram
from antlab.core.jit.arrays import Array, Bytes, Ints


class HasVoters(ABC):
    """An architecture that decides each behaviour by a vote among its awake units."""

    @abstractmethod
    def count_votes(self, genome: Bytes, activity: Array) -> tuple[Ints, Ints]:
        """Return the number of awake voters that fired, and the number of awake voters.

        `activity` has shape (..., activity_size), and both results (..., behaviour_count).
        """


class HasExperts(ABC):
    """An architecture in which a gate selects one expert to answer each reading."""

    @abstractmethod
    def list_expert_units(self, genome: Bytes) -> list[Unit]:
        """Return the units of `genome` among which the gate selects."""


class HasLattice(ABC):
    """An architecture whose neurons lie on a 3-D lattice, which the window can rotate."""

    @abstractmethod
    def build_lattice_diagram(self, snapshot: NetworkSnapshot) -> LatticeDiagram:
        """Return the data for a 3-D view of `snapshot`."""


class HasRemovableUnits(ABC):
    """An architecture in which silencing a unit removes it from the network.

    Its `robot_code` omits silenced units, so export prunes the controller first.
    """

    @abstractmethod
    def find_inactive_units(self, genome: Bytes, peak_activity: Array) -> set[Unit]:
        """Return units that can all be silenced without changing the answers to some readings.

        `peak_activity` is the maximum activity over those readings, shape (activity_size,).
        Lesion analyses run no episodes for the returned units.
        """
