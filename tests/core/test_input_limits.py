"""Input that exceeds a size limit is rejected before memory is allocated for it."""

import sys
from pathlib import Path

import pytest

from tests.helpers import run_python

MEMORY_LIMIT_SCRIPT = """
import resource, sys
from pathlib import Path
import antlab.core.api
from antlab.app.cli import main

Path("deep.json").write_text('{"format": 1, "genome": ' + "[" * 500 + "]" * 500 + "}")
Path("deep.toml").write_text("seed = " + "[" * 5000 + "]" * 5000)
Path("wide.toml").write_text('task = "tiling"\\nrobots = [{ at = [0, 0], heading = "east" }]\\ngrid = "' + "..\\\\n" * 5000 + '"')
with open("huge.json", "wb") as file:
    file.truncate(1 << 34)
in_use = int(Path("/proc/self/statm").read_text("utf-8").split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + (300 << 20),) * 2)
for arguments in sys.argv[1:]:
    assert main(arguments.split()) == 2, arguments
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_cli_rejects_oversized_input_within_300_mb_of_memory():
    run_command = "run signs --out a.antlab --set "
    run_python(
        MEMORY_LIMIT_SCRIPT,
        run_command + "evolution.population=20000 --set controller.lattice=[50,50,3]",
        run_command + "evolution.boards=20000 --set task.size=250",
        run_command + "task.kind=tiling --set task.size=1000001",
        run_command + "controller.kind=experts --set controller.experts=1073741824",
        run_command + "controller.kind=lookup --set task.memory_bits=8",
        "test signs --boards 1000000000000",
        "test huge.json",
        "test deep.json",
        "run deep.toml --out a.antlab",
        "test tiling-2x2 --board wide.toml",
        "study ant-fig13 --out study --seeds 100000",
    )
    assert not Path("a.antlab").exists()
