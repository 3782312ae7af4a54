"""How often stated reasons are contradicted on held-out boards, how long they are, and their cost."""

import time
from collections import Counter
from statistics import mean, median

import numpy as np

import antlab
from tests.benchmarks.tools import print_header, print_row

FIRST_HELD_OUT_BOARD, HELD_OUT_BOARDS = 200_000, 300
FIRST_EXPLAINED_BOARD, EXPLAINED_BOARDS = 300_000, 30
MAX_EXPLAINED_STEPS = 150  # per board
SLOW_TASK_DIVISOR = 10  # of both board counts
RECURRENT_SETTINGS = {
    "controller.kind": "recurrent",
    "evolution.generations": 40,
}


def replay_boards(controller, first_board, board_count):
    if controller.task.is_python or controller.task.robots > 1:
        board_count //= SLOW_TASK_DIVISOR
    for board in range(first_board, first_board + board_count):
        yield antlab.Replay(controller, board).clip()


def count_held_out_cases(controller):
    """Return the sensor states, answer and count of each distinct (reading, answer) pair."""
    counts = Counter()
    for clip in replay_boards(controller, FIRST_HELD_OUT_BOARD, HELD_OUT_BOARDS):
        is_asked = clip.readings >= 0
        pairs = zip(clip.readings[is_asked].tolist(), clip.answers[is_asked].tolist(), strict=True)
        counts.update(pairs)
    readings, answers = np.array(list(counts)).T
    return controller.interface.unpack_readings(readings), answers, np.array(list(counts.values()))


def measure_reasons(controller):
    """Return the cells of one row of the table."""
    interface = controller.interface
    states, answers, counts = count_held_out_cases(controller)
    outward = interface.behaviours[: interface.task_behaviour_count]
    seconds, has_reason, lengths, is_false = [], [], [], []
    for clip in replay_boards(controller, FIRST_EXPLAINED_BOARD, EXPLAINED_BOARDS):
        for frame in np.flatnonzero(
            clip.readings[: min(clip.active_frame_count, MAX_EXPLAINED_STEPS), 0] >= 0
        ):
            start = time.process_time()
            explanation = antlab.explain(controller, clip, frame)
            seconds.append(time.process_time() - start)
            expected = (set(explanation.asked) & set(outward)) or set(outward)
            has_reason.append(expected <= (explanation.because | explanation.because_not).keys())
            is_equal = states == interface.unpack_readings(clip.readings[frame, 0])
            for behaviour, reason in explanation.because.items():
                is_named = [sensor.name in reason for sensor in interface.sensors]
                weights = counts * is_equal[:, is_named].all(axis=1)
                is_contrary = answers >> interface.behaviours.index(behaviour) & 1 == 0
                is_false.append(weights[is_contrary].sum() > 0.01 * weights.sum())
                lengths.append(len(reason))
    return (
        f"{sum(is_false):,} of {len(is_false):,}",
        f"{np.mean(has_reason):.0%}",
        f"{mean(lengths):.1f}" if lengths else "–",
        f"{1000 * seconds[0]:.0f}, {1000 * median(seconds):.1f}",
    )


def main():
    print_header(
        "Reasons of",
        "Contradicted on over 1% of cases",
        "Steps with a reason",
        "Mean sensors",
        "CPU ms: first call, median",
    )
    controllers = {f"`{name}`": antlab.load_controller(name) for name in antlab.presets()}
    for name in ("signs", "tartarus", "tiling-2x2"):
        run = antlab.evolve(name, 2, settings=RECURRENT_SETTINGS)
        controllers[f"`{name}`, recurrent"] = run.champion
    for name, controller in controllers.items():
        antlab.what_if(controller.mutated(0, {"evolution.mutation": 0.5}), {})  # loads the kernels
        print_row(name, *measure_reasons(controller))
