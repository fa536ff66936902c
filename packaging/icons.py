"""Rasterizing the app's SVG icon for each platform."""

from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from eliga_gui.core.resources import ICON_PATH


def render_icon(path: Path, size: int) -> Path:
    """Write the icon, `size` pixels square, in the format of `path`'s suffix; return `path`."""
    reader = QImageReader(str(ICON_PATH))
    reader.setScaledSize(QSize(size, size))
    path.parent.mkdir(parents=True, exist_ok=True)
    if not reader.read().save(str(path)):
        raise OSError(f"Qt could not write {path}.")
    return path
