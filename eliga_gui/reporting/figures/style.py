"""The file formats, color-blind-safe colors and themes of figures."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eliga_gui.core.records import Floats

FIGURE_FORMATS = {".png": "PNG image", ".svg": "SVG drawing", ".pdf": "PDF document"}
# The Okabe-Ito palette, with blue and yellow adjusted for both backgrounds and purple for black.
SERIES_COLORS = (
    *("#0f7dc2", "#e69f00", "#009e73", "#cc79a7"),
    *("#56b4e9", "#d55e00", "#8c6bd9", "#b5ad1c"),
)
GRAY_LEVEL = 0x8A
GRAY_COLOR = "#" + f"{GRAY_LEVEL:x}" * 3
_NEUTRAL_RGB = (244, 246, 248)
# Colormap name -> (stop values, RGB color at each stop).
_COLORMAPS = {
    "share": ((0, 0.5, 1), (_NEUTRAL_RGB, (120, 180, 220), (5, 70, 130))),
    "deviation": (
        (-2, -1, 0, 1, 2),
        ((5, 80, 150), (120, 180, 220), _NEUTRAL_RGB, (245, 175, 105), (180, 70, 0)),
    ),
}


@dataclass(frozen=True)
class FigureTheme:
    """The colors of the background and of text and axes, as "#rrggbb"."""

    background: str
    foreground: str


EXPORT_THEME = FigureTheme("#ffffff", "#1a1a1a")


def get_style_color(style_index: int | None) -> str:
    """Return the color of the series `style_index`, or gray for None."""
    return GRAY_COLOR if style_index is None else SERIES_COLORS[style_index % len(SERIES_COLORS)]


def apply_colormap(values: Floats, colormap: str) -> NDArray[np.uint8]:
    """Map `values` to RGB, shape `(*values.shape, 3)`. NaN maps to gray."""
    stops, colors = _COLORMAPS[colormap]
    channels = [np.interp(values, stops, channel) for channel in zip(*colors, strict=True)]
    return np.array(np.nan_to_num(np.stack(channels, axis=-1), nan=GRAY_LEVEL).round(), np.uint8)
