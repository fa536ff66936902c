"""The window's startup time, and the longest time for which its event loop is blocked.

Each measurement runs in a separate process, offscreen unless QT_QPA_PLATFORM is set.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import BenchmarkResult, time_call

N_SAMPLES = 200

_BARE_WINDOW_SCRIPT = """
import os
from PySide6.QtWidgets import QApplication, QMainWindow
import pyqtgraph
app, window = QApplication([]), QMainWindow()
window.setCentralWidget(pyqtgraph.plot([1, 2, 3]))
window.resize(1360, 700)
window.show()
app.processEvents()
os._exit(0)
"""
# Runs the `eliga` command until the window has been painted.
_STARTUP_SCRIPT = """
import os
from eliga_gui.cli.main import main
from eliga_gui.ui.window import MainWindow
def paint_and_exit(window, path):
    window.show()
    window.repaint()
    window.grab()
    os._exit(0)
assert hasattr(MainWindow, "start_up")
MainWindow.start_up = paint_and_exit
main([])
"""


def run_benchmarks(quick):
    with tempfile.TemporaryDirectory() as directory:
        environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "ELIGA_HOME": directory}

        def run_python(*arguments):
            return subprocess.check_output([sys.executable, *arguments], env=environment)

        startup_times = [
            [
                time_call(run_python, "-c", script)
                for script in (_STARTUP_SCRIPT, _BARE_WINDOW_SCRIPT)
            ]
            for _ in range(2 if quick else 5)
        ]
        seconds, bare_seconds = np.min(startup_times, axis=0)
        case = "start to a usable window"
        yield BenchmarkResult(
            case, seconds, bare_seconds, "bare window with a plot", target_ratio=0.5
        )

        n_features = 6000 if quick else 60_000
        _write_table(Path(directory, "wide.csv"), n_features)
        latencies = json.loads(run_python("-m", "tests.benchmarks.window_latencies", directory))
        for title, (seconds, max_seconds) in latencies.items():
            case = title.format(shape=f"{N_SAMPLES} x {n_features:,}")
            yield BenchmarkResult(case, seconds, max_seconds, "limit", target_ratio=1)


def _write_table(path, n_features):
    """Write a CSV file of two classes in which the first five features are informative."""
    labels = np.arange(N_SAMPLES) % 2
    values = np.random.default_rng(0).normal(8, 1, (N_SAMPLES, n_features))
    values[:, :5] += labels[:, None]
    header = ",".join([*(f"f{index}" for index in range(n_features)), "class"])
    formats = ["%.3f"] * n_features + ["%d"]
    np.savetxt(path, np.column_stack([values, labels]), formats, ",", header=header, comments="")
