"""The settings of sign following."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from antlab.core.base.setting_errors import SettingsConflictError
from antlab.core.base.settings import Span, TaskSettings, setting

MAX_LEGS = 20


class SignSettings(TaskSettings):
    """The `[task]` section of `sign-following`."""

    steps: int = setting(100, "Timesteps in an episode.", 1, 10_000, basic=True, label="Timesteps")
    size: int = setting(20, "Side of the world, in squares.", 5, 250, label="World's side")
    legs: Span[Annotated[int, Field(ge=1, le=MAX_LEGS)]] = setting(
        (1, 3),
        "Fewest and most straight legs in a path.",
        basic=True,
        label="Legs of a path",
        form="range",
    )
    leg_length: Span[Annotated[int, Field(ge=1, le=250)]] = setting(
        (2, 8), "Shortest and longest leg, in squares.", label="Length of a leg", form="range"
    )
    blocks: int = setting(80, "Blocks scattered over the world.", 0, 60_000, basic=True)
    mines: int = setting(40, "Invisible mines beside the path.", 0, 60_000, basic=True)
    memory_bits: int = setting(4, "Bits that the robot can set, clear and sense.", 0, 8)
    failed_moves: float = setting(0.0, "Chance that a move forward does nothing.", 0, 1)
    random_order: bool = setting(False, "Do each timestep's behaviours in a random order.")

    @property
    def is_deterministic(self) -> bool:
        """Whether `sensor_noise`, `failed_moves` and `random_order` are all off."""
        return not (self.sensor_noise or self.failed_moves or self.random_order)

    @model_validator(mode="after")
    def _validate_board_fits(self) -> Self:
        """Reject settings under which the smallest board exceeds `size` or `steps`."""
        # The robot covers four squares, and a path has one sign more than it has legs.
        if self.blocks + self.mines + 5 + self.legs[0] > self.size**2:
            raise SettingsConflictError(
                f"{self.blocks} blocks, {self.mines} mines and a path do not fit "
                f"in {self.size}×{self.size} squares.",
                *("blocks", "mines", "size"),
            )
        if self.leg_length[0] > self.size - 3:
            raise SettingsConflictError(
                f"the minimum leg_length must be at most size - 3 = {self.size - 3}; "
                f"got {self.leg_length[0]}.",
                *("leg_length", "size"),
            )
        if (min_steps := self.legs[0] * (self.leg_length[0] + 1) - 1) > self.steps:
            raise SettingsConflictError(
                f"steps must be at least {min_steps} for the shortest path; got {self.steps}.",
                *("steps", "legs", "leg_length"),
            )
        return self
