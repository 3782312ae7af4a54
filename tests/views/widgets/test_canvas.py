"""Tests of `antlab.views.widgets.canvas`."""

import sys

import pytest

from tests.helpers import run_python

PROBE = """
from antlab.app.window.launch import create_application
application = create_application()
from antlab.views.widgets.canvas import can_use_opengl
print(can_use_opengl())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="libm.so.6 exists only on Linux")
def test_can_use_opengl_returns_false_if_vispy_cannot_load_gl_library(monkeypatch):
    monkeypatch.setenv("VISPY_GL_LIB", "libm.so.6")
    assert run_python(PROBE).strip() == "False"
