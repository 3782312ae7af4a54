"""Sets up what the scripts here need: `.venv` in the checkout, and Debian's packages.

It runs before anything is installed, on whichever Python the user has. Run as a script, it installs
the window's system packages and any that are named.
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
import platform
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"

XCB = "cursor0 glx0 icccm4 image0 keysyms1 randr0 render-util0 shape0 sync1 util1 xfixes0 xkb1"
WINDOW_PACKAGES = [
    *("libgl1", "libegl1", "libglx-mesa0", "libgl1-mesa-dri", "libglib2.0-0", "libdbus-1-3"),
    *("libfontconfig1", "fonts-dejavu-core", "libx11-xcb1", "libxkbcommon-x11-0"),
    *(f"libxcb-{name}" for name in XCB.split()),
]


def log_message(text: str) -> None:
    """Print `text` to standard error."""
    print(text, file=sys.stderr, flush=True)


def run_command(*arguments: object, output: int | None = None, **variables: str) -> None:
    """Run a command with the extra environment `variables`, and exit with its status on failure."""
    command = list(map(str, arguments))
    if status := subprocess.call(command, stdout=output, env={**os.environ, **variables}):
        sys.exit(status)


def capture_output(*arguments: str) -> str:
    """Return a command's standard output, whatever its exit status."""
    return subprocess.run(arguments, capture_output=True, encoding="utf-8", errors="replace").stdout


def exec_command(*arguments: object) -> NoReturn:
    """Replace this process with a command. On Windows, wait for it and exit with its status."""
    command = list(map(str, arguments))
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def install_system_packages(*packages: str) -> None:
    """Install the missing `packages` with apt-get. Do nothing on systems without it."""
    if not (shutil.which("apt-get") and shutil.which("dpkg-query")):
        return
    # A package may be there under another name that provides it, such as libglib2.0-0t64.
    listed = capture_output(
        "dpkg-query", "-W", "-f", "${db:Status-Abbrev} ${Package} ${Provides}\n"
    )
    rows = (row.replace(",", " ").split() for row in listed.splitlines() if row.startswith("ii"))
    installed = {name for row in rows for name in row}
    if missing := [package for package in packages if package not in installed]:
        log_message(f"Installing these missing system packages with apt-get: {' '.join(missing)}")
        sudo = ["sudo"] if os.geteuid() else []
        apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        run_command(*apt, "update", output=2)
        run_command(*apt, "install", "-y", *missing, output=2)


def get_unsupported_reason() -> str | None:
    """Return why antlab cannot be installed for this Python, or None."""
    if sys.version_info < (3, 14):
        return f"antlab needs Python 3.14 or later, and this is {platform.python_version()}."
    if sys.platform == "darwin" and platform.machine() != "arm64":
        return (
            "antlab needs numba, which is not built for Intel Macs. "
            "On a Mac with Apple silicon, use a Python for that in place of this Intel one."
        )
    if sysconfig.get_platform() in ("win32", "win-arm64"):
        return "On Windows, antlab needs the Python for x64, which ARM computers can run too."
    if not importlib.util.find_spec("_zstd"):
        return "antlab needs compression.zstd, and this Python was built without libzstd."
    return None


def select_python() -> str:
    """Return `$PYTHON`, else the version in `.python-version` if installed, else this Python."""
    preferred = "python" + (ROOT / ".python-version").read_text("utf-8").strip()
    if shutil.which(preferred) and capture_output(preferred, "--version"):
        return os.environ.get("PYTHON", preferred)
    return os.environ.get("PYTHON", sys.executable)


def install_antlab(extra: str) -> None:
    """Install antlab with `extra` and the pinned versions into `.venv`, unless up to date."""
    requirements = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()
    stamp = VENV / f"installed-{extra}-{hashlib.sha256(requirements).hexdigest()[:16]}"
    if stamp.exists():
        return
    if not shutil.which("pip", path=str(BIN)):
        run_command(select_python(), __file__, "--make-venv")
    elif reason := capture_output(str(BIN / "python"), __file__, "--check-python").strip():
        sys.exit(f"{reason} Delete {VENV}, which has that Python, and try again.")
    log_message(f"Installing antlab and its Python packages into {VENV}")
    pip = BIN / "python", "-m", "pip", "install", "--quiet", "--constraint", CONSTRAINTS
    run_command(*pip, "--editable", f"{ROOT}[{extra}]", output=2)
    stamp.touch()


def make_venv() -> None:
    """Make an empty `.venv` for the Python that is running."""
    if reason := get_unsupported_reason():
        sys.exit(reason)
    if not importlib.util.find_spec("ensurepip"):
        install_system_packages("python3-venv")
    run_command(sys.executable, "-m", "venv", VENV)


if __name__ == "__main__":
    if sys.argv[1:] == ["--make-venv"]:
        make_venv()
    elif sys.argv[1:] == ["--check-python"]:
        print(get_unsupported_reason() or "")
    else:
        install_system_packages(*WINDOW_PACKAGES, *sys.argv[1:])
