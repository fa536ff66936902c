"""The matplotlib artists of a chart's marks."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from eliga_gui.reporting.figures.chart import (
    BandSeries,
    BarSeries,
    ChartSeries,
    HeatMapCells,
    PointLabels,
)
from eliga_gui.reporting.figures.style import (
    SERIES_COLORS,
    FigureTheme,
    apply_colormap,
    get_style_color,
)
from eliga_gui.reporting.figures.ticks import shorten_label

POINTS_PER_PIXEL = 0.75
# The mean width of a character, as a fraction of the font size.
CHARACTER_ASPECT = 0.6
_MARKERS = ("o", "^", "s", "D", "v", "P", "X")
# The dash pattern changes each time the colors repeat.
_LINE_STYLES = ("-", "--", ":", "-.")
_TRANSLUCENT_ALPHA, _BAND_ALPHA = 0.65, 0.2
_BAR_HEIGHT = 0.72
_OUTLINE_POINTS = 1.4
_MIN_ANNOTATION_POINTS, _MAX_ANNOTATION_POINTS = 5, 12
# Annotations are white on cells whose mean channel, in [0, 255], is below this.
_DARK_CELL_LEVEL = 125
_LABEL_POINTS, _MAX_LABEL_LENGTH = 7.5, 30
# Offsets in points from a marker to its label, in order of preference.
_LABEL_OFFSETS = tuple((x, y) for y in (0, 9, -9, 18, -18, 27, -27, 36, -36) for x in (8, -8))
_MARKER_RADIUS_POINTS = 4
_POINTS_PER_INCH = 72


def draw_series(axes: Axes, series: ChartSeries, theme: FigureTheme) -> Artist:
    """Draw the line and the markers of `series`, and return its legend handle."""
    style_index = series.style_index or 0
    color = theme.foreground if series.is_foreground else get_style_color(series.style_index)
    line_style = _LINE_STYLES[style_index // len(SERIES_COLORS) % len(_LINE_STYLES)]
    if series.is_dashed or series.is_translucent:
        line_style = "--" if series.is_dashed else "-"
    marker = _MARKERS[0 if series.is_hollow else style_index % len(_MARKERS)]
    (line,) = axes.plot(
        np.asarray(series.x, float),
        np.asarray(series.y, float),
        color=color,
        alpha=_TRANSLUCENT_ALPHA if series.is_translucent else 1,
        linestyle=line_style if series.line_width else "none",
        linewidth=series.line_width * POINTS_PER_PIXEL,
        marker=marker if series.marker_size else "none",
        markersize=series.marker_size * POINTS_PER_PIXEL,
        markerfacecolor="none" if series.is_hollow else color,
        markeredgewidth=_OUTLINE_POINTS if series.is_hollow else 0,
        # Markers at the limits stay whole.
        clip_on=not series.marker_size,
        in_layout=False,
    )
    return line


def draw_band(axes: Axes, band: BandSeries) -> Artist:
    color = get_style_color(band.style_index)
    return axes.fill_between(
        band.x, band.low, band.high, facecolor=color, alpha=_BAND_ALPHA, linewidth=0
    )


def draw_bars(axes: Axes, bars: BarSeries) -> Artist:
    color = get_style_color(bars.style_index)
    return axes.barh(bars.y, bars.lengths, _BAR_HEIGHT, bars.starts, color=color).patches[0]


def draw_cells(axes: Axes, cells: HeatMapCells) -> None:
    """Draw `cells` as an image, without their annotations."""
    if cells.values.size:
        axes.imshow(
            apply_colormap(cells.values, cells.colormap),
            extent=(*cells.x_range, len(cells.values) - 0.5, -0.5),
            aspect="auto",
            interpolation="nearest",
        )


def annotate_cells(axes: Axes, cells: HeatMapCells) -> None:
    """Write the annotations of `cells` if they fit at a legible size. The layout must be final."""
    texts = {
        (row, column): text
        for row, row_texts in enumerate(cells.annotations)
        for column, text in enumerate(row_texts)
        if text
    }
    if not texts:
        return
    size_points = np.array([axes.bbox.height, axes.bbox.width]) * _POINTS_PER_INCH / axes.figure.dpi
    height, width = size_points / cells.values.shape
    max_length = max(map(len, texts.values()))
    font_size = min(width / (max_length + 0.5) / CHARACTER_ASPECT, height, _MAX_ANNOTATION_POINTS)
    if font_size < _MIN_ANNOTATION_POINTS:
        return
    is_dark = apply_colormap(cells.values, cells.colormap).mean(axis=-1) < _DARK_CELL_LEVEL
    for (row, column), text in texts.items():
        color = "white" if is_dark[row, column] else "black"
        axes.text(column, row, text, color=color, size=font_size, ha="center", va="center_baseline")


def draw_point_labels(axes: Axes, labels: PointLabels, theme: FigureTheme) -> None:
    """Write each label where it covers no other labeled point or label, else omit it.

    The layout must be final.
    """
    points = np.column_stack([labels.x, labels.y])
    if labels.is_centered:
        for (x, y), text in zip(points, labels.texts, strict=True):
            axes.text(x, y, text, color="black", ha="center", va="center_baseline")
        return
    radius = _MARKER_RADIUS_POINTS * axes.figure.dpi / _POINTS_PER_INCH
    occupied = [Bbox([xy - radius, xy + radius]) for xy in axes.transData.transform(points)]
    for (x, y), text in zip(points, labels.texts, strict=True):
        label = axes.annotate(
            shorten_label(text, _MAX_LABEL_LENGTH),
            (x, y),
            (0, 0),
            textcoords="offset points",
            size=_LABEL_POINTS,
            va="center",
            bbox={"facecolor": theme.background, "alpha": 0.7, "linewidth": 0, "pad": 0.5},
        )
        for offset in _LABEL_OFFSETS:
            label.set(position=offset, horizontalalignment="left" if offset[0] > 0 else "right")
            extent = label.get_window_extent()
            is_inside = all(axes.bbox.contains(*corner) for corner in extent.get_points())
            if is_inside and not extent.count_overlaps(occupied):
                break
        else:
            label.remove()
            continue
        occupied.append(extent)
        if offset[1]:
            leader = {"arrowstyle": "-", "linewidth": 0.5, "shrinkA": 0, "color": theme.foreground}
            axes.annotate("", (x, y), offset, textcoords="offset points", arrowprops=leader)
