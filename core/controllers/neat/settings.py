"""The settings of NEAT's networks and of its search."""

from antlab.core.base.settings import ControllerSettings, EvolutionSettings, setting
from antlab.core.controllers.neat.encoding import MAX_WEIGHT

MAX_SPECIES = 100


class NeatSettings(ControllerSettings):
    """The `[controller]` section of `neat`."""

    sampling = founding = ("first_links",)

    first_links: float = setting(
        8.0, "Mean number of inputs that each output starts with.", 0, 64, basic=True
    )


class NeatEvolutionSettings(EvolutionSettings):
    """The `[evolution]` section of `neat`."""

    weight_mutation: float = setting(
        0.04, "Chance that each weight or bias mutates.", 0, 1, basic=True, label="Mutation rate"
    )
    weight_step: float = setting(
        0.25, "Deviation of a weight's step.", 0.001, MAX_WEIGHT, label="Size of a step"
    )
    add_link: float = setting(
        0.5, "Chance that a child gains a connection.", 0, 1, label="Adding a link"
    )
    remove_link: float = setting(
        0.3, "Chance that a child loses a connection.", 0, 1, label="Removing a link"
    )
    add_node: float = setting(
        0.03, "Chance that a child gains a neuron.", 0, 1, label="Adding a neuron"
    )
    remove_node: float = setting(
        0.03, "Chance that a child loses a neuron.", 0, 1, label="Removing a neuron"
    )
    species: int = setting(
        5,
        "Species to aim for, by moving the compatibility; 0 leaves that fixed.",
        0,
        MAX_SPECIES // 2,
        basic=True,
        earlier=0,
    )
    compatibility: float = setting(
        1.5, "Distance beyond which genomes form species, at first.", 0.01, 100
    )
    survival: float = setting(
        0.2, "Share of each species that may breed.", 0.01, 1, label="Share that breeds"
    )
    stagnation: int = setting(
        200, "Generations that a species may go without a gain.", 1, 1_000_000, label="Patience"
    )

    def find_inactive_keys(self) -> dict[str, str]:
        """Return the inactive keys with reasons, adding `weight_step` if weights never mutate."""
        is_off = not self.weight_mutation
        return super().find_inactive_keys() | (
            {"weight_step": "while weight_mutation is 0"} if is_off else {}
        )
