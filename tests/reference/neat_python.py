"""NEAT's genes as neat-python's genomes, which are the reference for networks and for speed."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import neat

from antlab.core.controllers.neat.encoding import MAX_WEIGHT, WEIGHT_SCALE
from antlab.core.controllers.neat.genes import BIAS_SOURCE


def _format_config(settings, interface, first_links):
    genome = {
        "num_inputs": interface.inputs,
        "num_outputs": len(interface.behaviours),
        "num_hidden": 0,
        "feed_forward": True,
        "initial_connection": f"partial_direct {min(first_links / interface.inputs, 1)}",
        "compatibility_disjoint_coefficient": 1.0,
        "compatibility_weight_coefficient": 0.4,
        "conn_add_prob": settings.add_link,
        "conn_delete_prob": settings.remove_link,
        "node_add_prob": settings.add_node,
        "node_delete_prob": settings.remove_node,
        "single_structural_mutation": False,
        "structural_mutation_surer": "default",
        "enabled_default": True,
        "enabled_mutate_rate": 0,
        "enabled_rate_to_true_add": 0,
        "enabled_rate_to_false_add": 0,
    }
    for name, choice in (("activation", "sigmoid"), ("aggregation", "sum")):
        genome |= {f"{name}_default": choice, f"{name}_options": choice, f"{name}_mutate_rate": 0}
    for name, varies in (("weight", 1), ("bias", 1), ("response", 0)):
        values = {
            "init_mean": 1 - varies,
            "init_stdev": varies,
            "init_type": "gaussian",
            "mutate_rate": varies * settings.weight_mutation * 0.9,
            "replace_rate": varies * settings.weight_mutation * 0.1,
            "mutate_power": settings.weight_step,
            "min_value": -MAX_WEIGHT,
            "max_value": MAX_WEIGHT,
        }
        genome |= {f"{name}_{key}": value for key, value in values.items()}
    sections = {
        "NEAT": {
            "fitness_criterion": "max",
            "fitness_threshold": 2,
            "no_fitness_termination": True,
            "pop_size": settings.population,
            "reset_on_extinction": False,
        },
        "DefaultGenome": genome,
        "DefaultSpeciesSet": {"compatibility_threshold": 3},
        "DefaultStagnation": {
            "species_fitness_func": "max",
            "max_stagnation": settings.stagnation,
            "species_elitism": 2,
        },
        "DefaultReproduction": {
            "elitism": 1,
            "survival_threshold": settings.survival,
            "min_species_size": 1,
        },
    }
    return "".join(
        f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in section.items())
        for name, section in sections.items()
    )


@cache
def create_config(experiment):
    """Return the neat-python configuration that matches `experiment`."""
    first_links = experiment.architecture.settings.first_links
    with TemporaryDirectory() as directory:
        path = Path(directory, "neat.ini")
        path.write_text(
            _format_config(experiment.evolution, experiment.task.interface, first_links)
        )
        parts = neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        return neat.Config(neat.DefaultGenome, *parts, path)


def create_network(genes, experiment):
    """Return neat-python's feed-forward network for antlab's `genes`."""
    genome, genome_config = neat.DefaultGenome(0), create_config(experiment).genome_config
    for index, (target, source, weight, enabled) in enumerate(genes.tolist()):
        if source == BIAS_SOURCE:
            genome.nodes[target] = genome.create_node(genome_config, target)
            genome.nodes[target].bias = weight / WEIGHT_SCALE
        else:
            link = genome_config.connection_gene_type((source, target), innovation=index)
            link.weight, link.enabled = weight / WEIGHT_SCALE, bool(enabled)
            genome.connections[source, target] = link
    return neat.nn.FeedForwardNetwork.create(genome, create_config(experiment))
