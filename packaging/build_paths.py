"""The directories used by the build and the smoke tests, and start.py imported as a module."""

import importlib
import sys
from pathlib import Path

PACKAGING_DIRECTORY = Path(__file__).resolve().parent
ROOT = PACKAGING_DIRECTORY.parent
DIST_DIRECTORY = ROOT / "dist"
BUILD_DIRECTORY = ROOT / "build" / "release"
VENV_DIRECTORY = BUILD_DIRECTORY / "environment"
APP_DIRECTORY = BUILD_DIRECTORY / "app"
KERNEL_CACHE_DIRECTORY = BUILD_DIRECTORY / "kernels"

sys.path.append(str(ROOT))
start = importlib.import_module("start")
