"""Studies on two cores, a user's task, and the Gymnasium environment beside MiniGrid."""

import gymnasium
import numba
import numpy as np

import antlab
from antlab.core.base.network import compute_answer
from antlab.core.base.world import reset_environment
from antlab.core.evaluation.thread_evaluator import ThreadEvaluator
from antlab.core.jit.random import Purpose
from antlab.core.jit.thread_pool import ThreadPool
from antlab.core.tasks.custom.rule_state import create_settings_struct
from tests.benchmarks.tools import YARDSTICK_CASES, measure_seconds, print_header, print_row


def benchmark_study_speedup():
    study = YARDSTICK_CASES["signs"][0] | {"evolution.generations": 1000, "study": {"seeds": 8}}
    serial_seconds, parallel_seconds = (
        measure_seconds(lambda n=n: antlab.run_study(study, f"study-{n}", workers=n))
        for n in (1, 2)
    )
    print_row(
        "A study of 8 runs on two cores",
        f"{serial_seconds / parallel_seconds:.2f} times as fast as on one",
    )


def benchmark_custom_task():
    """Compare the evaluator with the task's three functions compiled into a dedicated loop."""
    antlab.write_example_task("task.py")
    (task_class,) = antlab.load_task_file("task.py")
    task_class.timeless = False  # so that both take every step
    champion = antlab.evolve({"task.kind": "foraging", "evolution.generations": 20}).champion
    task, network = champion.task, champion.architecture.create_network()
    sense, act, score = (
        numba.njit(function, forceinline=True, _nrt=False)
        for function in (task_class.sense, task_class.act, task_class.score)
    )

    @numba.njit(_nrt=False)
    def run_direct_loop(environment, settings, boards, network, answer_cache, scores):
        world = environment.world
        for board in range(len(scores)):
            reset_environment(environment, boards, board)
            for _ in range(settings.steps):
                ahead, right, left, smell = sense(world, settings, 0)
                reading = ahead | right << 2 | left << 4 | smell << 6
                if answer_cache[reading] < 0:
                    answer_cache[reading] = compute_answer(network, reading, 0)
                act(world, settings, 0, answer_cache[reading])
            scores[board] = score(world, settings)

    boards, scores = task.make_boards(Purpose.INSPECTION, 20_000), np.zeros(20_000)
    network.develop(champion.genome, True)
    arguments = (
        task.create_environment(boards),
        create_settings_struct(task.settings),
        boards,
        network,
        np.full(128, -1),
        scores,
    )
    evaluator = ThreadEvaluator(task, champion.architecture, boards, ThreadPool(1))
    direct_seconds = min(measure_seconds(lambda: run_direct_loop(*arguments)) for _ in range(5))
    evaluator_seconds = min(
        measure_seconds(lambda: evaluator.score_genome(champion.genome)) for _ in range(5)
    )
    assert np.array_equal(scores, evaluator.score_genome(champion.genome))
    print_row(
        "The example task",
        f"{direct_seconds / evaluator_seconds:.0%} of the speed of a loop of its own",
    )


def measure_step_rate(env, step_count=30_000):
    env.reset(seed=0)
    actions = [env.action_space.sample() for _ in range(step_count)]

    def run_steps():
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    return step_count / measure_seconds(run_steps)


def main():
    print_header("What", "Measured")
    benchmark_study_speedup()
    benchmark_custom_task()
    antlab_rate = measure_step_rate(antlab.gymnasium_env())
    print_row("The Gymnasium environment, with resets", f"{antlab_rate:,.0f} steps/s")
    minigrid_rate = measure_step_rate(gymnasium.make("minigrid:MiniGrid-Empty-16x16-v0"))
    print_row(
        "MiniGrid's empty 16×16 room",
        f"{minigrid_rate:,.0f} steps/s; ours is {antlab_rate / minigrid_rate:.1f} times that",
    )
