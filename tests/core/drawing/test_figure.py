"""Users' text is drawn literally in every matplotlib figure."""

import re
from html import unescape

import numpy as np
import pytest

import antlab
from antlab.core.base.score_unit import ScoreUnit
from antlab.core.drawing.figure import to_svg
from antlab.core.studies.plots import plot_report_figures
from antlab.core.studies.report import render_report
from tests.study_helpers import make_summary

UNIT = "$ saved (% of $ kWh)"
ARM = r"_a $\b$"
SENSOR = "$x^$"
ACTION = "_pay $_$"


class Savings(antlab.CustomTask):
    kind, behaviours, palette = "literal-text", (ACTION,), (antlab.Square(0, ".", "clear"),)
    size, sensors = 4, {SENSOR: ("$off$", "on")}
    unit, score_range = UNIT, (0, 100)
    sense = staticmethod(lambda world, settings, robot: (0,))
    act = staticmethod(lambda world, settings, robot, answer: None)
    score = staticmethod(lambda world, settings: 40)

    def all_boards(self):
        return [[[0] * 4] * 4], [[(0, 0, 0)]]


def get_labels(figure):
    return "\n".join(map(unescape, re.findall(r"<text[^>]*>([^<]*)</text>", to_svg(figure))))


@pytest.fixture
def summary():
    unit, noise = ScoreUnit(UNIT, 0, 100), np.linspace(-1, 1, 6)
    claim = {"text": "$1 beats $^", "metric": "test_value", "above": {"arm": "b"}}
    return make_summary({ARM: (unit, 60 + noise), "b": (unit, 40 + noise)}, [claim])


def test_study_figures_draw_units_arms_and_claims_literally(summary):
    """Dollar signs and leading underscores in score units, arm names and claims are not markup."""
    labels = {name: get_labels(figure) for name, figure in plot_report_figures(summary)}
    assert all(UNIT in text for name, text in labels.items() if "solved" not in name)
    assert "$1 beats $^" in labels.pop("gaps")
    assert all(ARM in text for text in labels.values())


def test_study_report_caption_capitalizes_first_letter_and_keeps_other_capitals(summary):
    assert "Score, in kWh" in render_report(summary, {"score, in kWh": ""})


def test_title_added_to_returned_figure_is_rendered_as_mathtext(summary):
    figure = antlab.plot_study_scores(summary)
    figure.axes[0].set_title(r"$\alpha$")
    assert "alpha" not in get_labels(figure)


def test_run_figures_draw_units_labels_sensors_and_actions_literally():
    """Dollar signs and leading underscores in users' text are not matplotlib markup."""
    evolution = {"generations": 2, "population": 4}
    run = antlab.evolve(
        {"task.kind": Savings.kind, "controller.kind": "neat", "evolution": evolution}
    )
    curves = get_labels(antlab.plot_curves(run, run, labels=[ARM, "_b"]))
    assert {UNIT, ARM, "_b"} <= set(curves.splitlines())
    for plot in (antlab.plot_raster, antlab.plot_network):
        labels = get_labels(plot(run.champion))
        assert SENSOR in labels
        assert ACTION in labels
