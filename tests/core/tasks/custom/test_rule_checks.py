"""Scores equal those of a replay, and the world never stores an altered value."""

from pathlib import Path

import numpy as np
import pytest

import antlab
from antlab.core.base.world import reset_environment
from antlab.core.jit.random import Purpose
from tests.helpers import evolve_population, make_small_config

ACT_LINE = "        me = world.robots[robot]\n"
SCORE_LINE = "        return min(world.notes[EATEN]"
MAKE_BOARD_LINE = "        board.grid.flat[places[:food]] = FOOD\n"
TIMELESS_LINE = "    timeless = True"
EXPERIMENT = make_small_config("foraging", "lookup", evolution__boards=4)
BOARD_COUNT = 8


def insert_before(anchor, statement):
    return {anchor: f"        {statement}\n{anchor}"}


def run_first_step():
    task = antlab.load_experiment(EXPERIMENT).task
    boards = task.make_boards(Purpose.INSPECTION, 1)
    environment = task.create_environment(boards)
    reset_environment(environment, boards, 0)
    environment.kernels.sense(0)
    environment.kernels.act(0, 0)
    return environment.world


def find_line_number(text):
    lines = Path("task.py").read_text("utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@pytest.mark.parametrize(
    "replacements",
    [
        insert_before(ACT_LINE, "if antlab.chance(world, robot, 0) < 0.7: return"),
        insert_before(ACT_LINE, "if world.clock[0] < 30: return"),
        {"(*around, smells(world, robot, settings.smell))": "(*around, world.clock[0] > 40)"},
        insert_before(SCORE_LINE, "world.notes[EATEN] += 1"),
        insert_before(ACT_LINE, "world.notes[4] = 1 - world.notes[4]")
        | {SCORE_LINE: "        return world.clock[0] / 80\n" + SCORE_LINE}
        | {
            TIMELESS_LINE: f"    ended = staticmethod(lambda world, _: world.clock[0] == 41)\n{TIMELESS_LINE}"
        },
    ],
    ids=["chance", "clock-in-act", "clock-in-sense", "score-with-side-effect", "clock-in-ended"],
)
def test_batch_scores_equal_replay_scores_for_random_or_time_dependent_task(
    load_template, replacements
):
    load_template(replacements)
    controllers = evolve_population(EXPERIMENT)[:12]
    expected = [
        [antlab.Replay(controller, index).clip().scores[-1] for index in range(BOARD_COUNT)]
        for controller in controllers
    ]
    assert np.any(expected)
    assert antlab.evaluate(controllers, BOARD_COUNT).tolist() == expected


def test_repeated_world_states_are_skipped_once_custom_task_stops_reading_clock(
    load_template, capfd
):
    statement = "if not world.notes[4]: world.notes[4] = world.clock[0] >= 9\n        print('act')"
    load_template(insert_before(ACT_LINE, statement))
    controller = evolve_population(make_small_config("foraging", "lookup", evolution__boards=1))[0]
    stationary = antlab.Controller(controller.task, controller.architecture, 0 * controller.genome)
    capfd.readouterr()
    stationary.with_settings({"task.steps": 1000}).scores(1, threads=1)
    assert 10 <= capfd.readouterr().out.count("act") < 50


def test_custom_task_ignores_optimization_flags_reserved_for_builtin_tasks(load_template):
    task = load_template(
        {TIMELESS_LINE: f"    keeps_to_palette = rules_keep_memory = True\n{TIMELESS_LINE}"}
    )
    assert (task.keeps_to_palette, task.rules_keep_memory) == (False, False)


@pytest.mark.parametrize(
    ("statement", "value"),
    [
        ("world.notes[4] += 0.25", "0.25"),
        ("world.robots[robot][4] = np.nan", "nan"),
        ("world.robots[robot, :2] = (1.0, 1.5)", "1.5"),
        ("world.notes[4:6] = np.full(2, 2.5)", "2.5"),
        ("world.notes.fill(0.5)", "0.5"),
        ("world.grid.flat[0] = 0.5", "0.5"),
        ("world.grid[0, 0] = 256 + robot", "256"),
    ],
)
def test_lossy_integer_store_in_custom_task_act_is_rejected_with_line_number(
    load_template, statement, value
):
    load_template(insert_before(ACT_LINE, statement))
    message = f"act at line {find_line_number(statement)} of task.py stores {value} in the world"
    with pytest.raises(antlab.InputError, match=message):
        run_first_step()


def test_float_added_to_integer_slice_in_task_act_is_rejected_with_line_number(load_template):
    load_template(insert_before(ACT_LINE, "world.notes[4:6] += 0.5"))
    with pytest.raises(antlab.InputError, match=f"act at line {find_line_number('0.5')}: "):
        run_first_step()


def test_lossy_integer_store_in_custom_task_helper_is_rejected_with_line_number(load_template):
    helper = "@numba.njit\ndef charge(notes):\n    notes[4] += 0.25\n\nclass Foraging"
    load_template(insert_before(ACT_LINE, "charge(world.notes)") | {"class Foraging": helper})
    with pytest.raises(antlab.InputError, match=f"charge at line {find_line_number('0.25')} "):
        antlab.evolve(EXPERIMENT)


@pytest.mark.usefixtures("isolated_task_registry")
def test_lossy_integer_store_in_task_defined_in_notebook_is_rejected():
    antlab.write_example_task("task.py")
    source = Path("task.py").read_text("utf-8").replace("+= 1", "+= 0.5")
    exec(source, {"__name__": "__main__"})
    with pytest.raises(antlab.InputError, match=r"act at line \d+ .* stores 0\.5"):
        antlab.evolve(EXPERIMENT)


def test_custom_task_accepts_integral_floats_and_lossy_stores_to_local_arrays(load_template):
    statement = "local = np.zeros(1, np.int64); local[0] = 2.5; world.notes[4] = local[0] * 1.5"
    load_template(
        insert_before(ACT_LINE, statement) | {"(*around, smells": "(*around, 1.0 * smells"}
    )
    assert run_first_step().notes[4] == 3


def test_non_integer_sensor_state_from_custom_task_sense_is_rejected(load_template):
    load_template({"(*around, smells(world, robot, settings.smell))": "(*around, 0.5)"})
    with pytest.raises(antlab.InputError, match=r"sense gives 0\.5 for sensor number 4"):
        run_first_step()


@pytest.mark.parametrize(
    "statement",
    [
        "board.notes[3] = 0.5",
        "board.robots[0][:2] = 1, 0.5",
        "board.grid.flat[[0, 1]] = 0.5",
        "board.grid.fill(0.5)",
    ],
)
def test_lossy_integer_store_in_make_board_is_rejected_with_line_number(load_template, statement):
    load_template(insert_before(MAKE_BOARD_LINE, statement))
    message = f"make_board at line {find_line_number(statement)} of task.py stores 0.5 in the board"
    with pytest.raises(antlab.InputError, match=message):
        antlab.load_experiment(EXPERIMENT).task.board()


def test_board_arrays_in_make_board_support_numpy_operations(load_template):
    statement = "board.notes[3:5] += 2; board.notes[5] = {4: 7.0}[board.notes[3:].sum()]"
    load_template(insert_before(MAKE_BOARD_LINE, statement))
    assert antlab.load_experiment(EXPERIMENT).task.board().notes[3:6].tolist() == [2, 2, 7]


@pytest.mark.parametrize(
    ("replacements", "message"),
    [
        (insert_before(ACT_LINE, "answer ^= np.random.randint(2)"), "act at line .* not deterministic"),
        (
            insert_before(ACT_LINE, "if random.random() < 0.5: return")
            | {"import antlab\n": "import antlab, random\n"},
            "act at line .* not deterministic",
        ),
        (
            insert_before(ACT_LINE, "settings.costs[0] += 1")
            | {"        rocks: int": '        costs: tuple[int, int] = setting((1, 2), "Costs.", 0, 9)\n        rocks: int'},
            "keeps state outside the world",
        ),
        (insert_before(MAKE_BOARD_LINE, "board.notes[3] = np.random.randint(1 << 30)"), "different boards"),
    ],
    ids=["numpy-random", "stdlib-random", "setting", "make-board"],
)  # fmt: skip
def test_custom_task_with_unseeded_randomness_or_state_outside_world_is_rejected(
    load_template, replacements, message
):
    load_template(replacements)
    with pytest.raises(antlab.InputError, match=message):
        antlab.evolve(EXPERIMENT)


def test_check_task_reports_observed_reading_for_which_can_sense_is_false(load_template):
    load_template(
        {TIMELESS_LINE: f"    def can_sense(self, states): return not states[3]\n{TIMELESS_LINE}"}
    )
    (problem,) = antlab.check_task("task.py")["foraging"]
    assert "for which can_sense returns False" in problem
