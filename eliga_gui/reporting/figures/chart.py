"""Chart specifications: plain data that can be computed outside the GUI thread."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from eliga_gui.core.records import Floats, Ints

type Span = tuple[float, float]

type ChartMark = ChartSeries | BandSeries | BarSeries | HeatMapCells | PointLabels

# The resolution of all lengths in pixels.
LOGICAL_DPI = 96
ROW_HEIGHT_PIXELS = 17
MAX_LEGEND_ENTRIES = 27
DEFAULT_WIDTH_PIXELS = 720
# Style indices of series whose color has a fixed meaning.
BLUE_STYLE, ORANGE_STYLE, GREEN_STYLE, RED_STYLE = 0, 1, 2, 5
_LOG_PADDING_FACTOR = 1.25
_GENERATION_PADDING_FRACTION = 0.02
_SCORE_PADDING_FRACTION, _MIN_SCORE_SPAN = 0.04, 0.1
# The height of the title, the x axis and the footnote.
_DECORATION_PIXELS = 110
_DEFAULT_PLOT_PIXELS, _MIN_PLOT_PIXELS = 340, 130
# Few categories get less than the default height, because their rows would be stretched.
_CATEGORY_BASE_PIXELS, _PIXELS_PER_CATEGORY = 70, 48
_MAX_TEXT_ROWS = 100
# The height of a panel with a numeric y axis, the least one, and that of its title and x axis.
_PANEL_PIXELS, _MIN_PANEL_PIXELS, _PANEL_DECORATION_PIXELS = 190, 90, 70
_MAX_PANEL_COLUMNS, _WIDE_GRID_PIXELS = 4, 840


@dataclass(frozen=True)
class ChartSeries:
    """Markers or a polyline, which is broken at NaN. A `style_index` of None draws it in gray."""

    x: ArrayLike
    y: ArrayLike
    style_index: int | None = None
    name: str = ""
    line_width: float = 0
    marker_size: float = 0
    is_hollow: bool = False
    is_dashed: bool = False
    is_translucent: bool = False
    # Drawn in the color of text instead.
    is_foreground: bool = False


@dataclass(frozen=True)
class BandSeries:
    """The translucent area between `low` and `high`."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    style_index: int | None
    name: str


@dataclass(frozen=True)
class PointLabels:
    """Texts beside points, in order of priority. Those that do not fit are omitted."""

    x: ArrayLike
    y: ArrayLike
    texts: Sequence[str]
    # Written in black on the points instead, such as on bars.
    is_centered: bool = False


@dataclass(frozen=True)
class BarSeries:
    """Horizontal bars."""

    y: ArrayLike
    lengths: ArrayLike
    style_index: int | None
    name: str
    starts: ArrayLike = 0


@dataclass(frozen=True)
class HeatMapCells:
    """A matrix of colored cells. Row i is centered on y = i, and the columns span `x_range`."""

    values: Floats
    x_range: Span
    colormap: Literal["share", "deviation"]
    annotations: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class AxisSpec:
    """A numeric axis, or a categorical one if it has `tick_labels`."""

    label: str
    limits: Span | None = None
    # Labels of the positions 0, 1, 2, ..., which increase downward on a vertical axis.
    tick_labels: Sequence[str] = ()
    is_logarithmic: bool = False
    is_integer: bool = False
    # If positive, an x axis is linear from 0 to this value and logarithmic beyond it.
    linear_threshold: float = 0

    @property
    def view_limits(self) -> Span:
        return self.limits or (-0.5, len(self.tick_labels) - 0.5)


@dataclass(frozen=True)
class ChartSpec:
    """The content of one chart. `marks` are drawn in order."""

    title: str
    caption: str
    x_axis: AxisSpec
    y_axis: AxisSpec
    marks: Sequence[ChartMark]
    # Secondary tick labels for the positions of `y_axis`.
    right_axis: AxisSpec | None = None
    # The (value, label) entries of the heat map's legend.
    color_legend: Sequence[tuple[float, str]] = ()
    # Drawn below the plot, so that exported images include it.
    footnote: str = ""
    # The width of the exported figure.
    width_pixels: int = DEFAULT_WIDTH_PIXELS
    is_square: bool = False
    # Charts with a common y axis and legend, in place of this one's axes and marks.
    panels: Sequence[ChartSpec] = ()

    @property
    def grid_shape(self) -> tuple[int, int]:
        """The number of rows and of columns of panels."""
        n_panels = len(self.panels) or 1
        n_columns = min(math.ceil(math.sqrt(n_panels)), _MAX_PANEL_COLUMNS)
        if n_panels < _MAX_PANEL_COLUMNS:
            n_columns = n_panels
        return math.ceil(n_panels / n_columns), n_columns

    @property
    def min_height_pixels(self) -> int:
        """The height at which all labels are legible."""
        return self._compute_height(_MIN_PANEL_PIXELS if self.panels else _MIN_PLOT_PIXELS)

    @property
    def size_pixels(self) -> tuple[int, int]:
        """The width and the height of the exported figure."""
        plot_height = _PANEL_PIXELS if self.panels else _DEFAULT_PLOT_PIXELS
        if n_categories := len(self.y_axis.tick_labels):
            rows_height = _CATEGORY_BASE_PIXELS + _PIXELS_PER_CATEGORY * n_categories
            plot_height = _MIN_PANEL_PIXELS if self.panels else min(rows_height, plot_height)
        return self.width_pixels, self._compute_height(plot_height)

    def _compute_height(self, min_plot_height: int) -> int:
        """Return the figure's height if each plot has `min_plot_height`, or that of its text."""
        height = max(min(self.n_text_rows, _MAX_TEXT_ROWS) * ROW_HEIGHT_PIXELS, min_plot_height)
        if self.panels:
            height = (
                self.grid_shape[0] * (height + _PANEL_DECORATION_PIXELS) - _DECORATION_PIXELS // 3
            )
        return height + _DECORATION_PIXELS

    @property
    def n_text_rows(self) -> int:
        """The number of y-axis tick labels or of legend entries, whichever is greater."""
        n_named = sum(bool(getattr(mark, "name", "")) for mark in self.marks)
        return max(len(self.y_axis.tick_labels), n_named if n_named <= MAX_LEGEND_ENTRIES else 0)


def make_panel_chart(title: str, caption: str, panels: Sequence[ChartSpec]) -> ChartSpec:
    """Return a grid of `panels`, which have the same y axis."""
    first = panels[0]
    chart = ChartSpec(title, caption, first.x_axis, first.y_axis, [], panels=panels)
    is_wide = chart.grid_shape[1] > 2
    width = _WIDE_GRID_PIXELS if is_wide else DEFAULT_WIDTH_PIXELS
    return replace(chart, is_square=first.is_square, width_pixels=width)


def join_polylines(*vertices: ArrayLike) -> Floats:
    """Return one coordinate of several polylines, separated by NaN.

    `vertices[k][i]` is the coordinate of vertex k of polyline i.
    """
    points = np.array(vertices, float).T
    return np.column_stack([points, np.full(len(points), np.nan)]).ravel()


def compute_spaced_indices(length: int, max_count: int) -> Ints:
    """Return at most `max_count` evenly spaced indices from 0 to `length - 1`."""
    return np.linspace(0, length - 1, min(length, max_count)).round().astype(np.int64)


def make_reference_line(x: Span, y: Span, name: str) -> ChartSeries:
    return ChartSeries(x, y, name=name, line_width=1, is_dashed=True)


def make_generation_axis(generations: ArrayLike) -> AxisSpec:
    """Return an axis from 0 to slightly beyond the last of `generations`."""
    _, upper_limit = compute_padded_limits(generations, _GENERATION_PADDING_FRACTION)
    return AxisSpec("Generation", (0, upper_limit), is_integer=True)


def make_size_axis(sizes: ArrayLike) -> AxisSpec:
    """Return a logarithmic axis for subset `sizes`."""
    limits = compute_log_limits(sizes)
    return AxisSpec(
        "Features in the list (log scale)", limits, is_logarithmic=True, is_integer=True
    )


def make_score_axis(label: str, scores: ArrayLike) -> AxisSpec:
    """Return an axis for `scores` of at most 1, whose padding is too small for a tick beyond 1."""
    values = np.asarray(scores, float)
    high = max(float(np.nanmax(values)), _MIN_SCORE_SPAN)
    low = min(float(np.nanmin(values)), high - _MIN_SCORE_SPAN)
    return AxisSpec(label, compute_padded_limits([low, high], _SCORE_PADDING_FRACTION))


def compute_padded_limits(values: ArrayLike, padding_fraction: float = 0.05) -> Span:
    """Return the range of the finite `values`, padded at both ends. Its width is never 0."""
    array = np.asarray(values, float)
    finite = array[np.isfinite(array)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    padding = (high - low) * padding_fraction or abs(high) * padding_fraction or 1
    return low - padding, high + padding


def compute_log_limits(values: ArrayLike) -> Span:
    """Return the range of the positive `values`, padded for a logarithmic axis."""
    array = np.asarray(values, float)
    return float(array.min()) / _LOG_PADDING_FACTOR, float(array.max()) * _LOG_PADDING_FACTOR
