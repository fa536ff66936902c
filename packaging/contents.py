"""The modules and files to include in the frozen app or exclude from it."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from PySide6.QtCore import QLibraryInfo

# These import their submodules dynamically or from compiled code, which cx_Freeze cannot detect.
WHOLE_PACKAGES = [
    *("eliga_gui", "numba", "llvmlite", "pyqtgraph", "dask", "distributed"),
    *("chardet", "pyreadstat", "narwhals", "xlsxwriter"),
]
HIDDEN_IMPORTS = ["PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets", "PySide6.QtSvg", "PySide6.QtTest"]

UNUSED_MODULES = [
    *("_pyrepl", "curses", "dbm", "readline", "sqlite3", "test", "tkinter", "pydoc_data"),
    *("pip", "setuptools", "distutils", "pygments", "rich"),
    # A build tool of cx_Freeze on Windows. It has no license file, so notices.py would fail.
    "lief",
    *("numba.cuda", "numba.pycc", "numba.testing", "numba.tests", "llvmlite.tests"),
    *("pyqtgraph.examples", "pyqtgraph.flowchart", "pyqtgraph.jupyter", "pyqtgraph.opengl"),
    *("PySide6.QtNetwork", "PySide6.QtPrintSupport", "PySide6.QtUiTools"),
    *("dask.array", "dask.bag", "dask.dataframe", "dask.tests", "distributed.dashboard"),
    *("scipy.datasets", "scipy.odr", "scipy.signal"),
]
# Paths relative to Qt's plug-in directory, without the platform's library prefix and suffix.
UNUSED_PLUGINS = [
    *("egldeviceintegrations/", "generic/", "wayland-graphics-integration-server/"),
    *("platforms/qeglfs", "platforms/qlinuxfb", "platforms/qminimal", "platforms/qvkkhrdisplay"),
    *("platforms/qvnc", "platforminputcontexts/qtvirtualkeyboard"),
    *("imageformats/qpdf", "imageformats/qtga", "imageformats/qtiff", "imageformats/qw"),
]
UNUSED_FILES = [
    "lib/PySide6/**/translations",
    "lib/*/**/tests",
    "lib/**/*.a",
    "lib/**/*.h",
    "lib/sklearn/datasets/images",
    "lib/matplotlib/mpl-data/sample_data",
    # The build machine's certificates and time zones.
    "share",
]


def get_build_exe_options() -> dict[str, object]:
    """Return the options of cx_Freeze's build_exe command."""
    plugin_directory = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
    unused_plugins = [
        path
        for name in UNUSED_PLUGINS
        for path in plugin_directory.glob(name.replace("/", "/*") + "*")
    ]
    # On Linux, cx_Freeze bundles a separate Python. A library from the build interpreter's LIBDIR,
    # such as libstdc++, would shadow the newer system copy that the user's graphics driver needs.
    excluded_directories = [sysconfig.get_config_var("LIBDIR")] if sys.platform == "linux" else []
    return {
        "packages": WHOLE_PACKAGES,
        "includes": HIDDEN_IMPORTS,
        "excludes": UNUSED_MODULES,
        "bin_excludes": [path.name for path in unused_plugins],
        "bin_path_excludes": excluded_directories,
        "replace_paths": [("*", "")],
        "include_msvcr": True,
        "silent_level": 1,
    }


def trim_app(app_directory: Path) -> None:
    """Delete UNUSED_FILES from `app_directory` and strip the symbols from llvmlite's library."""
    for pattern in UNUSED_FILES:
        for path in list(app_directory.glob(pattern)):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    if sys.platform == "linux" and shutil.which("strip"):
        subprocess.run(["strip", app_directory / "lib/llvmlite/binding/libllvmlite.so"], check=True)
