"""A chart that can be painted on a PDF page as vectors and text."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgRenderer

from eliga_gui.reporting.figures.chart import ChartSpec
from eliga_gui.reporting.figures.rendering import encode_chart


def paint_chart(painter: QPainter, rect: QRectF, chart: ChartSpec) -> None:
    """Paint `chart` in `rect`, which has the proportions of `chart.size_pixels`."""
    QSvgRenderer(encode_chart(chart, ".svg")).render(painter, rect)
