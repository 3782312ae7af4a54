"""The Gymnasium presets beside neat-python, until each reaches the same goal in validation.

The goal is the registered threshold. DoorKey has none, so there it is the preset's own.

neat-python has a process on each core, and the preset's episodes, validation and tie-break. It gets
real observations unbinned and scaled, and other sensors one-hot. Of the preset's population and its
own usual 150, the faster counts.
"""

import multiprocessing
import random
import time
from pathlib import Path

import gymnasium
import neat
import numpy as np

import antlab
from antlab.core.evaluation.process_evaluator import WORKER_POOL
from antlab.core.jit.random import Purpose
from antlab.core.jit.thread_pool import count_available_cpus
from tests.benchmarks.tools import print_header, print_row

THRESHOLDS = {"cartpole": 475, "acrobot": -100, "mountaincar": -110, "frozenlake": 0.7}
PRESETS = (*THRESHOLDS, "doorkey")
SEEDS = range(1, 6)
UNSEEN_EPISODE_COUNT = 100
TIMEOUT_FACTOR = 2
"""neat-python's timeout, as a multiple of antlab's median time."""
MIN_TIMEOUT_SECONDS = 10
IDS = ("CartPole-v1", "Acrobot-v1", "MountainCar-v0", "CliffWalking-v1", "Taxi")
# Each real observation's typical centre and spread.
SCALES = {
    "cartpole": (0, [1, 1, 0.1, 1]),
    "acrobot": (0, [1, 1, 1, 1, 3, 6]),
    "mountaincar": ([-0.5, 0], [0.4, 0.02]),
}
# Customary values for neat-python.
CONFIG = """
[NEAT]
fitness_criterion = max
fitness_threshold = 0
no_fitness_termination = True
pop_size = {population}
reset_on_extinction = True
[DefaultGenome]
num_inputs = {inputs}
num_outputs = {outputs}
num_hidden = 0
feed_forward = True
initial_connection = full_direct
activation_default = tanh
activation_options = tanh
activation_mutate_rate = 0
aggregation_default = sum
aggregation_options = sum
aggregation_mutate_rate = 0
compatibility_disjoint_coefficient = 1
compatibility_weight_coefficient = 0.5
conn_add_prob = 0.2
conn_delete_prob = 0.2
node_add_prob = 0.2
node_delete_prob = 0.2
single_structural_mutation = False
structural_mutation_surer = default
enabled_default = True
enabled_mutate_rate = 0.01
enabled_rate_to_true_add = 0
enabled_rate_to_false_add = 0
{values}
[DefaultSpeciesSet]
compatibility_threshold = 3
[DefaultStagnation]
species_fitness_func = max
max_stagnation = 20
species_elitism = 2
[DefaultReproduction]
elitism = 2
survival_threshold = 0.2
min_species_size = 2
"""
VALUES = """{0}_init_mean = {1}
{0}_init_stdev = {2}
{0}_init_type = gaussian
{0}_mutate_rate = {3}
{0}_replace_rate = {4}
{0}_mutate_power = 0.5
{0}_min_value = -30
{0}_max_value = 30
"""
worker_state = {}  # inherited by the forked processes


def evaluate_unseen_episodes(preset, env, policy):
    """Return the mean return, or for MiniGrid the success rate, in the unmodified `env`."""
    totals = []
    for seed in range(10**9, 10**9 + UNSEEN_EPISODE_COUNT):
        (observation, _), total, ended = env.reset(seed=seed), 0, False
        while not ended:
            observation, reward, *ends, _ = env.step(policy(observation))
            total, ended = total + reward, any(ends)
        totals.append(total)
    return np.mean(totals if preset in THRESHOLDS else np.greater(totals, 0))


def create_neat_policy(genome, visited_inputs=None):
    preset, task, config = worker_state["preset"], worker_state["task"], worker_state["config"]
    network, interface = neat.nn.FeedForwardNetwork.create(genome, config), task.interface
    inputs = worker_state.setdefault("one-hot", {})

    def policy(observation):
        if visited_inputs is not None or preset not in SCALES:
            reading = task.observation_encoder(observation)
            if reading not in inputs:
                active_inputs = (
                    interface.unpack_readings(reading) + interface.first_inputs
                ).tolist()
                inputs[reading] = (
                    active_inputs,
                    [float(n in active_inputs) for n in range(interface.input_count)],
                )
            (set() if visited_inputs is None else visited_inputs).update(inputs[reading][0])
        if preset in SCALES:
            outputs = network.activate(
                ((observation - worker_state["middle"]) / worker_state["spread"]).tolist()
            )
        else:
            outputs = network.activate(inputs[reading][1])
        return outputs.index(max(outputs))

    return policy


def evaluate_genome(job):
    """Return each episode's score, with its visited inputs where ties need them."""
    genome, seeds = job
    task, env, results = worker_state["task"], worker_state["env"], []
    visited_inputs = set() if worker_state["preset"] in ("mountaincar", "doorkey") else None
    policy, unit = create_neat_policy(genome, visited_inputs), task.score_unit
    for seed in seeds:
        (observation, _), total = env.reset(seed=seed), 0
        for _ in range(task.settings.steps):
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            total += reward
            if terminated or truncated:
                break
        score = (total - unit.low) / (unit.high - unit.low)
        results.append((score, list(visited_inputs) if visited_inputs and score < 1 else []))
        (visited_inputs or set()).clear()
    return results


class SearchFinished(Exception):
    pass


def load_to_goal(preset):
    """Return the preset's experiment, which stops when its validation reaches the goal."""
    experiment = antlab.load_experiment(preset)
    if preset not in THRESHOLDS:
        return experiment
    unit = experiment.task.score_unit
    goal = (THRESHOLDS[preset] - unit.low) / (unit.high - unit.low)
    return experiment.with_settings({"evolution.stop_at": goal})


def evolve_with_empty_cache(experiment, seed):
    """Worker processes keep the episodes that they have played, so each run starts new ones."""
    WORKER_POOL.close()
    return antlab.evolve(experiment, seed)


def run_neat_python(preset, seed, population_size, timeout):
    """Return the seconds until the best genome passes validation, and that genome; or (inf, None)."""
    experiment = load_to_goal(preset)
    task, evolution = experiment.task, experiment.evolution
    inputs = len(SCALES[preset][1]) if preset in SCALES else task.interface.inputs
    kinds = ("weight", 0, 1, 0.8, 0.1), ("bias", 0, 1, 0.7, 0.1), ("response", 1, 0, 0, 0)
    values = "".join(VALUES.format(*kind) for kind in kinds)
    sizes = {
        "population": population_size,
        "inputs": inputs,
        "outputs": task.interface.action_count,
    }
    Path("neat.ini").write_text(CONFIG.format(values=values, **sizes))
    parts = neat.DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet
    config = neat.Config(*parts, neat.DefaultStagnation, "neat.ini")
    middle, spread = map(np.array, SCALES.get(preset, (0, 1)))
    worker_state.clear()
    worker_state.update(preset=preset, task=task, config=config, middle=middle, spread=spread)
    worker_state["env"] = task.make_env(None)
    validation = task.make_boards(Purpose.VALIDATION, task.held_out).notes[:, 0].tolist()
    random.seed(seed)
    cores, start = count_available_cpus(), time.perf_counter()
    search = neat.Population(config)

    def evaluate(pairs, _):
        genomes = [genome for _, genome in pairs]
        seeds = [random.getrandbits(29) for _ in range(evolution.boards)]
        results = pool.map(evaluate_genome, [(genome, seeds) for genome in genomes])
        visited = np.zeros((len(genomes), len(seeds), task.interface.inputs))
        for index, board in np.ndindex(visited.shape[:2]):
            visited[index, board, results[index][board][1]] = 1
        ties = (visited / np.maximum(visited.sum(axis=0), 1)).sum(axis=(1, 2))
        for genome, result, tie in zip(genomes, results, ties, strict=True):
            genome.fitness = float(np.mean([score for score, _ in result]) + 1e-6 * tie)
        if (search.generation + 1) % evolution.validate_every == 0:
            best = max(genomes, key=lambda genome: genome.fitness)
            jobs = [(best, validation[n :: 2 * cores]) for n in range(2 * cores)]
            scores = [score for part in pool.map(evaluate_genome, jobs) for score, _ in part]
            if np.mean(scores) >= evolution.stop_at:
                raise SearchFinished(time.perf_counter() - start, best)
        if time.perf_counter() - start > timeout:
            raise SearchFinished(np.inf, None)

    with multiprocessing.get_context("fork").Pool(cores) as pool:
        try:
            search.run(evaluate, 10**9)
        except SearchFinished as ended:
            return ended.args


def measure_neat_python(preset, env, population_size, timeout):
    """Return the median seconds and the finished runs' returns. It stops after three timeouts."""
    times, returns = [], []
    for seed in SEEDS:
        seconds, genome = run_neat_python(preset, seed, population_size, timeout)
        times.append(seconds)
        returns += (
            [evaluate_unseen_episodes(preset, env, create_neat_policy(genome))] if genome else []
        )
        if np.isinf(times).sum() > len(SEEDS) // 2:
            return np.inf, returns
    return np.median(times), returns


def compare_preset(preset):
    antlab.evolve(preset, 1000, settings={"evolution.generations": 2})  # compiles
    runs = [evolve_with_empty_cache(load_to_goal(preset), seed) for seed in SEEDS]
    env = gymnasium.make(runs[0].settings["task"]["env"])
    returns = [evaluate_unseen_episodes(preset, env, antlab.Policy(run.champion)) for run in runs]
    reached = sum(value >= THRESHOLDS.get(preset, 0.9) for value in returns)
    antlab_seconds = np.median([run.metadata.seconds for run in runs])
    timeout = max(TIMEOUT_FACTOR * antlab_seconds, MIN_TIMEOUT_SECONDS)
    populations = dict.fromkeys((runs[0].settings["evolution"]["population"], 150))
    neat_seconds = min(measure_neat_python(preset, env, size, timeout)[0] for size in populations)
    print_row(
        f"`{preset}`",
        ", ".join(f"{value:.4g}" for value in returns),
        f"{reached} of {len(runs)}",
        f"{antlab_seconds:.2f}",
        f"over {timeout:.0f}" if np.isinf(neat_seconds) else f"{neat_seconds:.2f}",
        f"under {antlab_seconds / timeout:.2f}"
        if np.isinf(neat_seconds)
        else f"{antlab_seconds / neat_seconds:.2f}",
    )


def benchmark_default_settings(env):
    run = evolve_with_empty_cache({"task.kind": "gymnasium", "task.env": env}, 1)
    value, seconds = run.summary()["test_value"], run.metadata.seconds
    print_row(run.settings["task"]["env"], f"{value:.4g}", f"{run.generations}", f"{seconds:.0f}")


def main():
    print_header("Preset", "Unseen episodes", "Reach it", "Seconds", "neat-python", "Share of that")
    for preset in PRESETS:
        compare_preset(preset)
    print_header("From its id alone, seed 1", "Test return", "Generations", "Seconds")
    for env in IDS:
        benchmark_default_settings(env)
