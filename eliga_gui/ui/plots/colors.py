"""Color-blind-safe series styles for light and dark backgrounds."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPen

from eliga_gui.reporting.figures.style import GRAY_COLOR, SERIES_COLORS, get_style_color

_PEN_STYLES = (
    Qt.PenStyle.SolidLine,
    Qt.PenStyle.DashLine,
    Qt.PenStyle.DotLine,
    Qt.PenStyle.DashDotLine,
)
_SYMBOLS = ("o", "t1", "s", "d", "t", "star", "p")

GRAY = QColor(GRAY_COLOR)


def get_series_color(index: int, alpha: int = 255) -> QColor:
    color = QColor(get_style_color(index))
    color.setAlpha(alpha)
    return color


def make_series_pen(index: int, width: float = 2) -> QPen:
    """Return the pen of series `index`. The dash pattern changes each time the colors repeat."""
    pen_style = _PEN_STYLES[index // len(SERIES_COLORS) % len(_PEN_STYLES)]
    pen = QPen(get_series_color(index), width, pen_style)
    pen.setCosmetic(True)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    return pen


def get_series_symbol(index: int) -> str:
    """Return the marker of series `index`. (color, marker) pairs repeat after 56 indices."""
    return _SYMBOLS[index % len(_SYMBOLS)]
