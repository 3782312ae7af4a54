"""`antlab.evolve` and `antlab.resume`."""

import pytest

import antlab
from tests.helpers import make_small_config, run_cli


def test_resuming_finished_run_does_not_write_its_file():
    path = antlab.evolve(make_small_config(), out="a.antlab").path
    before = path.read_bytes(), path.stat().st_mtime_ns
    assert (
        run_cli("resume", path).status == run_cli("resume", path, "--generations", 12).status == 0
    )
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before


@pytest.mark.slow
@pytest.mark.parametrize("controller", ["recurrent", "neat", "esp", "h-esp", "lookup"])
def test_baseline_controller_mean_score_improves_during_evolution(controller):
    settings = make_small_config(
        "tiling", controller, task__steps=400, evolution__population=50, evolution__generations=30
    )
    means = antlab.evolve(settings).history["mean"]
    assert means[-5:].mean() > means[0] + 0.02
