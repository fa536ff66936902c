"""The layout of a chart as a matplotlib figure: axes, panels, legend, title and footnote."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator, NullLocator

from eliga_gui.reporting.figures import artists
from eliga_gui.reporting.figures.chart import (
    LOGICAL_DPI,
    MAX_LEGEND_ENTRIES,
    AxisSpec,
    BandSeries,
    BarSeries,
    ChartSeries,
    ChartSpec,
    HeatMapCells,
    PointLabels,
)
from eliga_gui.reporting.figures.style import FigureTheme, apply_colormap
from eliga_gui.reporting.figures.ticks import format_log_tick, list_log_ticks, shorten_label

FONT_POINTS = 9
_TITLE_POINTS, _SMALL_POINTS = 10.5, 8
# All lengths are in pixels at LOGICAL_DPI.
_CHARACTER_PIXELS = FONT_POINTS * artists.CHARACTER_ASPECT / artists.POINTS_PER_PIXEL
_LINE_PIXELS, _MARGIN_PIXELS, _TITLE_PIXELS = 13, 8, 30
# The window's Save button covers this much of the title's row.
_TITLE_RESERVE_PIXELS = 70
# Estimates for choosing ticks before the layout is known.
_AXES_WIDTH_FRACTION, _DECORATION_PIXELS, _LOG_TICK_PIXELS = 0.65, 90, 45
_MIN_LOG_TICKS = 3
# The fraction of a panel's width that its title or its x label may take.
_LABEL_FRACTION = 0.85
# A category's or a legend's label may take this fraction of the width, or all but these pixels.
_SIDE_LABEL_FRACTION, _MIN_REMAINING_PIXELS = 0.34, 460
_MAX_ROTATED_LENGTH, _ROTATION_DEGREES = 18, 45
_COLORBAR_STEPS, _COLORBAR_PIXELS = 256, 200


def build_figure(
    chart: ChartSpec, size_pixels: tuple[int, int], dpi: float, theme: FigureTheme
) -> Figure:
    """Return `chart` with a final layout. `size_pixels` is its size at `LOGICAL_DPI`."""
    width, height = size_pixels
    figure = Figure((width / LOGICAL_DPI, height / LOGICAL_DPI), dpi)
    FigureCanvasAgg(figure)
    footer_height = _add_title_and_footnote(figure, chart, size_pixels)
    rect = (0, footer_height / height, 1, 1 - (footer_height + _TITLE_PIXELS) / height)
    padding = _MARGIN_PIXELS / LOGICAL_DPI
    layout = ConstrainedLayoutEngine(
        w_pad=padding, h_pad=padding * 0.75, rect=rect, compress=chart.is_square
    )
    figure.set_layout_engine(layout)
    panels, (n_rows, n_columns) = chart.panels or [chart], chart.grid_shape
    grid, handles = figure.add_gridspec(n_rows, n_columns), dict[str, Artist]()
    panel_size = (width / n_columns, (height - _DECORATION_PIXELS) / n_rows)
    panel_axes = [figure.add_subplot(grid[index]) for index in range(len(panels))]
    for index, (axes, panel) in enumerate(zip(panel_axes, panels, strict=True)):
        handles |= _draw_marks(axes, panel, theme)
        _configure_axes(axes, panel, panel_size)
        if chart.panels:
            axes.set_title(_wrap_label(panel.title, panel_size[0] * _LABEL_FRACTION))
            if index % n_columns:
                axes.set_ylabel("")
                axes.tick_params(labelleft=False)
            if index + n_columns < len(panels) and panel.x_axis == panels[-1].x_axis:
                axes.set_xlabel("")
    _add_legend(figure, chart, handles, width)
    if chart.color_legend:
        _add_colorbar(figure, chart, height)
    layout.execute(figure)
    figure.set_layout_engine(None)
    for axes, panel in zip(panel_axes, panels, strict=True):
        axes.apply_aspect()
        for mark in panel.marks:
            if isinstance(mark, HeatMapCells):
                artists.annotate_cells(axes, mark)
            elif isinstance(mark, PointLabels):
                artists.draw_point_labels(axes, mark, theme)
    return figure


def _add_title_and_footnote(figure: Figure, chart: ChartSpec, size_pixels: tuple[int, int]) -> int:
    """Write both at the left margin, and return the height that the footnote takes."""
    width, height = size_pixels
    x, y = _MARGIN_PIXELS / width, _MARGIN_PIXELS / height
    max_length = _count_characters((width - _TITLE_RESERVE_PIXELS) * FONT_POINTS / _TITLE_POINTS)
    title = shorten_label(chart.title, max_length)
    figure.text(x, 1 - y, title, size=_TITLE_POINTS, weight="bold", va="top")
    lines = textwrap.wrap(chart.footnote, _count_characters(width))
    figure.text(x, y / 2, "\n".join(lines), size=_SMALL_POINTS, style="italic", va="bottom")
    return len(lines) * _LINE_PIXELS + _MARGIN_PIXELS // 2


def _draw_marks(axes: Axes, chart: ChartSpec, theme: FigureTheme) -> dict[str, Artist]:
    """Draw the marks that do not depend on the layout; return the legend handles by name."""
    handles = {}
    for mark in chart.marks:
        match mark:
            case ChartSeries():
                handles[mark.name] = artists.draw_series(axes, mark, theme)
            case BandSeries():
                handles[mark.name] = artists.draw_band(axes, mark)
            case BarSeries():
                handles[mark.name] = artists.draw_bars(axes, mark)
            case HeatMapCells():
                artists.draw_cells(axes, mark)
                axes.spines[:].set_visible(False)
                axes.tick_params(length=0)
    handles.pop("", None)
    return handles


def _configure_axes(axes: Axes, chart: ChartSpec, size_pixels: tuple[float, float]) -> None:
    """Set the scales, limits, ticks and labels for a panel of about `size_pixels`."""
    width, height = size_pixels
    x_axis, y_axis, axes_width = chart.x_axis, chart.y_axis, width * _AXES_WIDTH_FRACTION
    if x_axis.linear_threshold:
        axes.set_xscale("symlog", linthresh=x_axis.linear_threshold, linscale=0.5)
    elif x_axis.is_logarithmic:
        axes.set_xscale("log")
    if y_axis.is_logarithmic:
        axes.set_yscale("log")
    _set_numeric_ticks(axes.xaxis, x_axis, axes_width)
    _set_numeric_ticks(axes.yaxis, y_axis, height)
    if labels := x_axis.tick_labels:
        max_length = _count_characters(axes_width / len(labels))
        if max(map(len, labels)) <= max_length:
            _set_category_ticks(axes.xaxis, labels, axes_width, max_length)
        else:
            _set_category_ticks(axes.xaxis, labels, axes_width, _MAX_ROTATED_LENGTH)
            for label in axes.get_xticklabels():
                label.set(rotation=_ROTATION_DEGREES, ha="right", rotation_mode="anchor")
    max_length = max(_count_characters(_get_side_label_width(width)), _MAX_ROTATED_LENGTH)
    if y_axis.tick_labels:
        _set_category_ticks(axes.yaxis, y_axis.tick_labels, height, max_length)
    axes.set_xlim(x_axis.view_limits)
    axes.set_ylim(y_axis.view_limits)
    axes.yaxis.set_inverted(bool(y_axis.tick_labels))
    axes.set_xlabel(_wrap_label(x_axis.label, width * _LABEL_FRACTION))
    axes.set_ylabel(_wrap_label(y_axis.label, height))
    if chart.right_axis:
        right_axes = axes.secondary_yaxis("right")
        _set_category_ticks(right_axes.yaxis, chart.right_axis.tick_labels, height, max_length)
        right_axes.set_ylabel(chart.right_axis.label)
        right_axes.spines[:].set_visible(False)
        right_axes.tick_params(length=0)
    if chart.is_square:
        axes.set_box_aspect(1)


def _set_numeric_ticks(axis: Axis, spec: AxisSpec, length_pixels: float) -> None:
    """Set plain-text ticks at round values on `axis`, which is about `length_pixels` long."""
    if spec.is_logarithmic or spec.linear_threshold:
        low, high = spec.view_limits
        max_count = max(int(length_pixels / _LOG_TICK_PIXELS), _MIN_LOG_TICKS)
        ticks = list_log_ticks(spec.linear_threshold or low, high, max_count, spec.is_integer)
        if spec.linear_threshold:
            ticks = [0, *ticks[len(ticks) > 1 :]]
        axis.set_ticks(ticks, [format_log_tick(tick) for tick in ticks])
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator("auto", integer=spec.is_integer, steps=[1, 2, 5, 10]))


def _set_category_ticks(
    axis: Axis, labels: Sequence[str], length_pixels: float, max_length: int
) -> None:
    """Label as many of the positions 0, 1, 2, ... as fit in `length_pixels`."""
    stride = math.ceil(len(labels) * _LINE_PIXELS / max(length_pixels, _LINE_PIXELS))
    texts = [shorten_label(label, max_length) for label in labels[::stride]]
    axis.set_ticks(range(0, len(labels), stride), texts)


def _add_legend(figure: Figure, chart: ChartSpec, handles: dict[str, Artist], width: int) -> None:
    """Add a legend beside the axes, where it covers no data."""
    if not 0 < len(handles) <= MAX_LEGEND_ENTRIES:
        return
    labels = [_wrap_label(name, _get_side_label_width(width)) for name in handles]
    if chart.panels:
        figure.legend(handles.values(), labels, loc="outside right center")
    else:
        figure.axes[0].legend(handles.values(), labels, loc="upper left", bbox_to_anchor=(1.02, 1))


def _add_colorbar(figure: Figure, chart: ChartSpec, height: int) -> None:
    """Add the scale of the chart's cells. An entry for NaN becomes its label."""
    colormap = next(mark.colormap for mark in chart.marks if isinstance(mark, HeatMapCells))
    ticks = {value: label for value, label in chart.color_legend if not np.isnan(value)}
    colors = apply_colormap(np.linspace(min(ticks), max(ticks), _COLORBAR_STEPS), colormap)
    scale = ScalarMappable(Normalize(min(ticks), max(ticks)), ListedColormap(colors / 255))
    shrink = min(_COLORBAR_PIXELS / height, 0.9)
    colorbar = figure.colorbar(scale, ax=figure.axes[0], shrink=shrink, aspect=14, pad=0.03)
    colorbar.set_ticks(list(ticks), labels=list(ticks.values()), size=_SMALL_POINTS)
    colorbar.ax.spines[:].set_visible(False)
    for value, label in chart.color_legend:
        if np.isnan(value):
            colorbar.ax.set_xlabel(
                f"Grey: {label.lower()}", size=_SMALL_POINTS, loc="left", labelpad=_LINE_PIXELS
            )


def _get_side_label_width(width: float) -> float:
    return max(width * _SIDE_LABEL_FRACTION, width - _MIN_REMAINING_PIXELS)


def _count_characters(length_pixels: float) -> int:
    return max(int(length_pixels / _CHARACTER_PIXELS), 1)


def _wrap_label(text: str, length_pixels: float) -> str:
    """Return `text` on at most two lines of `length_pixels`, elided if necessary."""
    max_length = _count_characters(length_pixels)
    if "\n" in text:
        return "\n".join(shorten_label(line, max_length) for line in text.rsplit("\n", 1))
    text = shorten_label(text, len(text))
    first_line, *other_lines = textwrap.wrap(text, max_length, break_on_hyphens=False) or [""]
    return f"{first_line}\n{shorten_label(' '.join(other_lines), max_length)}".rstrip()
