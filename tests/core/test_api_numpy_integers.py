"""The public API accepts NumPy integers wherever it accepts `int`."""

import copy

import numpy as np
import pytest

import antlab
from tests.helpers import make_small_config

CALLS = {
    "evolve": lambda integer, run: antlab.evolve(make_small_config(evolution__boards=integer(9)), integer(3), threads=integer(2)).digest,
    "resume": lambda integer, run: antlab.resume(copy.copy(run), integer(14), threads=integer(1)).digest,
    "fork": lambda integer, run: antlab.fork(run, integer(5), seed=integer(2)).digest,
    "generation": lambda integer, run: antlab.load_controller(run.reopen(), integer(7)).genome,
    "controller": lambda integer, run: run.reopen().controller(integer(7)).genome,
    "test": lambda integer, run: run.champion.test(integer(200), integer(3), integer(2)),
    "scores": lambda integer, run: run.champion.scores(integer(200)),
    "board": lambda integer, run: run.champion.task.board(integer(255)).grid,
    "clip": lambda integer, run: antlab.Replay(run.champion, integer(2)).clip(integer(1), integer(90), integer(2), integer(0)).robots,
    "explain": lambda integer, run: antlab.explain(run.champion, antlab.Replay(run.champion).clip(), integer(2)),
    "what if": lambda integer, run: antlab.what_if(run.champion, {"Sign": "goal"}, integer(1)),
    "episode": lambda integer, run: ((episode := antlab.Episode(run.champion.task, integer(1))).act(integer(6)), episode.reading),
    "silence": lambda integer, run: run.champion.silence(integer(run.champion.units[0].number)).genome,
    "edit": lambda integer, run: run.champion.edit(run.champion.units[0], thresholds=[integer(1), integer(9)]).genome,
    "lesions": lambda integer, run: antlab.rank_lesions(run.champion, integer(200)),
    "modules": lambda integer, run: antlab.find_modules(run.champion, integer(20)),
    "survey": lambda integer, run: [entry.score for entry in antlab.survey(run.champion, integer(20))],
    "compare": lambda integer, run: antlab.compare(run.champion, run.controller(1), integer(200)),
    "diverge": lambda integer, run: antlab.diverge(run.champion, run.controller(1), integer(2)),
    "r_p": lambda integer, run: antlab.r_p(antlab.load_controller("signs"), 0.01, integer(255), integer(20)),
    "board map": lambda integer, run: antlab.board_map(run, integer(20), integer(5)),
    "export": lambda integer, run: antlab.export(run, "a.png", generation=integer(3), figure="world", board=integer(1), step=integer(2), force=np.True_).read_bytes(),
    "study": lambda integer, run: [entry["digest"] for entry in antlab.run_study(make_small_config() | {"study": {}}, "study", integer(1), workers=integer(1))],
    "environment": lambda integer, run: antlab.gymnasium_env().unwrapped.reset(seed=integer(4), options={"board": integer(3)}),
}  # fmt: skip


@pytest.fixture(scope="module")
def run():
    return antlab.evolve(make_small_config())


@pytest.mark.parametrize("call", CALLS)
def test_public_api_gives_same_result_for_numpy_integers_as_for_int(call, run):
    with np.printoptions(threshold=100_000):
        results = {
            repr(CALLS[call](integer_type, run)) for integer_type in (np.uint8, np.int64, int)
        }
    assert len(results) == 1
