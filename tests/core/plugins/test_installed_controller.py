"""A controller from an installed package that uses only the public API."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest

import antlab
from antlab.core.controllers.registry import CONTROLLERS
from tests.helpers import ROOT, make_small_config

SUBCLASS_SOURCE = """

from pathlib import Path


class Extended(Perceptron):
    kind = "extended"

    def explain(self, genome, activity):
        return [("Custom explanation", [0])]

    def sketch(self, snapshot, theme):
        return antlab.Sketch(0, 0, 4, 4, [antlab.Text(2, 2, "custom sketch", 1, theme.ink)])

    def robot_code(self, genome):
        return antlab.RobotCode(Path(__file__).parent, {}, {"genes": genome.tobytes()}, 0)
"""
ROBOT_TEMPLATE = """
def _think(inputs):
    answer = 0
    for neuron in range(BEHAVIOURS):
        gene = _genes[neuron * (1 + INPUTS) :]
        answer |= (sum(gene[1 + index] for index in inputs) > gene[0] * SENSORS) << neuron
    return answer
"""


@pytest.fixture(scope="module", autouse=True)
def installed_plugin(tmp_path_factory):
    """Install the manual's example controller as a distribution with entry points."""
    directory = tmp_path_factory.mktemp("site-packages")
    manual = (ROOT / "docs" / "own-controllers.md").read_text("utf-8")
    example = re.findall(r"```python\n(.*?)```", manual, re.S)[0]
    (directory / "plug_in.py").write_text(example + SUBCLASS_SOURCE)
    (directory / "robot.py.txt").write_text(ROBOT_TEMPLATE)
    metadata_directory = directory / "plug_in-1.dist-info"
    metadata_directory.mkdir()
    (metadata_directory / "METADATA").write_text("Name: plug_in\nVersion: 1\n")
    (metadata_directory / "entry_points.txt").write_text(
        "[antlab.controllers]\nperceptron = plug_in:Perceptron\nextended = plug_in:Extended\n"
    )
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.syspath_prepend(directory)
        monkeypatch.setattr(CONTROLLERS, "_kinds", dict(CONTROLLERS._kinds))
        yield
    del sys.modules["plug_in"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run of the plug-in that implements only the required methods."""
    settings = make_small_config("tiling", "perceptron", task__steps=400, evolution__generations=30)
    return antlab.evolve(settings, out=tmp_path_factory.mktemp("run") / "perceptron.antlab")


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """A champion of the plug-in that overrides `explain`, `sketch` and `robot_code`."""
    path = tmp_path_factory.mktemp("run") / "extended.antlab"
    return antlab.evolve(make_small_config(controller="extended"), out=path).champion


def test_plugin_controller_improves_under_evolution(run):
    assert run.history["mean"][-5:].mean() > run.history["mean"][0] + 0.01


def test_plugin_controller_file_round_trips_and_is_validated(run):
    perceptron = run.champion
    assert antlab.load_controller(antlab.export(perceptron, "perceptron.json")) == perceptron
    stored = json.loads(Path("perceptron.json").read_text("utf-8"))
    for neurons, message in (
        ([], "neurons must have 1 entry for these settings; got 0"),
        ([[1]], r"neurons\[0\] must have \d+ entries for these settings; got 1"),
        ([[300]], "255"),
    ):
        Path("bad.json").write_text(json.dumps(stored | {"genome": {"neurons": neurons}}))
        with pytest.raises(antlab.InputError, match=message):
            antlab.load_controller("bad.json")


def test_plugin_controller_gets_default_what_if_explanation_and_network_diagram(run):
    perceptron = run.champion
    assert "of 1 output neuron" in antlab.what_if(perceptron, {}).lines[0].text
    assert "manipulate" in [
        text.get_text() for text in antlab.plot_network(perceptron).axes[0].texts
    ]


def test_plugin_controller_without_robot_code_method_rejects_c_export(run):
    perceptron = run.champion
    with pytest.raises(antlab.InputError, match="perceptron controller cannot be exported as code"):
        antlab.export(perceptron, "perceptron.h")


def test_plugin_controller_overrides_what_if_explanation_and_network_diagram(extended):
    assert antlab.what_if(extended, {}).lines[0].text == "Custom explanation"
    assert antlab.plot_network(extended).axes[0].texts[0].get_text() == "custom sketch"


def test_plugin_controller_exported_as_python_matches_controller_answers(extended):
    robot = runpy.run_path(antlab.export(extended, "brain.py"))
    readings = extended.interface.list_all_readings()[::500]
    answers = [
        robot["answer"](states) for states in extended.interface.unpack_readings(readings).tolist()
    ]
    assert answers == extended.compute_answers(readings).tolist()
    assert len(set(answers)) > 1
