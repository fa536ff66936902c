"""The pyqtgraph widget for a `ChartSpec` of series and cells, as on the Data step."""

import asyncio

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from eliga_gui.reporting.figures.chart import (
    MAX_LEGEND_ENTRIES,
    AxisSpec,
    ChartSeries,
    ChartSpec,
    HeatMapCells,
)
from eliga_gui.reporting.figures.style import apply_colormap, get_style_color
from eliga_gui.ui.plots.base import PlotPanel
from eliga_gui.ui.plots.colors import GRAY, get_series_symbol, make_series_pen
from eliga_gui.ui.plots.heat_map import HeatMapItem

# Must be positive: with a zero delay, Qt resumes the task before it processes input events.
YIELD_SECONDS = 0.001
TRANSLUCENT_ALPHA = 180


class ChartPlot(PlotPanel):
    """A plot of `chart`. Use `from_chart`; the constructor sets up only the axes."""

    def __init__(self, chart: ChartSpec) -> None:
        super().__init__(chart.title, chart.x_axis.label, chart.y_axis.label)
        self.chart = chart
        self.setAccessibleDescription(chart.caption)
        self.plot_item.disableAutoRange()
        self.plot_item.setLogMode(chart.x_axis.is_logarithmic, chart.y_axis.is_logarithmic)
        self.plot_item.invertY(bool(chart.y_axis.tick_labels))
        self.plot_item.getAxis("bottom").set_tick_labels(chart.x_axis.tick_labels)
        self.plot_item.getAxis("left").set_tick_labels(chart.y_axis.tick_labels)
        self.plot_item.setRange(
            xRange=_compute_view_range(chart.x_axis),
            yRange=_compute_view_range(chart.y_axis),
            padding=0,
        )
        self.setMinimumHeight(chart.min_height_pixels)

    def get_chart(self) -> ChartSpec:
        return self.chart

    @classmethod
    async def from_chart(cls, chart: ChartSpec) -> ChartPlot:
        """Build the plot, yielding to the event loop between marks, which take milliseconds."""
        plot = cls(chart)
        try:
            await plot._add_marks()
            await asyncio.sleep(YIELD_SECONDS)
        except BaseException:
            plot.deleteLater()
            raise
        return plot

    async def _add_marks(self) -> None:
        """Add the chart's marks, and a legend unless it would exceed `MAX_LEGEND_ENTRIES`."""
        legend_entries, colormap = [], ""
        for mark in self.chart.marks:
            await asyncio.sleep(YIELD_SECONDS)
            if isinstance(mark, HeatMapCells):
                self.plot_item.addItem(HeatMapItem(mark))
                colormap = mark.colormap
            elif isinstance(mark, ChartSeries):
                self.plot_item.addItem(item := self._make_series_item(mark))
                if mark.name:
                    legend_entries.append((item, mark.name))
        for value, name in self.chart.color_legend:
            color = QColor(*apply_colormap(np.array(value), colormap).tolist())
            legend_entries.append((_make_legend_swatch(color), name))
        if len(legend_entries) > MAX_LEGEND_ENTRIES:
            return
        for item, name in legend_entries:
            await asyncio.sleep(YIELD_SECONDS)
            self.add_to_legend(item, name)

    def _make_series_item(self, series: ChartSeries) -> pg.PlotDataItem:
        """Return the line and markers of `series`."""
        color = QColor(get_style_color(series.style_index))
        if series.is_translucent:
            color.setAlpha(TRANSLUCENT_ALPHA)
        pen = make_series_pen(series.style_index or 0, series.line_width)
        pen.setColor(color)
        if series.is_dashed or series.is_translucent:
            pen.setStyle(Qt.PenStyle.DashLine if series.is_dashed else Qt.PenStyle.SolidLine)
        symbol = get_series_symbol(0 if series.is_hollow else series.style_index or 0)
        return pg.PlotDataItem(
            np.asarray(series.x, float),
            np.asarray(series.y, float),
            pen=pen if series.line_width else None,
            symbol=symbol if series.marker_size else None,
            symbolSize=series.marker_size,
            symbolBrush=None if series.is_hollow else color,
            symbolPen=pg.mkPen(color, width=2) if series.is_hollow else None,
            connect="finite",
            antialias=True,
        )


def _make_legend_swatch(color: QColor) -> pg.ScatterPlotItem:
    return pg.ScatterPlotItem(symbol="s", size=11, brush=color, pen=GRAY)


def _compute_view_range(axis: AxisSpec) -> tuple[float, float]:
    """Return the view range of `axis`, as base-10 logarithms if the axis is logarithmic."""
    low, high = axis.view_limits
    return (np.log10(low), np.log10(high)) if axis.is_logarithmic else (low, high)
