"""The application layer must be importable without Qt."""

import subprocess
import sys

PROGRAM = """
import importlib, pkgutil, sys
import eliga_gui.app
for module_info in pkgutil.walk_packages(eliga_gui.app.__path__, "eliga_gui.app."):
    module = importlib.import_module(module_info.name)
    for name in dir(module):
        getattr(module, name)  # Resolves lazy imports.
print(*sys.modules)
"""


def test_app_modules_import_neither_qt_nor_ui():
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True, timeout=120)
    module_names = set(output.split())
    assert {"eliga_gui.app.session", "eliga_gui.runtime.runner"} <= module_names
    assert module_names.isdisjoint({"PySide6", "pyqtgraph", "qasync", "eliga_gui.ui"})
