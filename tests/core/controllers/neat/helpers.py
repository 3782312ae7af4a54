"""Functions that several NEAT tests share."""

import antlab
from antlab.core.evolution.engine import Engine
from antlab.core.jit.thread_pool import ThreadPool
from tests.helpers import make_small_config

HIGH_MUTATION_RATES = {"add_node": 0.8, "add_link": 1, "remove_node": 0.2, "remove_link": 0.3}


def make_engine(generation_count=0, **evolution):
    """Return a NEAT experiment with `evolution` settings, and its engine after that many steps."""
    changes = {f"evolution.{name}": value for name, value in evolution.items()}
    experiment = antlab.load_experiment(make_small_config(controller="neat") | changes)
    engine = Engine(experiment, ThreadPool(1))
    for _ in range(generation_count):
        engine.step()
    return experiment, engine


def index_by_endpoints(genotype):
    """Return the (weight, enabled) of each gene by its (target, source)."""
    return {
        (target, source): (weight, enabled) for target, source, weight, enabled in genotype.tolist()
    }
