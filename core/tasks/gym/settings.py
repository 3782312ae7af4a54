"""The settings of a Gymnasium task."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from antlab.core.base.interface import MAX_READING_BITS, MAX_STATES
from antlab.core.base.setting_errors import SettingsConflictError
from antlab.core.base.settings import Settings, TaskSettings, setting

MAX_STEPS = 100_000
Cuts = Annotated[tuple[float, ...], Field(max_length=MAX_STATES - 1)]


def _declare_automatic_setting(*arguments: Any, **options: Any) -> Any:
    """Declare a setting whose value 0 stands for "automatic", which the form then shows."""
    field = setting(*arguments, **options)
    field.json_schema_extra |= {"zero_is_automatic": True}
    return field


class GymSettings(TaskSettings):
    """The `[task]` section of any Gymnasium task."""

    steps: int = _declare_automatic_setting(
        0,
        "Most timesteps in an episode; 0 follows the environment.",
        0,
        MAX_STEPS,
        basic=True,
        label="Timesteps",
    )
    returns: tuple[float, float] = _declare_automatic_setting(
        (0.0, 0.0),
        "The returns that count as the scores 0 and 1; [0, 0] takes the worst of random play, and "
        "the environment's threshold or else the best of random play.",
        basic=True,
        label="Returns",
        form="range",
    )
    held_out: int = setting(
        100, "Episodes to validate on, and to test on.", 1, 100_000, label="Test episodes"
    )
    explore: bool = setting(
        True,
        "Of unsolved episodes with equal returns, prefer those that sensed what few others did.",
        label="Explore when stuck",
    )
    action_mask: bool = setting(
        True,
        "Replace an action that the environment masks with the next one that it allows.",
        earlier=False,
        label="Obey action masks",
    )
    bins: int = setting(
        6,
        "Bins for each real number that is observed.",
        2,
        MAX_STATES,
        basic=True,
        when=("cuts", ("auto",)),
    )
    cuts: Annotated[tuple[Cuts, ...], Field(max_length=10 * MAX_READING_BITS)] | Literal["auto"] = (
        setting(
            "auto",
            "For each real number, where its bins meet, or [] to ignore it. By default, random "
            "play fills the bins equally.",
        )
    )

    @model_validator(mode="after")
    def _validate_increasing(self) -> Self:
        """Reject `returns` or `cuts` whose values are not strictly increasing."""
        if self.returns != (0, 0) and self.returns[0] >= self.returns[1]:
            raise SettingsConflictError(
                f"must be [low, high] with low < high, or [0, 0]; got {list(self.returns)}.",
                "returns",
            )
        for cuts in () if self.cuts == "auto" else self.cuts:
            if any(low >= high for low, high in pairwise(cuts)):
                raise SettingsConflictError(
                    f"each list must be strictly increasing; got {list(cuts)}.", "cuts"
                )
        return self


class _EnvIdSettings(Settings):
    """The setting `env`, in a separate class so that it can precede the inherited settings."""

    env: str = setting(
        "CartPole-v1",
        "The id under which it is registered.",
        basic=True,
        label="Environment",
        ignore_case=True,
    )


class RegisteredSettings(GymSettings, _EnvIdSettings):
    """The `[task]` section of `gymnasium`. This order of its bases puts `env` first."""
