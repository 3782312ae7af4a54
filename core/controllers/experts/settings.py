"""The settings of a gate with its experts, and of a single network."""

from typing import Literal, Self

from pydantic import model_validator

from antlab.core.base.setting_errors import SettingsConflictError
from antlab.core.base.settings import setting
from antlab.core.searches.variation import (
    NeuronSettings,
)


class OneNetworkSettings(NeuronSettings):
    """The `[controller]` section of `esp`."""

    shaping = ("gate", "experts", "hidden")

    hidden: int = setting(
        4, "Hidden neurons in each expert.", 1, 64, basic=True, label="Hidden neurons"
    )
    neuron: Literal["modular", "threshold", "sigmoid"] = setting(
        "modular",
        "The neurons' activation: one of four shapes each, a step, or a curve.",
        basic=True,
        label="Kind of neuron",
    )


class ExpertSettings(OneNetworkSettings):
    """The `[controller]` section of `experts`."""

    experts: int = setting(16, "Expert networks; 1 is a plain network.", 1, 256, basic=True)
    gate: Literal["brl", "bdt"] = setting(
        "brl",
        "How deciders pick the expert: as binary digits, or down a tree.",
        basic=True,
        words={"brl": "binary digits", "bdt": "a tree"},
    )

    def find_inactive_keys(self) -> dict[str, str]:
        """Return the inactive keys with reasons, adding `gate` for fewer than three experts."""
        gate_reason = {"gate": "with fewer than three experts, for which both gates are the same"}
        return super().find_inactive_keys() | (gate_reason if self.experts < 3 else {})

    @model_validator(mode="after")
    def _validate_expert_count(self) -> Self:
        """Reject a "brl" gate unless `experts` is a power of two."""
        if self.gate == "brl" and self.experts & (self.experts - 1):
            raise SettingsConflictError(
                f"experts must be a power of two with a brl gate; got {self.experts}.",
                "experts",
                "gate",
            )
        return self
