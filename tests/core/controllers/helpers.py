"""Functions that several controller tests share."""

import antlab
from antlab.core.drawing.sketch import Text
from antlab.core.rendering.snapshots import build_network_snapshot
from tests.helpers import evolve_population


def make_operators_and_parents(settings):
    experiment, parents = antlab.load_experiment(settings), evolve_population(settings)
    return experiment.architecture.operators(experiment.evolution), parents


def make_snapshots(controller, frames=(0, 1, 2, 5)):
    """Return the network snapshots of `controller` at `frames`, on the default board."""
    clip = antlab.Replay(controller).clip(0, 5)
    return [build_network_snapshot(controller, clip, frame) for frame in frames]


def list_texts(sketch):
    return [shape.text for shape in sketch.shapes if isinstance(shape, Text)]
