"""Public objects can be deep-copied, and pickled to other processes."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

import antlab
from tests.helpers import HAS_PETTINGZOO, evolve_population, make_small_config, run_python

UNPICKLE_SCRIPT = """
import pickle, sys
from pathlib import Path
sys.path.append(sys.argv[1])
from tests.core.test_api_copying import OPERATIONS

objects = pickle.loads(Path("objects").read_bytes())
Path("results").write_bytes(pickle.dumps({name: OPERATIONS[name](instance) for name, instance in objects.items()}))
"""


def step_gymnasium(env):
    observations = [env.step(np.arange(env.action_space.n) == n % 3)[0].tolist() for n in range(9)]
    return observations, env.render(), env.reset()[0].tolist(), env.render()


def step_pettingzoo(env):
    return [(env.step([n % 2]), env.last()[0].tolist()) for n in range(30)], env.render()


def step_episode(episode):
    for answer in (1, 0, 1, 1, 0):
        episode.act(answer)
    return episode.step, episode.reading, episode.score, episode.current_board.robots.tolist()


def compute_policy_answers(policy):
    return [
        policy.compute_answer(states)
        for states in np.eye(len(policy._interface.sensors), dtype=int)
    ]


OPERATIONS = {
    "run": lambda run: (run.champion.test(9), antlab.resume(run, 13).digest),
    "controller": lambda controller: controller.with_settings({"task.steps": 50}).test(20),
    "task": lambda task: antlab.Episode(task, 3).current_board.grid.tolist(),
    "experiment": lambda experiment: antlab.evolve(experiment).digest,
    "board": lambda board: board.grid.tolist(),
    "gymnasium": step_gymnasium,
    "pettingzoo": step_pettingzoo,
    "episode": step_episode,
    "policy": compute_policy_answers,
    "replay": lambda replay: list(replay.lines()),
    "clip": lambda clip: clip.activity.tolist(),
    "report": lambda report: report.best.test(5),
    "study": lambda study: [job.file for job in study.iterate_jobs()],
    "summary": lambda summary: summary.model_dump_json(),
    "analyses": repr,
    "error": lambda error: (str(error), error.keys),
}


def create_used_objects(task):
    """Return one instance of each public type by name, used once so that it holds state."""
    reports, single_robot_task = [], "sign-following" if task == "tiling" else task
    run = antlab.evolve(make_small_config(task), on_generation=reports.append)
    recurrent, champion = evolve_population(make_small_config(task, "recurrent"))[0], run.champion
    objects = {
        "run": run,
        "controller": champion,
        "task": champion.task,
        "experiment": run.experiment,
        "board": champion.task.board(1),
        "gymnasium": antlab.gymnasium_env(single_robot_task, render_mode="ansi"),
        "episode": antlab.Episode(champion.task, 2),
        "policy": antlab.Policy(recurrent),
        "replay": antlab.Replay(recurrent, 4),
        "clip": antlab.Replay(champion).clip(),
        "report": reports[3],
        "study": antlab.load_study(make_small_config(task) | {"study": {"seeds": 2}}),
        "summary": antlab.bundled_summary("etdn-fig6"),
        "analyses": [
            antlab.rank_lesions(champion, 2)[:2],
            antlab.find_modules(champion, 2),
            antlab.survey(champion, 1),
            antlab.what_if(champion, {}),
            champion.test(3),
        ],
        "error": antlab.InputError("wrong", ("task.size",)),
    }
    if HAS_PETTINGZOO:
        objects["pettingzoo"] = antlab.pettingzoo_env(render_mode="ansi")
    environments = objects.keys() & {"gymnasium", "pettingzoo"}
    for name in environments:
        objects[name].reset(seed=1)
    for name in (*environments, "episode", "policy", "replay"):
        OPERATIONS[name](objects[name])
    objects["gymnasium"].step(np.ones(objects["gymnasium"].action_space.n))
    return objects


@pytest.mark.slow
@pytest.mark.usefixtures("isolated_task_registry")
@pytest.mark.parametrize("task", ["tiling", "foraging"])
def test_copied_and_pickled_objects_behave_like_originals(task):
    """A deep or unpickled copy gives equal results, and using it leaves the original intact."""
    antlab.write_example_task("task.py")
    antlab.load_task_file("task.py")
    Path("task.py").unlink()
    objects = create_used_objects(task)
    Path("objects").write_bytes(pickle.dumps(objects))
    copied_results = {
        name: OPERATIONS[name](copy.deepcopy(instance)) for name, instance in objects.items()
    }
    run_python(UNPICKLE_SCRIPT, Path(__file__).parents[2])
    unpickled_results = pickle.loads(Path("results").read_bytes())
    assert objects["run"].reopen().generations == 12
    for name, instance in objects.items():
        assert OPERATIONS[name](instance) == copied_results[name] == unpickled_results[name], name


def test_deep_copying_compiled_network_raises_type_error_about_raw_addresses(champion):
    with pytest.raises(TypeError, match="raw addresses"):
        copy.deepcopy(champion.architecture.create_network())
