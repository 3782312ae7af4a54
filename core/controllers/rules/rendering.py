"""Draws one page of a rule list, with the first matching rule highlighted."""

from textwrap import shorten

from antlab.core.base.rule_table import RuleTable
from antlab.core.base.units import FIRING, NetworkSnapshot
from antlab.core.drawing.sketch import (
    Discs,
    LegendEntry,
    Polygons,
    Sketch,
    Text,
    make_disc_entry,
    make_rectangle,
    to_points,
)
from antlab.core.drawing.theme import Theme, with_opacity

RULES_PER_PAGE = 16
ROW_HEIGHT = 1.5
MAX_LINE_LENGTH = 76
WIDTH = 45


def build_list_sketch(table: RuleTable, snapshot: NetworkSnapshot, theme: Theme) -> Sketch:
    """Return a sketch of the page of `table` with the first matching rule, or else page 1."""
    first_index = int(snapshot.activity.argmax()) // RULES_PER_PAGE * RULES_PER_PAGE
    sketch = Sketch(0, 0, WIDTH, ROW_HEIGHT * min(len(table), RULES_PER_PAGE), reach=0.8)
    for row, index in enumerate(range(len(table))[first_index : first_index + RULES_PER_PAGE]):
        is_match = snapshot.activity[index] == FIRING
        y = ROW_HEIGHT * (row + 0.5)
        sketch.spots[index] = 0.8, y
        if is_match:
            sketch.add(
                Polygons(
                    make_rectangle(0, ROW_HEIGHT * row, WIDTH, ROW_HEIGHT),
                    with_opacity(theme.firing, 0.2),
                )
            )
        *condition, action = f"{index + 1}. {table.describe_rule(index)}".rpartition(": ")
        action = shorten(action, MAX_LINE_LENGTH // 2, placeholder="…")
        text = (
            f"{shorten(condition[0], MAX_LINE_LENGTH - len(action) - 2, placeholder='…')}: {action}"
        )
        sketch.add(
            Discs(
                to_points((0.8, y)),
                0.45 * snapshot.get_unit_radius(index),
                snapshot.get_unit_colour(index, theme),
            ),
            Text(1.8, y, text, 1, theme.ink if is_match else theme.muted, "left"),
        )
    return sketch


def build_legend(theme: Theme) -> list[LegendEntry]:
    """Return the legend entries for `build_list_sketch`."""
    return [
        make_disc_entry(theme.awake, 0.3, "does not fit"),
        make_disc_entry(theme.firing, 0.4, "the first that fits"),
        make_disc_entry(theme.idle, 0.2, "not reached"),
    ]
