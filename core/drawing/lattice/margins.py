"""The margins of a lattice's sketch: colour scale, sensors, behaviours and their connectors."""

import numpy as np

from antlab.core.drawing.lattice.snapshot import (
    ACT_STAGE,
    FIRE_STAGE,
    MOTOR_AWAKE,
    MOTOR_FIRING,
    OVERLAP_STAGE,
    SENSE_STAGE,
    VOTE_STAGE,
    WAKE_STAGE,
    LatticeDiagram,
    VoteTally,
)
from antlab.core.drawing.sketch import (
    Lines,
    Polygons,
    Sketch,
    Text,
    estimate_text_width,
    make_curves,
    make_rectangle,
    to_points,
)
from antlab.core.drawing.theme import Theme, blend_colours, with_opacity
from antlab.core.jit.arrays import Array, Floats

MAX_SHADE = 12
PADDING = 0.5
LINE_HEIGHT = 1.2
TEXT_HEIGHT = 0.88
SCALE_HEIGHT = 4.2
MAX_CONNECTORS = 24
VOTE_WIDTH = TEXT_HEIGHT * estimate_text_width("yes: 10 of 10 fired")


def get_tile_colour(shade: int, theme: Theme) -> str:
    """Return the colour for `shade`, a concentration scaled to the range 0 to `MAX_SHADE`."""
    return blend_colours(theme.floor, theme.decision, 0.8 * (shade / MAX_SHADE) ** 1.35)


def _describe_vote(tally: VoteTally) -> str:
    """Return a label for the result of a vote, such as "yes: 3 of 4 fired"."""
    if tally.is_requested and 2 * tally.firing_count < max(tally.voter_count, 1):
        return "by default"
    if not tally.is_requested and 2 * tally.firing_count >= tally.voter_count > 0:
        return "one above wins"
    if not tally.voter_count:
        return "no voter is awake"
    return (
        f"{'yes' if tally.is_requested else 'no'}: {tally.firing_count} "
        f"of {tally.voter_count} fired"
    )


class LatticeMargins:
    """Lays out and draws the labels to the left and right of a lattice."""

    def __init__(self, diagram: LatticeDiagram, width: float, height: float, theme: Theme) -> None:
        self._diagram = diagram
        self._theme = theme
        self._width = width
        self._height = height
        self._left = min(PADDING + TEXT_HEIGHT * diagram.sensor_width + 0.8, 0.3 * width)
        name_widths = (
            TEXT_HEIGHT * 1.1 * estimate_text_width(tally.name) for tally in diagram.tallies
        )
        self._right = width - min(max(VOTE_WIDTH, *name_widths) + PADDING, 0.3 * width)
        self.content_origin = np.array([self._left + 0.5, 0.8])
        """The top left (x, y) of the area between the margins."""
        self.content_size = np.array([self._right - self._left - 1.3, height - 1.8]).clip(1)
        """The (width, height) of the area between the margins."""
        self._sensor_pitch = min(
            LINE_HEIGHT, (height - SCALE_HEIGHT - PADDING) / (len(diagram.sensors) + 1)
        )
        self._sensors_top = height - PADDING - self._sensor_pitch * len(diagram.sensors)
        listed_indices = [
            index
            for index, tally in enumerate(diagram.tallies)
            if tally.is_task_behaviour or (tally.voter_count and diagram.stage >= VOTE_STAGE)
        ]
        self._tally_pitch = min(2.2 * LINE_HEIGHT, (height - 2.2) / max(len(listed_indices), 1))
        self._tally_y = {
            behaviour_index: 2.6 + row * self._tally_pitch
            for row, behaviour_index in enumerate(listed_indices)
        }

    def draw_background(self, sketch: Sketch) -> None:
        """Cover both margins with a translucent fill, to keep labels legible over the lattice."""
        sides = (
            make_rectangle(0, 0, self._left, self._height),
            make_rectangle(self._right, 0, self._width, self._height),
        )
        sketch.add(Polygons(np.concatenate(sides), with_opacity(self._theme.paper, 0.85)))

    def draw_connectors(self, sketch: Sketch, centres: Floats, is_visible: Array) -> None:
        """Draw curves from the sensors to the neurons that read them, and from voters to
        behaviours.

        `centres` has each neuron's position in the sketch, and `is_visible` its visibility.
        """
        diagram, theme = self._diagram, self._theme
        sensor_anchor = self._left, (self._sensors_top + self._height - PADDING) / 2
        is_awake = (diagram.states == MOTOR_AWAKE) | (diagram.states == MOTOR_FIRING)
        if diagram.stage == SENSE_STAGE:
            input_rows = np.flatnonzero(is_visible & (diagram.states > MOTOR_FIRING))
        else:
            input_rows = np.flatnonzero(is_visible & is_awake & (diagram.positions[:, 2] == 0))
        if diagram.stage == SENSE_STAGE or diagram.stage >= FIRE_STAGE:
            colour = blend_colours(theme.paper, theme.muted, 0.5)
            sketch.add(
                Lines(make_curves(sensor_anchor, centres[input_rows[:MAX_CONNECTORS]]), colour, 0.8)
            )
        if diagram.stage < VOTE_STAGE:
            return
        rows, behaviours = diagram.votes[is_visible[diagram.votes[:, 0]]][:MAX_CONNECTORS].T
        ends = to_points(
            [(self._right - 0.3, self._tally_y[index]) for index in behaviours.tolist()]
        )
        connectors = make_curves(centres[rows], ends)
        is_yes = diagram.states[rows] == MOTOR_FIRING
        sketch.add(
            Lines(connectors[~is_yes], blend_colours(theme.paper, theme.awake, 0.7), 1),
            Lines(connectors[is_yes], theme.firing, 1.5),
        )

    def draw_labels(self, sketch: Sketch) -> None:
        """Draw the colour scale if it applies, the sensor states and the vote tallies."""
        if (
            self._diagram.stage >= OVERLAP_STAGE
            and len(self._diagram.emitting_rows)
            and not self._diagram.costs
        ):
            self._draw_scale(sketch)
        self._draw_sensors(sketch)
        self._draw_tallies(sketch)

    def _draw_scale(self, sketch: Sketch) -> None:
        """Draw the colour scale of concentrations, and outline the range that wakes neurons."""
        diagram, theme = self._diagram, self._theme
        max_concentration = max(int(diagram.concentrations.max()), 1)
        swatch_count = min(max_concentration, MAX_SHADE) + 1
        swatch_width = (self._left - PADDING - 0.8) / swatch_count
        for index in range(swatch_count):
            colour = get_tile_colour(-(-index * MAX_SHADE // (swatch_count - 1)), theme)
            sketch.add(
                Polygons(
                    make_rectangle(PADDING + index * swatch_width, 1.8, swatch_width, 0.7), colour
                )
            )
        sketch.add(
            Text(PADDING, 1, "Concentration", TEXT_HEIGHT, theme.ink, "left", bold=True),
            Polygons(
                make_rectangle(PADDING, 1.8, swatch_width * swatch_count, 0.7),
                None,
                theme.faint,
                0.6,
            ),
            Text(PADDING, 3.2, "0", TEXT_HEIGHT, theme.muted, "left"),
            Text(
                PADDING + swatch_width * swatch_count,
                3.2,
                str(max_concentration),
                TEXT_HEIGHT,
                theme.muted,
                "right",
            ),
        )
        if diagram.stage >= WAKE_STAGE and diagram.wake_mask.any():
            levels = (
                diagram.concentrations[diagram.wake_mask] * (swatch_count - 1) // max_concentration
            )
            first, last = int(levels.min()), int(levels.max())
            area = make_rectangle(
                PADDING + first * swatch_width, 1.8, (last - first + 1) * swatch_width, 0.7
            )
            sketch.add(Polygons(area, None, theme.ink, 1.6))

    def _draw_sensors(self, sketch: Sketch) -> None:
        theme, pitch, top = self._theme, self._sensor_pitch, self._sensors_top
        text_height = min(TEXT_HEIGHT, 0.9 * pitch)
        sketch.add(
            Text(PADDING, top - pitch / 2, "It senses", text_height, theme.ink, "left", bold=True)
        )
        for row, label in enumerate(self._diagram.sensors):
            y = top + row * pitch
            if label.is_highlighted:
                area = make_rectangle(
                    PADDING - 0.2, y + 0.04, self._left - PADDING - 0.1, pitch - 0.08
                )
                sketch.add(Polygons(area, with_opacity(theme.firing, 0.3)))
            is_emphasised = (
                label.is_nondefault or label.is_highlighted or self._diagram.stage == SENSE_STAGE
            )
            colour = theme.ink if is_emphasised else theme.muted
            sketch.add(Text(PADDING, y + pitch / 2, label.text, text_height, colour, "left"))
        row_y = top + pitch * (np.arange(len(self._diagram.sensors)) + 0.5)
        ticks = [[(self._left - 0.35, y), (self._left, y)] for y in row_y]
        sketch.add(Lines(np.array([*ticks, [ticks[0][1], ticks[-1][1]]]), theme.faint, 1))

    def _draw_tallies(self, sketch: Sketch) -> None:
        diagram, theme, x = self._diagram, self._theme, self._right
        has_two_lines = self._tally_pitch >= 1.9
        text_height = min(TEXT_HEIGHT, 0.9 * self._tally_pitch)
        sketch.add(Text(x, 1, "It votes on", TEXT_HEIGHT, theme.ink, "left", bold=True))
        for index, y in self._tally_y.items():
            tally = diagram.tallies[index]
            has_vote = diagram.stage >= VOTE_STAGE and tally.voter_count > 0
            is_executed = tally.is_requested and diagram.stage >= ACT_STAGE
            colour = theme.good if is_executed else theme.ink if has_vote else theme.muted
            name = tally.name
            if has_vote and not has_two_lines:
                name = f"{'yes' if tally.is_requested else 'no'}: {name}"
            sketch.add(
                Text(x, y, name, text_height, colour, "left", bold=is_executed and has_two_lines)
            )
            if diagram.stage >= VOTE_STAGE and has_two_lines:
                colour = theme.muted if has_vote else theme.faint
                sketch.add(Text(x, y + 1, _describe_vote(tally), 0.8, colour, "left"))
