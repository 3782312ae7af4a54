"""The settings of tiling."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from antlab.core.base.boards import MAX_BOARD_SIZE, MAX_ROBOTS
from antlab.core.base.setting_errors import SettingsConflictError
from antlab.core.base.settings import TaskSettings, setting

Distance = Annotated[int, Field(ge=-8, le=8)]
Footprint = Annotated[tuple[tuple[Distance, Distance], ...], Field(min_length=1, max_length=12)]

DEFAULT_FOOTPRINTS = {
    2: ((0, -1), (0, 1), (1, 0), (1, -1), (1, 1)),
    3: ((1, -1), (0, -1), (-1, -1), (-2, -1), (0, -2), (2, -2), (1, 0)),
}
"""The default sensed squares for each `spacing`, as (ahead, right) offsets."""


class TilingSettings(TaskSettings):
    """The `[task]` section of `tiling`."""

    steps: int = setting(
        3000, "Timesteps in an episode.", 1, 100_000_000, basic=True, label="Timesteps"
    )
    spacing: int = setting(
        2, "Distance between blocks in the lattice.", 2, 3, basic=True, label="Lattice spacing"
    )
    size: int = setting(
        lambda values: 5 * values["spacing"] + 1,
        "Side of the world: one more than a multiple of the spacing.",
        3,
        MAX_BOARD_SIZE,
        basic=True,
        label="World's side",
    )
    robots: int = setting(11, "Robots, all with the same controller.", 1, MAX_ROBOTS, basic=True)
    sensors: Footprint = setting(
        lambda values: DEFAULT_FOOTPRINTS[values["spacing"]],
        "The sensed squares, each as [ahead, right].",
        label="Sensed squares",
        form="squares",
    )
    reach: int = setting(
        lambda values: min(2 if values["spacing"] == 2 else 1, len(values["sensors"])),
        "How many of the first sensed squares the gripper can work on.",
        1,
        12,
        label="Gripper's reach",
    )
    start: Literal["scattered", "pile"] = setting(
        "scattered",
        "How the blocks lie at first.",
        label="Blocks start",
        words={"scattered": "scattered", "pile": "in a pile"},
    )
    slip: float = setting(
        0.04, "Chance of a random quarter turn in place of a step.", 0, 1, label="Random turns"
    )
    failed_moves: float = setting(0.0, "Chance that a move forward does nothing.", 0, 1)

    @property
    def lattice_side(self) -> int:
        """The number of blocks in one row of the perfect lattice."""
        return -(-self.size // self.spacing)

    @model_validator(mode="after")
    def _validate_consistency(self) -> Self:
        """Reject a `size`, `robots`, `sensors` or `reach` that conflicts with other settings."""
        if self.size % self.spacing != 1:
            raise SettingsConflictError(
                f"size must be one more than a multiple of {self.spacing}; got {self.size}.",
                *("size", "spacing"),
            )
        if self.robots + self.lattice_side**2 > self.size**2:
            raise SettingsConflictError(
                f"{self.robots} robots and {self.lattice_side**2} blocks do not fit "
                f"in {self.size}×{self.size} squares.",
                *("robots", "size"),
            )
        for square in self.sensors:
            if square == (0, 0):
                raise SettingsConflictError(
                    "must not include [0, 0], the robot's own square.", "sensors"
                )
            if self.sensors.count(square) > 1:
                raise SettingsConflictError(
                    f"the square {list(square)} is listed twice.", "sensors"
                )
        if self.reach > len(self.sensors):
            raise SettingsConflictError(
                f"reach must be at most len(sensors) = {len(self.sensors)}; got {self.reach}.",
                *("reach", "sensors"),
            )
        return self
