"""The graphics item for heat maps and annotated count matrices."""

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter

from eliga_gui.reporting.figures.chart import HeatMapCells
from eliga_gui.reporting.figures.style import apply_colormap
from eliga_gui.ui.plots.axes import DEFAULT_FONT_PX, make_plot_font

MIN_ANNOTATION_FONT_PX = 7
MAX_ANNOTATION_FONT_PX = 14
MAX_FONT_TO_CELL_HEIGHT_RATIO = 0.8
# Annotations are white on cells whose lightness, in [0, 255], is below this.
DARK_CELL_LIGHTNESS = 125


class HeatMapItem(pg.GraphicsObject):  # type: ignore[misc]
    """Paints `cells` as an image, with their annotations if these fit at a legible size."""

    def __init__(self, cells: HeatMapCells) -> None:
        super().__init__()
        self._cells = cells
        row_count, column_count = cells.values.shape
        pixels = apply_colormap(cells.values, cells.colormap).tobytes()
        self._image = QImage(
            pixels, column_count, row_count, 3 * column_count, QImage.Format.Format_RGB888
        ).copy()

    def boundingRect(self) -> QRectF:
        left, right = self._cells.x_range
        return QRectF(left, -0.5, right - left, self._image.height())

    def paint(self, painter: QPainter, *_: object) -> None:
        """Draw the image, then the annotations in device coordinates so they are not scaled."""
        painter.drawImage(self.boundingRect(), self._image)
        rect = painter.transform().mapRect(self.boundingRect())
        cell_width, cell_height = (
            rect.width() / self._image.width(),
            rect.height() / self._image.height(),
        )
        annotations = [
            (row, column, text)
            for row, row_texts in enumerate(self._cells.annotations)
            for column, text in enumerate(row_texts)
            if text
        ]
        # All annotations use the largest font size at which the longest one fits its cell.
        longest_text = max((text for *_, text in annotations), key=len, default="0")
        max_font_size = (
            DEFAULT_FONT_PX
            * (cell_width - 1)
            / QFontMetricsF(make_plot_font()).horizontalAdvance(longest_text)
        )
        height_limit = cell_height * MAX_FONT_TO_CELL_HEIGHT_RATIO
        font_size = int(min(max_font_size, height_limit, MAX_ANNOTATION_FONT_PX))
        if font_size < MIN_ANNOTATION_FONT_PX:
            return
        painter.resetTransform()
        painter.setFont(make_plot_font(font_size))
        for row, column, text in annotations:
            is_dark = self._image.pixelColor(column, row).lightness() < DARK_CELL_LIGHTNESS
            painter.setPen(QColor("white" if is_dark else "black"))
            cell_rect = QRectF(
                rect.left() + column * cell_width,
                rect.top() + row * cell_height,
                cell_width,
                cell_height,
            )
            painter.drawText(
                cell_rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text
            )
