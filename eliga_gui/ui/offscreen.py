"""The `QApplication` for exports without a display, with fonts on every system."""

import os
import sys
from pathlib import Path

import matplotlib
from PySide6.QtGui import QFont, QFontDatabase, QFontInfo
from PySide6.QtWidgets import QApplication

BUNDLED_FONT_FAMILY = "DejaVu Sans"
BUNDLED_FONT_DIRECTORY = Path(matplotlib.get_data_path(), "fonts", "ttf")
_BUNDLED_FONT_STYLES = ("", "-Bold", "-Oblique", "-BoldOblique")
# Chinese and Japanese. Qt skips font collections when it reads QT_QPA_FONTDIR.
_WINDOWS_FONT_COLLECTIONS = ("msyh.ttc", "msgothic.ttc")


def ensure_offscreen_application() -> None:
    """Create a `QApplication` on the offscreen platform, unless an application exists.

    On Windows that platform reads only QT_QPA_FONTDIR, and a Linux server may have no fonts. Qt
    would then draw a box for each character.
    """
    if QApplication.instance():
        return
    is_windows = sys.platform == "win32"
    if is_windows:
        system_directory = Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts")
        os.environ.setdefault("QT_QPA_FONTDIR", str(system_directory))
    QApplication(["eliga", "-platform", "offscreen"])
    # Without any font, QFontDatabase still lists generic families, but none of them resolves.
    if is_windows or not QFontInfo(QApplication.font()).family():
        for style in _BUNDLED_FONT_STYLES:
            # On Windows, FreeType cannot open a path with characters outside the code page.
            font_data = (BUNDLED_FONT_DIRECTORY / f"DejaVuSans{style}.ttf").read_bytes()
            QFontDatabase.addApplicationFontFromData(font_data)
        QApplication.setFont(QFont(BUNDLED_FONT_FAMILY, QApplication.font().pointSize()))
    if is_windows:
        for name in _WINDOWS_FONT_COLLECTIONS:
            QFontDatabase.addApplicationFont(str(system_directory / name))
