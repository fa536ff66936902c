"""The items of a pyqtgraph plot as chart marks, so that matplotlib can export them."""

from collections.abc import Mapping

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from eliga_gui.reporting.figures.chart import (
    BarSeries,
    ChartMark,
    ChartSeries,
    PointLabels,
    make_reference_line,
)
from eliga_gui.reporting.figures.style import SERIES_COLORS


def convert_plot_items(
    plot_item: pg.PlotItem, legend_names: Mapping[pg.GraphicsItem, str]
) -> list[ChartMark]:
    """Return copies of the curves, markers, bars, texts and horizontal lines of `plot_item`."""
    marks: list[ChartMark] = []
    for item in dict.fromkeys([*plot_item.items, *legend_names]):
        name = legend_names.get(item, "")
        if isinstance(item, pg.InfiniteLine):
            (left, right), y = plot_item.viewRange()[0], item.value()
            marks.append(make_reference_line((left, right), (y, y), item.label.format))
        elif isinstance(item, pg.BarGraphItem):
            options, style_index = item.opts, _find_style_index(item.opts["brush"])
            marks.append(
                BarSeries(options["y"], options["width"], style_index, name, options["x0"])
            )
        elif isinstance(item, pg.TextItem):
            marks.append(
                PointLabels([item.x()], [item.y()], [item.toPlainText()], is_centered=True)
            )
        elif isinstance(item, pg.PlotCurveItem | pg.PlotDataItem | pg.ScatterPlotItem):
            marks.append(_convert_series(item, name))
    return marks


def _convert_series(item: pg.GraphicsItem, name: str) -> ChartSeries:
    """Return the markers of a scatter `item`, or the line of a curve."""
    x, y = (np.array([] if values is None else values, float) for values in item.getData())
    pen, is_scatter = pg.mkPen(item.opts["pen"]), isinstance(item, pg.ScatterPlotItem)
    color = pg.mkBrush(item.opts["brush"]).color() if is_scatter else pen.color()
    return ChartSeries(
        x,
        y,
        _find_style_index(color),
        name,
        line_width=0 if is_scatter else pen.widthF(),
        marker_size=item.opts["size"] if is_scatter else 0,
        is_dashed=not is_scatter and pen.style() != Qt.PenStyle.SolidLine,
        is_translucent=color.alphaF() < 1,
    )


def _find_style_index(color: QColor) -> int | None:
    return SERIES_COLORS.index(color.name()) if color.name() in SERIES_COLORS else None
