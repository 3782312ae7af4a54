"""The directory of the kernel cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import antlab

CACHE_PROBE_SCRIPT = """
import antlab
from antlab.core.jit.compile import get_cache_directory
from antlab.core.jit.random import make_key
print(antlab.__file__, get_cache_directory(), make_key(1, 2))
"""


def probe_cache(cache_root):
    """Return the cache directory and a kernel's result, from the copy of antlab in a subprocess."""
    environment = os.environ | {"PYTHONPATH": os.getcwd(), "ANTLAB_CACHE": cache_root}  # noqa: PTH109
    process = subprocess.run(
        [sys.executable, "-c", CACHE_PROBE_SCRIPT], env=environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    package_path, directory, key = process.stdout.split()
    assert Path(package_path).is_relative_to(Path.cwd())
    return directory, key


def copy_package():
    shutil.copytree(
        Path(antlab.__file__).parent, "antlab", ignore=shutil.ignore_patterns("__pycache__")
    )


def test_editing_core_module_without_kernels_changes_jit_cache_directory():
    copy_package()
    first, module_path = probe_cache("cache"), Path("antlab/core/base/boards.py")
    assert probe_cache("cache") == first
    module_path.write_text(
        module_path.read_text("utf-8").replace("NOTE_COUNT = 8", "NOTE_COUNT = 9"), "utf-8"
    )
    assert probe_cache("cache")[0] != first[0]


def test_unwritable_cache_directory_compiles_kernels_without_caching():
    copy_package()
    Path("file").touch()
    assert probe_cache("file/cache") == ("None", probe_cache("cache")[1])
    assert not list(Path("antlab").rglob("*.nbi"))
