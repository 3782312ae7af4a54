# PyInstaller's recipe for the desktop bundle.
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

ROOT = Path(SPECPATH).parent

analysis = Analysis(
    [str(ROOT / "app" / "cli" / "__main__.py")],
    pathex=[str(ROOT / "packaging" / "src")],
    datas=[
        (str(ROOT / "resources"), "antlab/resources"),
        (str(ROOT / "docs"), "antlab/docs"),
        *((str(ROOT / name), "antlab") for name in ("README.md", "CHANGELOG.md")),
        *((str(path), f"antlab/{path.parent.relative_to(ROOT)}") for path in ROOT.glob("core/**/*.txt")),
        *collect_data_files("vispy"),
    ],
    hiddenimports=[
        *collect_submodules("antlab"),
        "vispy.app.backends._pyside6",
        *(f"matplotlib.backends.backend_{name}" for name in ("agg", "pdf", "svg")),
    ],
    excludes=[
        *("tkinter", "mypy", "pytest", "hypothesis", "pandas", "sklearn"),
        *("distributed", "gymnasium", "pettingzoo"),
    ],
    # numba's cache, and the hash that names its directory, need the kernels as source files.
    module_collection_mode={"antlab": "py"},
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="antlab")
COLLECT(program, analysis.binaries, analysis.datas, name="antlab")
