"""The settings of a lookup table."""

from typing import ClassVar

from antlab.core.base.settings import ControllerSettings, setting


class LookupSettings(ControllerSettings):
    """The `[controller]` section of `lookup`."""

    shaping: ClassVar[tuple[str, ...]] = ("machine",)

    machine: bool = setting(
        False,
        "Breed and draw it as a state machine, with a state for each value of the memory bits.",
        basic=True,
        earlier=False,
        label="State machine",
    )
