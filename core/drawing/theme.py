"""Colour themes. Items that must be distinguishable also differ in shape, size or lightness."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import NamedTuple


class Theme(NamedTuple):
    """The colours of a light or dark theme, each as #rrggbb.

    Attributes:
        paper: The background.
        panel: The background of panels.
        floor: Empty squares of a world, and the layers of a lattice.
        rule: Borders and grid lines.
        faint: Outlines and disabled text.
        muted: Secondary text.
        ink: Primary text.
        accent: Selections and highlights.
        idle: A unit that was not evaluated.
        awake: A unit that was evaluated and is silent.
        firing: A unit that fires.
        decision: A tissue's decision neurons and their fields.
        good: Success, and positive weights.
        bad: Failure, and negative weights.
        series: The colour cycle of plotted series.
    """

    paper: str
    panel: str
    floor: str
    rule: str
    faint: str
    muted: str
    ink: str
    accent: str
    idle: str
    awake: str
    firing: str
    decision: str
    good: str
    bad: str
    series: tuple[str, ...]

    def get_series_colour(self, index: int) -> str:
        """Return the colour of the plotted series `index`, cycling through `series`."""
        return self.series[index % len(self.series)]


LIGHT_THEME = Theme(
    paper="#ffffff",
    panel="#f3f4f7",
    floor="#f8f7f3",
    rule="#dcdfe5",
    faint="#b4bac5",
    muted="#626b7a",
    ink="#1c2230",
    accent="#1f6fd6",
    idle="#c3c9d4",
    awake="#2b7de9",
    firing="#f59f00",
    decision="#9640d6",
    good="#23894a",
    bad="#d63a3a",
    series=("#1f6fd6", "#e8710a", "#1b9e77", "#c2409a", "#7a5cd6", "#a68a00", "#1aa3c4", "#6b7280"),
)
DARK_THEME = Theme(
    paper="#171a21",
    panel="#21252e",
    floor="#2a2f3a",
    rule="#3a404d",
    faint="#5b6373",
    muted="#a0a8b8",
    ink="#e8ebf1",
    accent="#5ea2f7",
    idle="#4a5160",
    awake="#5ea2f7",
    firing="#ffc233",
    decision="#c58af9",
    good="#5bc77f",
    bad="#f47070",
    series=("#5ea2f7", "#ff9c45", "#46cfa4", "#f07cc9", "#a992f7", "#d9c04a", "#55cbe6", "#a0a8b8"),
)


def to_rgb(colour: str) -> tuple[int, int, int]:
    """Return the red, green and blue values of the #rrggbb `colour`, each from 0 to 255."""
    red, green, blue = bytes.fromhex(colour[1:7])
    return red, green, blue


@lru_cache(maxsize=4096)
def blend_colours(first: str, second: str, fraction: float) -> str:
    """Return the colour interpolated from `first` to `second` by `fraction`, clipped to 0 to 1."""
    pairs = zip(to_rgb(first), to_rgb(second), strict=True)
    return "#" + bytes(round(a + (b - a) * min(max(fraction, 0), 1)) for a, b in pairs).hex()


def with_opacity(colour: str, opacity: float) -> str:
    """Return `colour` as #rrggbbaa, with `opacity` from 0 to 1."""
    return f"{colour[:7]}{round(255 * opacity):02x}"


def compute_band_opacity(band_count: int) -> float:
    """Return an opacity at which lines stay visible where `band_count` bands overlap."""
    return min(0.15, 0.3 / band_count) if band_count else 0


def compute_cost_colours(
    costs: Mapping[int, float], unit_indices: Collection[int], theme: Theme
) -> list[str]:
    """Return a colour for each of `unit_indices`: grey for no cost, to red for the highest.

    `costs` maps unit numbers to the score that is lost by silencing them.
    """
    max_cost = max([*costs.values(), 1e-9])
    return [
        blend_colours(theme.idle, theme.bad, (max(costs.get(index, 0), 0) / max_cost) ** 0.5)
        for index in unit_indices
    ]
