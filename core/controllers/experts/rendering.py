"""Draws the gate above a row of experts, and below that one expert's network."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from antlab.core.base.graph import build_graph_legend, sketch_graph
from antlab.core.base.interface import Interface
from antlab.core.base.units import IDLE, Link, NetworkSnapshot, Unit, is_firing, level_to_output
from antlab.core.controllers.experts.genes import WEIGHTS, ExpertsLayout
from antlab.core.drawing.sketch import (
    DIAMOND_OUTLINE,
    LegendEntry,
    Lines,
    Polygons,
    Sketch,
    Text,
    make_line_entry,
    make_rectangle,
    repeat_outline,
    to_points,
)
from antlab.core.drawing.theme import Theme, blend_colours, with_opacity
from antlab.core.jit.arrays import Bytes
from antlab.core.searches.variation import NEUTRAL_VALUE

GATE_LEVEL_HEIGHT = 1.7
BOX_HEIGHT = 2.6
NETWORK_GAP = 2.0
"""The vertical distance between the row of experts and the network, in sketch units."""
HEADING_WIDTH = 6.0


def _build_network_sketch(
    layout: ExpertsLayout,
    interface: Interface,
    get_gene: Callable[[int], Bytes],
    expert: int,
    snapshot: NetworkSnapshot,
    theme: Theme,
) -> Sketch:
    """Return a sketch of `expert` as a graph.

    An output's link has the weight for its hidden neuron's current state.
    """
    members = layout.get_expert_neurons(expert)
    hidden = members[: layout.hidden_count]
    outputs = np.array([level_to_output(int(snapshot.activity[neuron])) for neuron in hidden])
    units, links = [], []
    for index, neuron in enumerate(members):
        weights = get_gene(neuron)[WEIGHTS:] / NEUTRAL_VALUE - 1
        if neuron in hidden:
            units.append(Unit(neuron, "", "hidden"))
            sources = [~n for n in range(len(weights))]
        else:
            units.append(Unit(neuron, "", "output", behaviour=index - layout.hidden_count))
            weights = weights[::2] * (1 - outputs) + weights[1::2] * outputs
            sources = list(hidden)
        links += [Link(s, neuron, w) for s, w in zip(sources, weights.tolist(), strict=True) if w]
    strength = float(snapshot.activity[members[0]] != IDLE)
    strengths = dict.fromkeys(hidden, strength)
    return sketch_graph(interface, units, links, snapshot, theme, output_overrides=strengths)


def _find_displayed_expert(layout: ExpertsLayout, snapshot: NetworkSnapshot) -> int:
    """Return the expert that `snapshot.selected` belongs to, or else the one the gate selected."""
    selected = snapshot.selected
    if selected is None or selected < layout.decider_count:
        return layout.find_selected_expert(snapshot.activity)
    if selected >= layout.neuron_count:
        return selected - layout.neuron_count
    return (selected - layout.decider_count) // layout.expert_size


class _GatePainter:
    """Adds the deciders and the experts' boxes to a sketch, above its top edge."""

    def __init__(
        self, sketch: Sketch, layout: ExpertsLayout, snapshot: NetworkSnapshot, theme: Theme
    ) -> None:
        self.sketch = sketch
        self.layout = layout
        self.snapshot = snapshot
        self.theme = theme
        self.left = sketch.left + HEADING_WIDTH
        self.span = sketch.width - HEADING_WIDTH - 0.5
        self.pitch = self.span / layout.expert_count
        self.boxes_top = sketch.top - NETWORK_GAP - BOX_HEIGHT
        level_count = layout.decider_count.bit_length() if layout.is_tree else 1
        self.top = self.boxes_top - GATE_LEVEL_HEIGHT * level_count - 1
        # Sort the experts by their gate paths, so that a tree's branches never cross.
        order = sorted(
            range(layout.expert_count),
            key=lambda e: [fires for _, fires in layout.compute_gate_path(e)],
        )
        self.box_centres = {
            e: self.left + self.pitch * (index + 0.5) for index, e in enumerate(order)
        }

    def draw_boxes(self, displayed_expert: int) -> None:
        """Draw a box per expert with its usage, and link `displayed_expert` to its network."""
        sketch, snapshot, theme, y = self.sketch, self.snapshot, self.theme, self.boxes_top
        box_width = min(0.9 * self.pitch, 4)
        size = min(1, box_width / 2.2)
        sketch.add(Text(sketch.left + 0.5, y + 0.8, "Experts", 1.05, theme.ink, "left", bold=True))
        for expert, x in self.box_centres.items():
            unit = self.layout.neuron_count + expert
            is_selected = snapshot.activity[unit] != IDLE
            fill = with_opacity(theme.firing, 0.3) if is_selected else theme.floor
            fill = (
                with_opacity(snapshot.get_unit_colour(unit, theme), 0.6) if snapshot.costs else fill
            )
            edge = (theme.firing, 1.8) if is_selected else (theme.rule, 0.8)
            sketch.add(
                Polygons(make_rectangle(x - box_width / 2, y, box_width, BOX_HEIGHT), fill, *edge)
            )
            sketch.spots[unit] = x, y + 0.8
            if size > 0.5:
                sketch.add(Text(x, y + 0.8, str(expert), size, theme.ink, bold=bool(is_selected)))
            if size > 0.5 and snapshot.shares is not None:
                usage_text = f"{snapshot.shares[expert]:.0%}"
                sketch.add(Text(x, y + 1.95, usage_text, 0.85 * size, theme.muted))
        if snapshot.shares is not None:
            sketch.add(Text(sketch.left + 0.5, y + 1.95, "used", 0.85, theme.muted, "left"))
        frame = make_rectangle(
            sketch.left + 0.2, sketch.top - 0.1, sketch.width - 0.4, sketch.height
        )
        x = self.box_centres[displayed_expert]
        stem = to_points([(x, y + BOX_HEIGHT), (x, sketch.top - 0.1)])[None]
        is_selected = snapshot.activity[self.layout.neuron_count + displayed_expert] != IDLE
        colour = theme.firing if is_selected else theme.faint
        label = f"expert {displayed_expert} {'answers' if is_selected else 'is not asked'}"
        side = -1 if x > self.left + self.span / 2 else 1
        sketch.add(
            Polygons(frame, None, colour, 1.2),
            Lines(stem, colour, 1.8),
            Text(
                x + 0.6 * side,
                sketch.top - NETWORK_GAP / 2,
                label,
                1,
                theme.ink,
                "left" if side > 0 else "right",
            ),
        )

    def draw_deciders(self) -> None:
        """Draw the deciders as a tree or a row of bits, with the path to the selected expert."""
        sketch, layout, snapshot, theme = self.sketch, self.layout, self.snapshot, self.theme
        sketch.add(
            Text(sketch.left + 0.5, self.top + 1, "Gate", 1.05, theme.ink, "left", bold=True)
        )
        spots = self._lay_out_tree() if layout.is_tree else self._lay_out_digits()
        if snapshot.reading >= 0:
            selected_expert = layout.find_selected_expert(snapshot.activity)
            route = [spots[decider] for decider, _ in layout.compute_gate_path(selected_expert)]
            x = self.box_centres[selected_expert]
            if not layout.is_tree:
                route += [(route[-1][0], self.boxes_top - 0.5), (x, self.boxes_top - 0.5)]
            sketch.add(Lines(to_points([*route, (x, self.boxes_top)])[None], theme.firing, 1.8))
        for decider, spot in spots.items():
            level = snapshot.activity[decider]
            fires = is_firing(level)
            colour = theme.decision if fires else blend_colours(theme.decision, theme.paper, 0.6)
            if snapshot.costs or level == IDLE:
                colour = snapshot.get_unit_colour(decider, theme)
            size = 0.9 if level != IDLE else min(0.5, self.pitch)
            sketch.add(Polygons(repeat_outline(DIAMOND_OUTLINE, spot, size), colour))
            if level != IDLE:
                sketch.add(Text(*spot, str(int(fires)), 0.95, theme.paper if fires else theme.ink))
        sketch.spots |= spots

    def _lay_out_digits(self) -> dict[int, tuple[float, float]]:
        """Draw the caption of a binary gate, and return each decider's position in its row."""
        decider_count = self.layout.decider_count
        spots = {n: (self.left + 1 + 2.4 * n, self.top + 1) for n in range(decider_count)}
        caption = "Each decider reads the sensors, and gives one binary digit"
        self.sketch.add(
            Text(
                spots[decider_count - 1][0] + 1.6,
                self.top + 1,
                caption,
                min(0.9, (self.span - 2.4 * decider_count) / 33),
                self.theme.muted,
                "left",
            )
        )
        return spots

    def _lay_out_tree(self) -> dict[int, tuple[float, float]]:
        """Draw the branches of a tree gate, and return each decider's position."""
        decider_count = self.layout.decider_count
        nodes = {
            decider_count + expert: (x, self.boxes_top) for expert, x in self.box_centres.items()
        }
        for node in reversed(range(decider_count)):
            x = (nodes[2 * node + 1][0] + nodes[2 * node + 2][0]) / 2
            nodes[node] = x, self.top + 1 + GATE_LEVEL_HEIGHT * ((node + 1).bit_length() - 1)
        branches = [(nodes[(node - 1) // 2], spot) for node, spot in nodes.items() if node]
        self.sketch.add(Lines(np.array(branches), self.theme.faint, 0.8))
        return {node: nodes[node] for node in range(decider_count)}


def build_experts_sketch(
    layout: ExpertsLayout,
    interface: Interface,
    get_gene: Callable[[int], Bytes],
    snapshot: NetworkSnapshot,
    theme: Theme,
) -> Sketch:
    """Return a sketch of the gate, if there is one, and of one expert's network.

    `get_gene` maps a neuron's index to its bytes in the genome.
    """
    expert = _find_displayed_expert(layout, snapshot)
    sketch = _build_network_sketch(layout, interface, get_gene, expert, snapshot, theme)
    if not layout.decider_count:
        return sketch
    gate = _GatePainter(sketch, layout, snapshot, theme)
    gate.draw_boxes(expert)
    gate.draw_deciders()
    return replace(sketch, top=gate.top, height=sketch.top + sketch.height - gate.top)


def build_legend(theme: Theme, has_gate: bool) -> list[LegendEntry]:
    """Return the legend entries for `build_experts_sketch`."""
    decider = Sketch(
        0, 0, 1, 1, [Polygons(repeat_outline(DIAMOND_OUTLINE, (0.5, 0.5), 0.45), theme.decision)]
    )
    gate = [(decider, "decider"), make_line_entry(theme.firing, "its choice", width=1.6)]
    return gate * has_gate + build_graph_legend(theme)
