"""python -m tests.benchmarks [SECTION ...]: print the figures of docs/performance.md."""

import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

SECTIONS = (
    "rates",
    "search",
    "baselines",
    "sizes",
    "window",
    "populations",
    "reading",
    "reasons",
    "tasks",
    "environments",
    "extras",
)

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"There is no section {min(unknown)}. Choose from: {' '.join(SECTIONS)}")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[2])
    for section in sys.argv[1:] or SECTIONS:
        print(f"\n## {section}", flush=True)
        with tempfile.TemporaryDirectory() as directory:
            os.chdir(directory)
            import_module(f"tests.benchmarks.{section}").main()
