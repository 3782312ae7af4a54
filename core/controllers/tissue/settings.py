"""The settings of the tissue."""

from math import prod
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from antlab.core.base.setting_errors import SettingsConflictError
from antlab.core.base.settings import Span, setting
from antlab.core.searches.variation import NeuronSettings

MAX_SITES = 8192
MAX_CONCENTRATION = 65_535
MAX_REACH = 56

Side = Annotated[int, Field(ge=1, le=56)]
Extent = tuple[Side, Side, Annotated[int, Field(ge=1, le=16)]]
WHEN_REGULATED = ("regulation", ("coarse", "binary", "no-overlap"))
"""The `when` condition of the settings that have no effect if `regulation` is "off"."""


class TissueSettings(NeuronSettings):
    """The `[controller]` section of `tissue`."""

    shaping = ("lattice", "window")
    founding = ("start", "decision_share")
    sampling = (*NeuronSettings.sampling, *founding, "reach", "concentration")

    neutral_weights: float = setting(
        0.8, "Chance that a weight on a sensor is drawn as 128, which has no pull.", 0, 1
    )
    regulation: Literal["coarse", "binary", "no-overlap", "off"] = setting(
        "coarse",
        "Which motor neurons wake: those at the highest concentration, those in any field, "
        "those in exactly one, or all.",
        basic=True,
    )
    lattice: Extent = setting(
        (10, 10, 3),
        "Sites along x, y and z, the layers.",
        basic=True,
        label="Tissue's size",
        form="sides",
    )
    start: Extent = setting(
        lambda values: (
            min(8, values["lattice"][0]),
            min(8, values["lattice"][1]),
            values["lattice"][2],
        ),
        "The centred block of sites that a first genome fills with cells.",
        label="First cells",
        form="sides",
    )
    window: int = setting(
        3, "Side of the square of sites that a neuron sees below it.", 2, 6, label="Window's side"
    )
    voters: Literal["all", "top"] = setting(
        "all",
        "Which layers' motor neurons vote.",
        label="Who votes",
        words={"all": "every layer", "top": "the top layer"},
    )
    decision_share: float = setting(0.1, "Chance that a first cell is a decision neuron.", 0, 1)
    reach: Span[Annotated[int, Field(ge=0, le=MAX_REACH)]] = setting(
        (1, 3),
        "Least and most sites that a field reaches along an axis.",
        basic=True,
        when=WHEN_REGULATED,
        label="Field's reach",
        form="range",
    )
    concentration: Span[Annotated[int, Field(ge=0, le=255)]] = setting(
        (1, 8),
        "Weakest and strongest field. One of 0 is absent; only coarse tells the others apart.",
        when=WHEN_REGULATED,
        form="range",
    )

    def find_inactive_keys(self) -> dict[str, str]:
        """Return the inactive keys with reasons, adding `window` and `voters` for one layer."""
        multilayer_keys = ("window", "voters") if self.lattice[2] == 1 else ()
        return super().find_inactive_keys() | dict.fromkeys(
            multilayer_keys, "while the lattice has one layer"
        )

    @model_validator(mode="after")
    def _validate_lattice(self) -> Self:
        """Reject too many sites, a `start` beyond `lattice`, or overflowing concentrations."""
        site_count = prod(self.lattice)
        if site_count > MAX_SITES:
            raise SettingsConflictError(
                f"{site_count:,} sites are more than the limit, {MAX_SITES:,}.", "lattice"
            )
        if any(
            start_side > lattice_side
            for start_side, lattice_side in zip(self.start, self.lattice, strict=True)
        ):
            raise SettingsConflictError(
                f"the block {list(self.start)} does not fit in the lattice {list(self.lattice)}.",
                *("start", "lattice"),
            )
        if (site_count - 1) * self.concentration[1] > MAX_CONCENTRATION:
            raise SettingsConflictError(
                f"the sum of all fields must be at most {MAX_CONCENTRATION:,}; got up to "
                f"{(site_count - 1) * self.concentration[1]:,} on {site_count:,} sites.",
                *("concentration", "lattice"),
            )
        return self
