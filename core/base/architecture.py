"""The `Architecture` base class, which every kind of controller implements.

This module has what a run needs: the genome, its file format, and the kernels. The optional
methods are inherited from `inspectable` and `renderable`. `capabilities` has the features that only
some kinds have.
"""

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from antlab.core.base.inspectable import Inspectable
from antlab.core.base.interface import Interface
from antlab.core.base.network import (
    ANSWER_SIGNATURE,
    DEVELOP_SIGNATURE,
    OBSERVE_SIGNATURE,
    Buffers,
    Network,
    allocate_buffers,
)
from antlab.core.base.renderable import Renderable
from antlab.core.base.settings import ControllerSettings
from antlab.core.errors import InputError
from antlab.core.jit.arrays import Array, Bytes
from antlab.core.jit.structs import BoundKernel, Struct
from antlab.core.utils.formatting import format_value

Byte = Annotated[int, Field(ge=0, le=255)]


class Kernels(NamedTuple):
    """A controller's kernels. Each takes the struct from `Architecture.make_state` first.

    Attributes:
        develop: `develop(state, genome, shortcuts)` builds the network from a genome.
        answer: `answer(state, count)` answers the first `count` readings in the buffers.
        observe: `observe(state, activity)` writes the activity left by the last single answer.
    """

    develop: Any
    answer: Any
    observe: Any


class RobotCode(NamedTuple):
    """A controller's part of the C header or the MicroPython module for a physical robot."""

    folder: Path
    """The directory with `robot.h.txt` and `robot.py.txt`, which each define `think`."""
    constants: dict[str, int]
    """The integers that the templates refer to, by name."""
    tables: dict[str, bytes]
    """The byte tables that the templates refer to, by name."""
    working_bytes: int
    """The RAM that `think` needs, in bytes."""


class Architecture[Section: ControllerSettings](Renderable, Inspectable):
    """A kind of controller under one choice of its settings, for one task interface.

    A genome is a uint8 array of `genome_size` bytes; a variable-length one is padded with zeros.
    The abstract methods suffice for evolution. Each other method enables an optional feature,
    including those inherited from `Inspectable` (analyses) and `Renderable` (the picture).
    """

    kind: ClassVar[str]
    """The name that selects this class in `controller.kind`."""
    title: ClassVar[str]
    """The name that the window shows."""
    Settings: ClassVar[type[ControllerSettings]]
    """The model of its `[controller]` section."""
    search: ClassVar[Any]
    """The subclass of `Search` that evolves it."""
    kernels: ClassVar[Kernels]
    revision: ClassVar[int] = 1
    """Increment it when the same genome would give other answers or other offspring."""
    evolution_defaults: Mapping[str, Any] = {}
    """Defaults for the `[evolution]` section. They replace those tuned for another kind."""
    census_names: ClassVar[tuple[str, ...]] = ()
    """The names of the columns that `census` adds to a run's history."""

    def __init__(self, settings: Section, interface: Interface) -> None:
        self.settings = settings
        self.interface = interface

    @classmethod
    def from_settings(cls, settings: Any, interface: Interface) -> Architecture[Any]:
        """Return an instance for `settings`. An override may pick a subclass by the settings."""
        return cls(settings, interface)

    @property
    @abstractmethod
    def genome_size(self) -> int:
        """The length of a genome, in bytes."""

    @property
    @abstractmethod
    def activity_size(self) -> int:
        """The number of values that `observe` writes: a level for each unit, then any others."""

    @property
    def memory_size(self) -> int:
        """The number of values that a network keeps for each robot between timesteps."""
        return 0

    @abstractmethod
    def make_state(self, buffers: Buffers) -> Struct:
        """Return a new struct with `buffers` and all the working memory that `kernels` need."""

    @abstractmethod
    def to_json(self, genome: Bytes) -> dict[str, Any]:
        """Return `genome` as the value of the `genome` key of a controller file."""

    @abstractmethod
    def from_json(self, data: Any) -> Bytes:
        """Return the genome for `data`, a controller file's `genome`, or raise `InputError`."""

    def check(self, genomes: Bytes) -> None:
        """Raise `InputError` if the kernels could not run safely on the stored `genomes`.

        `genomes` must have shape (genome_count, genome_size) and dtype uint8.
        """
        if genomes.dtype != np.uint8 or genomes.shape[1:] != (self.genome_size,):
            raise InputError(
                f"genomes must have shape (n, {self.genome_size}) and dtype uint8; "
                f"got {genomes.shape} and {genomes.dtype}."
            )

    def census(self, genomes: Bytes) -> Array:
        """Return statistics of `genomes`, shape (genome_count, len(census_names))."""
        return np.zeros((len(genomes), 0))

    def create_network(self, robot_count: int = 1) -> Network:
        """Return a `Network` with a new state and recurrent memory for `robot_count` robots.

        Call its `develop` kernel before requesting answers.
        """
        buffers = allocate_buffers(robot_count, self.memory_size)
        state = self.make_state(buffers)
        develop, answer, _ = self.kernels
        return Network(
            buffers=buffers,
            develop=DEVELOP_SIGNATURE.bind(develop, state),
            answer=ANSWER_SIGNATURE.bind(answer, state),
            action_count=self.interface.action_count,
        )

    def bind_observer(self, network: Network) -> BoundKernel:
        """Return the `observe` kernel bound to the state of `network`."""
        return OBSERVE_SIGNATURE.bind(self.kernels.observe, network.answer.state)

    def adopted(self, genome: Bytes, source: Architecture[Any]) -> Bytes:
        """Return a genome for this architecture that answers as `genome` does under `source`.

        `source` has the same kind and interface. The default returns `genome` itself, and raises
        `InputError` if any setting outside `sampling` differs.
        """
        for name in sorted(type(self.settings).model_fields.keys() - self.settings.sampling):
            actual, expected = (
                getattr(architecture.settings, name) for architecture in (self, source)
            )
            if actual != expected:
                raise InputError(
                    f"controller.{name} must be {format_value(expected)}, as in the starting "
                    f"controller; got {format_value(actual)}.",
                    (f"controller.{name}",),
                )
        return genome

    def robot_code(self, genome: Bytes) -> RobotCode:
        """Return the templates and data that export `genome` as code for a physical robot."""
        raise InputError(f"A {self.kind} controller cannot be exported as code.")
