"""Creation of the Qt application and the main window, and the event loop."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from antlab.core.errors import InputError
from antlab.core.parallel.interrupts import EXIT_TIMEOUT_SECONDS, INTERRUPTED_STATUS

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from antlab.app.window.main_window import MainWindow


def create_application() -> QApplication:
    """Return the process's single `QApplication`, with shared OpenGL contexts enabled."""
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QApplication

    # Without this, undocking the tissue's panel loses its scene.
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
    application = QApplication(["antlab"])
    application.setOrganizationName("antlab")
    application.setApplicationName("antlab")
    application.setDesktopFileName("antlab")
    application.setStyle("Fusion")
    return application


def open_window(task_files: Sequence[Path]) -> tuple[QApplication, MainWindow]:
    """Load `task_files`, show the main window, and return the application and the window."""
    # PySide reads the source of every module that is imported after it, so these go first.
    import_module("antlab.core.api")
    loading = import_module("antlab.core.tasks.custom.loading")
    sections = [item for path in task_files for item in loading.load_task_sections(path).items()]
    try:
        application = create_application()
        from antlab.app.window.main_window import MainWindow
    except ImportError as error:
        raise InputError(
            f"Qt cannot be loaded ({error}). Run packaging/start, or see docs/install.md "
            "for the system libraries that the window needs."
        ) from None
    from PySide6.QtCore import QSettings

    window = MainWindow(QSettings())
    if sections:
        name, section = sections[0]
        window.evolve_presenter.load_config({"task": section}, name)
    # A garbage collection over all imported objects would take long enough to drop frames.
    gc.freeze()
    window.show()
    return application, window


def run_application(file: Path | None, task_files: Sequence[Path]) -> int:
    """Open the window with `file`, if any, run the event loop, and return the exit status."""
    display_variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, display_variables)):
        raise InputError(
            f"The window needs a display, but none of {', '.join(display_variables)} is set. "
            "See antlab --help for commands that need no display."
        )
    application, window = open_window(task_files)
    if file:
        window.file_commands.open_file(file)
    # An environment that hangs while it is drawn keeps the event loop from returning.
    exit_timer = threading.Timer(EXIT_TIMEOUT_SECONDS, os._exit, [INTERRUPTED_STATUS])
    exit_timer.daemon = True

    def close_on_signal(*_: object) -> None:
        if window.close() and exit_timer.ident is None:
            exit_timer.start()

    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, close_on_signal)
    compile_worker = import_module("antlab.app.jobs.precompile").start_compiling_presets()
    status = application.exec()
    exit_timer.cancel()
    window.close()
    compile_worker.close(wait=False)
    return status
