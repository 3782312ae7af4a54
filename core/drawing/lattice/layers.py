"""The sketch of a lattice: each layer is a plane of tiles, with fields and neurons on it.

One unit of the sketch is the text height, so that a larger sketch can show more detail.
"""

import numpy as np

from antlab.core.drawing.lattice.margins import MAX_SHADE, LatticeMargins, get_tile_colour
from antlab.core.drawing.lattice.projection import Projection, Viewpoint, fit_projection
from antlab.core.drawing.lattice.snapshot import (
    DECISION_EMITTING,
    DECISION_SILENT,
    EMIT_STAGE,
    FIRE_STAGE,
    MOTOR_AWAKE,
    MOTOR_FIRING,
    MOTOR_IDLE,
    OVERLAP_STAGE,
    SENSE_STAGE,
    SILENCED,
    WAKE_STAGE,
    LatticeDiagram,
)
from antlab.core.drawing.sketch import (
    DIAMOND_OUTLINE,
    SQUARE_OUTLINE,
    Discs,
    LegendEntry,
    Lines,
    Polygons,
    Sketch,
    Text,
    make_crosses,
    make_rectangle,
    repeat_outline,
    to_points,
)
from antlab.core.drawing.theme import Theme, blend_colours, compute_cost_colours, with_opacity
from antlab.core.jit.arrays import Array, Floats, Ints

DEFAULT_SKETCH_SIZE = (54.0, 30.0)
RADIUS_BY_STATE = (0.08, 0.27, 0.31, 0.14, 0.29, 0.16)
"""The radius of a neuron in each state, in tiles."""
LAYER_THICKNESS = 0.22  # in tiles
PIN_HEIGHT = 0.55  # in tiles: awake neurons are raised, so that their tiles stay visible
MAX_DRAWN_LINKS = 60
MIN_LABELLED_TILE_SIZE = 1.35  # in the flat view, larger tiles show their concentration
MAX_LABELLED_TILES = 400
ACTIVE_STATES = (DECISION_EMITTING, MOTOR_AWAKE, MOTOR_FIRING)
CLOSED_PATH_CORNERS = [0, 1, 2, 3, 0]


def _append_z(positions: Array, z: int) -> Floats:
    """Return the (x, y) `positions`, shape (..., 2), with `z` appended: shape (..., 3)."""
    return np.concatenate([positions, np.full((*positions.shape[:-1], 1), z)], axis=-1)


def _outline_boxes(boxes: Ints, inset: Array | float) -> Floats:
    """Return the (x, y) corners around the tiles of `boxes`, shape (box_count, 4, 2).

    `boxes` has shape (box_count, 2, 3), as in `LatticeDiagram`. `inset` shrinks them, in tiles.
    """
    low, high = boxes[:, :1, :2], boxes[:, 1:, :2]
    return np.asarray(
        (low + high) / 2 + SQUARE_OUTLINE * ((high - low + 1) / 2 - np.reshape(inset, (-1, 1, 1)))
    )


def _find_border_segments(flags: Array) -> Floats:
    """Return the edges between set and unset tiles of `flags[y, x]`, shape (edge_count, 2, 2)."""
    padded = np.pad(flags, 1)
    horizontal = np.argwhere(padded[1:, 1:-1] != padded[:-1, 1:-1])[:, None, ::-1] + [
        (0, 0),
        (1, 0),
    ]
    vertical = np.argwhere(padded[1:-1, 1:] != padded[1:-1, :-1])[:, None, ::-1] + [(0, 0), (0, 1)]
    return np.concatenate([horizontal, vertical]) - 0.5


def _make_neuron_shapes(
    state: int, centres: Floats, tile_size: float, theme: Theme
) -> Discs | Polygons | Lines:
    """Return the shapes of neurons in `state` at `centres`.

    Motor neurons are discs, decision neurons diamonds, and silenced neurons crosses. Inactive
    neurons are small and translucent.
    """
    radius = RADIUS_BY_STATE[state] * tile_size
    if state == SILENCED:
        return make_crosses(centres, radius, theme.bad)
    if state == DECISION_SILENT:
        return Polygons(
            repeat_outline(DIAMOND_OUTLINE, centres, radius), with_opacity(theme.muted, 0.5)
        )
    if state == DECISION_EMITTING:
        colour = blend_colours(theme.decision, theme.ink, 0.35)
        return Polygons(repeat_outline(DIAMOND_OUTLINE, centres, radius), colour, theme.paper, 0.9)
    if state == MOTOR_IDLE:
        return Discs(centres, radius, with_opacity(theme.muted, 0.4))
    return Discs(
        centres, radius, theme.firing if state == MOTOR_FIRING else theme.awake, theme.paper, 1.3
    )


class _LayerPainter:
    """Draws the layers and neurons of one diagram into one sketch."""

    def __init__(
        self, sketch: Sketch, diagram: LatticeDiagram, project: Projection, theme: Theme
    ) -> None:
        self.sketch = sketch
        self.diagram = diagram
        self.project = project
        self.theme = theme
        self.tile_centres = project(diagram.positions)
        self.is_visible = np.isin(diagram.positions[:, 2], project.layers)
        # Before the stage that causes a state, a neuron is shown in the preceding state.
        self.states = diagram.states.copy()
        for state, stage in (
            (MOTOR_FIRING, FIRE_STAGE),
            (MOTOR_AWAKE, WAKE_STAGE),
            (DECISION_EMITTING, EMIT_STAGE),
        ):
            self.states[(self.states == state) & (diagram.stage < stage)] -= 1
        self.is_raised = np.isin(self.states, (MOTOR_AWAKE, MOTOR_FIRING)) & (not diagram.costs)
        self.centres = self.tile_centres - self.is_raised[:, None] * (
            0,
            PIN_HEIGHT * project.vertical_scale,
        )

    def draw_layer(self, z: int) -> None:
        """Draw layer `z`: its tiles, fields, waking region, inactive neurons and label."""
        diagram, theme, project = self.diagram, self.theme, self.project
        layer_box = np.array([[(0, 0, z), np.subtract(diagram.size, 1)]])
        outline = project(_append_z(_outline_boxes(layer_box, 0), z))
        if project.vertical_scale:
            edges = np.stack([outline[0], np.roll(outline[0], -1, axis=0)], axis=1)
            lowered = edges[:, ::-1] + (0, LAYER_THICKNESS * project.vertical_scale)
            self.sketch.add(Polygons(np.hstack([edges, lowered]), theme.rule, theme.rule, 0.6))
        self.sketch.add(Polygons(outline, theme.floor))
        shows_costs = bool(diagram.costs)
        if diagram.stage >= OVERLAP_STAGE and not shows_costs:
            self._draw_tiles(z)
            if (
                not project.vertical_scale
                and project.tile_size >= MIN_LABELLED_TILE_SIZE
                and np.prod(diagram.size) <= MAX_LABELLED_TILES
            ):
                self._draw_concentration_labels(z)
        self._draw_grid(z)
        self.sketch.add(Polygons(outline, None, theme.faint, 0.8))
        if diagram.stage >= EMIT_STAGE and not shows_costs:
            self._draw_fields(z)
        if diagram.stage >= WAKE_STAGE and not shows_costs:
            self.sketch.add(
                Lines(
                    project(_append_z(_find_border_segments(diagram.wake_mask[z]), z)), theme.ink, 2
                )
            )
        for state in () if shows_costs else (MOTOR_IDLE, DECISION_SILENT):
            mask = (self.states == state) & (diagram.positions[:, 2] == z)
            scale = 1.7 if diagram.stage == SENSE_STAGE and state == DECISION_SILENT else 1
            self.sketch.add(
                _make_neuron_shapes(state, self.centres[mask], scale * project.tile_size, theme)
            )
        x, y = (
            outline[0, outline[0, :, 0].argmin()] + (0, 1.6)
            if project.vertical_scale
            else outline[0, 0] - (0, 0.7)
        )
        self.sketch.add(Text(x, y, f"layer {z}", 0.85, theme.muted, "left"))

    def draw_highlight(self, row: int) -> None:
        """Highlight the box of neuron `row`: its field, or for a motor neuron its inputs."""
        diagram, theme = self.diagram, self.theme
        low, high = diagram.boxes[row, :, 2]
        layers = [z for z in self.project.layers if low <= z <= high]
        if not layers:
            return
        outline = _outline_boxes(diagram.boxes[[row]], 0)
        outlines = np.concatenate([self.project(_append_z(outline, z)) for z in layers])
        is_motor = diagram.states[row] < DECISION_SILENT
        colour = theme.awake if is_motor else blend_colours(theme.decision, theme.ink, 0.35)
        top_corners = np.tile(self.centres[row], (4, 1)) if is_motor else outlines[-1]
        if self.project.vertical_scale:
            self.sketch.add(
                Lines(np.stack([outlines[0], top_corners], axis=1), with_opacity(colour, 0.5), 1)
            )
        self.sketch.add(Polygons(outlines, with_opacity(colour, 0.14), theme.paper, 4))
        self.sketch.add(Polygons(outlines, None, colour, 2.2))

    def draw_active_neurons(self) -> None:
        """Draw the active, silenced and marked neurons and their links, on top of all layers.

        If the diagram has `costs`, all neurons are coloured by cost instead.
        """
        diagram, theme, tile_size = self.diagram, self.theme, self.project.tile_size
        states = [SILENCED]
        if diagram.costs:
            self._draw_costs()
        else:
            states += ACTIVE_STATES
            pins = np.stack([self.tile_centres, self.centres], axis=1)[
                self.is_raised & self.is_visible
            ]
            self.sketch.add(
                Lines(pins, theme.ink, 1.2), Discs(pins[:, 0], 0.07 * tile_size, theme.ink)
            )
            if diagram.stage >= FIRE_STAGE:
                links = diagram.links[self.is_visible[diagram.links].all(axis=1)][:MAX_DRAWN_LINKS]
                # In the flat view, links cross other layers, so they are translucent.
                colour = (
                    theme.firing
                    if self.project.vertical_scale
                    else with_opacity(theme.firing, 0.35)
                )
                self.sketch.add(Lines(self.centres[links], colour, 1.4))
        for state in states:
            mask = self.is_visible & (self.states == state)
            self.sketch.add(_make_neuron_shapes(state, self.centres[mask], tile_size, theme))
        marked_centres = self.centres[
            self.is_visible & np.isin(diagram.sites, list(diagram.marked))
        ]
        self.sketch.add(Discs(marked_centres, max(0.55 * tile_size, 0.5), None, theme.ink, 1.5))

    def _draw_tiles(self, z: int) -> None:
        """Fill the tiles of layer `z` with colours for their concentrations."""
        concentrations = self.diagram.concentrations
        shades = -(-concentrations[z] * MAX_SHADE // max(concentrations.max(), 1))
        tiles = self.project(
            _append_z(repeat_outline(SQUARE_OUTLINE, np.argwhere(shades)[:, ::-1], 0.5), z)
        )
        nonzero_shades = shades[shades != 0]
        for shade in np.unique(nonzero_shades).tolist():
            self.sketch.add(
                Polygons(tiles[nonzero_shades == shade], get_tile_colour(shade, self.theme))
            )

    def _draw_concentration_labels(self, z: int) -> None:
        concentrations = self.diagram.concentrations[z]
        positions = self.project(_append_z(np.argwhere(concentrations)[:, ::-1] + (-0.44, -0.3), z))
        for (x, y), concentration in zip(
            positions.tolist(), concentrations[concentrations != 0].tolist(), strict=True
        ):
            self.sketch.add(
                Text(x, y, str(concentration), 0.3 * self.project.tile_size, self.theme.ink, "left")
            )

    def _draw_grid(self, z: int) -> None:
        width, height, _ = self.diagram.size
        lines = [[(x, 0), (x, height)] for x in range(1, width)]
        lines += [[(0, y), (width, y)] for y in range(1, height)]
        ends = self.project(_append_z(np.reshape(lines, (-1, 2, 2)) - 0.5, z))
        self.sketch.add(Lines(ends, with_opacity(self.theme.paper, 0.55), 0.7))

    def _draw_fields(self, z: int) -> None:
        """Outline the emitted fields that intersect layer `z`."""
        diagram = self.diagram
        boxes = diagram.boxes[diagram.emitting_rows]
        is_on_layer = (boxes[:, 0, 2] <= z) & (z <= boxes[:, 1, 2])
        # The insets vary slightly, so that coincident edges remain distinguishable.
        outlines = _outline_boxes(
            boxes[is_on_layer], 0.03 + diagram.sites[diagram.emitting_rows[is_on_layer]] % 3 * 0.04
        )
        opacity = (
            0.9
            if diagram.stage <= OVERLAP_STAGE
            else 0.45 * min(1, 3 / np.sqrt(is_on_layer.sum() + 1))
        )
        colour = with_opacity(self.theme.decision, opacity)
        self.sketch.add(
            Lines(self.project(_append_z(outlines[:, CLOSED_PATH_CORNERS], z)), colour, 0.8)
        )

    def _draw_costs(self) -> None:
        """Draw each visible neuron that is not silenced in the colour of its lesion cost."""
        diagram = self.diagram
        assert diagram.costs
        colours = np.array(compute_cost_colours(diagram.costs, diagram.sites.tolist(), self.theme))
        is_motor = diagram.states < DECISION_SILENT
        radius = 0.26 * self.project.tile_size
        for colour in np.unique(colours).tolist():
            mask = self.is_visible & (colours == colour) & (diagram.states != SILENCED)
            self.sketch.add(
                Discs(self.centres[mask & is_motor], radius, colour),
                Polygons(
                    repeat_outline(DIAMOND_OUTLINE, self.centres[mask & ~is_motor], 1.2 * radius),
                    colour,
                ),
            )


def sketch_lattice(
    diagram: LatticeDiagram,
    theme: Theme,
    view: Viewpoint | None = None,
    size: tuple[float, float] = DEFAULT_SKETCH_SIZE,
    hovered_unit: int | None = None,
) -> Sketch:
    """Return a sketch of the layers of `diagram`, between its sensors and its behaviours.

    `size` is (width, height) in text heights. The selected unit and `hovered_unit` are highlighted.
    """
    view = view or Viewpoint()
    sketch = Sketch(0, 0, *size)
    margins = LatticeMargins(diagram, *size, theme)
    project = fit_projection(diagram.size, view, margins.content_origin, margins.content_size)
    painter = _LayerPainter(sketch, diagram, project, theme)
    for z in project.layers:
        painter.draw_layer(z)
    for row in np.flatnonzero(
        np.isin(
            diagram.sites,
            [
                -1 if unit_index is None else unit_index
                for unit_index in (hovered_unit, diagram.selected)
            ],
        )
    ):
        painter.draw_highlight(int(row))
    if view.zoom > 1 or any(view.pan):
        margins.draw_background(sketch)
    if not diagram.costs:
        margins.draw_connectors(sketch, painter.centres, painter.is_visible)
    painter.draw_active_neurons()
    margins.draw_labels(sketch)
    spots = map(tuple, painter.centres[painter.is_visible].tolist())
    sketch.spots = dict(zip(diagram.sites[painter.is_visible].tolist(), spots, strict=True))
    sketch.reach = max(0.6 * project.tile_size, 0.6)
    return sketch


def build_lattice_legend(theme: Theme) -> list[LegendEntry]:
    """Return the legend entries for `sketch_lattice`."""

    def make_entry(label: str, *shapes: Discs | Polygons | Lines) -> LegendEntry:
        return Sketch(0, 0, 1, 1, list(shapes)), label

    centre = to_points((0.5, 0.5))
    tile = make_rectangle(0.1, 0.15, 0.8, 0.7)
    return [
        make_entry("decision: quiet", _make_neuron_shapes(DECISION_SILENT, centre, 2, theme)),
        make_entry("emits", _make_neuron_shapes(DECISION_EMITTING, centre, 1.7, theme)),
        make_entry("field", Polygons(tile, get_tile_colour(MAX_SHADE // 4, theme), theme.decision)),
        make_entry("wakes here", Polygons(tile, get_tile_colour(MAX_SHADE, theme), theme.ink, 1.8)),
        make_entry("motor: asleep", _make_neuron_shapes(MOTOR_IDLE, centre, 1.8, theme)),
        make_entry("awake", _make_neuron_shapes(MOTOR_AWAKE, centre, 1.3, theme)),
        make_entry("firing", _make_neuron_shapes(MOTOR_FIRING, centre, 1.3, theme)),
    ]
