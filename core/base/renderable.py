"""The rendering contract of an `Architecture`: its picture in the window and in figures."""

from abc import ABC, abstractmethod

from antlab.core.base.graph import build_graph_legend, sketch_graph
from antlab.core.base.inspectable import Inspectable
from antlab.core.base.interface import Interface
from antlab.core.base.units import Link, NetworkSnapshot
from antlab.core.drawing.sketch import LegendEntry, Sketch
from antlab.core.drawing.theme import Theme
from antlab.core.jit.arrays import Bytes


class Renderable(Inspectable, ABC):
    """The members that draw a controller. Evolution and analyses use none of them.

    Override `links` to draw the `units` as a graph, or `sketch` and `legend` for another picture.
    """

    interface: Interface
    about: str = ""
    """Text for the window's guide: how it decides, and what the colours of its sketch mean."""

    @property
    @abstractmethod
    def memory_size(self) -> int:
        """The size of the recurrent state. If it is nonzero, the graph has one hidden column."""

    def links(self, genome: Bytes) -> list[Link]:
        """Return the connections of `genome`, for the default `sketch`, which is a graph."""
        return []

    def sketch(self, snapshot: NetworkSnapshot, theme: Theme) -> Sketch:
        """Return the picture of `snapshot`, with an entry in `Sketch.spots` for each unit.

        The default draws `units` and `links` as a graph.
        """
        units = self.units(snapshot.genome)
        links = self.links(snapshot.genome)
        return sketch_graph(self.interface, units, links, snapshot, theme, self.memory_size > 0)

    def legend(self, theme: Theme) -> list[LegendEntry]:
        """Return the legend entries for `sketch`."""
        return build_graph_legend(theme)
