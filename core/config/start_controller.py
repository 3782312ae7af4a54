"""The controller that a run starts from, as stored in the run's settings.

It is embedded whole, so that a run, a study or an experiment file does not depend on another file.
"""

import zlib
from typing import Any

import numpy as np

from antlab.core.base.architecture import Architecture
from antlab.core.base.settings import START_FROM_KEY, ValidatedModel
from antlab.core.base.task import Task
from antlab.core.config.interface_signature import InterfaceSignature
from antlab.core.errors import InputError, prefix_errors
from antlab.core.jit.arrays import Bytes


class StartingController(ValidatedModel):
    """The table `start_from` in resolved settings."""

    title: str
    controller: dict[str, Any]
    """The `[controller]` section that the genome was evolved under."""
    sensors: list[int]
    """The number of states of each sensor."""
    behaviours: int
    """The number of behaviours."""
    genome: str
    """The genome, compressed with zlib and encoded in hexadecimal."""
    wiring: InterfaceSignature | None = None
    """The interface that the genome was evolved for. None in tables from 0.2.0."""
    task: dict[str, Any] | None = None
    """The `[task]` section that the sensors were derived under. None in tables from 0.2.0."""

    @classmethod
    def from_genome(
        cls, task: Task[Any], architecture: Architecture[Any], genome: Bytes, title: str
    ) -> StartingController:
        """Return the table for `genome`, which belongs to `architecture` and `task`."""
        return cls(
            title=title,
            controller={"kind": architecture.kind} | architecture.settings.to_dict(),
            sensors=architecture.interface.state_counts.tolist(),
            behaviours=len(architecture.interface.behaviours),
            genome=zlib.compress(genome.tobytes()).hex(),
            wiring=InterfaceSignature.from_task(task),
            task={"kind": task.kind} | task.requested_settings.to_dict(),
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the table, in a form that JSON and TOML can hold."""
        return self.model_dump(mode="json", exclude_none=True)

    def convert_genome(self, architecture: Architecture[Any]) -> Bytes:
        """Return the stored genome, converted to the layout of `architecture`.

        Raises:
            InputError: The controller kind, sensors or behaviours differ, or the genome is invalid
                or cannot be converted.
        """
        interface = architecture.interface
        values = dict(self.controller)
        with prefix_errors(START_FROM_KEY):
            if (kind := values.pop("kind", None)) != architecture.kind:
                raise InputError(
                    f"controller.kind must be {kind}, the starting controller's kind; "
                    f"got {architecture.kind}.",
                    ("controller.kind",),
                )
            if (self.sensors, self.behaviours) != (
                interface.state_counts.tolist(),
                len(interface.behaviours),
            ):
                raise InputError(
                    f"the controller has other sensors or behaviours than this task: "
                    f"it has {sum(self.sensors)} inputs and {self.behaviours} behaviours, and the "
                    f"task has {interface.inputs} and {len(interface.behaviours)}."
                )
            if self.wiring and (difference := self.wiring.find_difference(interface)):
                raise InputError(
                    f"the controller has other sensors or behaviours than this task: {difference}."
                )
            model = architecture.Settings
            settings = model.parse(model.fill_missing_values(values), "controller")
            source = type(architecture)(settings, interface)
            genome = architecture.adopted(self._decode_genome(source), source)
            architecture.check(genome[None])
        return genome

    def _decode_genome(self, source: Architecture[Any]) -> Bytes:
        """Return the decompressed genome, validated against `source`, its original architecture."""
        try:
            data = zlib.decompressobj().decompress(
                bytes.fromhex(self.genome), source.genome_size + 1
            )
        except ValueError, zlib.error:
            raise InputError("its genome is damaged: expected zlib data in hexadecimal.") from None
        genome = np.frombuffer(data, np.uint8).copy()
        source.check(genome[None])
        return genome
