"""Charts as pixels and as PNG, SVG and PDF files. Any thread may call these functions."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from matplotlib import font_manager
lazy from matplotlib import style as matplotlib_style
lazy from matplotlib.figure import Figure

from eliga_gui.core.errors import InputError
from eliga_gui.core.records import Floats
from eliga_gui.reporting.figures.chart import LOGICAL_DPI, AxisSpec, ChartSpec
from eliga_gui.reporting.figures.style import EXPORT_THEME, FIGURE_FORMATS, FigureTheme
from eliga_gui.reporting.figures.ticks import shorten_label
from eliga_gui.reporting.output_files import write_output_file
lazy from eliga_gui.reporting.figures.figure_builder import FONT_POINTS, build_figure

PRINT_DPI = 600
# The resolution of heat maps within vector formats.
_EMBEDDED_IMAGE_DPI = 300
# DejaVu Sans comes with matplotlib and covers Latin, Greek and Cyrillic. An SVG viewer that lacks
# it takes the next.
_FONTS = ("DejaVu Sans", "Arial", "Helvetica")
# Used, if installed, for the characters that it lacks.
_FALLBACK_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
    *("Nirmala UI", "Hiragino Sans", "Arial Unicode MS"),
)
_TRUETYPE_FONT_TYPE = 42
_PRELOAD_SIZE_PIXELS = (300, 200)
# Without dates, equal charts give equal files.
_METADATA: dict[str, dict[str, None]] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}

# matplotlib's settings and caches are global.
_render_lock = threading.Lock()


@dataclass(frozen=True)
class ChartImage:
    """A chart as pixels."""

    # Shape (height, width, 4).
    rgba: NDArray[np.uint8]
    pixel_ratio: float
    # Shape (n_markers, 2): each marker of the first panel, in logical pixels from the top left.
    marker_positions: Floats
    marker_x_values: Floats


def render_chart_image(
    chart: ChartSpec,
    size_pixels: tuple[int, int],
    pixel_ratio: float,
    theme: FigureTheme = EXPORT_THEME,
) -> ChartImage:
    """Return `chart` at `size_pixels` logical pixels, each of `pixel_ratio` device pixels."""
    with _open_figure(chart, size_pixels, LOGICAL_DPI * pixel_ratio, theme) as figure:
        canvas: Any = figure.canvas
        canvas.draw()
        axes = figure.axes[0]
        markers = [line.get_xydata() for line in axes.lines if line.get_marker() != "none"]
        points = np.vstack([np.empty((0, 2)), *markers])
        x, y = axes.transData.transform(points).T / pixel_ratio
        positions = np.column_stack([x, size_pixels[1] - y])
        return ChartImage(np.array(canvas.buffer_rgba()), pixel_ratio, positions, points[:, 0])


def encode_chart(chart: ChartSpec, suffix: str, png_dpi: int = PRINT_DPI) -> bytes:
    """Return the contents of a file with `suffix`, which is a key of `FIGURE_FORMATS`."""
    if suffix not in FIGURE_FORMATS:
        raise InputError(f"A figure's file name must end in one of {', '.join(FIGURE_FORMATS)}.")
    buffer = io.BytesIO()
    metadata = {"Title": shorten_label(chart.title, len(chart.title)), **_METADATA.get(suffix, {})}
    dpi = png_dpi if suffix == ".png" else _EMBEDDED_IMAGE_DPI
    with _open_figure(chart, chart.size_pixels, LOGICAL_DPI, EXPORT_THEME) as figure:
        figure.savefig(buffer, format=suffix[1:], dpi=dpi, metadata=metadata)
    return buffer.getvalue()


def save_chart(chart: ChartSpec, path: Path) -> None:
    write_output_file(path, encode_chart(chart, path.suffix.lower()))


def preload_renderer() -> None:
    """Import matplotlib and load its fonts, so that the first chart does not wait for that."""
    axis = AxisSpec("0", (0, 1))
    render_chart_image(ChartSpec("0", "", axis, axis, []), _PRELOAD_SIZE_PIXELS, 1)


@contextmanager
def _open_figure(
    chart: ChartSpec, size_pixels: tuple[int, int], dpi: float, theme: FigureTheme
) -> Iterator[Figure]:
    """Yield the figure of `chart`, with settings that no matplotlibrc file affects."""
    with _render_lock, matplotlib_style.context(["default", _make_settings(theme)]):
        # A missing glyph is drawn as a box, and a widget that is too small gets a plain layout.
        warnings.filterwarnings("ignore", "Glyph .* missing from font|constrained_layout not")
        yield build_figure(chart, size_pixels, dpi, theme)


def _make_settings(theme: FigureTheme) -> dict[str, Any]:
    """Return the rcParams for `theme`."""
    installed_fonts = set(font_manager.get_font_names())
    foreground_keys = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color")
    return {
        **dict.fromkeys((*foreground_keys, "ytick.color"), theme.foreground),
        **dict.fromkeys(("figure.facecolor", "axes.facecolor"), theme.background),
        # Names from the user's data may contain dollar signs and backslashes.
        "text.parse_math": False,
        "font.family": ["sans-serif", *filter(installed_fonts.__contains__, _FALLBACK_FONTS)],
        "font.sans-serif": list(_FONTS),
        "font.size": FONT_POINTS,
        # Unhinted text has the same extent at every resolution, so one layout serves all formats.
        "text.hinting": "none",
        "svg.fonttype": "none",
        "svg.hashsalt": "eliga",
        "pdf.fonttype": _TRUETYPE_FONT_TYPE,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": "medium",
        # A fixed position spares the layout a measurement of all ticks.
        "axes.titley": 1.0,
        "axes.formatter.useoffset": False,
        "legend.frameon": False,
        "legend.fontsize": FONT_POINTS - 0.5,
        "legend.borderaxespad": 0,
        "legend.handlelength": 1.8,
    }
