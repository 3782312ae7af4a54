"""A plot as a list of lines and shaded bands, which both Qt and matplotlib can draw."""

from collections.abc import Sequence
from typing import NamedTuple

from antlab.core.jit.arrays import Array


class Series(NamedTuple):
    """A line through the points (`x`, `y`). It has no legend entry if `name` is empty."""

    name: str
    x: Array
    y: Array
    colour: str
    width: float = 1
    dash_style: int = 0
    """0 for a solid line. Other values select a dash pattern of the renderer."""
    has_markers: bool = False
    """Whether each point is drawn with a marker."""
    has_line: bool = True
    """Whether the points are connected by a line."""
    marker_size: float = 9
    """The marker size, in pixels."""


class Shading(NamedTuple):
    """The filled area between the curves `low` and `high`, drawn beneath every series."""

    name: str
    x: Array
    low: Array
    high: Array
    colour: str
    opacity: float = 0.2


class ChartMarker(NamedTuple):
    """A vertical line at `x`, with a label at its bottom."""

    x: float
    text: str


class Chart(NamedTuple):
    """Two axis labels, and the series and bands that are plotted against them."""

    x_label: str
    y_label: str
    items: Sequence[Series | Shading] = ()
    """The series and bands, in the order of the legend."""
    markers: Sequence[ChartMarker] = ()
    value_range: tuple[float, float] | None = None
    """The limits of the value axis, or None to fit them to the data."""
    categories: Sequence[str] = ()
    """If the other axis is categorical, the labels of its positions 0, 1 and so on."""
    is_horizontal: bool = False
    """Whether the categories are rows, from the top down, and the values are on the x axis."""
    percent_axis_label: str = ""
    """If not empty, the label of a right axis that shows `value_range` as 0 to 100%."""

    @property
    def series(self) -> list[Series]:
        """The items that are lines."""
        return [item for item in self.items if isinstance(item, Series)]

    @property
    def shadings(self) -> list[Shading]:
        """The items that are bands."""
        return [item for item in self.items if isinstance(item, Shading)]
